"""Changes to a file, made as a person makes them: by finding the lines, whatever their numbers."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_HEADER = re.compile(r"(?:---|\+\+\+) \S|diff |index \w+\.\.|\\ No newline")
_GAP = re.compile(r"@@.*|\s*(?:(?:#|//) *)?(?:\.\.\.|…)\s*")
_CONTINUES = re.compile(r"\s*(?:[)\]}.{]|(?:else|elif|except|finally|where)\b)")
_DECORATOR = re.compile(r"\s*(?:@\w|#\[)")


class EditError(Exception):
    pass


class Edited(NamedTuple):
    text: str
    origins: dict[int, int]  # The file's new lines, each with the line of the block that gave it.


class _Line(NamedTuple):
    number: int
    sign: str
    text: str


def edited(old: str | None, change: str, how: str) -> Edited:
    """`old` is None if there is no such file. `how` is replace, append, diff, "above TEXT" or "replacing TEXT"."""
    if how == "diff":
        return _patched(old, change)
    if how != "replace" and old is None:
        raise EditError("there is no such file to add to")
    if " " in how:
        return _placed(old or "", change, *how.split(" ", 1))
    kept = (old or "").splitlines() if how == "append" else []
    origins = {len(kept) + number: number for number in range(1, change.count("\n") + 2)}
    return Edited("".join(f"{line}\n" for line in kept) + change, origins)


def _placed(old: str, change: str, how: str, text: str) -> Edited:
    lines, new = old.splitlines(), change.rstrip().split("\n")
    places = [at for at, line in enumerate(lines) if text in line]
    places = [at for at in places if lines[at].lstrip().startswith(text)] or places
    if len(places) != 1:
        raise EditError(
            f"`{text}` stands on {len(places)} lines: give more of one" if places else f"it has no `{text}`"
        )
    start, end = _statement(lines, places[0], _depth(new[0]))
    after = ["", *lines[start:]] if how == "above" else lines[end:]
    origins = {start + number: number for number in range(1, len(new) + 1)}
    return Edited("".join(f"{line}\n" for line in [*lines[:start], *new, *after]), origins)


def _statement(lines: list[str], at: int, depth: int) -> tuple[int, int]:
    """The lines around `at` that a person takes for one statement or definition at this depth, with its decorators."""

    def goes_on(line: str) -> bool:
        return not line.strip() or _depth(line) > depth or (_depth(line) == depth and bool(_CONTINUES.match(line)))

    heads = [number for number, line in enumerate(lines) if not goes_on(line)]
    starts = [head for before, head in pairwise([-1, *heads]) if before < 0 or not _DECORATOR.match(lines[before])]
    start = max((each for each in starts if each <= at), default=at)
    end = min((each for each in starts if each > at), default=len(lines))
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    return start, end


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _patched(old: str | None, diff: str) -> Edited:
    hunks = list(_hunks(diff))
    if not hunks:
        raise EditError("no line of the diff starts with + or -")
    if old is None and any(line.sign != "+" for hunk in hunks for line in hunk):
        raise EditError("there is no such file to change")
    lines = [_Line(0, " ", text) for text in (old or "").splitlines()]
    start = 0
    for hunk in hunks:
        wanted = [line.text for line in hunk if line.sign != "+"]
        at = _position(wanted, [line.text for line in lines], start) if wanted else len(lines)
        replaced, new = iter(lines[at : at + len(wanted)]), []
        for line in hunk:
            kept = line if line.sign == "+" else next(replaced)
            if line.sign != "-":
                new.append(kept)
        lines[at : at + len(wanted)] = new
        start = at + len(new)
    origins = {number: line.number for number, line in enumerate(lines, 1) if line.number}
    return Edited("".join(f"{line.text}\n" for line in lines), origins)


def _hunks(diff: str) -> Iterator[list[_Line]]:
    hunk: list[_Line] = []
    for number, text in enumerate([*diff.rstrip().split("\n"), "@@"], 1):
        if _GAP.fullmatch(text):
            if any(line.sign != " " for line in hunk):
                yield hunk
            hunk = []
        elif text[:1] not in ("", " ", "+", "-") and not _HEADER.match(text):
            hunk.append(_Line(number, " ", text))  # People leave out the space before an unindented line.
        elif hunk or not _HEADER.match(text):
            hunk.append(_Line(number, text[:1] or " ", text[1:]))


def _position(wanted: list[str], lines: list[str], start: int) -> int:
    """The one place where the lines stand. Hunks usually come in order, so those after `start` are tried first."""
    wanted, lines = [text.rstrip() for text in wanted], [text.rstrip() for text in lines]
    places = [at for at in range(len(lines)) if lines[at : at + len(wanted)] == wanted]
    places = [at for at in places if at >= start] or places
    if len(places) > 1:
        raise EditError(f"`{wanted[0].strip()}` stands in {len(places)} places: show more of the lines around it")
    if not places:
        absent = next((text for text in wanted if text not in lines), None)
        near = next((f", only `{text}`" for text in lines if absent and _bare(text) == _bare(absent)), "")
        raise EditError(f"it has no line `{absent}`{near}" if absent else "its lines do not stand in that order")
    return places[0]


def _bare(text: str) -> str:
    return re.sub(r"[\s'\"]", "", text)
