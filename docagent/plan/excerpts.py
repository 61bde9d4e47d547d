"""The pieces of a reading, and a ledger that keeps them from overlapping."""

import re
from collections import defaultdict

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.plan.reading import Part, PartKind
from docagent.repo.secrets import mask
from docagent.survey import Survey

_CHARACTERS_PER_TOKEN = 8  # More than real text has: longer text is known not to fit without being counted.


def fenced(text: str) -> str:
    """In a fence that nothing in the text can close."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{ticks}\n{text}\n{ticks}"


def one_line(text: str) -> str:
    """For a name or path that stands outside a fence."""
    return " ".join(text.replace("`", "'").split())


class Excerpts:
    """Cuts verbatim parts from a repository's files, and remembers which lines are in the reading."""

    def __init__(self, survey: Survey) -> None:
        self.parts: list[Part] = []
        self._survey = survey
        self._lines: dict[str, list[str]] = {}
        self._taken: dict[str, set[int]] = defaultdict(set)

    def lines(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = self._survey.text(file).rstrip("\n").split("\n")
        return self._lines[file]

    def shows(self, definition: Definition) -> bool:
        return definition.start in self._taken[definition.file]

    def spent(self, *kinds: PartKind) -> int:
        return sum(part.tokens for part in self.parts if part.kind in kinds)

    def cut(self, file: str, span: range, kind: PartKind, why: str, limit: int, label: str = "") -> Part | None:
        """These lines as a part, unless that takes over `limit` tokens or repeats a line of the reading."""
        body = "\n".join(self.lines(file)[span.start - 1 : span.stop - 1])
        if not body.strip() or len(body) > limit * _CHARACTERS_PER_TOKEN or not self._taken[file].isdisjoint(span):
            return None
        if tokens.count(body) > limit:
            return None
        place = f"{file} (code cells)" if file.endswith(".ipynb") else f"{file}:{span[0]}-{span[-1]}"
        text = f"{one_line(f'{place} {label}')}\n{fenced(mask(body))}\n"
        cost = tokens.count(text)
        return Part(file, span[0], span[-1], kind, cost, why, text) if cost <= limit else None

    def add(self, part: Part) -> None:
        self.parts.append(part)
        self._taken[part.file].update(range(part.start, part.end + 1))
