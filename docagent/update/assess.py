"""Turns what a page holds into drafts that know which steps are stale, and which must stay as they are."""

import re
from dataclasses import replace

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.checksum import checksums, short_hash
from docagent.page.document import Author
from docagent.page.sections import Section, as_markdown
from docagent.page.stamps import Stamp
from docagent.settings import Options
from docagent.update import format_1, names, recipe, runtime, translation
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.kinds import COMPUTED, instruction_of, is_of_a_tutorial
from docagent.update.step import Hold, Step

OFFLINE = "offline"
AGAIN = "it is to be written again"
NAME_GONE = "a name that it uses is gone"
UNWRITTEN = "it is not written yet"
_MISSING_PACKAGE = re.compile(r"No module named|Cannot find (?:module|package)")


def record_in(sections: list[Section], options: Options) -> Stamp:
    """What the sections say of how their page was asked for and written."""
    stamps = [section.stamp for section in sorted(sections, key=lambda each: each.edited) if section.stamp]
    if first := next((stamp for stamp in stamps if stamp.is_first), None):
        return first
    if old := [stamp.format_1 for stamp in stamps if stamp.format_1]:
        known = tuple(name for each in old for name in each.known)
        return format_1.page_record(replace(old[0], known=known), options, instruction_of(sections[0]))
    return Stamp()


def assess_tutorial(parts: list[Section | str], record: Stamp, context: RunContext, *, by_model: bool) -> Draft:
    """The draft is empty when all of the page is to be written. Any model outranks the offline writer."""
    options = context.options
    other_writer = by_model if record.writer == OFFLINE else options.offline and options.force
    if record.writer == OFFLINE and not by_model:  # That writer follows no instructions.
        options = replace(options, instructions=record.asked.get("instructions", ""))
    again = (other_writer and not options.revise) or recipe.has_changed(options, record)
    steps = [_step(part, context, again=again, in_tutorial=True) for part in parts]
    steps = [step for step in steps if step.text or step.theirs]  # Emptying a section deletes it.
    if parts:
        context.survey.require_intact()
    afresh = all(step.stale or not str(step.origin).strip() for step in steps)
    draft = Draft(context, [] if afresh else steps)
    draft.record = record
    if draft.updating:
        _assess(draft)
    # A new step could not be judged after a person's code that fails.
    if draft.updating and record.known and not (options.revise or any(step.theirs and step.broken for step in steps)):
        taught = context.named_in("\n\n".join(step.text for step in steps))
        draft.wanted = names.new_names(context.survey, record.known, taught)
    return draft


def assess_translation(parts: list[Section | str], originals: list[str], record: Stamp, context: RunContext) -> Draft:
    again = recipe.has_changed(context.options, record)
    steps = [_step(part, context, again=again, in_tutorial=True) for part in parts]
    draft = Draft(context, translation.in_step_with(originals, steps))
    draft.record = record
    draft.touched = any(step not in draft.steps for step in steps)  # The original has lost a step.
    draft.judge()
    return draft


def assess_section(section: Section, page: str, context: RunContext) -> Draft:
    context.survey.require_intact()
    kind = COMPUTED.get(section.kind)
    record = replace(record_in([section], context.options), writer="")
    options = recipe.remembered(context.options, record)
    asked_anew = record.instruction not in ("", instruction_digest(section)) or recipe.has_changed(options, record)
    step = _step(section, context, again=asked_anew and not kind, in_tutorial=False)
    step.computed = bool(kind and not kind.runs)
    if not step.text or (section.edited and options.force):  # A person's text is no starting point.
        step.text, step.stale = "", UNWRITTEN
    draft = Draft(context, [step], page)
    draft.record, draft.options = record, options
    if kind and kind.runs and not step.theirs and not context.can_run:
        step.hold = Hold.CANNOT_RUN
    else:
        _assess(draft)
    return draft


def instruction_digest(section: Section) -> str:
    return "" if section.kind in COMPUTED or is_of_a_tutorial(section) else short_hash(instruction_of(section).split())


def names_used(step: Step, draft: Draft) -> list[Definition]:
    if step.original or (isinstance(step.origin, Section) and step.origin.kind in COMPUTED):
        return []  # It follows its original, or is worked out anew on each run.
    called = step.verdict.called if step.verdict else ()
    return names.used_by(step.true_text, draft.above(step), called, draft.context.survey)


def _step(part: Section | str, context: RunContext, *, again: bool, in_tutorial: bool) -> Step:
    if isinstance(part, str):
        return Step(as_markdown(part, context.options.output), part, Author.PERSON)
    stamp, author = part.stamp or Stamp(), part.author
    if in_tutorial and not is_of_a_tutorial(part):
        return Step(part.body, part, Author.PERSON, stamp)
    if author is not Author.DOCAGENT and part.body and not context.options.force:
        return Step(part.body, part, author, stamp)
    is_due = again or stamp.due or author is not Author.DOCAGENT
    return Step(format_1.without_source_line(part.body), part, stamp=stamp, stale=AGAIN if is_due else "")


def _assess(draft: Draft) -> None:
    context = draft.context
    _mark_unrun(draft.steps)
    draft.judge()
    ours = [step for step in draft.steps if step.text and not step.theirs]
    page = "\n\n".join(step.text for step in draft.steps if not step.computed)
    current = set(map(names.fingerprint, names.written_in(page, context.survey)))
    for step in ours:
        if step.stamp.format_1:
            step.stamp = _converted(step, draft)
        if not step.stale and not step.stamp.names <= current:
            used = names_used(step, draft)
            step.changes = [each.path for each in used if names.fingerprint(each) not in step.stamp.names]
            reason = f"{', '.join(step.changes)} changed" if step.changes else NAME_GONE
            step.stale, step.doubt = (reason, "") if step.author is Author.DOCAGENT else ("", reason)
        if _lacks_a_download(step, context) if step.broken else step.output_removed and step.stale != AGAIN:
            step.hold = Hold.CANNOT_RUN
        elif step.output_changed and not (step.stale or step.broken) and runtime.explains(step, draft):
            step.hold = Hold.OTHER_RUNTIME


def _mark_unrun(steps: list[Step]) -> None:
    """A page that shows no output at all says only once that it was not run."""
    if texts := [step.text for step in steps if not (step.theirs or step.computed)]:
        from docagent.check.labels import NOT_RUN, find_labels

        labelled = [text for text in texts if NOT_RUN in dict(find_labels(text))]
        shows_output = any(block.shown for text in texts for block in parse(text, prose=False).blocks)
        for step in steps:
            step.never_ran = step.text in labelled or (bool(labelled) and not shows_output)


def _converted(step: Step, draft: Draft) -> Stamp:
    assert isinstance(step.origin, Section) and step.stamp.format_1
    used = format_1.fingerprints(step.stamp.format_1, names_used(step, draft), draft.context.survey)
    prose, code = checksums(step.origin.settled(step.origin.body))
    return replace(Stamp(prose, code, used), instruction=instruction_digest(step.origin))


def _lacks_a_download(step: Step, context: RunContext) -> bool:
    """A failure that a download might mend is no reason to replace an example."""
    if context.options.install or not _MISSING_PACKAGE.search(" ".join(map(str, step.findings))):
        return False
    return context.gate.judge([step.text], authors=[Author.PERSON])[0].passed
