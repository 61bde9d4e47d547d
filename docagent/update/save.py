"""The tutorial on disk: read into a draft that knows what is stale, and written back from one."""

import re
from dataclasses import replace
from pathlib import Path

from docagent.check import Finding
from docagent.errors import InputError
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.sections import INTRO, STEP, TUTORIAL_KINDS, Section, join, split
from docagent.page.stamps import Stamp, checksum
from docagent.repo.userfile import UserFile
from docagent.settings import Options
from docagent.update.assess import OFFLINE, assess, known_names, new_names, stamp_for
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.source_links import has_dead_source_link, with_source_links, without_source_links
from docagent.update.step import Step


class TutorialPage:
    def __init__(self, options: Options) -> None:
        self.file = UserFile(Path(options.output), options.root)
        self._parts = split(self.file.text, options.output)
        self._stamps = [stamp for part in self._parts if (stamp := _own_stamp(part))]
        if not self._stamps:
            if self.file.text.strip() and not options.force:
                raise InputError(
                    f"{self.file.path} exists, and docagent did not write it. "
                    "Use --output for another file, or --force to replace it."
                )
            self._parts = []

    @property
    def by_a_model(self) -> bool:
        return any(stamp.writer != OFFLINE for stamp in self._stamps)

    def draft(self, context: RunContext, writer: str) -> Draft:
        """The page as it stands, judged; or an empty draft when all of it is to be written again."""
        if self._parts:
            context.survey.require_intact()
        steps = [self._step(part, context, writer) for part in self._parts]
        steps = [step for step in steps if step.theirs or step.text]  # Emptying a section deletes it.
        if all(step.stale and not step.changes for step in steps if step.text.strip()):
            return Draft(context)
        draft = Draft(context, steps)
        draft.judge()
        if known := frozenset().union(*(stamp.known for stamp in self._stamps)):
            draft.wanted = new_names(context.survey, known, context.named_in("\n\n".join(step.text for step in steps)))
        return draft

    def _step(self, part: Section | str, context: RunContext, writer: str) -> Step:
        if isinstance(part, str):
            return Step(part, part, theirs=True)
        options = context.options
        freshness = assess(part, context.survey, options, writer)
        if part.kind not in TUTORIAL_KINDS or (freshness.edited and not options.force):
            return Step(part.body, part, theirs=True)
        again = freshness.recipe_changed or freshness.edited or (options.offline and options.force and self.by_a_model)
        text = without_source_links(part.body)
        return Step(text, part, stale=again or freshness.stale, changes=[] if again else freshness.changes)


def _own_stamp(part: Section | str | None) -> Stamp | None:
    return part.stamp if isinstance(part, Section) and part.kind in TUTORIAL_KINDS else None


def compose(draft: Draft, writer: str) -> tuple[str, list[Finding]]:
    """The text of the page, and the gate's findings in what people wrote on it."""
    context = draft.context
    parts: list[Section | str] = []
    findings: list[Finding] = []
    for step in draft.accepted:
        part = _part(step, draft, writer)
        if isinstance(part, Section) and parts and isinstance(parts[-1], Section):
            parts.append("\n")
        elif part == "\n" and parts[-1:] == ["\n"]:  # The step between these two was left out.
            continue
        above = join(parts).count("\n") + (part.body_line - part.line if isinstance(part, Section) else 0)
        if step.theirs:
            findings += [replace(each, line=each.line + above, file=context.options.output) for each in step.findings]
        parts.append(part)
    return join(parts), findings


def _part(step: Step, draft: Draft, writer: str) -> Section | str:
    survey, options = draft.context.survey, draft.context.options
    origin, old = step.origin, _own_stamp(step.origin)
    known = old.known if old else known_names(survey) if step.is_intro else frozenset()
    if known and draft.wanted:
        known |= known_names(survey)  # The writer passed over the new names: do not pay to ask again.
    if origin is not None and not _changed(step, draft.context):
        if isinstance(origin, Section) and old and known != old.known:
            return origin.rewritten(origin.body, replace(old, known=known))
        return origin
    body = with_source_links(step.true_text, _taught_by(step, draft), options.output, options.language)
    stamp = stamp_for(
        step.true_text, survey, options, writer if step.rewritten or not old else old.writer, draft.above(step)
    )
    stamp = replace(stamp, text=checksum(body), known=known)  # The links are no part of what the step names.
    if isinstance(origin, Section):
        return origin.rewritten(body, stamp)
    return Section.new(INTRO if step.is_intro else STEP, body, stamp)


def _taught_by(step: Step, draft: Draft) -> list[Definition]:
    """Of the names that its code uses, those that its prose discusses, and new ones before familiar ones."""
    new, familiar = draft.used_by(step) if step.has_example else ([], [])
    quoted = {name for mention in parse(step.text).names for name in re.findall(r"\w+\b(?!\.)", mention.text)}
    new_and_quoted, familiar_and_quoted = ([each for each in used if each.name in quoted] for used in (new, familiar))
    return new_and_quoted or familiar_and_quoted[:1] or new or familiar[:1]


def _changed(step: Step, context: RunContext) -> bool:
    """With no writer, a step changes only when its source has moved, or when it can run at last."""
    if step.theirs or step.stale:
        return False
    if isinstance(step.origin, Section) and has_dead_source_link(
        step.origin.body, context.options.output, context.repo
    ):
        return True
    return step.rewritten or bool(step.verdict and step.verdict.ran and checksum(step.true_text) != checksum(step.text))
