"""Reads a repository into the facts that a survey rests on."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Container
from operator import attrgetter
from typing import NamedTuple

from docagent.languages import detect
from docagent.languages.api import Definition, Library, Origin
from docagent.languages.files import per_file
from docagent.languages.layout import holds_tests
from docagent.languages.protocol import Language
from docagent.repo import Repo
from docagent.survey import pages
from docagent.survey.names import Names
from docagent.survey.ranking import Standing, User, place_of, rank

# Uses are counted by file, so among this many files a sample, and the opening of each, give much the same order.
_MANY_FILES, _FILES_OF_A_FEATURE, _OPENING = 500, 8, 10_000
_QUOTED = re.compile(r"`~?([\w.]+)(?:\(\))?`")


class Facts(NamedTuple):
    library: Library
    readme: str | None
    teaching: dict[str, Origin]  # The README, pages and notebooks.
    stamps: dict[User, object]  # Of the files that were searched for uses.
    standings: dict[str, Standing]


def gather(repo: Repo, earlier: Facts | None = None) -> Facts:
    """An edit inside a function leaves the `earlier` ranking true, so it is kept."""
    language, manifest = detect(repo)
    logging.getLogger(__name__).info("Surveying %s", manifest.name)
    library = language.library(repo, manifest)
    for fault in library.damage:
        logging.getLogger(__name__).warning("%s. Names in that file may be missed.", fault)
    readme = pages.find_readme(repo)
    teaching: dict[str, Origin] = {readme: "readme"} if readme else {}
    teaching |= dict.fromkeys(pages.find_docs(repo, readme), "doc")
    teaching |= dict.fromkeys(pages.find_notebooks(repo), "example")
    origins: dict[str, Origin] = dict.fromkeys(library.tests, "test")
    origins |= dict.fromkeys([*library.examples, *pages.find_templates(repo.files)], "example")
    origins |= teaching
    stamps: dict[User, object] = {(origin, file): repo.stamp(file) for file, origin in origins.items()}
    if earlier and earlier.stamps == stamps and _interface(earlier.library) == _interface(library):
        return Facts(library, readme, teaching, stamps, earlier.standings)
    uses = _uses_in_files(repo, language, origins, teaching) | _uses_in_docstrings(language, library)
    return Facts(library, readme, teaching, stamps, rank(library, Names(library), uses))


def _interface(library: Library) -> object:
    """All that a ranking can depend on: the library without its bodies and line numbers."""
    stable = attrgetter(*(field for field in Definition._fields if field not in ("start", "end", "opening")))
    return library.language, library.manifest, library.imports, list(map(stable, library.definitions))


def _uses_in_files(
    repo: Repo, language: Language, origins: dict[str, Origin], prose: Container[str]
) -> dict[User, set[str]]:
    is_large = len(origins) > _MANY_FILES
    taken: Counter[tuple[str, str]] = Counter()
    files = []
    for file, origin in origins.items():
        taken[place := place_of(origin, file)] += 1
        if not is_large or taken[place] <= _FILES_OF_A_FEATURE:
            files.append(file)

    def names_in(file: str, text: str) -> set[str]:
        is_bulk = holds_tests(file) or (file in prose and not pages.is_introductory(file))
        text = pages.authored(file, text)[: _OPENING if is_large and is_bulk else None]
        return _names_in_prose(language, text) if file in prose else language.names_used(text)

    found = per_file(repo, f"{language.name}-{'openings' if is_large else 'uses'}", files, names_in)
    return {(origins[file], file): used for file, used in found.items()}


def _uses_in_docstrings(language: Language, library: Library) -> dict[User, set[str]]:
    docs = defaultdict(list)
    for definition in library.definitions:
        if "`" in definition.doc or "(" in definition.doc:
            docs[definition.file].append(definition.doc)
    return {("docstring", file): _names_in_prose(language, "\n".join(texts)) for file, texts in docs.items()}


def _names_in_prose(language: Language, text: str) -> set[str]:
    return language.names_used(text) | set(_QUOTED.findall(text))
