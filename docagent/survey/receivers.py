"""Says which class receives a call where the code does not show it, from the evidence of the whole repository."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from math import log1p
from typing import Generic, TypeVar

from docagent.languages.api import Definition, Library
from docagent.survey.calls import Calls, OpenCall
from docagent.survey.names import Names

File = TypeVar("File")

_CONVINCING_SHARE = 0.6  # Of the calls on a receiver, which one class must be able to answer.
_NAMED_AFTER = 2.0  # How much likelier `runner` is a CliRunner than another class with the same methods.
_POPULARITY = 0.1  # Settles near ties in favour of the class that more files hold.
_SEVERAL_WORDS = re.compile(r"[a-z][_A-Z]")


class Receivers(Generic[File]):
    """`users` has the files that use each definition, and `holders` those that hold an instance of each class."""

    def __init__(self, library: Library, names: Names, uses: Mapping[File, set[str]]) -> None:
        self._names, self._everyday = names, library.everyday
        self.users: dict[str, set[File]] = defaultdict(set)
        self.holders: dict[str, set[File]] = defaultdict(set)
        calls = Calls(library, names)
        open_calls: dict[str, dict[str, set[File]]] = defaultdict(lambda: defaultdict(set))
        for file, used in uses.items():
            reached, unsettled = calls.in_code(used)
            for definition in reached:
                self.users[definition.path].add(file)
            for receiver, member in unsettled:
                open_calls[receiver][member].add(file)
        self._heirs: dict[str, set[str]] = defaultdict(set)
        for path, files in self.users.items():
            if (held := calls.result_of(names.by_path[path])) and held.kind != "module":
                for ancestor in names.lineage(held):
                    self.holders[ancestor.path] |= files
                    self._heirs[ancestor.path].add(held.path)
        self._classes_with = cache(self._find_classes_with)
        for receiver, members in open_calls.items():
            for path, files in self._credits(receiver, members):
                self.users[path] |= files

    def _credits(self, receiver: str, members: dict[str, set[File]]) -> Iterator[tuple[str, set[File]]]:
        """A call that the evidence does not settle counts for nobody."""
        owner = self._class_of(receiver, members)
        for name, files in members.items():
            if owner and (member := self._names.member_of(owner, name)):
                yield member.path, files
                if _is_named_after(receiver, owner.path):
                    yield owner.path, files
            elif name not in self._everyday:
                yield from self._by_company(OpenCall(receiver, name), files)

    def _class_of(self, receiver: str, members: dict[str, set[File]]) -> Definition | None:
        """The class that answers most of what is called on receivers of this name, in all files together."""
        total = sum(map(len, members.values()))
        shares: dict[str, float] = defaultdict(float)
        telling: dict[str, int] = defaultdict(int)  # Members that the language's own types do not have too.
        for name, files in sorted(members.items()):
            for path in self._classes_with(name):
                shares[path] += len(files) / total
                telling[path] += name not in self._everyday
        is_a_class = any(each.kind == "class" for each in self._names.named(receiver, members=False))
        likelihood = {}
        for path, share in shares.items():
            is_named = share * _NAMED_AFTER >= _CONVINCING_SHARE and _is_named_after(receiver, path)
            fit = share * _NAMED_AFTER if is_named else share
            if fit >= _CONVINCING_SHARE and (is_named or (telling[path] > 1 and not is_a_class)):
                likelihood[path] = fit * (1 + _POPULARITY * log1p(len(self.holders.get(path, ()))))
        return self._names.by_path.get(max(sorted(likelihood), key=likelihood.__getitem__, default=""))

    def _find_classes_with(self, name: str) -> set[str]:
        owners = {member.owner for member in self._names.named(name, members=True)}
        return owners.union(*(self._heirs.get(owner, ()) for owner in owners))

    def _by_company(self, call: OpenCall, files: set[File]) -> Iterator[tuple[str, set[File]]]:
        """The class that the calling file holds; or the only one with such a member, if its name is no common word."""
        bearers = self._names.named(call.member, members=True)
        if len(bearers) == 1 and _SEVERAL_WORDS.search(call.member):
            yield bearers[0].path, files
        elif (
            call.receiver.isidentifier() and call.receiver[0].islower()
        ):  # A variable: not a result, nor another class.
            for member in sorted(bearers, key=lambda each: -len(self.holders.get(each.owner, ()))):
                holding = files.intersection(self.holders.get(member.owner, ()))
                yield member.path, holding
                files = files - holding


def _is_named_after(variable: str, owner: str) -> bool:
    """`runner` after CliRunner, and an abbreviation of three letters such as `ctx` after Context."""
    variable, name = variable.lower().replace("_", ""), owner.rpartition(".")[2].lower()
    if len(variable) != 3:
        return len(variable) > 3 and name.endswith(variable)
    letters = iter(name)
    return name.endswith(variable) or (variable[0] == name[0] and all(letter in letters for letter in variable))
