"""Follows a package's entry points through its re-exports to the declarations that users can reach."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from docagent import cache
from docagent.errors import RefusedError
from docagent.languages.api import Definition, Library, Manifest, without_internal
from docagent.languages.typescript.api.declarations import Declaration
from docagent.languages.typescript.api.files import is_example, is_test
from docagent.languages.typescript.api.module import Module, read_module
from docagent.languages.typescript.api.names import EVERYDAY, usual_name
from docagent.languages.typescript.api.package import Entry, Package, package_at
from docagent.languages.typescript.imports import WHOLE, Link
from docagent.repo import Repo

log = logging.getLogger(__name__)

_DEEPEST_NAMESPACE = 3


class Target(NamedTuple):
    file: str
    local: str  # A key of the module's declarations, or WHOLE.


def read_library(repo: Repo, manifest: Manifest) -> Library:
    package = package_at(repo)
    graph = Graph(repo, package)
    definitions: dict[str, Definition] = {}
    written = _Api(graph, [(entry, entry.source) for entry in package.entries]).definitions
    declared = _Api(graph, [(entry, entry.types) for entry in package.entries if entry.types]).definitions
    for path, definition in declared.items():
        # A declaration file says what is public and how it is typed; the source is what is worth reading.
        source = written.get(path) or next((written[alias] for alias in definition.aliases if alias in written), None)
        place = {"file": source.file, "start": source.start, "end": source.end} if source else {}
        definitions[path] = definition._replace(doc=definition.doc or (source.doc if source else ""), **place)  # type: ignore[arg-type]
    known = {path for definition in definitions.values() for path in (definition.path, *definition.aliases)}
    for path, definition in written.items():
        if known.isdisjoint((path, *definition.aliases)) and definition.owner not in known:
            definitions[path] = definition
    public, internal = without_internal(definitions.values())
    others = [file for file in repo.files if file not in graph.modules and "node_modules/" not in file]
    return Library(
        language=package.language,
        manifest=manifest,
        definitions=public,
        internal=internal,
        sources=tuple(sorted(graph.modules)),
        tests=tuple(file for file in others if is_test(file)),
        examples=tuple(filter(is_example, others)),
        imports={file: graph.imports(file) for file in graph.modules},
        everyday=EVERYDAY,
    )


class Graph:
    """Every file that the package's entry points and commands import, each parsed once for each change."""

    def __init__(self, repo: Repo, package: Package) -> None:
        self._files = package.files
        self._exports: dict[str, dict[str, Target]] = {}
        self.modules: dict[str, Module] = {}
        saved = cache.load(repo.root, "typescript-modules") or {}
        current = {}
        waiting = [file for entry in package.entries for file in (entry.source, entry.types) if file]
        waiting += package.commands.values()
        while waiting:
            if (file := waiting.pop()) not in self.modules:
                key = file, repo.stamp(file)
                self.modules[file] = current[key] = saved.get(key) or _parsed(repo, file)
                waiting += self.imports(file)
        if current.keys() != saved.keys():
            cache.store(repo.root, "typescript-modules", current)

    def imports(self, file: str) -> tuple[str, ...]:
        found = (self._files.imported(specifier, file) for specifier in self.modules[file].specifiers)
        return tuple(sorted(set(filter(None, found))))

    def exports(self, file: str) -> dict[str, Target]:
        if file not in self._exports:
            module = self.modules[file]
            found = self._exports[file] = {}  # Registered while empty, so that an import cycle ends.
            for name, link in module.exports.items():
                if target := self.resolve(file, link):
                    found[name] = target
            passed_on = [self._files.imported(specifier, file) for specifier in module.stars]
            if module.commonjs and "default" in found:  # `module.exports = require("./other")` has its names too.
                link = module.bindings.get(module.exports["default"].name, module.exports["default"])
                passed_on += [self._files.imported(link.specifier, file)] if link.name == WHOLE else []
                if found["default"].local == WHOLE:
                    del found["default"]
            for other in filter(None, passed_on):
                for name, target in list(self.exports(other).items()) if other in self.modules else []:
                    if name != "default":
                        found.setdefault(name, target)
        return self._exports[file]

    def resolve(self, file: str, link: Link) -> Target | None:
        module = self.modules[file]
        if not link.specifier:
            if link.name in module.bindings:
                return self.resolve(file, module.bindings[link.name])
            return Target(file, link.name) if link.name in module.declarations else None
        other = self._files.imported(link.specifier, file)
        if other is None or other not in self.modules:
            return None
        if link.name != WHOLE:
            return self.exports(other).get(link.name)
        single = self.modules[other].commonjs and self.exports(other).get("default")
        return single or Target(other, WHOLE)


class _Api:
    """Gives each declaration the first path that reaches it, and the others as aliases."""

    def __init__(self, graph: Graph, entries: list[tuple[Entry, str]]) -> None:
        self._graph = graph
        self._paths: dict[Target, list[str]] = {}
        self._defaults: set[Target] = set()
        # Unnamed types whose members are listed once, under the first value to have them.
        self._lent: set[Target] = set()
        for entry, file in entries:
            self._reach(entry.specifier, file)
        self.definitions = {found.path: found for target in self._paths for found in self._defined(target)}

    def _reach(self, specifier: str, file: str) -> None:
        level = [(specifier, file)]
        for _ in range(_DEEPEST_NAMESPACE):
            namespaces = []
            for prefix, holder in level:
                for name, target in sorted(self._graph.exports(holder).items(), key=lambda item: item[0] == "default"):
                    if name.startswith(("_", "~")) and name != "_":
                        continue
                    paths = self._paths.setdefault(target, [])
                    if name == "default" and not paths:
                        paths.append(f"{prefix}.{self._default_name(target, prefix)}")
                        self._defaults.add(target)
                    paths.append(f"{prefix}.{name}")
                    if target.local == WHOLE:
                        namespaces.append((f"{prefix}.{name}" if name != "default" else prefix, target.file))
            level = namespaces

    def _default_name(self, target: Target, specifier: str) -> str:
        declaration = self._graph.modules[target.file].declarations.get(target.local)
        return declaration.name if declaration and declaration.name != "default" else usual_name(specifier)

    def _defined(self, target: Target) -> Iterator[Definition]:
        path, *aliases = dict.fromkeys(self._paths[target])
        name = path.rpartition(".")[2]
        whole = Declaration(name, "module", 1, 1, f"namespace {name}")
        found = self._graph.modules[target.file].declarations.get(target.local, whole)
        signature = found.signature
        if name != found.name:
            signature = re.sub(rf"(?<= ){re.escape(found.name)}(?![\w$])", name, signature, count=1)
        if target in self._defaults:
            signature = f"export default {signature}"
        bases = [(name, self._graph.resolve(target.file, Link("", name))) for name in found.bases]
        yield Definition(
            *(name, path, found.kind, target.file, found.start, found.end, signature, found.doc),
            aliases=tuple(aliases),
            bases=tuple(self._paths[base][0] if base in self._paths else written for written, base in bases),
            exported=True,
        )
        yield from self._inherited(path, target.file, found, self._lent if found.kind != "class" else {target})
        yield from _members(path, target.file, found)

    def _inherited(self, path: str, file: str, found: Declaration, seen: set[Target]) -> Iterator[Definition]:
        """Members that it gets from classes and interfaces which users cannot name."""
        for name in found.bases:
            base = self._graph.resolve(file, Link("", name))
            if base and base.local != WHOLE and base not in self._paths and base not in seen:
                seen.add(base)
                declaration = self._graph.modules[base.file].declarations[base.local]
                yield from self._inherited(path, base.file, declaration, seen)
                yield from _members(path, base.file, declaration)


def _members(owner: str, file: str, found: Declaration) -> Iterator[Definition]:
    for member in (member for member in found.members if not member.name.startswith("_")):
        path = f"{owner}.{member.name}"
        yield Definition(
            member.name, path, member.kind, file, member.start, member.end, member.signature, member.doc, owner
        )
        yield from _members(path, file, member)


def _parsed(repo: Repo, file: str) -> Module:
    try:
        return read_module(repo.read(file))
    except (RefusedError, RecursionError) as error:
        log.warning("Skipped %s: %s", file, error)
        return Module()
