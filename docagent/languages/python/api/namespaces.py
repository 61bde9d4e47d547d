"""Follows imports, star imports and aliases across a library's modules, as the interpreter would."""

from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from docagent.languages.python.api.outline import Entry, Outline

_LONGEST_CHAIN = 50


class Module(NamedTuple):
    file: str
    outline: Outline

    @property
    def is_package(self) -> bool:
        return self.file.endswith(("__init__.py", "__init__.pyi"))


class Target(NamedTuple):
    """Where something is defined. A module itself has no `name`."""

    module: str
    name: str = ""
    member: str = ""


def _is_offered(entry: Entry, outline: Outline) -> bool:
    if entry.kind == "class":  # Even if it is unlisted, its instances reach users, who call its methods.
        return True
    stands_in_for_import = entry.kind == "constant" and entry.name in outline.imports  # `numpy = None`
    return not outline.is_closed and not stands_in_for_import


class Namespaces:
    def __init__(self, modules: dict[str, Module]) -> None:
        self.modules = modules
        self._packages = {name[:at] for name in modules for at, letter in enumerate(name) if letter == "."}
        self._targets: dict[tuple[str, str], Target | None] = {}
        self._starred: dict[str, dict[str, list[str]]] = {}
        self._depth = 0

    def entry(self, target: Target) -> Entry:
        entry = self.modules[target.module].outline.entries[target.name]
        return next(m for m in entry.members if m.name == target.member) if target.member else entry

    def absolute(self, module: str, written: str) -> str:
        rest = written.lstrip(".")
        if level := len(written) - len(rest):
            parts = module.split(".")
            base = parts[: len(parts) - level + self.modules[module].is_package]
            return ".".join([*base, rest] if rest else base)
        return written

    def public_names(self, module: str) -> dict[str, bool]:
        """The names that a module offers, each with whether its author exported it on purpose."""
        outline = self.modules[module].outline
        names = {name: False for name, entry in outline.entries.items() if _is_offered(entry, outline)}
        if not outline.is_closed:
            is_package = self.modules[module].is_package
            names |= dict.fromkeys(self._from_stars(module), is_package)
            if is_package or outline.lists_more:
                names |= dict.fromkeys(outline.imports, True)
        names |= dict.fromkeys([*outline.offered, *(outline.listed or ())], True)
        return {name: exported for name, exported in names.items() if name[0] != "_" and "." not in name}

    def follow(self, module: str, dotted: str) -> Target | None:
        first, *rest = dotted.split(".")
        target = self.lookup(module, first)
        for name in rest:
            if target is None or target.member:
                return None
            target = self._member(target, name) if target.name else self.lookup(target.module, name)
        return target

    def lookup(self, module: str, name: str) -> Target | None:
        key = (module, name)
        if key not in self._targets and self._depth < _LONGEST_CHAIN:
            submodule = self._module(f"{module}.{name}")
            self._targets[key] = submodule  # What a cycle sees, as in a package's own `from . import name`.
            self._depth += 1
            self._targets[key] = (self._bound(module, name) if module in self.modules else None) or submodule
            self._depth -= 1
        return self._targets.get(key)

    def _module(self, name: str) -> Target | None:
        return Target(name) if name in self.modules or name in self._packages else None

    def _bound(self, module: str, name: str) -> Target | None:
        outline = self.modules[module].outline
        entry = outline.entries.get(name)
        if entry and entry.kind != "constant":
            return Target(module, name)
        if name in outline.imports:
            written, imported = outline.imports[name]
            origin = self.absolute(module, written)
            if target := self.lookup(origin, imported) if imported else self._module(origin):
                return target
        if entry:
            return (self.follow(module, entry.same_as) if entry.same_as else None) or Target(module, name)
        for origin in reversed(self._from_stars(module).get(name, ())):
            if target := self.lookup(origin, name):
                return target
        if name not in outline.imports and (name in outline.offered or name in (outline.listed or ())):
            return self._loaded_lazily(module, name)
        return None

    def _loaded_lazily(self, module: str, name: str) -> Target | None:
        """A name that is promised but never bound comes from `__getattr__`: take the package's definition of it."""
        inside = [other for other in self._definers.get(name, ()) if other.startswith(f"{module}.")]
        return Target(min(inside, key=len), name) if inside else None

    @cached_property
    def _definers(self) -> dict[str, list[str]]:
        definers = defaultdict(list)
        for module, (_, outline) in self.modules.items():
            for name in outline.entries:
                definers[name].append(module)
        return definers

    def _from_stars(self, module: str) -> dict[str, list[str]]:
        """The names that star imports bring, each with the modules that they come from."""
        if module not in self._starred and self._depth < _LONGEST_CHAIN:
            found = self._starred[module] = defaultdict(list)
            self._depth += 1
            for written in self.modules[module].outline.stars:
                if (origin := self.absolute(module, written)) in self.modules:
                    outline = self.modules[origin].outline
                    for name in outline.listed or () if outline.is_closed else self.public_names(origin):
                        found[name].append(origin)
            self._depth -= 1
        return self._starred.get(module, {})

    def bases(self, target: Target) -> list[tuple[str, Target | None]]:
        """Each base as written, with its class if the library defines it."""
        outline = self.modules[target.module].outline
        found = []
        for written in self.entry(target).bases:
            base = self.follow(target.module, written)
            if base == target and written in outline.imports:  # `class Field(Field)` extends the imported one.
                origin, name = outline.imports[written]
                base = self.lookup(self.absolute(target.module, origin), name)
            is_class = base and base.name and base != target and self.entry(base).kind == "class"
            found.append((written, base if is_class else None))
        return found

    def ancestors(self, target: Target, stop_at: Container[Target] = ()) -> list[Target]:
        found, pending = {target: None}, [target]
        while pending:
            found[current := pending.pop()] = None
            bases = (base for _, base in reversed(self.bases(current)) if base)
            pending += [base for base in bases if base not in found and base not in stop_at]
        return list(found)[1:]

    def _member(self, owner: Target, name: str) -> Target | None:
        for target in (owner, *self.ancestors(owner)):
            if any(member.name == name for member in self.entry(target).members):
                return target._replace(member=name)
        return None
