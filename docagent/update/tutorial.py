"""The whole flow of `docagent tutorial`: survey, draft, write, and save once."""

import logging
from dataclasses import replace
from typing import Protocol

from docagent.model import connect
from docagent.model.protocol import Model
from docagent.settings import Options
from docagent.update.assess import OFFLINE
from docagent.update.context import RunContext, open_context
from docagent.update.draft import Draft
from docagent.update.result import TutorialSummary
from docagent.update.resume import SavedDraft
from docagent.update.save import TutorialPage, compose
from docagent.update.step import Step
from docagent.update.writers.agent import AgentWriter
from docagent.update.writers.meter import Meter
from docagent.update.writers.model_writer import write_with_model
from docagent.update.writers.offline_writer import write_offline

log = logging.getLogger(__name__)


class Confirm(Protocol):
    """Asks the user. A method that returns at all means yes."""

    def spending(self, context: RunContext, model: str, work: list[str]) -> None: ...

    def writing(self, diff: str) -> None: ...


def write_tutorial(options: Options, confirm: Confirm | None = None, *, check_only: bool = False) -> TutorialSummary:
    page = TutorialPage(options)
    model = connect(options)
    with open_context(options) as context:
        writer = AgentWriter.name if model else OFFLINE
        draft = page.draft(context, writer)
        result = TutorialSummary(page.file.path, writer)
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
        context.transcript.record("end", summary=result.summary())
        return result


def _write_with(
    model: Model, draft: Draft, saved: SavedDraft, result: TutorialSummary, confirm: Confirm | None
) -> TutorialSummary:
    if writer := saved.restore():
        return replace(result, writer=writer)
    if confirm:
        confirm.spending(draft.context, model.name, _reasons(draft) if draft.updating else [])
    meter = Meter(model, draft.context.options, draft.context.transcript)
    writer = write_with_model(draft, meter, saved)
    return replace(result, writer=writer, spend=meter.spend)


def _left_as_it_is(draft: Draft, result: TutorialSummary, check_only: bool) -> TutorialSummary:
    if not check_only:
        log.warning("A model wrote this page, and none is configured. Set OPENAI_API_KEY or --base-url to update it.")
    outdated = _reasons(draft) or ["all of the page is to be written"]
    return replace(_counts(draft, result), outdated=outdated)


def _save(
    page: TutorialPage, draft: Draft, result: TutorialSummary, confirm: Confirm | None, *, really: bool
) -> TutorialSummary:
    text, findings = compose(draft, result.writer)
    diff = page.file.diff(text, draft.context.options.output)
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


def _counts(draft: Draft, result: TutorialSummary) -> TutorialSummary:
    verdicts = [step.verdict for step in draft.accepted if step.verdict and step.has_example]
    not_run = sum(bool(verdict.not_run) for verdict in verdicts)
    return replace(
        result,
        steps_run=len(verdicts) - not_run,
        steps_not_run=not_run,
        repairs=draft.repairs,
        review=draft.review,
        noticed=draft.noticed,
        public_names=len(draft.context.survey.ranked),
        files_read=sorted(draft.context.read_budget.files),
        tokens_read=draft.context.read_budget.spent,
    )


def _reasons(draft: Draft) -> list[str]:
    return [*map(_reason, draft.outstanding), *(f"{definition.path} is new" for definition in draft.wanted)]


def _reason(step: Step) -> str:
    if step.stale and step.changes:
        return f"{step.title}: {', '.join(step.changes)} changed"
    if step.findings:
        return f"{step.title}: {step.findings[0].message.splitlines()[0]}"
    return f"{step.title}: it is to be written again"
