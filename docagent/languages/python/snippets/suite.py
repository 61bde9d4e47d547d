"""Finds, for each of the most used names, the few tests most likely to read as an example of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import PurePosixPath

from docagent.languages.api import Definition, Snippet
from docagent.languages.files import text_of
from docagent.languages.python.snippets.cases import Case, SuiteFile
from docagent.languages.python.snippets.excerpts import excerpts
from docagent.languages.python.snippets.imports import Importer
from docagent.languages.python.snippets.source import Source, UnfitError, words
from docagent.repo import Repo

_USUAL_LINES = 8
_MAIN_NAMES = 25
_LOOKED_AT_EACH, _KEPT_EACH_MAIN, _KEPT_EACH = 30, 10, 3
_EDGE_CASE = re.compile(
    r"\b(regression|issues?|bugs?|gh|deprecat\w+|legacy|compat\w*|warn\w*|pickl\w+|repr|hash|leaks?|threads?|internal"
    r"|empty|none|null|no|not|non|doesnt|without|edge|escap\w+|quot\w+|inject\w*|xss|unicode|special|malformed|corrupt\w*"
    r"|broken|weird|twice|overflow|subclass\w*|\d{3,})\b"
)
_PLAIN_WORDS = {"basic", "basics", "simple", "example", "usage", "works", "functionality"}


def read_suite(repo: Repo, tests: Sequence[str], ranked: Sequence[Definition]) -> list[SuiteFile]:
    present = set(repo.files)
    conftests: dict[PurePosixPath, SuiteFile | None] = {}

    def parsed(path: str, text: str, parent: SuiteFile | None) -> SuiteFile | None:
        with suppress(UnfitError):
            return SuiteFile(path, Source(text), parent)
        return None

    def conftest(folder: PurePosixPath) -> SuiteFile | None:
        if folder not in conftests:
            path, parent = str(folder / "conftest.py"), conftest(folder.parent) if folder.name else None
            conftests[folder] = (path in present and parsed(path, text_of(repo, path), parent)) or parent
        return conftests[folder]

    texts = excerpts({path: text_of(repo, path) for path in tests if "test" in PurePosixPath(path).stem}, ranked)
    return [file for path, text in texts.items() if (file := parsed(path, text, conftest(PurePosixPath(path).parent)))]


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


def _converted(cases: Sequence[Case], importer: Importer, seen: set[Case]) -> Iterator[list[Snippet]]:
    for case in cases:
        seen.add(case)
        with suppress(UnfitError):
            title = ": ".join(" ".join(part) for part in (case.topic, case.title) if part)
            yield [
                Snippet(code, "test", case.file.path, case.function.lineno, title) for code in case.readings(importer)
            ]


def _is_ordinary(case: Case) -> bool:
    return not _EDGE_CASE.search(" ".join([*case.topic, *case.title]))


def _unlikeness(case: Case, name_words: set[str]) -> float:
    """Low for a test of usual length that is named after the name and little else."""
    about = {word.removesuffix("s") for word in (*case.title, *case.topic, *words(case.file.path))}
    elsewhere = sum(word.removesuffix("s") not in about for word in name_words) / max(1, len(name_words))
    elsewhere /= 2 if about & _PLAIN_WORDS else 1
    others = set(case.title) - name_words - _PLAIN_WORDS
    return (
        3 * elsewhere + len(others) + abs(case.text.count("\n") - _USUAL_LINES) / 8 + min(2, case.function.lineno / 400)
    )
