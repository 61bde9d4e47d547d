"""The whole flow of `docagent tutorial`: survey, draft, write, and save once."""

import logging
from dataclasses import replace
from difflib import unified_diff
from typing import Protocol

from docagent.errors import ModelError
from docagent.model import connect
from docagent.model.protocol import ContextOverflowError, Model, ToolsUnsupportedError
from docagent.settings import Options
from docagent.write.agent import SMALLEST_READING, AgentWriter, reading_budget
from docagent.write.desk import Desk, open_desk
from docagent.write.draft import Draft, Step
from docagent.write.freshness import OFFLINE
from docagent.write.guided import GuidedWriter
from docagent.write.meter import CapReachedError, Meter
from docagent.write.offline_writer import write_offline
from docagent.write.result import Result
from docagent.write.resume import SavedDraft
from docagent.write.tools import FEWEST_STEPS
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
    desk = draft.desk
    meter = Meter(model, desk.options, desk.transcript)
    if writer := saved.restore():
        return replace(result, writer=writer)
    if confirm:
        confirm.spending(desk, model.name, _reasons(draft) if draft.updating else [])
    stopped = ""
    writers: list[AgentWriter | GuidedWriter] = [_first_writer(meter, desk.options)]
    try:
        try:
            writers[0].write(draft)
        except (ToolsUnsupportedError, ContextOverflowError) as error:
            if desk.options.writer or isinstance(writers[0], GuidedWriter):
                raise
            log.warning("%s\nSwitching to the guided writer.", error)
            writers.append(GuidedWriter(meter))
            writers[-1].write(draft)
    except CapReachedError as cap:
        stopped = str(cap)
    _require_a_page(draft.proven(), stopped)
    if stopped:
        log.warning("%s Keeping the steps that passed.", stopped)
    saved.save(finished_by="" if stopped else writers[-1].name)
    return replace(result, writer=writers[-1].name, spend=meter.spend)


def _first_writer(meter: Meter, options: Options) -> AgentWriter | GuidedWriter:
    abilities = meter.model.abilities()
    meter.context = abilities.context
    if options.writer:
        return AgentWriter(meter) if options.writer == "agent" else GuidedWriter(meter)
    if not abilities.tools:
        log.warning("Using the guided writer: the server says that this model cannot call tools.")
    elif reading_budget(SMALLEST_READING, abilities.context) < SMALLEST_READING:
        log.warning("Using the guided writer: the server's context is only %s tokens.", f"{abilities.context:,}")
    else:
        return AgentWriter(meter)
    return GuidedWriter(meter)


def _require_a_page(draft: Draft, stopped: str) -> None:
    if draft.updating and draft.outstanding and not any(step.rewritten for step in draft.accepted):
        problem = "No revised step passed"
    elif draft.examples < FEWEST_STEPS and (draft.outstanding or not draft.updating):
        problem = f"Only {draft.examples} of the {FEWEST_STEPS} steps that a page needs passed"
    else:
        return
    raise ModelError(f"{stopped} {problem}, so nothing was written.\nSee `docagent log`, or try another model.".strip())


def _left_as_it_is(draft: Draft, result: Result, check_only: bool) -> Result:
    if not check_only:
        log.warning("A model wrote this page, and none is configured. Set OPENAI_API_KEY or --base-url to update it.")
    outdated = _reasons(draft) or ["all of the page is to be written"]
    return replace(_counts(draft, result), outdated=outdated)


def _save(page: TutorialPage, draft: Draft, result: Result, confirm: Confirm | None, *, really: bool) -> Result:
    text, findings = compose(draft, result.writer)
    name = draft.desk.options.output
    diff = "".join(unified_diff(page.file.text.splitlines(True), text.splitlines(True), f"a/{name}", f"b/{name}"))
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
