"""The comments that begin, stamp and end docagent's sections, in any markup that has comments.

A section of a README has all three. A tutorial would drown in them, so each of its parts has one comment, which
names the kind, holds the stamp, and also ends the part before it. So does a heading that a person adds.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from docagent.errors import InputError
from docagent.page.edits import Line, NewLines, lines_of, numbered, trim, with_lines

TUTORIAL_KINDS = INTRO, STEP = "intro", "step"
HEADING = "heading"  # Of level 2.
MARKER = re.compile(r"docagent\s*:\s*(begin|end|stamp|intro|step)\b", re.IGNORECASE)

_KIND = re.compile(r"[\s:]*([\w-]*)[\s:]*(.*)")


class Marker(NamedTuple):
    word: str  # "begin", "stamp", "end", HEADING, or a kind of a tutorial's part.
    rest: str
    lines: range  # Counted from 0.
    alone: bool  # It is closed, has its lines to itself, and is in no list, quote or table.


@dataclass(frozen=True)
class Marked:
    """A section as the page spells it."""

    kind: str
    argument: str = ""
    saved: str = ""  # The body, without the stamp or blank lines around it.
    stamp: str | None = None
    line: int = 0  # Of the first marker, or 0 while the section is on no page.
    body_line: int = 0
    stamp_line: int = 0
    opening: str = ""
    inside: str = ""
    closing: str = ""  # Empty where the next part of a tutorial may end it.


class MarkedByComments(ABC):
    """What Markdown, MDX and reStructuredText share of the Format protocol."""

    @abstractmethod
    def comment(self, text: str) -> str: ...

    @abstractmethod
    def markers(self, text: str, file: str) -> Iterator[Marker]: ...

    def is_title(self, line: str) -> bool:
        """Whether the line is a title that must stand above the intro's marker for a site to find it."""
        return False

    def cut(self, text: str, file: str) -> list[str | Marked]:
        lines = lines_of(text)
        parts: list[str | Marked] = []
        done = 0
        for begin, stamp, end in self._paired(text, file):
            stop = end.lines.stop if end.word == "end" else end.lines.start
            closing = "".join(lines[end.lines.start : stop])
            section = self._section(lines, begin, stamp, end.lines.start, file)
            section = self._with_title(section, lines[done : begin.lines.start]) if begin.word == INTRO else section
            parts += ["".join(lines[done : section.line - 1]), replace(section, closing=closing)]
            done = stop
        return [part for part in (*parts, "".join(lines[done:])) if part]

    def join(self, parts: Sequence[str | Marked], old_text: str) -> str:
        pieces: list[str] = []
        last: Marked | None = None  # The section that the pieces end with, short of its closing.
        gap = ""  # Blank lines since then.
        for part in parts:
            if last and isinstance(part, str) and not part.strip():
                gap += part
                continue
            if last:
                pieces.append(self._between(last, gap, part))
            last, gap = (part if isinstance(part, Marked) else None), ""
            pieces.append(part if isinstance(part, str) else part.opening + part.inside)
        return "".join([*pieces, (last.closing or self._end()) if last else "", gap])

    def filled(self, section: Marked, saved: str, stamp: str) -> Marked:
        if section.kind in TUTORIAL_KINDS and not section.argument and not stamp.startswith("v1 "):
            opening = self.comment(f"docagent:{section.kind} {stamp}") + "\n"
            closing = section.closing if _is_one_comment(section) else ""
            title, _, rest = saved.partition("\n")
            if section.kind == INTRO and self.is_title(title):
                opening, inside = f"{title}\n\n{opening}", f"\n{trim(rest)}\n\n" if rest.strip() else "\n"
            else:
                inside = f"\n{saved}\n\n"
            return replace(section, saved=saved, stamp=stamp, opening=opening, inside=inside, closing=closing)
        begun = section.opening and not _is_one_comment(section)
        return replace(
            section,
            saved=saved,
            stamp=stamp,
            opening=section.opening if begun else self.comment(f"docagent:begin {section.kind}") + "\n",
            inside=f"\n{saved}\n\n{self.comment(f'docagent:stamp {stamp}')}\n\n",
            closing=section.closing or self._end(),
        )

    def lines(self, text: str) -> Iterator[Line]:
        return numbered(text)

    def with_lines(self, text: str, new: NewLines) -> str:
        return with_lines(text, new)

    def _with_title(self, intro: Marked, above: list[str]) -> Marked:
        at = max((index for index, line in enumerate(above) if line.strip()), default=None)
        if at is None or not self.is_title(above[at]) or self.is_title(intro.saved):
            return intro
        line, saved = intro.line - len(above) + at, trim(f"{above[at].rstrip()}\n\n{intro.saved}")
        return replace(intro, saved=saved, line=line, body_line=line, opening="".join(above[at:]) + intro.opening)

    def _end(self) -> str:
        return self.comment("docagent:end") + "\n"

    def _between(self, section: Marked, gap: str, after: str | Marked) -> str:
        """The section's end marker, unless what follows ends it, and blank lines where there are none yet."""
        if isinstance(after, str):
            if section.closing or self._is_ended_by(after, section):
                return section.closing + gap
            return self._end() + (gap or ("" if after.startswith(("\n", "\r")) else "\n"))
        is_new = not after.line
        if _is_one_comment(section) and _is_one_comment(after) and (is_new or not section.closing):
            return ""
        closing = section.closing or self._end()
        if section.closing and not is_new:
            return closing + gap
        return closing + (gap or ("\n" if closing.endswith(("\n", "\r")) else "\n\n"))

    def _is_ended_by(self, text: str, section: Marked) -> bool:
        ends = (end for _, _, end in self._paired(section.opening + section.inside + text + self._end(), "The page"))
        try:
            return next(ends).lines.start == len(lines_of(section.opening + section.inside))
        except InputError:
            return False

    def _paired(self, text: str, file: str) -> Iterator[tuple[Marker, Marker | None, Marker]]:
        begin = stamp = None
        is_tutorial = awaits_heading = False
        for marker in self.markers(text, file):
            if marker.word == HEADING and (awaits_heading or not begin or begin.word == "begin"):
                awaits_heading = False
                continue
            if marker.word == "end" and is_tutorial and not begin:  # A person's heading above it has done its work.
                continue
            if problem := self._misplaced(marker, begin, stamp):
                raise _refusal(file, marker, problem)
            if marker.word == "stamp":
                stamp = marker
                continue
            if begin:
                yield begin, stamp, marker
            begin = None if marker.word in ("end", HEADING) else marker
            stamp = marker if marker.word in TUTORIAL_KINDS else None
            is_tutorial, awaits_heading = is_tutorial or bool(stamp), marker.word == STEP
        if begin:
            problem = f"this section never ends. Add `{self._end().strip()}`, or close the code fence above it."
            raise _refusal(file, begin, problem)

    def _misplaced(self, marker: Marker, begin: Marker | None, stamp: Marker | None) -> str:
        if not marker.alone:
            end = self.comment("\0").rpartition("\0")[2].strip()
            shape = f"end in `{end}` and have a line of its own" if end else "follow a blank line"
            return f"a marker must {shape}, outside lists, quotes and tables. Move it."
        if marker.word in ("stamp", "end"):
            if not begin:
                return f"this {marker.word} marker has no begin marker. Add one, or delete it."
            if marker.word == "stamp" and stamp:
                return f"this section already has a stamp, at line {stamp.lines.start + 1}. Delete one of the two."
        elif begin and "begin" in (begin.word, marker.word):
            return (
                f"the section that begins at line {begin.lines.start + 1} is still open. End it before this one begins."
            )
        return ""

    def _section(self, lines: list[str], begin: Marker, stamp: Marker | None, stop: int, file: str) -> Marked:
        words = _KIND.fullmatch(begin.rest if begin.word == "begin" else begin.word)
        if not words or not words[1]:
            example = self.comment("docagent:begin api")
            raise _refusal(file, begin, f"this marker names no kind of section. Write it as `{example}`.")
        inside = range(begin.lines.stop, stop)
        body = [index for index in inside if not stamp or index not in stamp.lines]
        return Marked(
            kind=words[1].lower(),
            argument=words[2],
            saved=trim("".join(lines[index] for index in body)),
            stamp=stamp.rest if stamp else None,
            line=begin.lines.start + 1,
            body_line=next((index for index in body if lines[index].strip()), inside.start) + 1,
            stamp_line=stamp.lines.start + 1 if stamp else 0,
            opening="".join(lines[begin.lines.start : inside.start]),
            inside="".join(lines[inside.start : inside.stop]),
        )


def _is_one_comment(section: Marked) -> bool:
    marker = MARKER.search(section.opening.rstrip().rpartition("\n\n")[2])
    return bool(marker and marker[1].lower() in TUTORIAL_KINDS)


def _refusal(file: str, marker: Marker, problem: str) -> InputError:
    return InputError(f"{file}:{marker.lines.start + 1}: {problem}")
