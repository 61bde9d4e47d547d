"""The library as a reader would have it: in a node_modules beside its dependencies, with their commands."""

import json
import logging
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from docagent import cache
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.compiled import write_program
from docagent.languages.siblings import Siblings
from docagent.languages.tables import table
from docagent.languages.toolchain import PROJECT_FOLDER
from docagent.languages.typescript import bundles, npm
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.library import Graph
from docagent.languages.typescript.api.names import Names
from docagent.languages.typescript.api.package import Package, commands_in, package_at
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders
from docagent.sandbox import Sandbox
from docagent.settings import Options

log = logging.getLogger(__name__)

_TOOLS = {"esbuild": "0.28.2", "typescript": "7.1.2", "@types/node": "^20.19", "tsx": "4.23.18"}
_GROUPS = ("dependencies", "optionalDependencies", "devDependencies", "peerDependencies")


class Installation:
    """Several threads may use it at once."""

    def __init__(self, repo: Repo, names: Names, sandbox: Sandbox, options: Options) -> None:
        root, may_install = options.installed_root, options.install
        self._root, self._package, self._sandbox, self._may_install = root, names.package, sandbox, may_install
        self.node, self.node_version = npm.node(root)
        self.library, self.downloads = sandbox.library, cache.folder("npm")
        self.declared = self._package.declared(*_GROUPS)  # It gains what the library's siblings declare.
        self.shortfalls: list[InputError] = []
        self.runtime = Path(shutil.copytree(Path(__file__).parent / "runtime", sandbox.tools / "runtime"))
        self.commands: dict[str, Path] = {}  # Those of the checkout's packages, once they are built.
        self._may_build = options.run and sandbox.can_run
        self._siblings = Siblings(repo, self.library, ["package.json"])
        self._repo, self._roots = repo, [root]  # The folders whose node_modules serve.
        self._lock = RLock()
        self._asked = {self._package.name, "@types/node"}
        self._linked: dict[str, Path] = {}  # What the library itself can import.
        self._folders: dict[str, Path] = {}
        # As conda builds it.
        shared_libraries = {each.parent for each in self.node.parent.parent.glob("lib/libnode.*")}
        sandbox.allow(self.node, self.downloads, *shared_libraries)
        self.tools = self._tools()
        self._link({self._package.name: self.library, "@types/node": self.tools["@types/node"]})
        shutil.rmtree(self.library / "node_modules", ignore_errors=True)
        link(self.library / "node_modules", sandbox.tools / "node_modules")
        self.is_trusted = self.tsc[-1].is_relative_to(self.downloads)  # The tools are not the repository's.
        self._install(repo, self._package, self.library)
        if broken := [each for each in self.shortfalls if isinstance(each, BrokenLibraryError)]:
            raise broken[0]
        self.missing = str(self.shortfalls[0]) if self.shortfalls else ""

    @property
    def esbuild(self) -> Path:
        package, binary = self.tools["esbuild"], "esbuild.exe" if sys.platform == "win32" else "bin/esbuild"
        return next(package.parent.glob(f"@esbuild/*/{binary}"), package / binary)

    @property
    def tsc(self) -> list[Path]:
        package = self.tools["typescript"]
        native = [path for name in ("tsc", "tsc.exe") for path in package.parent.glob(f"@typescript/*/lib/{name}")]
        return native[:1] or [self.node, package / "bin/tsc"]

    @property
    def stand_ins(self) -> dict[Path, str]:
        stores = [folder / "node_modules" for folder in (self._root, *self._root.parents)]
        return dict.fromkeys(filter(Path.is_dir, stores), f"{PROJECT_FOLDER}/node_modules") | {
            self.library: f"{PROJECT_FOLDER}/node_modules/{self._package.name}",
            self._sandbox.tools: PROJECT_FOLDER,
            self.node: "node",
        }

    def provide(self, specifiers: Iterable[str]) -> None:
        """Installs those of the imported packages that package.json declares, or that the checkout holds."""
        packages = {package_of(specifier) for specifier in specifiers} - {""}
        packages |= {"@types/" + name.lstrip("@").replace("/", "__") for name in packages}
        with self._lock:
            undeclared = packages - self.declared.keys() - self._asked
            self.declared = self.declared | {name: "workspace:*" for name in undeclared if self._sibling(name, "")}
            names, wanted = sorted(packages & self.declared.keys() - self._asked), {}
            self._asked.update(names)
            for name in names:
                if sibling := self._sibling(name, self.declared[name]):
                    with self._doing_without([name]):
                        self._install_sibling(sibling)
                elif own := self._own(name):
                    self._link({name: own})
                elif (version := npm.registry_range(self.declared[name])) is not None:
                    wanted[name] = version
            needed = self._package.declared("dependencies").keys()
            for group in filter(None, (wanted.keys() & needed, wanted.keys() - needed)):
                with self._doing_without(group):
                    self._link(self._download({name: wanted[name] for name in group}))

    @contextmanager
    def _doing_without(self, names: Iterable[str]) -> Iterator[None]:
        try:
            yield
        except (MissingDependencyError, BrokenLibraryError) as error:
            log.warning("Examples that need %s are only partly checked", ", ".join(sorted(names)))
            self.shortfalls.append(error)

    def _install(self, repo: Repo, package: Package, copy: Path) -> None:
        """A package of the checkout, with what it needs."""
        used = [name for module in Graph(repo, package).modules.values() for name in module.specifiers]
        self.declared = self._hoisted(used) | self.declared
        self.provide([*package.declared("dependencies"), *used])
        self.commands |= bundles.publish(package, copy, self._sandbox, self.esbuild if self._may_build else None)

    def _hoisted(self, specifiers: Iterable[str]) -> dict[str, str]:
        """A workspace may declare dependencies only at its top. Nx adds them to each package as it builds it."""
        top, names = checkout_folders(self._repo.root)[-1], set(map(package_of, specifiers))
        declared = package_at(Repo(top)).declared(*_GROUPS) if top != self._repo.root else {}
        return {name: declared[name] for name in names & declared.keys()}

    def _sibling(self, name: str, declared: str) -> Repo | None:
        for repo in self._siblings.named(name):
            package = package_at(repo)
            if package.name == name and npm.admits(declared, str(package.fields.get("version", ""))):
                if (package.entries or package.commands) and package.has_all_sources:
                    return repo
                log.warning("%s needs its own build, so examples get its release and not the checkout's", name)
        return None

    def _install_sibling(self, repo: Repo) -> None:
        package, copy = package_at(repo), self._siblings.copied(repo)
        self._roots.append((self._root / os.path.relpath(repo.root, self._repo.root)).resolve())
        # It shares the library's packages, unless it needs another major version of one.
        own = {
            name: version
            for name, version in package.declared("dependencies").items()
            if npm.registry_range(version) and not npm.admits(version, self.declared.get(name, "").lstrip("^~="))
        }
        for name, folder in (self._download(own) if own else {}).items():
            link(copy / "node_modules" / name, folder)
        self.declared = package.declared(*_GROUPS) | self.declared
        self._install(repo, package, copy)
        self._link({package.name: copy})

    def fetch(self, packages: Sequence[str]) -> dict[str, Path]:
        """The folders of packages that a page installs. Without a version, one that the library needs will do."""
        found, wanted = {}, {}
        needed = self._package.declared("dependencies", "optionalDependencies", "peerDependencies")
        for name, version in map(npm.name_and_version, packages):
            if name == self._package.name:
                continue
            if package_of(name) != name or npm.registry_range(version) is None:
                raise MissingDependencyError(f"docagent fetches packages only by name, not `{name or version}`.")
            if self._sibling(name, version):
                self.declared, version = {name: "workspace:*"} | self.declared, ""
            # A reader gets the latest release, not the one that the library's own tests use.
            elif not version and name not in needed and self._may_install and name not in self.tools:
                version = "" if npm.registry_range(self.declared.get(name, "")) is None else "latest"
            self.provide([] if version else [name])
            if at_hand := not version and (self.tools.get(name) or self._linked.get(name)):
                found[name] = at_hand
            else:
                wanted[name] = version or "latest"
        return found | (self._download(wanted) if wanted else {})

    def modules(self, extra: Mapping[str, Path]) -> Path:
        """A reader's node_modules, with these packages too. Its `.bin` holds every command that a page may call."""
        with self._lock:
            packages = self._linked | dict(extra)
            key = cache.digest(sorted(packages.items()), self.commands)
            if key not in self._folders:
                modules = self._folders[key] = Path(tempfile.mkdtemp(dir=self._sandbox.tools)) / "node_modules"
                for name, folder in packages.items():
                    link(modules / name, folder)
                self._write_commands(modules, packages)
            return self._folders[key]

    def _write_commands(self, modules: Path, packages: Mapping[str, Path]) -> None:
        programs = {
            name: folder / file
            for package, folder in (self.tools | dict(packages)).items()
            for name, file in commands_in(package, fields_of(folder)).items()
            if not folder.is_relative_to(self.library)
        }
        for name, file in self.commands.items():  # Programs take their name from the path that started them.
            programs[name] = modules.parent / "commands" / name
            link(programs[name], file)
        argvs = {name: [self.node, program] for name, program in programs.items()}
        argvs |= {
            "node": [self.node],
            "esbuild": [self.esbuild],
            "tsc": [self.node, self.runtime / "tsc.mjs", *self.tsc],
        }
        if "tsx" in argvs:
            argvs.setdefault("ts-node", argvs["tsx"])
        if command_line := npm.command_line(self.node):
            self._sandbox.allow(command_line.parent.parent)
            argvs["npm"] = [self.node, command_line]
        scripts = {name: f'exec {shlex.join(map(str, argv))} "$@"' for name, argv in argvs.items()}
        for name, script in scripts.items():
            write_program(modules / ".bin" / name, f"#!/bin/sh\n{script}\n".encode())
        write_program(modules / ".bin" / "npx", (self.runtime / "npx").read_bytes())

    def _tools(self) -> dict[str, Path]:
        """Pinned tools give the same findings on every machine. The project's own serve where those cannot be had."""
        try:
            modules = npm.downloaded(_TOOLS, self._root, may_install=self._may_install, is_pinned=True)
        except MissingDependencyError:
            found = {name: package for name in _TOOLS if (package := self._own(name))}
            if _TOOLS.keys() - found.keys() - {"tsx"} or not self._sandbox.can_run:
                raise
            return found
        return {name: modules / name for name in _TOOLS}

    def _own(self, name: str) -> Path | None:
        found = next(filter(None, (npm.in_project(root, name) for root in self._roots)), None)
        if found:
            self._sandbox.allow(found[1])
        return found and found[0]

    def _link(self, packages: Mapping[str, Path]) -> None:
        for name, folder in packages.items():
            link(self._sandbox.tools / "node_modules" / name, folder)
            self._linked[name] = folder

    def _download(self, wanted: Mapping[str, str]) -> dict[str, Path]:
        modules = npm.downloaded(wanted, self._root, may_install=self._may_install)
        peers = {peer for name in wanted for peer in table(fields_of(modules / name).get("peerDependencies"))}
        with self._lock:
            if outside := (peers - wanted.keys()) & {self._package.name, *self.declared, *self._linked}:
                # A plug-in finds the library only from below the node_modules that holds it.
                self.provide(required_peers(modules / name for name in wanted) & outside)
                copy = self._sandbox.tools / modules.parent.name / "node_modules"
                modules = copy if copy.exists() else Path(shutil.copytree(modules, copy, symlinks=True))
        return {name: modules / name for name in wanted}


def fields_of(package: Path) -> dict[str, Any]:
    try:
        return table(json.loads((package / "package.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def required_peers(packages: Iterable[Path]) -> set[str]:
    """npm installs these along with the packages."""
    return {
        name
        for fields in map(fields_of, packages)
        for name in table(fields.get("peerDependencies"))
        if not table(table(fields.get("peerDependenciesMeta")).get(name)).get("optional")
    }


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # A symbolic link needs a privilege there.
        import _winapi

        if target.is_dir():
            _winapi.CreateJunction(str(target), str(path))
    else:
        path.symlink_to(target)
