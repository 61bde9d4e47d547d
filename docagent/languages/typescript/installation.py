"""The library as a reader would have it: built, in a node_modules beside its dependencies, with its commands."""

import json
import logging
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from docagent import cache
from docagent.errors import InputError
from docagent.languages.console import PROJECT_FOLDER
from docagent.languages.files import text_of
from docagent.languages.typescript import imports, npm
from docagent.languages.typescript.api.files import DECLARED, TYPED, package_of
from docagent.languages.typescript.api.names import Names
from docagent.repo import Repo
from docagent.sandbox import Sandbox

log = logging.getLogger(__name__)

_TOOLS = {"esbuild": "0.28.2", "typescript": "7.1.2", "@types/node": "^20.19"}
_BUILT = ".built"
# Source that is published as CommonJS too may use its globals.
_COMMONJS_GLOBALS = (
    'import { createRequire as __createRequire } from "node:module";const require = __createRequire(import.meta.url);'
)
_LONE_DEFAULT = (
    'if (Object.keys(module.exports).join() === "default")'
    "module.exports = Object.assign(module.exports.default, module.exports);"
)
_NPX = 'while [ "${1#-}" != "$1" ]; do shift; done; name=${1##*/}; shift; exec "${name%@*}" "$@"'


class Installation:
    def __init__(self, repo: Repo, names: Names, sandbox: Sandbox, *, may_install: bool) -> None:
        self._repo, self._package, self._sandbox, self._may_install = repo, names.package, sandbox, may_install
        self.node = npm.node(repo.root)
        self.name = self._package.name
        self.declared = self._package.declared(
            "dependencies", "optionalDependencies", "devDependencies", "peerDependencies"
        )
        self.downloads = cache.folder("npm")
        self.stores: dict[Path, str] = {}  # The project's own node_modules, and what stands for each in output.
        self.folder = sandbox.tools
        self.library = self.folder / "library"
        self.modules = self.folder / "node_modules"
        self.runtime = Path(shutil.copytree(Path(__file__).parent / "runtime", self.folder / "runtime"))
        self._asked = {self._package.name, "@types/node"}
        self._formats: set[str] = set()
        shared_libraries = {
            each.parent for each in self.node.parent.parent.glob("lib/libnode.*")
        }  # As conda builds it.
        sandbox.allow(self.node, self.downloads, *shared_libraries)
        repo.copy_to(self.library)
        link(self.modules / self._package.name, self.library)
        self.esbuild, self.tsc = self._tools()
        self.is_trusted = self.tsc[-1].is_relative_to(self.downloads)  # The tools are not the repository's.
        used = [name for file in names.library.sources for name in imports.specifiers(text_of(repo, file))]
        self.missing = self.provide([*self._package.declared("dependencies"), *used])

    def provide(self, specifiers: Iterable[str]) -> str:
        """Installs those of the imported packages that package.json declares. Returns why it could not, or ""."""
        packages = {package_of(specifier) for specifier in specifiers} - {""}
        packages |= {"@types/" + name.lstrip("@").replace("/", "__") for name in packages}
        wanted = {}
        for name in sorted(packages & self.declared.keys() - self._asked):
            self._asked.add(name)
            if own := self._own(name):
                link(self.modules / name, own)
            elif (version := npm.registry_range(self.declared[name])) is not None:
                wanted[name] = version
        failures = []
        needed = self._package.declared("dependencies").keys()
        for group in filter(None, (wanted.keys() & needed, wanted.keys() - needed)):
            try:
                self._download({name: wanted[name] for name in group})
            except InputError as error:
                log.warning("Examples that need %s are only partly checked: not installed", ", ".join(sorted(group)))
                failures.append(str(error))
        return failures[0] if failures else ""

    def build(self, format_: str) -> None:
        """Bundles the entry points that Node cannot load as they stand, as "esm" or "cjs"."""
        sources = self._unbuilt()
        if not sources or format_ in self._formats:
            return
        self._formats.add(format_)
        out = self._sandbox.scratch()
        if format_ == "esm":
            flags = ["--splitting", "--out-extension:.js=.mjs", f"--banner:js={_COMMONJS_GLOBALS}"]
        else:
            flags = ["--out-extension:.js=.cjs", f"--footer:js={_LONE_DEFAULT}"]
        flags += [
            "--bundle",
            "--keep-names",
            "--packages=external",
            "--platform=node",
            "--target=node20",
            f"--format={format_}",
        ]
        points = [f"{name}={self.library / source}" for source, name in sources.items()]
        done = self._sandbox.run([self.esbuild, *points, *flags, f"--outdir={out}", "--log-level=error"], cwd=out)
        if done.exit_code and format_ == "esm":
            error = re.search(r"\[ERROR\] (.*)(?:\s+\S*library/(\S+):)?", done.output)
            detail = " in ".join(filter(None, error.groups())) if error else done.stopped or done.output.strip()
            raise InputError(f"{self._package.name} does not build: {detail}\nFix that, or pass --no-run.")
        for bundle in out.glob("*.[cm]js"):
            self._write(f"{_BUILT}/{bundle.name}", self._sandbox.read(bundle) or "")

    def publish(self) -> None:
        """Builds, points package.json at what Node can load, and makes the commands that a console block may call."""
        built, fields = self._unbuilt(), self._package.fields
        self.build("esm")
        exports: dict[str, object] = {}
        for entry in self._package.entries:
            stem = f"./{_BUILT}/{built.get(entry.source)}"
            target = (
                {"import": f"{stem}.mjs", "require": f"{stem}.cjs"} if entry.source in built else f"./{entry.source}"
            )
            exports["." + entry.specifier.removeprefix(self._package.name)] = target
        if not all(entry.published for entry in self._package.entries):
            deep = {"./package.json": "./package.json"} if "exports" in fields else {"./*": "./*"}
            self._write("package.json", json.dumps(fields | {"exports": exports | deep}))
        node = shlex.quote(str(self.node))
        tsx = f'exec {node} --enable-source-maps --import {shlex.quote((self.runtime / "register.mjs").as_uri())} "$@"'
        launchers = {"node": f'exec {node} "$@"', "tsx": tsx, "ts-node": tsx, "npx": _NPX}
        launchers |= dict.fromkeys(("npm", "pnpm", "yarn"), "echo the reader supplies the project; exit 127")
        (self.folder / "bin").mkdir()
        for name, source in self._package.commands.items():
            # Programs take their name from the path that started them.
            program = self.folder / "commands" / name
            link(program, self.library / (f"{_BUILT}/{built[source]}.mjs" if source in built else source))
            launchers[name] = f'exec {node} {shlex.quote(str(program))} "$@"'
        for name, script in launchers.items():
            (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8", newline="\n")
            (self.folder / "bin" / name).chmod(0o755)

    def _write(self, file: str, text: str) -> None:
        path = self.library / file
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8")

    def _unbuilt(self) -> dict[str, str]:
        """Source files that need bundling, each with the name of its bundle."""
        entries = (entry for entry in self._package.entries if not entry.published)
        sources = [entry.source for entry in entries if not self._package.is_commonjs(entry)]
        sources += [source for source in self._package.commands.values() if sources or source.endswith(TYPED)]
        return {source: f"entry{number}" for number, source in enumerate(sources) if not source.endswith(DECLARED)}

    def _tools(self) -> tuple[Path, list[Path]]:
        """Pinned tools give the same findings on every machine. The project's own serve where those cannot be had."""
        try:
            modules = npm.downloaded(_TOOLS, self._repo.root, may_install=self._may_install)
            esbuild, typescript, node_types = (modules / name for name in _TOOLS)
        except InputError:
            found = [package for name in _TOOLS if (package := self._own(name))]
            if len(found) < len(_TOOLS) or not self._sandbox.can_run:
                raise
            esbuild, typescript, node_types = found
        link(self.modules / "@types/node", node_types)
        binary = "esbuild.exe" if sys.platform == "win32" else "bin/esbuild"
        native_tsc = [
            *typescript.parent.glob("@typescript/typescript-*/lib/tsc"),
            *typescript.parent.glob("@typescript/*/lib/tsc.exe"),
        ]
        return next(esbuild.parent.glob(f"@esbuild/*/{binary}"), esbuild / binary), native_tsc[:1] or [
            self.node,
            typescript / "bin/tsc",
        ]

    def _own(self, name: str) -> Path | None:
        found = npm.in_project(self._repo.root, name)
        if found:
            self._sandbox.allow(found[1])
            self.stores[found[1]] = f"{PROJECT_FOLDER}/node_modules"
        return found and found[0]

    def _download(self, wanted: dict[str, str]) -> None:
        modules = npm.downloaded(wanted, self._repo.root, may_install=self._may_install)
        for name in wanted:
            link(self.modules / name, modules / name)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # A symbolic link needs a privilege there.
        import _winapi

        if target.is_dir():
            _winapi.CreateJunction(str(target), str(path))
    else:
        path.symlink_to(target)
