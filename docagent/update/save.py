"""A page on disk: read into drafts, and written back from them with their stamps and pictures."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from docagent.errors import InputError
from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.sections import INTRO, STEP, Section, join, settled, split
from docagent.page.stamps import Stamp
from docagent.repo.userfile import UserFile
from docagent.settings import Options, page_path
from docagent.update import assess, format_1, names, pictures, recipe, runtime, translation
from docagent.update.conflicts import split_without_conflicts
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.kinds import COMPUTED, is_of_a_tutorial, require_known
from docagent.update.step import Step


@dataclass
class Edition:
    """A page as it is about to be saved."""

    text: str
    sections: dict[Step, Section | str] = field(default_factory=dict)  # What each step became.
    pictures: dict[Path, bytes | None] = field(default_factory=dict)  # None removes one.


class Page:
    def __init__(self, file: UserFile, options: Options, *, as_tutorial: bool = False) -> None:
        self.file = file
        self.path = os.path.relpath(file.path, options.root).replace(os.sep, "/")  # For links.
        self.name = short_name(file.path)  # For messages.
        self._parts = split_without_conflicts(file.text, self.name) if file.text.strip() else []
        self.sections = [part for part in self._parts if isinstance(part, Section)]
        steps = [section for section in self.sections if is_of_a_tutorial(section) and section.stamp]
        self.is_tutorial = as_tutorial or bool(steps)
        if steps and not as_tutorial:
            options = recipe.without_given(options)
        self.record = assess.record_in(steps, options)
        self.options = recipe.remembered(replace(options, output=self.path), self.record) if steps else options
        if as_tutorial and not steps:
            if self._parts and not options.force:
                raise InputError(
                    f"{file.path} exists, and docagent did not write it. "
                    "Use --output for another file, or --force to replace it."
                )
            self._parts, self.sections = [], []
        for section in () if self.is_tutorial else self.sections:
            try:
                require_known(section)
            except InputError as error:
                raise InputError(f"{self.name}:{section.line}: {error}") from error

    @classmethod
    def tutorial(cls, options: Options) -> "Page":
        return cls(UserFile(Path(options.output), options.root), options, as_tutorial=True)

    @property
    def by_a_model(self) -> bool:
        return bool(self.sections) and self.record.writer != assess.OFFLINE

    def drafts(self, context: RunContext, *, by_model: bool, unsaved: Mapping[str, str] | None = None) -> list[Draft]:
        """A tutorial's steps run together, so it is one draft. Each section of another page is its own.

        `unsaved` has the new text of pages that this run has updated, by their paths.
        """
        if self.is_tutorial and self.options.translates:
            return [assess.assess_translation(self._parts, self._originals(unsaved or {}), self.record, context)]
        if self.is_tutorial:
            return [assess.assess_tutorial(self._parts, self.record, context, by_model=by_model)]
        return [assess.assess_section(section, self.path, context) for section in self.sections]

    def edition(self, drafts: list[Draft], *, by_model: bool, convert: bool = False) -> Edition:
        """From proven drafts. Stamps of format 1 are converted if anything else changes, or with `convert`."""
        steps = [step for draft in drafts for step in draft.steps]
        made = {path: data for step in steps if _is_current(step) for path, data in _pictures_of(step).items()}
        ours = pictures.Pictures(self.file.path, {name for draft in drafts for name in draft.record.pictures})
        force = self.options.force
        is_new = any(draft.touched for draft in drafts) or any(map(self._is_mended, steps, _owners(drafts)))
        if not (is_new or convert or ours.changes(made, self.file.text, force=force) or self._differs_from_disk()):
            return Edition(self.file.text, {step: step.origin for step in steps if step.origin})
        edition = Edition("")
        for draft in drafts:
            edition.sections |= self._sections(draft, ours, by_model)
        if self.is_tutorial:
            parts = list(edition.sections.values())
        else:
            new = {part.line: part for part in edition.sections.values() if isinstance(part, Section)}
            parts = [new.get(part.line, part) if isinstance(part, Section) else part for part in self._parts]
        edition.text = join(parts, self.name, self.file.text)
        if edition.text != self.file.text:
            split(edition.text, self.name)  # New blank lines can change how the raw HTML around a marker reads.
        edition.pictures = ours.changes(made, edition.text, force=force)
        return edition

    def diff(self, edition: Edition) -> str:
        name = self.path if self.is_tutorial else self.name
        folder = os.path.dirname(name)  # noqa: PTH120
        changed = [Path(folder, file.parent.name, file.name).as_posix() for file in edition.pictures]
        return self.file.diff(edition.text, name) + "".join(f"Binary files a/{n} and b/{n} differ\n" for n in changed)

    def save(self, edition: Edition) -> list[Path]:
        """Returns the files that it wrote or removed."""
        pictures.save({file: data for file, data in edition.pictures.items() if data is not None})
        written = [self.file.path] if self.file.replace(edition.text) else []
        pictures.save({file: data for file, data in edition.pictures.items() if data is None})
        return [*written, *edition.pictures]

    def _originals(self, unsaved: Mapping[str, str]) -> list[str]:
        root = self.options.root
        source = page_path(root, self.options.translates)
        parts = split(unsaved.get(source) or UserFile(Path(source), root).text, source)
        steps = [part for part in parts if isinstance(part, Section) and is_of_a_tutorial(part) and part.stamp]
        if not steps or source == self.path or "translates" in assess.record_in(steps, self.options).asked:
            raise InputError(f"{self.name} cannot translate {source}. Name a tutorial of docagent's, as first written.")
        return translation.originals_in(parts, source, self.path)

    def _differs_from_disk(self) -> bool:
        """As it does once a conflict is taken out."""
        return bool(self._parts) and join(self._parts, self.name, self.file.text) != self.file.text

    def _sections(self, draft: Draft, ours: pictures.Pictures, by_model: bool) -> dict[Step, Section | str]:
        sections = {step: self._section(step, draft) for step in draft.steps if step.text or step.origin}
        stamped = [step for step, part in sections.items() if _takes_the_record(part, self.is_tutorial)]
        if stamped and isinstance(first := sections[stamped[0]], Section) and first.stamp:
            text = "\n".join(part.saved if isinstance(part, Section) else part for part in sections.values())
            linked = [*ours.linked_from(text), *(path for step in draft.steps for path in _pictures_of(step))]
            record = replace(self._record(draft, by_model), pictures=pictures.digests(linked))
            stamp = first.stamp.with_page_of(record)
            if self.is_tutorial:
                stamp = replace(stamp, runtime=record.runtime, source=record.source)
            sections[stamped[0]] = first if stamp == first.stamp else first.restamped(stamp)
        return sections

    def _record(self, draft: Draft, by_model: bool) -> Stamp:
        record, survey = replace(draft.record, is_first=True), draft.context.survey
        is_computed = not self.is_tutorial and getattr(draft.steps[0].origin, "kind", "") in COMPUTED
        if is_computed:
            return Stamp(is_first=True)
        if not draft.record.is_first or (draft.touched and recipe.has_changed(draft.options, draft.record)):
            record = recipe.recorded(draft.options, record)
        if not self.is_tutorial:
            return record
        if draft.touched:
            record = replace(record, writer="" if by_model else assess.OFFLINE)
        if self.path.startswith("../"):
            record = replace(record, library=Path(os.path.relpath(self.options.root, self.file.path.parent)).as_posix())
        if not draft.updating:
            # A page on one topic does not teach whatever name is new.
            known = frozenset() if draft.options.topic else names.known_names(survey)
            return runtime.recorded(replace(record, known=known), Stamp(), draft.context)
        if draft.touched and draft.wanted:  # The writer passed over the new names: do not pay to ask again.
            record = replace(record, known=record.known | names.known_names(survey))
        return record if record.runtime or not draft.touched else runtime.recorded(record, Stamp(), draft.context)

    def _section(self, step: Step, draft: Draft) -> Section | str:
        origin = step.origin
        if isinstance(origin, str) or (origin and (step.theirs or step.stamp.format_1) and not step.rewritten):
            return origin
        if origin and (step.hold or not (step.rewritten or self._is_mended(step, draft))):
            # A step that its writer failed to bring to a new language must not pass for done.
            stamp = replace(step.stamp, due="yes") if draft.touched and step.stale == assess.AGAIN else step.stamp
            if not origin.stamp or stamp == origin.stamp or (origin.edited and origin.stamp.format_1):
                return origin
            return origin.rewritten(origin.body, stamp) if origin.stamp.format_1 else origin.restamped(stamp)
        body = self._storable(step.true_text if step.verdict and not step.computed else step.text)
        stamp = Stamp.of(
            origin.settled(body) if origin else settled(body, self.name),
            names=frozenset(map(names.fingerprint, assess.names_used(step, draft))),
            instruction=assess.instruction_digest(origin) if origin else "",
            original=checksums(step.original).prose if step.original else "",
        )
        if step.author is Author.BOTH:
            stamp = replace(stamp, prose=step.stamp.prose)  # It stays theirs for as long as it differs from this.
        made = step.stamp if step.stamp.runtime else replace(draft.record, code=step.stamp.code)
        is_the_pages = self.is_tutorial and (not draft.updating or draft.record.runtime in ("", draft.context.runtime))
        if step.verdict and step.verdict.ran and not step.computed and not (is_the_pages and not step.stamp.runtime):
            stamp = runtime.recorded(stamp, made, draft.context)
        if origin:
            return origin.rewritten(body, stamp)
        return Section.new(INTRO if step.is_intro else STEP, body, stamp, self.name)

    def _is_mended(self, step: Step, draft: Draft) -> bool:
        """Whether the step changes with no writer: it can run at last, or a person's prose has new output under it."""
        if not isinstance(step.origin, Section) or not _is_current(step) or step.computed or step.original:
            return False
        if format_1.has_dead_source_link(step.origin.body, self.path, draft.context.repo):
            return step.author is Author.DOCAGENT
        ran = bool(step.verdict and step.verdict.ran)
        return bool(step.changes) or (ran and checksums(step.true_text) != checksums(step.text))

    def _storable(self, body: str) -> str:
        """`&#N;` stands for a character that the file's encoding lacks, but not in code: saving then refuses."""
        escaped = self.file.escaped(body)
        return escaped if escaped == body or checksums(escaped) == checksums(body) else body


def short_name(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _owners(drafts: list[Draft]) -> list[Draft]:
    return [draft for draft in drafts for _ in draft.steps]


def _is_current(step: Step) -> bool:
    """Whether what the gate made of the step is what the page is to show."""
    return not (step.theirs or step.hold or step.outstanding or (step.blocked and not step.rewritten))


def _pictures_of(step: Step) -> dict[str, bytes]:
    return dict(step.verdict.pictures) if step.verdict and _is_current(step) and not step.original else {}


def _takes_the_record(part: Section | str, in_tutorial: bool) -> bool:
    if not isinstance(part, Section) or not part.stamp or part.stamp.format_1:
        return False
    return is_of_a_tutorial(part) if in_tutorial else part.author is not Author.PERSON
