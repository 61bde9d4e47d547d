"""Verbatim passages of a repository's files, and a ledger that keeps them from overlapping."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from docagent.model import tokens
from docagent.page.markdown import fence
from docagent.plan.reading import Part, PartKind
from docagent.repo.secrets import mask
from docagent.survey import Survey

_LINES_AT_A_TIME = 40
_CHARACTERS_PER_TOKEN = 8  # More than real text has, so that longer text need not be counted.


def quoted(file: str, text: str) -> str:
    """The file's name is the repository's text too, so it goes inside the fence."""
    return fence(f"[{mask(file)}]\n{text}")


def by_file(parts: Iterable[Part]) -> str:
    """One fence, with each file's name above its passages."""
    lines = []
    for file, same in groupby(sorted(parts), lambda part: part.file):
        lines += [f"[{mask(file)}]", *(part.text for part in same)]
    return fence("\n".join(lines)) if lines else ""


def may_fit(characters: int, limit: int) -> bool:
    return characters <= limit * _CHARACTERS_PER_TOKEN


def count_within(text: str, limit: int) -> int | None:
    """The text's tokens, or None if they are over the limit."""
    return cost if may_fit(len(text), limit) and (cost := tokens.count(text)) <= limit else None


class Excerpts:
    def __init__(self, survey: Survey) -> None:
        self.parts: list[Part] = []
        self.spent = 0
        self.verbatim = 0  # The part of `spent` that is not headings and fences.
        self._survey = survey
        self._lines: dict[str, list[str]] = {}
        self._taken: dict[str, set[int]] = defaultdict(set)

    def lines(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = self._survey.text(file).rstrip("\n").split("\n")
        return self._lines[file]

    def holds(self, file: str, line: int) -> bool:
        return line in self._taken[file]

    def add_rest(self, file: str, limit: int) -> None:
        """Takes what is left of a file, from the top, as far as `limit` tokens go."""
        lines = self._lines[file] = mask("\n".join(self.lines(file))).split("\n")  # A cut could split a secret.
        end = self.spent + limit
        for taken, run in groupby(range(1, len(lines) + 1), set(self._taken[file]).__contains__):
            numbers = [] if taken else list(run)
            for first in numbers[::_LINES_AT_A_TIME]:
                span = range(first, min(first + _LINES_AT_A_TIME, numbers[-1] + 1))
                added = self.add(file, span, "source", "room to spare", end - self.spent)
                if not added and any(line.strip() for line in lines[first - 1 : span[-1]]):
                    return

    def add(self, file: str, span: range, kind: PartKind, why: str, limit: int, label: str = "") -> bool:
        """Takes these lines, unless they are over `limit` tokens or repeat a line of the reading."""
        body = "\n".join(self.lines(file)[span.start - 1 : span.stop - 1])
        if not body.strip() or not self._taken[file].isdisjoint(span) or not (size := count_within(body, limit)):
            return False
        heading = "[code cells]" if file.endswith(".ipynb") else f"[line {span.start}] {label}".rstrip()
        text = mask(f"{heading}\n{body}")
        cost = tokens.count(f"{text}\n" if self._taken[file] else f"[{file}]\n{text}\n")
        if cost > limit:
            return False
        self.parts.append(Part(file, span[0], span[-1], kind, cost, why, text, label.removesuffix(" …")))
        self._taken[file].update(span)
        self.spent += cost
        self.verbatim += size
        return True
