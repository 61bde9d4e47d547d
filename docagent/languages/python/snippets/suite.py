"""Finds, for each of the most used names, the few tests most likely to read as an example of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import PurePosixPath

from docagent.errors import RefusedError
from docagent.languages.api import Definition, Snippet
from docagent.languages.python.snippets.cases import Case, SuiteFile
from docagent.languages.python.snippets.imports import Importer
from docagent.languages.python.snippets.source import Source, UnfitError, words
from docagent.repo import Repo

_MOST_CHARACTERS = 1_200_000
_MANY_FILES, _OPENING_CHARACTERS = 100, 8_000
_TEST_START = re.compile(r"(?<!:)\n\n(?: {4})?(?:def test|class Test|class \w+Tests?\()")
_LONGEST_TEST = 40
_USUAL_LINES = 8
_MAIN_NAMES = 25
_LOOKED_AT_EACH, _KEPT_EACH_MAIN, _KEPT_EACH = 30, 10, 3
_EDGE_CASE = re.compile(
    r"\b(regression|issues?|bugs?|gh|deprecat\w+|legacy|compat\w*|warn\w*|pickl\w+|repr|hash|leaks?|threads?|internal"
    r"|empty|none|null|no|not|non|doesnt|without|edge|broken|weird|twice|overflow|subclass\w*|\d{3,})\b"
)
_PLAIN_WORDS = {"basic", "basics", "simple", "example", "usage", "works", "functionality"}


def read_suite(repo: Repo, tests: Sequence[str], ranked: Sequence[Definition]) -> list[SuiteFile]:
    """As much of the suite as can be parsed quickly, the files named after the most used names first."""
    conftests: dict[PurePosixPath, SuiteFile | None] = {}
    paths = _by_relevance([path for path in tests if "test" in PurePosixPath(path).stem], ranked)
    files, room = [], _MOST_CHARACTERS
    each_file = _MOST_CHARACTERS if len(paths) < _MANY_FILES else _OPENING_CHARACTERS

    def read(path: str, parent: SuiteFile | None) -> SuiteFile | None:
        with suppress(RefusedError, UnfitError):
            return SuiteFile(path, Source(_opening(repo.read(path), each_file)), parent)
        return None

    def conftest(folder: PurePosixPath) -> SuiteFile | None:
        if folder not in conftests:
            parent = conftest(folder.parent) if folder.name else None
            conftests[folder] = read(str(folder / "conftest.py"), parent) or parent
        return conftests[folder]

    for path in paths:
        if room > 0 and (file := read(path, conftest(PurePosixPath(path).parent))):
            files.append(file)
            room -= len(file.source.text)
    return files


def from_tests(files: Sequence[SuiteFile], ranked: Sequence[Definition], importer: Importer) -> Iterator[Snippet]:
    users: dict[str, list[Case]] = {definition.name: [] for definition in ranked}
    for case in (case for file in files for case in file.cases() if _is_ordinary(case)):
        for name in users.keys() & re.findall(r"\w+", case.text):
            users[name].append(case)
    seen: set[Case] = set()
    for rank, (name, cases) in enumerate(users.items()):
        name_words = set(words(name))
        cases.sort(key=lambda case: _unlikeness(case, name_words))
        unseen = [case for case in cases[:_LOOKED_AT_EACH] if case not in seen]
        kept = _KEPT_EACH_MAIN if rank < _MAIN_NAMES else _KEPT_EACH
        yield from chain.from_iterable(islice(_converted(unseen, importer, seen), kept))


def _opening(text: str, characters: int) -> str:
    """A file's first tests, which show the main uses."""
    later = _TEST_START.search(text, characters)
    return text[: later.start()] if later else text


def _converted(cases: Sequence[Case], importer: Importer, seen: set[Case]) -> Iterator[list[Snippet]]:
    for case in cases:
        seen.add(case)
        with suppress(UnfitError):
            title = ": ".join(" ".join(part) for part in (case.topic, case.title) if part)
            yield [
                Snippet(code, "test", case.file.path, case.function.lineno, title) for code in case.readings(importer)
            ]


def _by_relevance(tests: Sequence[str], ranked: Sequence[Definition]) -> list[str]:
    """Each name in turn picks the file whose path is most like its own."""
    remaining = {path: set(words(path)) - {"test", "tests", "py"} for path in tests}
    picked = []
    for definition in ranked:
        wanted = set(words(f"{definition.path} {definition.file}"))
        likeness = {path: len(own & wanted) - len(own - wanted) / 2 for path, own in remaining.items() if own & wanted}
        if likeness:
            picked.append(max(likeness, key=likeness.__getitem__))
            del remaining[picked[-1]]
    return picked + sorted(remaining, key=lambda path: path.count("/"))


def _is_ordinary(case: Case) -> bool:
    return case.text.count("\n") < _LONGEST_TEST and not _EDGE_CASE.search(" ".join(case.title))


def _unlikeness(case: Case, name_words: set[str]) -> float:
    """Low for a test of usual length that is named after the name and little else."""
    about = {word.removesuffix("s") for word in (*case.title, *case.topic, *words(case.file.path))}
    elsewhere = sum(word.removesuffix("s") not in about for word in name_words) / max(1, len(name_words))
    elsewhere /= 2 if about & _PLAIN_WORDS else 1
    others = set(case.title) - name_words - _PLAIN_WORDS
    return (
        3 * elsewhere + len(others) + abs(case.text.count("\n") - _USUAL_LINES) / 8 + min(2, case.function.lineno / 400)
    )
