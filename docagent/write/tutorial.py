"""The whole flow of `docagent tutorial`: survey, draft, write, and save once."""

import logging
from dataclasses import replace
from typing import Protocol

from docagent.model import connect
from docagent.model.protocol import Model
from docagent.settings import Options
from docagent.write.agent import AgentWriter
from docagent.write.desk import Desk, open_desk
from docagent.write.draft import Draft
from docagent.write.freshness import OFFLINE
from docagent.write.meter import Meter
from docagent.write.model_writer import write_with_model
from docagent.write.offline_writer import write_offline
from docagent.write.result import Result
from docagent.write.resume import SavedDraft
from docagent.write.step import Step
from docagent.write.tutorial_page import TutorialPage, compose

log = logging.getLogger(__name__)


class Confirm(Protocol):
    """Asks the user. A method that returns at all means yes."""

    def spending(self, desk: Desk, model: str, work: list[str]) -> None: ...

    def writing(self, diff: str) -> None: ...


def write_tutorial(options: Options, confirm: Confirm | None = None, *, check_only: bool = False) -> Result:
    page = TutorialPage(options)
    model = connect(options)
    with open_desk(options) as desk:
        writer = AgentWriter.name if model else OFFLINE
        draft = page.draft(desk, writer)
        result = Result(page.file.path, writer)
        saved = None
        if not (draft.updating and draft.settled):
            if check_only or (page.by_a_model and not model and not (options.offline and options.force)):
                return _left_as_it_is(draft, result, check_only)
            if not options.dry_run:
                page.file.require_writable()
            if model:
                saved = SavedDraft(draft, page.file.text, model.name)
                result = _write_with(model, draft, saved, result, confirm)
            else:
                write_offline(draft)
        result = _save(page, draft.proven(), result, confirm, really=not (options.dry_run or check_only))
        if saved and not (result.diff and not result.written):
            saved.discard()
        desk.transcript.record("end", summary=result.summary())
        return result


def _write_with(model: Model, draft: Draft, saved: SavedDraft, result: Result, confirm: Confirm | None) -> Result:
    if writer := saved.restore():
        return replace(result, writer=writer)
    if confirm:
        confirm.spending(draft.desk, model.name, _reasons(draft) if draft.updating else [])
    meter = Meter(model, draft.desk.options, draft.desk.transcript)
    writer = write_with_model(draft, meter, saved)
    return replace(result, writer=writer, spend=meter.spend)


def _left_as_it_is(draft: Draft, result: Result, check_only: bool) -> Result:
    if not check_only:
        log.warning("A model wrote this page, and none is configured. Set OPENAI_API_KEY or --base-url to update it.")
    outdated = _reasons(draft) or ["all of the page is to be written"]
    return replace(_counts(draft, result), outdated=outdated)


def _save(page: TutorialPage, draft: Draft, result: Result, confirm: Confirm | None, *, really: bool) -> Result:
    text, findings = compose(draft, result.writer)
    diff = page.file.diff(text, draft.desk.options.output)
    if diff and really and confirm:
        confirm.writing(diff)
    return replace(
        _counts(draft, result),
        written=really and page.file.replace(text),
        diff=diff,
        findings=findings,
        left_out=[_reason(step) for step in draft.outstanding if not step.passed],
        outdated=[_reason(step) for step in draft.outstanding if step.passed],
    )


def _counts(draft: Draft, result: Result) -> Result:
    verdicts = [step.verdict for step in draft.accepted if step.verdict and step.has_example]
    not_run = sum(bool(verdict.not_run) for verdict in verdicts)
    return replace(
        result,
        steps_run=len(verdicts) - not_run,
        steps_not_run=not_run,
        repairs=draft.repairs,
        public_names=len(draft.desk.survey.ranked),
        files_read=sorted(draft.desk.allowance.files),
        tokens_read=draft.desk.allowance.spent,
    )


def _reasons(draft: Draft) -> list[str]:
    return [*map(_reason, draft.outstanding), *(f"{definition.path} is new" for definition in draft.wanted)]


def _reason(step: Step) -> str:
    if step.stale and step.changes:
        return f"{step.title}: {', '.join(step.changes)} changed"
    if step.findings:
        return f"{step.title}: {step.findings[0].message.splitlines()[0]}"
    return f"{step.title}: it is to be written again"
