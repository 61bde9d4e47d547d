"""A page as people's text and docagent's marked sections, split and joined without changing a character."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from docagent.errors import InputError
from docagent.page.document import Author
from docagent.page.edits import lines_of, trim
from docagent.page.formats import format_of
from docagent.page.limits import check_size
from docagent.page.markers import INTRO, STEP, TUTORIAL_KINDS, Marked
from docagent.page.stamps import Stamp

__all__ = ["INTRO", "STEP", "TUTORIAL_KINDS", "Section", "as_markdown", "join", "settled", "split", "without_sections"]


@dataclass(frozen=True)
class Section:
    kind: str
    argument: str  # What follows the kind in the marker: the author's instruction.
    body: str  # In Markdown, whatever the page is written in.
    stamp: Stamp | None
    marked: Marked
    file: str  # Its ending gives the format.
    line: int = 1  # Of the first marker.
    body_line: int = 3

    @classmethod
    def new(cls, kind: str, body: str, stamp: Stamp, file: str = ".md") -> "Section":
        return cls(kind, "", "", None, Marked(kind), file).rewritten(body, stamp)

    @property
    def saved(self) -> str:
        """The body as the page spells it."""
        return self.marked.saved

    def rewritten(self, body: str, stamp: Stamp) -> "Section":
        saved = self._spelled(body)
        marked = format_of(self.file).filled(self.marked, saved, stamp.encode())
        return replace(self, body=as_markdown(saved, self.file), stamp=stamp, marked=marked)

    def settled(self, body: str) -> str:
        """What `body` would read back as, once it is saved in this section."""
        return as_markdown(self._spelled(body), self.file)

    def restamped(self, stamp: Stamp) -> "Section":
        """With the body spelled as it was."""
        return replace(self, stamp=stamp, marked=format_of(self.file).filled(self.marked, self.saved, stamp.encode()))

    @property
    def author(self) -> Author:
        if self.stamp:
            return self.stamp.author_of(self.body, self.saved)
        return Author.PERSON if self.body else Author.DOCAGENT

    @property
    def edited(self) -> bool:
        """Whether any of the text is a person's: changed since it was stamped, or never stamped."""
        return self.author is not Author.DOCAGENT

    def page_line(self, line: int) -> int:
        """Where a line of `body` stands on the page. One that the page spells otherwise counts as the one above."""
        saved, found, start = lines_of(self.marked.opening + self.marked.inside), 0, 0
        for text in (each.strip() for each in lines_of(self.body)[:line]):
            if text and not text.startswith(("```", "~~~")):
                in_json = json.dumps(text, ensure_ascii=False)[1:-1]
                matches = (at for at in range(start, len(saved)) if text in saved[at] or in_json in saved[at])
                if (match := next(matches, None)) is not None:
                    found, start = match, match + 1
        return max(self.line + found, self.body_line)

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: {problem}")

    def _spelled(self, body: str) -> str:
        return format_of(self.file).from_markdown(trim(body), self.saved)

    def __str__(self) -> str:
        return join([self], self.file)


def split(text: str, file: str) -> list[str | Section]:
    """The file's ending gives the format. People's text comes as the page spells it."""
    check_size(text, file)
    return [part if isinstance(part, str) else _section(part, file) for part in format_of(file).cut(text, file)]


def join(parts: Iterable[str | Section], file: str = ".md", old_text: str = "") -> str:
    """New sections get the space that they need. `old_text` gives what lies around the parts, as in a notebook."""
    return format_of(file).join([part if isinstance(part, str) else part.marked for part in parts], old_text)


def as_markdown(saved: str, file: str) -> str:
    """A section's body, or people's text from `split`, for the gate."""
    return format_of(file).to_markdown(saved)


def settled(markdown: str, file: str) -> str:
    """What the Markdown would read back as, once it is saved in a new section. Checksums are taken of this."""
    return as_markdown(format_of(file).from_markdown(trim(markdown)), file)


def without_sections(text: str, file: str = ".md") -> str:
    """The page with its stamped sections blanked, line for line, since docagent's own output is no source."""
    if "docagent" not in text.lower():
        return text
    try:
        parts = split(text, file)
    except InputError:  # Bad markers are for `refresh` to report.
        return text
    return join(
        (_blanked(part.marked) if isinstance(part, Section) and part.stamp else part for part in parts), file, text
    )


def _blanked(section: Marked) -> str:
    return "\n" * (section.opening + section.inside + section.closing).count("\n")


def _section(marked: Marked, file: str) -> Section:
    try:
        stamp = None if marked.stamp is None else Stamp.decode(marked.stamp)
    except ValueError as error:
        raise InputError(f"{file}:{marked.stamp_line}: {error}") from error
    body = as_markdown(marked.saved, file)
    return Section(marked.kind, marked.argument, body, stamp, marked, file, marked.line, marked.body_line)
