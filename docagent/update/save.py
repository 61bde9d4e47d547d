"""A page on disk: read into drafts, and written back from them with their stamps and pictures."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from docagent.errors import InputError
from docagent.page.document import Author
from docagent.page.sections import Section, join, split
from docagent.repo.userfile import UserFile
from docagent.settings import Options, page_path
from docagent.update import assess, pictures, recipe, stamping, translation
from docagent.update.conflicts import split_without_conflicts
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.kinds import is_of_a_tutorial, require_known
from docagent.update.step import Step


@dataclass
class Edition:
    """A page as it is about to be saved."""

    text: str = ""
    sections: dict[Step, Section | str] = field(default_factory=dict)  # What each step became.
    pictures: dict[Path, bytes | None] = field(default_factory=dict)  # None removes one.


class Page:
    def __init__(self, file: UserFile, options: Options, *, as_tutorial: bool = False) -> None:
        self.file = file
        self.path = os.path.relpath(file.path, options.pages_root).replace(os.sep, "/")  # For links.
        self.name = _short_name(file.path)  # For messages.
        self._parts = split_without_conflicts(file.text, file.path, self.name) if file.text.strip() else []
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
        if not self.is_tutorial:
            for section in self.sections:
                require_known(section)

    @classmethod
    def tutorial(cls, options: Options) -> "Page":
        return cls(UserFile(Path(options.output), options.pages_root), options, as_tutorial=True)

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
        made = {path: data for step in steps for path, data in step.pictures.items()}
        ours = pictures.Pictures(self.file.path, {name for draft in drafts for name in draft.record.pictures})
        force = self.options.force
        is_new = any(draft.touched or stamping.is_mended(step, draft) for draft in drafts for step in draft.steps)
        if not (is_new or convert or ours.changes(made, self.file.text, force=force) or self._differs_from_disk()):
            return Edition(self.file.text, {step: step.origin for step in steps if step.origin})
        edition = Edition()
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
        changed = [Path(name).with_name(file.parent.name).joinpath(file.name).as_posix() for file in edition.pictures]
        return self.file.diff(edition.text, name) + "".join(f"Binary files a/{n} and b/{n} differ\n" for n in changed)

    def save(self, edition: Edition) -> list[Path]:
        """Returns the files that it wrote or removed."""
        pictures.save({file: data for file, data in edition.pictures.items() if data is not None})
        written = [self.file.path] if self.file.replace(edition.text) else []
        pictures.save({file: data for file, data in edition.pictures.items() if data is None})
        return [*written, *edition.pictures]

    def _originals(self, unsaved: Mapping[str, str]) -> list[str]:
        root = self.options.pages_root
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
        sections = {
            step: stamping.section_for(step, draft, self.file) for step in draft.steps if step.text or step.origin
        }
        text = "\n".join(part.saved if isinstance(part, Section) else part for part in sections.values())
        linked = pictures.digests([*ours.linked_from(text), *(path for step in draft.steps for path in step.pictures)])
        for step, first in sections.items():
            if not isinstance(first, Section) or not first.stamp or first.stamp.format_1:
                continue
            if is_of_a_tutorial(first):
                record = stamping.tutorial_record(draft, self.file, by_model=by_model)
                stamp = replace(first.stamp.with_page_of(record), runtime=record.runtime, source=record.source)
            elif first.author is not Author.PERSON and not self.is_tutorial:
                stamp = first.stamp.with_page_of(stamping.section_record(first, draft))
            else:
                continue
            stamp = replace(stamp, pictures=linked)
            return sections if stamp == first.stamp else sections | {step: first.restamped(stamp)}
        return sections


def _short_name(path: Path) -> str:
    path = Path(os.path.normpath(path))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
