"""Finds the places in a repository that best show a definition in use."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from docagent.languages.api import Definition, Origin
from docagent.languages.protocol import Language
from docagent.survey import pages
from docagent.survey.preferences import stems

_FILES_SEARCHED = 4
_PASSAGES_JUDGED = 10  # In each file: the first are the plain cases.
_GOOD_LENGTH = range(4, 19)
_PREFERENCE: dict[Origin, float] = {"readme": 4, "doc": 3, "example": 3, "test": 0}
_ON_TOPIC = 3
_DISTRACTION = re.compile(
    r"\._\w|[mM]ock|patch|[rR]aises|[wW]arn|[dD]eprecat|regress|issue|invalid|[eE]rror|fail|empty|_not_|_no_|repr\b|pickle|#\d\d"
)


class Usage(NamedTuple):
    file: str
    start: int
    end: int


class UsageFinder:
    def __init__(
        self, read: Callable[[str], str], language: Language, popular: Sequence[Definition], topic: frozenset[str]
    ) -> None:
        self._topic = topic
        self._read = read
        self._language = language
        self._popular = {definition.name for definition in popular}
        self._passages: dict[str, list[tuple[Usage, str]]] = {}

    def find(self, definition: Definition, users: Sequence[tuple[Origin, str]]) -> list[Usage]:
        spellings = {path.rpartition(".")[2] for path in (definition.path, *definition.aliases)}
        # What must come before a name is checked after it, so that the engine can skip to the name.
        before = r"(?<=[.:>]{0})" if definition.owner else r"(?<!\w{0})"
        names = "|".join(name + before.format(name) for name in map(re.escape, spellings))
        mention = re.compile(rf"(?:{names})(?:[(.\[)<{{!:]| \{{|$)", re.M)
        topics = (definition.name, definition.owner.rpartition(".")[2], PurePosixPath(definition.file).stem)
        users = [user for user in users if user[0] in _PREFERENCE]
        users.sort(key=lambda user: (-self._worth(*user) - _relevance(user[1], topics), len(user[1])))
        scores = {}
        for origin, file in users[:_FILES_SEARCHED]:
            passages = (each for each in self._passages_in(origin, file) if mention.search(each[1]))
            for usage, code in islice(passages, _PASSAGES_JUDGED):
                scores[usage] = self._worth(origin, file) + self._score(code, definition)
        return sorted(scores, key=lambda usage: -scores[usage])

    def _worth(self, origin: Origin, file: str) -> float:
        return _PREFERENCE[origin] + (0 if self._topic.isdisjoint(stems(file)) else _ON_TOPIC)

    def _passages_in(self, origin: Origin, file: str) -> list[tuple[Usage, str]]:
        if file not in self._passages:
            text = self._read(file)
            if origin in ("readme", "doc") or file.endswith(".ipynb"):
                blocks = pages.blocks_of(file, text, "")
                spans = [range(block.line, block.line + block.code.rstrip().count("\n") + 1) for block in blocks]
            else:
                spans = self._language.usages(text)
            lines = pages.authored(file, text).split("\n")
            self._passages[file] = [
                (Usage(file, span[0], span[-1]), "\n".join(lines[span[0] - 1 : span[-1]])) for span in spans if span
            ]
        return self._passages[file]

    def _score(self, code: str, definition: Definition) -> float:
        """A good use is short but whole, is about the definition, and shows other common names around it."""
        length = code.count("\n") + 1
        misfit = max(_GOOD_LENGTH.start - length, (length - _GOOD_LENGTH.stop) / 3, 0)
        company = len(self._popular.intersection(re.findall(r"\w+", code)))
        titled = definition.name.lower() in code.partition("\n")[0].lower()
        return min(company, 4) / 2 + titled - misfit - 1.5 * len(set(_DISTRACTION.findall(code))) - len(code) / 500


def _relevance(file: str, topics: Sequence[str]) -> float:
    where = file.lower().replace("_", "")
    named = sum(bool(topic) and topic.lower().replace("_", "") in where for topic in topics)
    return named / 2 + (pages.is_introductory(file) or "basic" in where or "example" in where)
