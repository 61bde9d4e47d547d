"""A page as people's text and docagent's marked sections, split and joined without changing a character."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from docagent.errors import InputError
from docagent.page.limits import check_size
from docagent.page.markers import Marker, find_markers
from docagent.page.stamps import Stamp, checksum
from docagent.page.syntax import block_tokens, lines_of

TUTORIAL_KINDS = INTRO, STEP = "intro", "step"

_KIND = re.compile(r"[\s:]*([\w-]*)[\s:]*(.*)")
_END = "<!-- docagent:end -->\n"


@dataclass(frozen=True)
class Section:
    kind: str
    argument: str  # What follows the kind in the marker: the author's instruction.
    body: str  # Without the stamp, or blank lines around it.
    stamp: Stamp | None
    line: int = 1  # Of the begin marker.
    body_line: int = 3
    # The section as the page spells it, from the begin marker through the end marker.
    opening: str = ""
    inside: str = ""
    closing: str = _END

    @classmethod
    def new(cls, kind: str, body: str, stamp: Stamp) -> "Section":
        return cls(kind, "", "", None, opening=f"<!-- docagent:begin {kind} -->\n").rewritten(body, stamp)

    def rewritten(self, body: str, stamp: Stamp) -> "Section":
        body = _trim(body)
        return replace(self, body=body, stamp=stamp, inside=f"\n{body}\n\n<!-- docagent:stamp {stamp.encode()} -->\n\n")

    @property
    def edited(self) -> bool:
        """Whether the text is a person's: changed since it was stamped, or never stamped."""
        return checksum(self.body) != self.stamp.text if self.stamp else bool(self.body)

    def __str__(self) -> str:
        return self.opening + self.inside + self.closing


def split(text: str, file: str) -> list[str | Section]:
    check_size(text, file)
    lines = lines_of(text)
    parts: list[str | Section] = []
    done = 0
    for begin, stamp, end in _paired(find_markers(block_tokens(text, file)), file):
        parts += ["".join(lines[done : begin.lines.start]), _section(lines, begin, stamp, end, file)]
        done = end.lines.stop
    return [part for part in (*parts, "".join(lines[done:])) if part]


def join(parts: Iterable[str | Section]) -> str:
    return "".join(map(str, parts))


def without_sections(text: str) -> str:
    """The page with its stamped sections blanked, line for line, since docagent's own output is no source."""
    if "docagent" not in text.lower():
        return text
    try:
        parts = split(text, "The page")
    except InputError:  # Bad markers are for `refresh` to report.
        return text
    return join("\n" * str(part).count("\n") if isinstance(part, Section) and part.stamp else part for part in parts)


def _paired(markers: Iterable[Marker], file: str) -> Iterable[tuple[Marker, Marker | None, Marker]]:
    begin = stamp = None
    for marker in markers:
        if problem := _misplaced(marker, begin, stamp):
            raise _refusal(file, marker, problem)
        if marker.word == "begin":
            begin = marker
        elif marker.word == "stamp":
            stamp = marker
        elif begin:
            yield begin, stamp, marker
            begin = stamp = None
    if begin:
        raise _refusal(file, begin, f"this section never ends. Add `{_END.strip()}`, or close the code fence above it.")


def _misplaced(marker: Marker, begin: Marker | None, stamp: Marker | None) -> str:
    if not marker.alone:
        return "a marker must end in `-->` and have a line of its own, outside lists, quotes and tables. Move it."
    if not begin:
        return (
            "" if marker.word == "begin" else f"this {marker.word} marker has no begin marker. Add one, or delete it."
        )
    if marker.word == "begin":
        return f"the section that begins at line {begin.lines.start + 1} is still open. End it before this one begins."
    if marker.word == "stamp" and stamp:
        return f"this section already has a stamp, at line {stamp.lines.start + 1}. Delete one of the two."
    return ""


def _section(lines: list[str], begin: Marker, stamp: Marker | None, end: Marker, file: str) -> Section:
    words = _KIND.fullmatch(begin.rest)
    if not words or not words[1]:
        raise _refusal(file, begin, "this marker names no kind of section. Write it as `<!-- docagent:begin api -->`.")
    inside = range(begin.lines.stop, end.lines.start)
    body = [index for index in inside if not stamp or index not in stamp.lines]
    return Section(
        kind=words[1].lower(),
        argument=words[2],
        body=_trim("".join(lines[index] for index in body)),
        stamp=_read_stamp(stamp, file) if stamp else None,
        line=begin.lines.start + 1,
        body_line=next((index for index in body if lines[index].strip()), inside.start) + 1,
        opening="".join(lines[begin.lines.start : inside.start]),
        inside="".join(lines[inside.start : inside.stop]),
        closing="".join(lines[inside.stop : end.lines.stop]),
    )


def _read_stamp(marker: Marker, file: str) -> Stamp:
    try:
        return Stamp.decode(marker.rest)
    except ValueError as error:
        raise _refusal(file, marker, str(error)) from error


def _trim(body: str) -> str:
    return re.sub(r"\A\s*\n", "", body.rstrip())


def _refusal(file: str, marker: Marker, problem: str) -> InputError:
    return InputError(f"{file}:{marker.lines.start + 1}: {problem}")
