"""Reads a repository into the facts that a survey rests on."""

import logging
import re
from collections import defaultdict
from typing import NamedTuple

from docagent.languages import detect
from docagent.languages.api import Library, Origin
from docagent.languages.files import per_file
from docagent.repo import Repo
from docagent.survey import pages
from docagent.survey.names import Names
from docagent.survey.ranking import Standing, rank

_QUOTED = re.compile(r"`~?([\w.]+)(?:\(\))?`")


class Facts(NamedTuple):
    library: Library
    readme: str | None
    teaching: dict[str, Origin]  # The README, pages and notebooks.
    standings: dict[str, Standing]


def gather(repo: Repo) -> Facts:
    language, manifest = detect(repo)
    logging.getLogger(__name__).info("Surveying %s", manifest.name)
    library = language.library(repo, manifest)
    readme = pages.find_readme(repo)
    teaching: dict[str, Origin] = {readme: "readme"} if readme else {}
    teaching |= dict.fromkeys(pages.find_docs(repo, readme), "doc")
    teaching |= dict.fromkeys(pages.find_notebooks(repo), "example")
    origins: dict[str, Origin] = dict.fromkeys(library.tests, "test")
    origins |= dict.fromkeys(library.examples, "example")
    origins |= teaching

    def names_in(file: str, text: str) -> set[str]:
        text = pages.authored(file, text)
        return language.names_used(text) | (set(_QUOTED.findall(text)) if file in teaching else set())

    found = per_file(repo, f"{language.name}-uses", origins, names_in)
    uses = {(origins[file], file): used for file, used in found.items()}
    docs = defaultdict(list)
    for definition in library.definitions:
        if "`" in definition.doc or "(" in definition.doc:
            docs[definition.file].append(definition.doc)
    for file, texts in docs.items():
        text = "\n".join(texts)
        uses["docstring", file] = language.names_used(text) | set(_QUOTED.findall(text))
    return Facts(library, readme, teaching, rank(library, Names(library), uses))
