"""Finds the places in a repository that best show a definition in use."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from docagent.languages.api import Definition, Origin
from docagent.languages.protocol import Language
from docagent.survey import pages
from docagent.survey.preferences import mentions, stems

_FILES_SEARCHED = 4
_PASSAGES_JUDGED = 10  # In each file: the first are the plain cases.
_GOOD_LENGTH = range(4, 19)  # In lines.
_ENOUGH_COMPANY = 4

# Points, of which a line too few costs one.
_WRITTEN_FOR_READERS: dict[Origin, float] = {"readme": 4, "doc": 3, "example": 3, "test": 0}
_FILE_ON_TOPIC = 3
_FILE_ON_DEFINITION = 1  # Or an introductory one.
_COMPANION = 0.5  # For each other well known name around it.
_LINE_TOO_MANY = -0.33
_DISTRACTION = -1.5

_DISTRACTIONS = {
    "private names": r"\._\w|['\"]~\w",
    "stand-ins": r"[mM]ock|patch",
    "failures": r"[rR]aises|[wW]arn|[dD]eprecat|invalid|[eE]rror|fail",
    "old bugs": r"regress|issue|#\d\d",
    "edge cases": r"empty|_not_|_no_|repr\b|pickle",
}


class Usage(NamedTuple):
    file: str
    start: int
    end: int


class UsageFinder:
    def __init__(
        self, read: Callable[[str], str], language: Language, popular: Sequence[Definition], topic: frozenset[str]
    ) -> None:
        self._read, self._language, self._topic = read, language, topic
        self._popular = {definition.name for definition in popular}
        self._passages: dict[str, list[tuple[Usage, str]]] = {}

    def find(self, definition: Definition, users: Sequence[tuple[Origin, str]]) -> list[Usage]:
        spellings = {path.rpartition(".")[2] for path in (definition.path, *definition.aliases)}
        # What must come before a name is checked after it, so that the engine can skip to the name.
        before = r"(?<=[.:>]{0})" if definition.owner else r"(?<!\w{0})"
        names = "|".join(name + before.format(name) for name in map(re.escape, spellings))
        mention = re.compile(rf"(?:{names})(?:[(.\[)<{{!:]| \{{|$)", re.M)
        files = {user: self._file_points(definition, *user) for user in users if user[0] in _WRITTEN_FOR_READERS}
        points = {}
        for user in sorted(files, key=lambda user: (-files[user], len(user[1])))[:_FILES_SEARCHED]:
            passages = (each for each in self._passages_in(*user) if mention.search(each[1]))
            for usage, code in islice(passages, _PASSAGES_JUDGED):
                points[usage] = files[user] + self._code_points(code)
        return sorted(points, key=lambda usage: -points[usage])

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

    def _file_points(self, definition: Definition, origin: Origin, file: str) -> float:
        is_about_it = pages.is_introductory(file) or bool(stems(file) & stems(".".join(definition.path.split(".")[1:])))
        return (
            _WRITTEN_FOR_READERS[origin]
            + _FILE_ON_TOPIC * mentions(file, self._topic)
            + _FILE_ON_DEFINITION * is_about_it
        )

    def _code_points(self, code: str) -> float:
        """A good use is short but whole, and shows other common names around it."""
        length = code.count("\n") + 1
        misfit = min(length - _GOOD_LENGTH.start, _LINE_TOO_MANY * (length - _GOOD_LENGTH.stop), 0)
        company = min(len(self._popular.intersection(re.findall(r"\w+", code))), _ENOUGH_COMPANY)
        distractions = sum(bool(re.search(pattern, code)) for pattern in _DISTRACTIONS.values())
        return misfit + _COMPANION * company + _DISTRACTION * distractions
