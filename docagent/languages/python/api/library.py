"""A Python library's public API: each definition once, under the path that users would write."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator

from docagent.languages.api import Definition, Library, Manifest, without_internal
from docagent.languages.files import per_file
from docagent.languages.layout import with_role
from docagent.languages.python.api.manifest import installed_path
from docagent.languages.python.api.namespaces import Module, Namespaces, Target
from docagent.languages.python.api.outline import Entry, outline
from docagent.repo import Repo

# A package's `test` and `test_utils` modules are often API, which these never are.
_TESTS_IN_PACKAGE = re.compile(r"\.(?:tests|testsuite|conftest)\b|\.test_(?!utils|client|helpers)\w+$|_test$")
_EVERYDAY = frozenset(name for kind in (str, list, dict, set, io.StringIO) for name in dir(kind))


def read_library(repo: Repo, manifest: Manifest) -> Library:
    code = [file for file in repo.files if file.endswith((".py", ".pyi"))]
    names = {file: name for file in code if (name := module_name(file, manifest))}
    modules: dict[str, Module] = {}
    outlines = per_file(repo, "python-outlines", names, outline)
    for file, found in outlines.items():
        module = Module(file, found)
        modules[names[file]] = _with_stub(modules[names[file]], module) if names[file] in modules else module
    namespaces = Namespaces(modules)
    definitions, internal = without_internal(_PublicApi(namespaces, manifest.modules[0]).definitions())
    others = [file for file in code if file not in names and file.endswith(".py")]
    return Library(
        language="python",
        manifest=manifest,
        definitions=definitions,
        internal=internal,
        sources=tuple(module.file for module in modules.values()),
        tests=with_role(others, "test"),
        examples=tuple(file for file in with_role(others, "example", "doc") if not file.endswith("conf.py")),
        imports={module.file: _imported_files(namespaces, name) for name, module in modules.items()},
        everyday=_EVERYDAY,
        damage=tuple(f"{file}:{found.damage}" for file, found in outlines.items() if found.damage),
    )


def module_name(file: str, manifest: Manifest) -> str:
    file = installed_path(file, manifest.renamed)
    for root in manifest.source_roots:
        if root and not file.startswith(f"{root}/"):
            continue
        parts = file[len(root) :].lstrip("/").rpartition(".")[0].removesuffix("/__init__").split("/")
        name = ".".join(parts)
        is_ours = any(f"{name}.".startswith(f"{top}.") for top in manifest.modules)
        if is_ours and not _TESTS_IN_PACKAGE.search(name) and all(map(str.isidentifier, parts)):
            return name
    return ""


def _with_stub(module: Module, stub: Module) -> Module:
    """A stub supplies docstrings and its module's lazy imports, and stands in for one that defines nothing."""
    main, other = (module, stub) if module.outline.entries or not stub.outline.entries else (stub, module)
    main.outline.imports = other.outline.imports | main.outline.imports
    main.outline.stars += other.outline.stars
    main.outline.offered += other.outline.offered
    for name, entry in main.outline.entries.items():
        if twin := other.outline.entries.get(name):
            main.outline.entries[name] = _with_docs_of(twin, entry)
    return main


def _with_docs_of(twin: Entry, entry: Entry) -> Entry:
    docs = {member.name: member.doc for member in twin.members}
    members = (member._replace(doc=member.doc or docs.get(member.name, "")) for member in entry.members)
    return entry._replace(doc=entry.doc or twin.doc, members=tuple(members))


def _imported_files(namespaces: Namespaces, name: str) -> tuple[str, ...]:
    modules, found = namespaces.modules, namespaces.modules[name].outline
    imported = set()
    for written, member in [*found.imports.values(), *((star, "") for star in found.stars)]:
        origin = namespaces.absolute(name, written)
        imported.add(f"{origin}.{member}" if f"{origin}.{member}" in modules else origin)
    return tuple(sorted(modules[other].file for other in imported if other in modules and other != name))


def _is_private(module: str) -> bool:
    return module.startswith("_") or "._" in module


class _PublicApi:
    def __init__(self, namespaces: Namespaces, main: str) -> None:
        self._namespaces = namespaces
        self._main = main.partition(".")[0]
        self._exported: set[Target] = set()
        self._paths: dict[Target, list[str]] = defaultdict(list)
        self._find_paths()

    def definitions(self) -> Iterator[Definition]:
        taken = set()
        for target in sorted(self._paths, key=lambda target: not target.name):
            for definition in self._describe(target):
                if definition.path not in taken:
                    taken.add(definition.path)
                    yield definition

    def _find_paths(self) -> None:
        namespaces = self._namespaces
        pending = [(name, name) for name in namespaces.modules if not _is_private(name) or name == self._main]
        seen = {module for _, module in pending}
        for path, module in pending:
            self._paths[Target(module)].append(path)
            for name, exported in namespaces.public_names(module).items():
                target = namespaces.lookup(module, name)
                if target is None or not (target.name or target.module in namespaces.modules):
                    continue
                if not target.name and target.module not in seen:  # A private module under a public name.
                    seen.add(target.module)
                    pending.append((f"{path}.{name}", target.module))
                elif f"{path}.{name}" != target.module or target.name:
                    self._paths[target].append(f"{path}.{name}")
                if exported:
                    self._exported.add(target)
        for target, paths in self._paths.items():
            if len(paths) > 1:
                paths.sort(key=lambda path: self._awkwardness(path, target))

    def _awkwardness(self, path: str, target: Target) -> tuple[object, ...]:
        holder, _, name = path.rpartition(".")
        incidental = not f"{target.module}.".startswith(f"{holder}.") and "." in holder
        outside = path.partition(".")[0] != self._main
        return outside, incidental, path.count("."), name != (target.member or target.name), path

    def _describe(self, target: Target) -> Iterator[Definition]:
        path, *aliases = self._paths[target]
        file, found = self._namespaces.modules[target.module]
        name, exported = path.rpartition(".")[2], target in self._exported
        if not target.name:
            yield Definition(name, path, "module", file, 1, found.lines, f"module {path}", found.doc, "", (*aliases,))
            return
        entry = self._namespaces.entry(target)
        if entry.bases and entry.bases[0].endswith(("TypeVar", "ParamSpec", "getLogger")) and not exported:
            return
        definition = _definition(entry, path, file)._replace(name=name, aliases=tuple(aliases), exported=exported)
        if entry.kind == "method":  # A bound method offered as a function: `now = _factory.now`.
            definition = definition._replace(kind="function")
        if entry.bases and not target.member:
            definition = definition._replace(bases=self._public_bases(target))
        if entry.kind == "class" and not target.member:
            definition = definition._replace(signature=entry.signature + self._constructor(target))
        yield definition
        if (entry.members or entry.bases) and not target.member:
            # Users can reach a private class's members only through its public subclass or instance.
            inherited = self._inherited_docs(target)
            for owner in (target, *self._namespaces.ancestors(target, stop_at=self._paths)):
                for each in _members(self._namespaces.entry(owner), path, self._namespaces.modules[owner.module].file):
                    yield each if each.doc or each.name not in inherited else each._replace(doc=inherited[each.name])

    def _inherited_docs(self, target: Target) -> dict[str, str]:
        """A method that overrides another and says nothing has that one's docstring, as `help` shows."""
        farthest_first = reversed(list(map(self._namespaces.entry, self._namespaces.ancestors(target))))
        return {member.name: member.doc for entry in farthest_first for member in entry.members if member.doc}

    def _constructor(self, target: Target) -> str:
        lineage = map(self._namespaces.entry, (target, *self._namespaces.ancestors(target)))
        return next((entry.parameters for entry in lineage if entry.parameters), "")

    def _public_bases(self, target: Target) -> tuple[str, ...]:
        hidden = self._namespaces.ancestors(target, stop_at=self._paths)
        paths = [
            self._paths[base][0] if base else written.rpartition(".")[2]
            for owner in (target, *hidden)
            for written, base in self._namespaces.bases(owner)
            if base is None or base in self._paths
        ]
        return tuple(dict.fromkeys(paths))


def _members(entry: Entry, owner: str, file: str) -> Iterator[Definition]:
    methods = {member.name for member in entry.members if member.kind == "method"}
    aliases = defaultdict(list)
    for member in entry.members:
        if member.same_as in methods:
            aliases[member.same_as].append(f"{owner}.{member.name}")
    for member in entry.members:
        if member.same_as not in methods:
            yield _definition(member, f"{owner}.{member.name}", file, owner, tuple(aliases.get(member.name, ())))


def _definition(entry: Entry, path: str, file: str, owner: str = "", aliases: tuple[str, ...] = ()) -> Definition:
    return Definition(
        *(entry.name, path, entry.kind, file, entry.start, entry.end, entry.signature, entry.doc, owner, aliases),
        opening=entry.opening,
        operators=entry.operators,
        returns=entry.returns,
        deprecated=entry.deprecated,
    )
