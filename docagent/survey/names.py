"""Looks up a library's definitions by any of the names that people write for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from docagent.languages.api import Definition, Library

_NEAREST = 5


class Names:
    def __init__(self, library: Library) -> None:
        self.by_path: dict[str, Definition] = {}
        self._by_last: dict[str, list[tuple[str, Definition]]] = defaultdict(list)
        self._named: dict[tuple[str, bool], list[Definition]] = {}
        for definition in library.definitions:
            self.by_path[definition.path] = definition
            for path in (definition.path, *definition.aliases):
                self.by_path.setdefault(path, definition)
                self._by_last[path.rpartition(".")[2]].append((path, definition))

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


def unique(definitions: Iterable[Definition]) -> list[Definition]:
    return list({definition.path: definition for definition in definitions}.values())
