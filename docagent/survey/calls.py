"""Follows a chain such as `shop.Cart().add().total()` through the library, by what each of its links returns."""

import re
from typing import NamedTuple

from docagent.languages.api import Definition, Library
from docagent.survey.names import Names

# Types that wrap a result without changing which members it has.
_WRAPPERS = frozenset({"Optional", "Union", "None", "Promise", "Awaitable", "Readonly", "Option", "Result"})
_RECEIVER_ITSELF = frozenset({"Self", "this"})
_TYPE_NAME = re.compile(r"\w++(?!\.)")
_ANY_TYPE = re.compile(r"|[Aa]ny|unknown|object|_\w+|[A-Z]{1,2}|T[A-Z]\w*|\w+T")  # Also type variables.
_LONGEST_CHAIN = 40


class OpenCall(NamedTuple):
    """A member of something whose class the code does not show."""

    receiver: str  # The name before it, or the path of a class that hands the call on to another.
    member: str


class Trail(NamedTuple):
    reached: tuple[Definition, ...] = ()
    open: tuple[OpenCall, ...] = ()
    holder: Definition | None = None  # What the chain gives, whose members may come next.
    has_left: bool = False  # It gives something that is not the library's, such as a string or a Response.


class Calls:
    def __init__(self, library: Library, names: Names) -> None:
        self._names, self._imports = names, library.imports
        self._packages = {module.partition(".")[0] for module in library.manifest.modules}
        self._trails: dict[str, Trail] = {}

    def in_code(self, used: set[str]) -> tuple[list[Definition], set[OpenCall]]:
        """What one piece of code surely uses, and the calls that stay open. `used` is from `Language.names_used`."""
        imported = {name.removeprefix("import ") for name in used if name.startswith("import ")}
        foreign = {name for name in imported if name and not self._is_ours(name)}
        chains = (name for name in used if name.partition(".")[0].rstrip("()") not in foreign)
        trails = [self._trail(chain) for chain in chains if chain.count(".") < _LONGEST_CHAIN]
        reached = {each.path: each for trail in trails for each in trail.reached}
        return list(reached.values()), {call for trail in trails for call in trail.open}

    def result_of(self, definition: Definition, receiver: Definition | None = None) -> Definition | None:
        """The class, or other holder of members, that a definition is or gives."""
        is_value = definition.kind in ("constant", "property")
        if definition.kind in ("class", "type", "module") or (is_value and not definition.owner):
            return definition
        for word in (_declared_type(definition), definition.returns):
            if word in _RECEIVER_ITSELF:
                return receiver or self._names.by_path.get(definition.owner)
            if classes := [each for each in self._names.named(word, members=False) if each.kind != "function"]:
                near = (definition.file, *self._imports.get(definition.file, ()))
                return min(classes, key=lambda each: (each.file != near[0], each.file not in near, *_distance(each)))
        return None if definition.owner else definition  # In JavaScript a function can have members.

    def _is_ours(self, module: str) -> bool:
        return any(f"{module}/".startswith(f"{package}/") for package in self._packages)

    def _trail(self, chain: str) -> Trail:
        if chain not in self._trails:
            self._trails[chain] = self._followed(chain)
        return self._trails[chain]

    def _followed(self, chain: str) -> Trail:
        before, dot, last = chain.rpartition(".")
        name = last.rstrip("()")
        trail = self._trail(before) if before else Trail()
        if trail.has_left:
            return trail
        if name == "default" and self._is_ours(before) and f"{before}.{name}" not in self._names.by_path:
            return trail  # With no default export, the import gives the module.
        found = trail.holder and self._names.member_of(trail.holder, name)
        found = found or self._by_path(before + dot + name, trail.holder)
        if found:
            earlier = trail.reached if found.owner or "(" in before else ()
            holder = self.result_of(found, trail.holder)
            has_left = not holder and not _ANY_TYPE.fullmatch(_declared_type(found))
            return Trail((*earlier, found), trail.open, holder, has_left)
        if not dot:
            return Trail()
        if before.isidentifier() and before.islower():  # A variable, which only shares a name with something.
            trail = Trail()
        is_class = trail.holder and trail.holder.kind == "class"
        receiver = trail.holder.path if trail.holder and is_class else before.rpartition(".")[2].lstrip("_")
        return Trail(trail.reached, (*trail.open, OpenCall(receiver, name)))

    def _by_path(self, path: str, holder: Definition | None) -> Definition | None:
        """A full path, or the end of one, as a fragment with no imports has it."""
        if path in self._names.by_path:
            return self._names.by_path[path]
        if "(" in path or path.startswith(".") or (holder and holder.kind != "module"):
            return None
        module, _, name = path.rpartition(".")
        bearers = self._names.named(name, members=False)
        if module and not self._is_ours(path.partition(".")[0]):  # Any module of ours may pass a name on.
            bearers = [each for each in bearers if each.path.endswith(f".{path}")]
        return min(bearers, key=_distance, default=None)


def _declared_type(definition: Definition) -> str:
    name, _, annotation = definition.signature.partition(":")
    declared = definition.signature.rpartition(")")[2] if "(" in name else annotation.partition(" = ")[0]
    return next((word for word in _TYPE_NAME.findall(declared) if word not in _WRAPPERS), "")


def _distance(definition: Definition) -> tuple[bool, bool, int]:
    """Of several with one name, people mean the one nearest the top of the library."""
    return definition.kind == "module", not definition.exported, definition.path.count(".") + definition.path.count("/")
