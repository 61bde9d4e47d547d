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
from docagent.update.writers.offline.vocabulary import Vocabulary

Place = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Candidate:
    snippet: Snippet
    tag: str
    uses: dict[Definition, int]  # The library's names in it, each with its rank, best first.
    about: frozenset[Definition]  # The names that it was written to show.
    order: int  # How many examples of its origin come before it.
    reading: int  # How many other readings of the same example come before it.
    oddness: float  # How far it strays from the way in which the library is usually used.

    @property
    def place(self) -> Place:
        return self.snippet.file, self.snippet.line

    @property
    def is_explained(self) -> bool:
        """Whether it was written to be read on its own."""
        return self.snippet.origin in {"readme", "doc", "example"}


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
        distinct: dict[str, Snippet] = {}
        for snippet in language.snippets(self.repo, self.survey.library, self.ranked, self.documented):
            distinct.setdefault(snippet.code, snippet)
        tests = dict.fromkeys(each.file for each in distinct.values() if each.origin == "test")
        vocabulary = Vocabulary(map(self.survey.text, tests), (block.code for _, _, block in self.documented))
        readings: Counter[Place] = Counter()
        examples: Counter[Origin] = Counter()
        found = []
        for snippet in distinct.values():
            place = snippet.file, snippet.line
            tag = language.tags[0]
            if not readings[place] or snippet.origin == "docstring":  # Else it is the last example, read another way.
                uses, about = self._subjects(snippet, tag)
            oddness = vocabulary.oddness(snippet.code, {each.name for each in about})
            examples[snippet.origin] += not readings[place]
            found.append(Candidate(snippet, tag, uses, about, examples[snippet.origin] - 1, readings[place], oddness))
            readings[place] += 1
        return found

    def uses(self, code: str, tag: str) -> dict[Definition, int]:
        named = self.survey.named_in(Document(code, (Block(code, tag),), (), (), (), frozenset()))
        words = set(re.findall(r"[\w$]+", code))
        spelled = [each for each in named if words & {path.rpartition(".")[2] for path in (each.path, *each.aliases)}]
        ranks = {each: self._rank[each.path] for each in spelled if each.path in self._rank}
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    def _has_shortcut(self, definition: Definition) -> bool:
        """Whether it is a class that users make through a function of the same name."""
        twin = f"{definition.path.removesuffix(definition.name)}{definition.name.lower()}"
        return definition.kind == "class" and twin in self._rank and self.ranked[self._rank[twin]].kind == "function"

    def _subjects(self, snippet: Snippet, tag: str) -> tuple[dict[Definition, int], frozenset[Definition]]:
        owner = self._defined_at.get((snippet.file, snippet.line)) if snippet.origin in {"docstring", "tour"} else None
        uses = {} if owner and snippet.origin == "tour" else self.uses(snippet.code, tag)
        if not owner:
            label = f"{snippet.title}: {PurePosixPath(snippet.file).stem}".lower()
            return uses, frozenset(each for each in uses if _is_named_in(label, each) and not self._has_shortcut(each))
        if owner.name in snippet.code:
            uses[owner] = self._rank[owner.path]
        return uses, frozenset([owner])


def is_error(definition: Definition) -> bool:
    names = (definition.name, *definition.bases)
    return definition.kind == "class" and any(name.endswith(("Error", "Exception")) for name in names)


def _is_named_in(label: str, definition: Definition) -> bool:
    letters = re.sub(r"[\W_]", "", definition.name.lower())
    if not letters or letters not in re.sub(r"[\W_]", "", label):
        return False
    return bool(re.search(rf"(?<![a-z]){'[ _-]?'.join(letters)}(s|es|d|ed|ing)?(?![a-z])", label))
