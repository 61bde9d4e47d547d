"""Looks up a library's definitions by any of the names that people write for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from docagent.languages.api import Definition, Library

_NEAREST = 5
_SHORTEST_HINT = 3


class Meaning(NamedTuple):
    """What a name in code refers to: definitions for certain, and perhaps a member of a class that is not named."""

    certain: tuple[Definition, ...] = ()
    member: str = ""


class Names:
    def __init__(self, library: Library) -> None:
        self.by_path: dict[str, Definition] = {}
        self._by_last: dict[str, list[tuple[str, Definition]]] = defaultdict(list)
        self._meanings: dict[str, Meaning] = {}
        self._named: dict[tuple[str, bool], list[Definition]] = {}
        for definition in library.definitions:
            self.by_path[definition.path] = definition
            for path in (definition.path, *definition.aliases):
                self.by_path.setdefault(path, definition)
                self._by_last[path.rpartition(".")[2]].append((path, definition))
        self._tops = {module.partition(".")[0] for module in library.manifest.modules}

    def resolve(self, name: str) -> list[Definition]:
        if name in self.by_path:
            return [self.by_path[name]]
        holder, _, last = name.rpartition(".")
        if last not in self._by_last:
            return []
        ending = f".{name}"
        found = [definition for path, definition in self._by_last[last] if path.endswith(ending)]
        if holder and not found:
            found = [member for owner in self.resolve(holder) if (member := self.member_of(owner, last))]
        return unique(found)

    def member_of(self, owner: Definition, name: str) -> Definition | None:
        paths = (f"{holder.path}.{name}" for holder in self.lineage(owner))
        return next((self.by_path[path] for path in paths if path in self.by_path), None)

    def lineage(self, owner: Definition) -> Iterator[Definition]:
        """A class or an instance, then the classes that it gets its members from, nearest first."""
        queue, seen = [owner], {owner.path}
        for current in queue:
            yield current
            fresh = [base for base in current.bases if base in self.by_path and base not in seen]
            seen.update(fresh)
            queue += [self.by_path[base] for base in fresh]

    def named(self, name: str, *, members: bool) -> list[Definition]:
        if (name, members) not in self._named:
            bearers = self._by_last.get(name, ())
            self._named[name, members] = unique(found for _, found in bearers if bool(found.owner) == members)
        return self._named[name, members]

    def nearest(self, name: str) -> list[Definition]:
        """Close spellings: first those that the same class or module has, then any."""
        holder, _, last = name.rpartition(".")
        holders = {each.path for owner in self.resolve(holder) for each in self.lineage(owner)}
        close = get_close_matches(last, self._by_last, n=4 * _NEAREST)
        close += [other for other in self._by_last if last and other.lower() == last.lower()]
        found = [pair for spelling in close for pair in self._by_last[spelling]]
        found.sort(key=lambda pair: pair[0].rpartition(".")[0] not in holders)
        return unique(definition for _, definition in found)[:_NEAREST]

    def meanings(self, used: set[str]) -> Iterator[Meaning]:
        """For the names that one piece of code uses, as a language's `names_used` gives them."""
        for name in used:
            head = name.partition(".")[0]
            if head != name and head in used and head not in self._tops and head not in self._by_last:
                continue  # It comes from another package.
            if name not in self._meanings:
                self._meanings[name] = self._meaning(name, head)
            yield self._meanings[name]

    def _meaning(self, name: str, head: str) -> Meaning:
        holder, dot, last = name.rpartition(".")
        if not dot:
            return Meaning(tuple(_likeliest(self.named(name, members=False))))
        if not head:
            return Meaning(member=last)
        found = _likeliest(self.resolve(name))
        if not found and head in self._tops and holder.islower():  # Imported from a module that only imports it.
            found = _likeliest(self.named(last, members=False))
        if not found and (hinted := self._hinted(holder.rpartition(".")[2], last)):
            return Meaning((hinted, *self.resolve(hinted.owner)))
        owners = [owner for owner in _likeliest(self.resolve(holder)) if owner.kind in ("class", "constant")]
        named_owners = [owner for owner in owners if not owner.owner and (head in self._tops or head[0].isupper())]
        return Meaning((*found, *named_owners), "" if found else last)

    def _hinted(self, variable: str, name: str) -> Definition | None:
        """People name a variable after its class: `runner.invoke` is `CliRunner`'s, and `ctx.invoke` is `Context`'s."""
        hint = variable.lower().replace("_", "")
        if len(hint) < _SHORTEST_HINT:
            return None
        fitting = [member for member in self.named(name, members=True) if _is_named_after(hint, member.owner)]
        return fitting[0] if len(fitting) == 1 else None


def _is_named_after(variable: str, owner: str) -> bool:
    name = owner.rpartition(".")[2].lower()
    if name.endswith(variable):
        return True
    letters = iter(name)
    return len(variable) == _SHORTEST_HINT and variable[0] == name[0] and all(each in letters for each in variable)


def unique(definitions: Iterable[Definition]) -> list[Definition]:
    return list({definition.path: definition for definition in definitions}.values())


def _likeliest(definitions: list[Definition]) -> list[Definition]:
    """Of several with one name, the one nearest the top of the library."""
    if len(definitions) < 2:
        return definitions
    return sorted(definitions, key=lambda each: (not each.exported, each.path.count(".")))[:1]
