"""The examples that a page could be made of, with what each one uses and is about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from docagent.languages.api import Definition, Origin, Snippet
from docagent.page import parse
from docagent.page.document import Block, Document
from docagent.repo import Repo
from docagent.survey import Survey

Place = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Candidate:
    snippet: Snippet
    tag: str
    uses: dict[Definition, int]  # The library's names in it, each with its rank, best first.
    about: frozenset[str]  # Paths of the names that it was written to show.
    order: int  # How many examples of its origin come before it.
    reading: int  # How many other readings of the same example come before it.

    @property
    def place(self) -> Place:
        return self.snippet.file, self.snippet.line


class Material:
    def __init__(self, repo: Repo, survey: Survey, first: Sequence[Definition] = ()) -> None:
        self.repo, self.survey = repo, survey
        self.ranked = list(dict.fromkeys([*first, *survey.ranked]))
        self._rank = {each.path: rank for rank, each in enumerate(self.ranked)}
        self._defined_at = {(each.file, each.start): each for each in reversed(self.ranked)}
        self._pages: dict[str, Document] = {}

    @cached_property
    def documented(self) -> list[tuple[Origin, str, Block]]:
        return self.survey.documented(self.repo)

    def page(self, file: str) -> Document:
        if file not in self._pages:
            self._pages[file] = parse(self.survey.text(file), PurePosixPath(file).suffix, file=file)
        return self._pages[file]

    def candidates(self) -> list[Candidate]:
        language = self.survey.language
        tags = {(file, block.line): block.tag for _, file, block in self.documented}
        readings: Counter[Place] = Counter()
        examples: Counter[Origin] = Counter()
        found: dict[str, Candidate] = {}
        for snippet in language.snippets(self.repo, self.survey.library, self.ranked, self.documented):
            if snippet.code in found:
                continue
            place = snippet.file, snippet.line
            tag = language.tags[0] if language.tags else tags.get(place, "")
            uses = self.uses(snippet.code, tag)
            if owner := self._documents(snippet):
                uses = self._in_rank_order([*uses, owner]) if owner.name in snippet.code else uses
            about = {owner.path} if owner else {each.path for each in uses if _is_named_in(snippet.title, each)}
            examples[snippet.origin] += not readings[place]
            order = examples[snippet.origin] - 1
            found[snippet.code] = Candidate(snippet, tag, uses, frozenset(about), order, readings[place])
            readings[place] += 1
        return list(found.values())

    def uses(self, code: str, tag: str) -> dict[Definition, int]:
        return self._in_rank_order(self.survey.named_in(Document(code, (Block(code, tag),), (), (), (), frozenset())))

    def _in_rank_order(self, names: Sequence[Definition]) -> dict[Definition, int]:
        ranks = {each: self._rank[each.path] for each in names if each.path in self._rank and each.kind != "module"}
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    def _documents(self, snippet: Snippet) -> Definition | None:
        """The definition in whose documentation the snippet stands."""
        if snippet.origin not in {"docstring", "tour"}:
            return None
        return self._defined_at.get((snippet.file, snippet.line))


def is_error(definition: Definition) -> bool:
    names = (definition.name, *definition.bases)
    return definition.kind == "class" and any(name.endswith(("Error", "Exception")) for name in names)


def _is_named_in(title: str, definition: Definition) -> bool:
    letters = re.sub(r"[\W_]", "", definition.name.lower())
    return bool(re.search(rf"\b{' ?'.join(letters)}(s|es|d|ed|ing)?\b", title.lower())) if letters else False
