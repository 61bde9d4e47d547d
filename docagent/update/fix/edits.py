"""Changes to parts of lines, in a page and in the files that it includes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from docagent.page.edits import Line


class Place(NamedTuple):
    file: str
    line: Line
    start: int
    stop: int
    margin: str = ""  # What a further line needs before it, to stay in the same list, directive or comment.

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.stop]

    def part(self, start: int, stop: int) -> "Place":
        return self._replace(start=self.start + start, stop=self.start + stop)


class Edit(NamedTuple):
    place: Place
    new: str | None  # None removes the whole line.
    what: str = ""  # For the report.


def is_now(old: str, new: str | None) -> str:
    return f"`{old}` is now `{new}`"


def rewriting(places: Sequence[Place], new: Sequence[str], what: str) -> Iterator[Edit]:
    """The fewest edits that turn some lines, of which there is at least one, into others."""
    lines: list[list[str]] = [[] for _ in places]
    matcher = SequenceMatcher(None, [place.text.rstrip() for place in places], new, autojunk=False)
    for _, start, stop, new_start, new_stop in matcher.get_opcodes():
        for at, text in enumerate(new[new_start:new_stop], start):
            lines[max(min(at, stop - 1), 0)].append(text)
    for place, texts in zip(places, lines, strict=True):
        if texts != [place.text.rstrip()]:
            yield Edit(place, "\n".join(texts) if texts else None, what)


def new_lines(edits: Iterable[Edit]) -> Mapping[str, Mapping[Line, str | None]]:
    """By file. Of two edits that overlap, the one that starts first counts."""
    by_line: dict[tuple[str, Line], list[Edit]] = defaultdict(list)
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.place.start, edit.place.stop > edit.place.start)):
        earlier = by_line[edit.place.file, edit.place.line]
        if not earlier or earlier[-1].place.stop <= edit.place.start:
            earlier.append(edit)
    changed: dict[str, dict[Line, str | None]] = defaultdict(dict)
    for (file, line), own in by_line.items():
        text = line.text
        for place, new, _ in reversed(own):
            text = text[: place.start] + (new or "").replace("\n", f"\n{place.margin}") + text[place.stop :]
        *above, last = text.split("\n")
        is_removed = any(edit.new is None for edit in own)
        changed[file][line] = None if is_removed else "\n".join([*map(str.rstrip, above), last])
    return changed
