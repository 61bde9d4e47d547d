"""Turns a proven draft's steps into stamped sections. A step that has not changed keeps its bytes."""

import os
from dataclasses import replace
from pathlib import Path

from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.sections import INTRO, STEP, Section, settled
from docagent.page.stamps import Stamp
from docagent.repo.userfile import UserFile
from docagent.update import assess, format_1, names, recipe, runtime
from docagent.update.draft import Draft
from docagent.update.kinds import COMPUTED, is_of_a_tutorial
from docagent.update.step import Step


def is_mended(step: Step, draft: Draft) -> bool:
    """Whether the step changes with no writer: it can run at last, or a person's prose has new output under it."""
    if not isinstance(step.origin, Section) or not step.is_current or step.computed or step.original:
        return False
    if step.author is Author.DOCAGENT and format_1.has_dead_source_link(
        step.origin.body, draft.page, draft.context.repo
    ):
        return True
    # A label that stands once on the page moves on when its step is deleted.
    is_settled = step.ran or (draft.touched and draft.context.can_run)
    return bool(step.doubt) or (is_settled and checksums(step.true_text) != checksums(step.text))


def section_for(step: Step, draft: Draft, file: UserFile) -> Section | str:
    origin = step.origin
    if isinstance(origin, str):
        return origin
    if origin and (step.hold or not (step.rewritten or is_mended(step, draft))):
        return _unchanged(origin, step, draft)
    body = _storable(step.text if step.computed else step.true_text, file)
    stamp = Stamp.of(
        origin.settled(body) if origin else settled(body, draft.page),
        names=frozenset(map(names.fingerprint, assess.names_used(step, draft))),
        instruction=assess.instruction_digest(origin) if origin else "",
        original=checksums(step.original).prose if step.original else "",
    )
    if step.author is Author.BOTH:
        stamp = replace(stamp, prose=step.stamp.prose)  # It stays theirs for as long as it differs from this.
    if step.ran and not step.computed and not _has_its_pages_runtime(step, draft):
        stamp = runtime.recorded(stamp, replace(runtime.maker_of(step, draft), code=step.stamp.code), draft.context)
    if origin:
        return origin.rewritten(body, stamp)
    return Section.new(INTRO if step.is_intro else STEP, body, stamp, draft.page)


def section_record(section: Section, draft: Draft) -> Stamp:
    """What a README's section is to say of how it was asked for."""
    return Stamp(is_first=True) if section.kind in COMPUTED else _with_recipe(draft)


def tutorial_record(draft: Draft, file: UserFile, *, by_model: bool) -> Stamp:
    """What a tutorial's first stamp is to say of the whole page."""
    record, context = _with_recipe(draft), draft.context
    if draft.page.startswith("../") and not context.options.destination:
        record = replace(record, library=Path(os.path.relpath(context.options.root, file.path.parent)).as_posix())
    if draft.touched:
        record = replace(record, writer="" if by_model else assess.OFFLINE)
    if not draft.updating:
        # A page on one topic does not teach whatever name is new.
        record = replace(record, known=frozenset() if draft.options.topic else names.known_names(context.survey))
    elif draft.touched and draft.wanted:  # The writer passed over the new names: do not pay to ask again.
        record = replace(record, known=record.known | names.known_names(context.survey))
    if not draft.updating or (draft.touched and not record.runtime):
        record = runtime.recorded(record, Stamp(), context)
    return record


def _unchanged(section: Section, step: Step, draft: Draft) -> Section:
    # A step that its writer failed to bring to a new language must not pass for done.
    stamp = replace(step.stamp, due="yes") if draft.touched and step.stale == assess.AGAIN else step.stamp
    if not section.stamp or stamp == section.stamp:
        return section
    if not section.stamp.format_1:
        return section.restamped(stamp)
    if section.edited or stamp.format_1:  # Nothing is known from which to make a new stamp.
        return section
    if step.ran and step.is_current and not is_of_a_tutorial(section):
        stamp = runtime.recorded(stamp, Stamp(), draft.context)
    return section.rewritten(section.body, stamp)


def _with_recipe(draft: Draft) -> Stamp:
    if draft.record.is_first and not (draft.touched and recipe.has_changed(draft.options, draft.record)):
        return draft.record
    return recipe.recorded(draft.options, replace(draft.record, is_first=True))


def _has_its_pages_runtime(step: Step, draft: Draft) -> bool:
    if step.stamp.runtime or (isinstance(step.origin, Section) and not is_of_a_tutorial(step.origin)):
        return False
    return not draft.updating or draft.record.runtime in ("", draft.context.runtime)


def _storable(body: str, file: UserFile) -> str:
    """`&#N;` stands for a character that the file's encoding lacks, but not in code: saving then refuses."""
    escaped = file.escaped(body)
    return escaped if escaped == body or checksums(escaped) == checksums(body) else body
