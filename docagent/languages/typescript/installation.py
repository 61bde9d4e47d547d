"""The library as a reader would have it: in a node_modules beside its dependencies, with their commands."""

import json
import logging
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from threading import RLock
from typing import Any

from docagent import cache
from docagent.errors import MissingDependencyError
from docagent.languages.files import text_of
from docagent.languages.toolchain import PROJECT_FOLDER
from docagent.languages.typescript import imports, npm
from docagent.languages.typescript.api.files import package_of, table
from docagent.languages.typescript.api.names import Names
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

log = logging.getLogger(__name__)

_TOOLS = {"esbuild": "0.28.2", "typescript": "7.1.2", "@types/node": "^20.19", "tsx": "4.23.18"}
_NPX = 'while [ "${1#-}" != "$1" ]; do shift; done; name=${1##*/}; shift; exec "${name%@*}" "$@"'


class Installation:
    """Several threads may use it at once."""

    def __init__(self, repo: Repo, names: Names, sandbox: Sandbox, options: Options) -> None:
        root, may_install = options.installed_root, options.install
        self._root, self._package, self._sandbox, self._may_install = root, names.package, sandbox, may_install
        self.node, self.node_version = npm.node(root)
        self.library, self.downloads = sandbox.library, cache.folder("npm")
        self.declared = self._package.declared(
            "dependencies", "optionalDependencies", "devDependencies", "peerDependencies"
        )
        self.runtime = Path(shutil.copytree(Path(__file__).parent / "runtime", sandbox.tools / "runtime"))
        self.commands: dict[str, Path] = {}  # The library's own, once it is built.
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
        used = [name for file in names.library.sources for name in imports.specifiers(text_of(repo, file))]
        self.missing = self.provide([*self._package.declared("dependencies"), *used])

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

    def provide(self, specifiers: Iterable[str]) -> str:
        """Installs those of the imported packages that package.json declares. Returns why it could not, or ""."""
        packages = {package_of(specifier) for specifier in specifiers} - {""}
        packages |= {"@types/" + name.lstrip("@").replace("/", "__") for name in packages}
        with self._lock:
            wanted, failures = {}, []
            for name in sorted(packages & self.declared.keys() - self._asked):
                self._asked.add(name)
                if own := self._own(name):
                    self._link({name: own})
                elif (version := npm.registry_range(self.declared[name])) is not None:
                    wanted[name] = version
            needed = self._package.declared("dependencies").keys()
            for group in filter(None, (wanted.keys() & needed, wanted.keys() - needed)):
                try:
                    self._link(self._download({name: wanted[name] for name in group}))
                except MissingDependencyError as error:
                    log.warning("Examples that need %s are only partly checked", ", ".join(sorted(group)))
                    failures.append(str(error))
        return failures[0] if failures else ""

    def fetch(self, packages: Sequence[str]) -> dict[str, Path]:
        """The folders of packages that a page installs. Without a version, one that the library needs will do."""
        found, wanted = {}, {}
        needed = self._package.declared("dependencies", "optionalDependencies", "peerDependencies")
        for name, version in map(npm.name_and_version, packages):
            if name == self._package.name:
                continue
            if package_of(name) != name or npm.registry_range(version) is None:
                raise MissingDependencyError(f"docagent fetches packages only by name, not `{name or version}`.")
            # A reader gets the latest release, not the one that the library's own tests use.
            is_for_tests = name not in needed and npm.registry_range(self.declared.get(name, "")) is not None
            if not version and is_for_tests and self._may_install and name not in self.tools:
                version = "latest"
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
            for name, file in _commands_of(package, folder).items()
            if package != self._package.name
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
        scripts = {name: f'exec {shlex.join(map(str, argv))} "$@"' for name, argv in argvs.items()} | {"npx": _NPX}
        (modules / ".bin").mkdir()
        for name, script in scripts.items():
            (modules / ".bin" / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8", newline="\n")
            (modules / ".bin" / name).chmod(0o755)

    def _tools(self) -> dict[str, Path]:
        """Pinned tools give the same findings on every machine. The project's own serve where those cannot be had."""
        try:
            modules = npm.downloaded(_TOOLS, self._root, may_install=self._may_install)
        except MissingDependencyError:
            found = {name: package for name in _TOOLS if (package := self._own(name))}
            if _TOOLS.keys() - found.keys() - {"tsx"} or not self._sandbox.can_run:
                raise
            return found
        return {name: modules / name for name in _TOOLS}

    def _own(self, name: str) -> Path | None:
        found = npm.in_project(self._root, name)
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
            if outside := peers - wanted.keys():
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


def _commands_of(name: str, package: Path) -> dict[str, str]:
    field = fields_of(package).get("bin")
    named = {name.split("/")[-1]: field} if isinstance(field, str) else table(field)
    return {command: str(file) for command, file in named.items() if re.fullmatch(r"\w[\w.-]*", command)}


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # A symbolic link needs a privilege there.
        import _winapi

        if target.is_dir():
            _winapi.CreateJunction(str(target), str(path))
    else:
        path.symlink_to(target)
