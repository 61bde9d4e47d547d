"""Which definitions of one version of a library are those of the next under another name. Spelling never counts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from docagent.languages.api import Definition
from docagent.update.fix.tokens import WORD, tokens, whole

# In tokens, of signature and source. A short definition may equal another by chance, and a long one stays itself
# through a small edit.
_SHORT, _LONG = 24, 80
_ALIKE = 0.85
_PARAMETER = re.compile(r"[(,{;] *\**([^\W\d][\w$]*)(?= *[:=,)?}])")
_SELF = ("self", "this", "cls", "Self")
_BETWEEN_PHRASES = re.compile(r"[,;(){}\[\]]")


class Keyword(NamedTuple):
    path: str  # Of what takes it. Empty for a key or a member that the API does not list.
    old: str
    new: str


@dataclass(frozen=True)
class Version:
    definitions: tuple[Definition, ...]
    sources: Mapping[str, str]
    comment: str

    @cached_property
    def by_path(self) -> dict[str, Definition]:
        return {path: each for each in self.definitions for path in paths_of(each)}

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(each.name for each in self.definitions)

    def text(self, definition: Definition) -> str:
        lines = self.sources.get(definition.file, "").split("\n")
        return "\n".join([definition.signature, *lines[definition.start - 1 : definition.end]])

    def tokens(self, text: str) -> list[str]:
        """A formatter adds and removes commas as a longer name wraps a line."""
        return [token.text for token in tokens(text, self.comment) if token.text != ","]

    def phrases(self, text: str, *spellings: str) -> Counter[str]:
        """How the code uses a word: each stretch between brackets and commas that has it, with `@` in its place."""
        word = re.compile("|".join(map(whole, spellings)))
        if not word.search(text):
            return Counter()
        spaced, end = [], 0
        for token in tokens(text, self.comment):
            is_message = token.text[0] in "\"'`" and " " in token.text
            spaced += [";" if "\n" in text[end : token.start] else "", '""' if is_message else token.text]
            end = token.start + len(token.text)
        phrases = (" ".join(phrase.split()) for phrase in _BETWEEN_PHRASES.split(" ".join(spaced)))
        return Counter(word.sub("@", phrase) for phrase in phrases if word.search(phrase))


@dataclass
class Change:
    """What one commit did to the API."""

    moved: dict[str, str] = field(default_factory=dict)  # By the old path, which a deprecated stand-in may still hold.
    removed: set[str] = field(default_factory=set)
    keywords: list[Keyword] = field(default_factory=list)
    # The names that a removed definition used. If it was only a stand-in, one of them took its code earlier.
    leads: dict[str, list[str]] = field(default_factory=dict)


def paths_of(definition: Definition) -> tuple[str, ...]:
    return definition.path, *definition.aliases


def holder_of(path: str) -> str:
    return path.rpartition(".")[0]


def name_in(path: str) -> str:
    return re.split(r"[./]", path)[-1]


def parameters_of(definition: Definition) -> list[str]:
    return _PARAMETER.findall(definition.signature)


class Comparison:
    def __init__(self, before: Version, after: Version) -> None:
        self._before, self._after = before, after
        files = [
            file for file in {*before.sources, *after.sources} if before.sources.get(file) != after.sources.get(file)
        ]
        self._old_text, self._new_text = (
            "\n".join(each.sources.get(file, "") for file in files) for each in (before, after)
        )
        self._fresh = [each for each in after.definitions if not any(map(before.by_path.get, paths_of(each)))]
        self._lost_names, self._new_names = before.names - after.names, after.names - before.names
        self._successors: dict[str, Definition] = {}

    def change(self) -> Change:
        before, after = self._before, self._after
        change = Change(removed=before.by_path.keys() - after.by_path.keys(), keywords=list(self._unlisted_keywords()))
        for old in sorted(before.definitions, key=lambda each: bool(each.owner)):
            if old.kind == "module":
                continue
            heir = self._heir(old)
            kept = heir or self._namesake(old)
            if kept:
                self._successors[old.path] = kept
                gone = [
                    path for path in paths_of(old) if path not in paths_of(kept) and (heir or path in change.removed)
                ]
                change.moved |= {path: _nearest_path(path, kept) for path in gone}
                change.keywords += self._keywords(old, kept)
            elif len(code := before.tokens(before.text(old))) < _LONG:
                change.leads[old.name] = [
                    word for word in dict.fromkeys(code) if word in before.names and word != old.name
                ]
        for module in (
            each.path for each in before.definitions if each.kind == "module" and each.path in change.removed
        ):
            homes = {holder_of(new) for old, new in change.moved.items() if holder_of(old) == module}
            if len(homes) == 1 and (home := homes.pop()) not in before.by_path:
                change.moved[module] = home
        return change

    def _namesake(self, old: Definition) -> Definition | None:
        """What one of its paths reaches now, or else the member of that name in its renamed class."""
        owner = self._successors.get(old.owner)
        paths = [*paths_of(old), *([f"{owner.path}.{old.name}"] if owner else [])]
        return next(filter(None, map(self._after.by_path.get, paths)), None)

    def _heir(self, old: Definition) -> Definition | None:
        """The one new definition that has its code."""
        kept = self._namesake(old)
        owner = self._successors.get(old.owner, old).path if old.owner else ""
        fresh = [each for each in self._fresh if each.kind == old.kind and each.owner == owner]
        if not fresh or (kept and (kept in fresh or self._is_same(old, kept))):
            return None
        same = [new for new in fresh if self._is_same(old, new) and self._is_used_alike(old, new)]
        # Of several with the same code, only one that kept its name can be told from the others.
        best = [new for new in same if new.name == old.name] or same
        return best[0] if len(best) == 1 else None

    def _is_same(self, old: Definition, new: Definition) -> bool:
        if self._before.text(old) == self._after.text(new):
            return True
        lost = {*self._lost_names, *parameters_of(old)}.difference(parameters_of(new))
        gained = {*self._new_names, *parameters_of(new)}.difference(parameters_of(old))
        spellings = (old.name, new.name)
        first = self._masked(self._before.tokens(self._before.text(old)), spellings, lost, old)
        second = self._masked(self._after.tokens(self._after.text(new)), spellings, gained, old)
        if first == second or min(len(first), len(second)) < _LONG:
            return first == second
        matcher = SequenceMatcher(None, first, second)
        return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE

    def _masked(self, code: list[str], spellings: tuple[str, str], renamed: set[str], old: Definition) -> list[str]:
        """With a placeholder for its own name, and for each that the same commit may have renamed."""
        own = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
        source = self._before.sources.get(old.file, "")
        has_namesake = self._before.names[old.name] > 1 or any(f"{each}.{old.name}(" in source for each in _SELF)
        masked = []
        for at, token in enumerate(code):
            # `def upper(s): return s.upper()` is not `def lower(s): return s.lower()`.
            is_anothers = at > 1 and code[at - 1] in (".", "::") and code[at - 2] not in _SELF
            if token in spellings:
                masked.append(token if is_anothers and not has_namesake else "@")
            elif token[0] in "\"'`_":  # Messages and private helpers are named after it.
                masked.append(own.sub("@", token))
            else:
                masked.append("?" if token in renamed else token)
        return masked

    def _is_used_alike(self, old: Definition, new: Definition) -> bool:
        if old.name == new.name or len(self._before.tokens(self._before.text(old))) >= _SHORT:
            return True
        uses = self._before.phrases(self._old_text, old.name, new.name)
        is_told_alike = uses.total() > 1 or old.doc.replace(old.name, new.name) == new.doc.replace(old.name, new.name)
        return is_told_alike and uses <= self._after.phrases(self._new_text, old.name, new.name)

    def _keywords(self, old: Definition, new: Definition) -> Iterator[Keyword]:
        """Those that keep their place, their default and each of their uses."""
        if old.signature == new.signature:
            return
        before, after = parameters_of(old), parameters_of(new)
        for _, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
            for pair in zip(before[start:stop], after[new_start:new_stop], strict=False):
                if pair[0] in after or pair[1] in before:
                    continue
                uses = self._before.phrases(self._before.text(old), *pair)
                if uses == self._after.phrases(self._after.text(new), *pair) and self._is_same(old, new):
                    yield Keyword(new.path, *pair)

    def _unlisted_keywords(self) -> Iterator[Keyword]:
        """The keys and members of types that are not exported. The commit must do nothing but swap words."""
        before, after = self._before.tokens(self._old_text), self._after.tokens(self._new_text)
        if len(before) != len(after):
            return
        swaps = Counter(
            (old.strip("\"'"), new.strip("\"'")) for old, new in zip(before, after, strict=True) if old != new
        )
        if not all(WORD.search(old) for old, _ in swaps):
            return
        heirs = Counter(old for old, _ in swaps)
        # A word that only ever follows a dot is another package's.
        own = {word.strip("\"'") for sign, word in pairwise(before) if sign not in (".", "::")}.difference(after)
        for (old, new), count in swaps.items():
            is_unlisted = old in own and old not in self._before.names and WORD.fullmatch(old) and WORD.fullmatch(new)
            if is_unlisted and count > 1 and heirs[old] == 1:
                yield Keyword("", old, new)


def _nearest_path(old: str, new: Definition) -> str:
    """Of its paths, one from the same module, or else one with the same name."""
    return max(paths_of(new), key=lambda path: (holder_of(path) == holder_of(old), name_in(path) == name_in(old)))
