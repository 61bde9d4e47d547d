"""Builds and runs a page's Go. A bare block is a program in a module of docagent's; saved files are the reader's."""

import logging
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import Self

from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.api import Library
from docagent.languages.compiled import Compiled, Unbuilt, compile_each, diagnostics_of, pieces_of, write_program
from docagent.languages.events import Diagnostic, Error, Trouble
from docagent.languages.facts import Import, Source, Use
from docagent.languages.go.compiler import FOR_TESTS, Compiler
from docagent.languages.go.diagnosis import imports_of, looked_up, own_folder, packages_for
from docagent.languages.go.fragments import Fragment
from docagent.languages.go.modules import Modules, Requirements, find_go, is_fetchable
from docagent.languages.go.names import BUILTINS, STANDARD, is_inside, is_namesake, is_standard
from docagent.languages.go.packages import Packages
from docagent.languages.go.programs import Blocks
from docagent.languages.go.reports import BLOCK, STACK, Reports
from docagent.languages.toolchain import PROJECT_FOLDER, Launch
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

_ERRORS = "{{with .Error}}{{.}}{{end}}{{range .DepsErrors}}\n{{.}}{{end}}"
_BY_LOT = r"(?s)\A(?=.*\bmap\[).*\brange\b"  # A map's order is drawn by lot in each run.
_TEST_TIME = re.compile(r"^((?:ok|FAIL)\s+\S+\s+| *--- [A-Z]+: \S+ \()\d+\.\d+s", re.M)
# What Go says of modules depends on which of them a reader has fetched before.
_CHATTER = re.compile(
    r"^(?:go: (?:creating new|to add module|added|upgraded|downloading|finding|found) .*(?:\n\t.*)?"
    r"|# example(?: \[example\.test\])?|\[signal .*)\n",
    re.M,
)


def open_toolchain(repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> "NamesOnly":
    try:
        return GoToolchain(repo, library, options, sandbox) if sandbox.can_run else NamesOnly(repo, library, sandbox)
    except MissingDependencyError as error:
        if options.run:
            raise
        logging.getLogger(__name__).warning("%s Only the library's names are checked.", str(error).splitlines()[0])
        toolchain = NamesOnly(repo, library, sandbox)
        toolchain.shortfalls.append(error)
        return toolchain


class NamesOnly(Unbuilt):
    """For when nothing is to run and there is no compiler. It knows the library's packages and their names."""

    builtins = BUILTINS.union(STANDARD)
    installers = frozenset({"go"})
    has_silent_faults = False

    def __init__(self, repo: Repo, library: Library, sandbox: Sandbox) -> None:
        super().__init__(library, sandbox.library)
        self._module = library.manifest.name
        self._nested = [f"{self._module}/{posixpath.dirname(file)}" for file in repo.files if file.endswith("/go.mod")]
        self._folders = {f"{self._module}/{posixpath.dirname(file)}".rstrip("/") for file in repo.files}
        self._packages = Packages(library)
        self._blocks, self._reports = Blocks(self._packages), Reports(self._packages, self._is_own)

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        path = self._packages.meant_by(name, uses)
        return Import(1, path, name, path, f'import "{path}"') if path else None

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for position, source in enumerate(sources):
            found += looked_up(source, self._blocks.program(source, sources[:position]), self._packages)
            for one in (one for statement in source.statements for one in statement.imports):
                if self._is_own(one.path) and one.path not in self._folders:
                    message = f"{self._module} has no package {one.path}"
                    found.append(Diagnostic(source.index, one.line, -1, Trouble.NO_MODULE, message, one.path, True))
        return [*found, *self._misnamed(sources)]

    def _misnamed(self, sources: Sequence[Source]) -> list[Diagnostic]:
        """The first import that means the library and gets another module, unless the page shows the true path too."""
        imports = [(source, one) for source in sources for each in source.statements for one in each.imports]
        others = (*self._nested, *self.manifest.dependencies)
        for source, one in () if any(self._is_own(one.path) for _, one in imports) else imports:
            if is_namesake(one.path, self._module) and not _provides(others, one.path):
                message = f"this imports {one.path}, but the module's path is {self._module}"
                return [Diagnostic(source.index, one.line, -1, Trouble.NO_MODULE, message, is_librarys=True)]
        return []

    def tidy(self, output: str) -> str:
        """A panic's stack is left out, since its addresses differ from one machine to the next."""
        output = _CHATTER.sub("", STACK.sub("\n", output))
        output = _TEST_TIME.sub(r"\1...", output)
        output = re.sub(rf"(?m)^{BLOCK.pattern}", "./", output)
        return re.sub(r"(v\d+)\.9999\.\d+", r"\1.x.x", BLOCK.sub(f"{PROJECT_FOLDER}/", output))

    def _is_own(self, path: str) -> bool:
        return is_inside(path, self._module) and not any(is_inside(path, module) for module in self._nested)


class GoToolchain(NamesOnly):
    def __init__(self, repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> None:
        super().__init__(repo, library, sandbox)
        if not is_fetchable(self._module):
            raise MissingDependencyError(
                f"No other module can import {self._module}, since its path does not start with a host.\n"
                "Give it a path such as github.com/you/name in go.mod, or use --no-run."
            )
        go = find_go(repo.root)
        self.runtime = ".".join(go["GOVERSION"].split(".")[:2])
        self._modules = Modules(repo, sandbox.library, self._module, go, may_fetch=options.install)
        self._compiler = Compiler(sandbox, self._modules, go)
        self._named: tuple[str, ...] = ()
        self._fetched_for_imports: set[str] = set()
        self.library, self.shortfalls = self._modules.library, self._modules.shortfalls
        self.stand_ins = {self._modules.folder: "/path/to/go/pkg/mod", self._compiler.root: "/usr/local/go"}
        self._public = (*self._packages.own.values(), *library.manifest.commands.values())
        self._launchers = self._write_launchers()
        self._require_sound_library()

    def with_packages(self, packages: Sequence[str]) -> Self:
        others = [each for each in packages if is_fetchable(each) and not self._is_own(each.partition("@")[0])]
        if not others:
            return self
        fuller = copy(self)
        fuller._named = tuple(dict.fromkeys([*self._named, *others]))
        fuller._requirements([])
        return fuller

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        given = self._requirements([]).versions
        return {path for path in self._fetched_for_imports & {*modules} if not _provides(given, path)}

    def launch(self, sources: Sequence[Source], seed: int) -> Launch:
        requirements = self._requirements(sources)
        sources = [source for source in sources if source.statements]
        programs = {
            source.index: self._blocks.program(source, sources[:position])
            for position, source in enumerate(sources)
            if source.program is not None and not (source.filename and Fragment(source.text).has_package)
        }
        imports = {path for source in sources for path in imports_of(source).values()}
        imports.update(path for each in programs.values() for path in each.imports.values())
        if any(each.is_test for each in programs.values()):
            imports.update(FOR_TESTS)
        if not any(each.is_persons for each in sources):
            imports.update(self.manifest.commands.values())
        wanted = [path for path in imports if self._can_import(path, requirements)]
        has_tests = any(source.filename.endswith("_test.go") for source in sources)
        self._compiler.prepare(requirements, wanted, for_tests=has_tests)

        def compile_one(source: Source) -> Compiled:
            program = programs[source.index]
            return self._compiler.program(program.files, requirements, is_test=program.is_test)

        compiled = compile_each([each for each in sources if each.index in programs], compile_one)
        env = self._compiler.env(requirements) | {
            "PATH": f"{self._compiler.tools}:{self._launchers}:{self._compiler.root / 'bin'}",
            "GOFLAGS": f"{self._compiler.flags} -toolexec={self._compiler.tools / 'tool'}",
            "DOCAGENT_MODULE": self._module,
            "DOCAGENT_VERSION": self._modules.version,
            "DOCAGENT_LIBRARY": str(self.library),
            "DOCAGENT_ASSUMES_MODULE": "yes" if all(source.is_persons for source in sources) else "",
        }
        return Launch(pieces_of(sources, compiled, _BY_LOT), env)

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        requirements = self._requirements(sources)
        sources = [source for source in sources if source.statements]
        files, imports = packages_for(sources, self._blocks, lambda path: self._can_import(path, requirements))
        wanted = {path for each in imports.values() for path in each.values() if self._can_import(path, requirements)}
        self._compiler.prepare(requirements, wanted)
        # Unlike `go build`, this links nothing, and goes on after a package that cannot be loaded.
        listing = ["list", "-e", "-test", "-export", "-gcflags=-e", "-f", _ERRORS, "./..."]
        result = self._compiler.go(listing, requirements, files)
        if result.stopped:
            raise InputError(f"The Go compiler was stopped: {result.stopped}.")
        # Where a fragment does not import `log`, it may mean the standard library's or the page's alias.
        sure = {
            each.name: {name: path for name, path in imports[each.index].items() if name not in STANDARD}
            | imports_of(each)
            for each in sources
        }
        complaints = dict.fromkeys(self._reports.complaints(result.output, sure))
        found = [each for source in sources for each in diagnostics_of(source, complaints)]
        # The compiler checks no types where it cannot read the code or find an import.
        unchecked = {each.index for each in found if each.trouble in (Trouble.SYNTAX, Trouble.NO_MODULE)}
        names = super().diagnose(sources)
        return [*(each for each in names if each.index in unchecked or each.trouble is Trouble.NO_MODULE), *found]

    def errors_in(self, output: str) -> Iterable[Error]:
        return self._reports.errors_in(output)

    def _requirements(self, sources: Sequence[Source]) -> Requirements:
        """With what `go mod tidy` would fetch, though not for people's bare blocks, which may import any framework."""
        paths = {
            (path, source.is_persons and not source.filename)
            for source in sources
            for path in imports_of(source).values()
        }
        saved = [Requirements(each.text, "").versions for each in sources if each.filename.endswith("go.mod")]
        pinned = [f"{path}@{version}" for versions in saved for path, version in versions.items()]
        try:
            if (fuller := self.with_packages(pinned)) is not self:
                return fuller._requirements([each for each in sources if each.statements])
        except MissingDependencyError as error:  # The reader's own `go` will say what is wrong.
            self.shortfalls.append(error)
        base = self._modules.require(self._named, self._public)
        declared = {*base.versions, *self.manifest.dependencies}
        others = {
            path
            for path, is_loose in paths
            if is_fetchable(path) and not self._is_own(path) and not own_folder(path, sources)
            if not is_loose or is_inside(path, self._module) or _provides(declared, path)
        }
        if not others:
            return base
        found = self._modules.require(self._named, (*self._public, *sorted(others)))
        self._fetched_for_imports |= {path for path in others if _provides(found.versions, path)}
        return found

    def _can_import(self, path: str, requirements: Requirements) -> bool:
        if is_standard(path):
            return is_fetchable(f"go.dev/{path}") and (self._compiler.root / "src" / path).is_dir()
        if self._is_own(path):
            return path in self._folders
        return is_fetchable(path) and _provides(requirements.versions.keys() - {self._module}, path)

    def _write_launchers(self) -> Path:
        """For the commands that `go install` would put on the PATH. Each is built when it is first run."""
        folder = self._compiler.tools / "commands"
        for name, path in self.manifest.commands.items():
            built = f'"$HOME"/go/bin/{shlex.quote(name)}'
            build = f'go build -C "$DOCAGENT_REQUIREMENTS" -o {built} {shlex.quote(path)}'
            write_program(folder / name, f'#!/bin/sh\n[ -x {built} ] || {build} && exec {built} "$@"\n'.encode())
        return folder

    def _require_sound_library(self) -> None:
        """Its first package must compile. Others may be for other systems."""
        output = self._compiler.prepare(self._requirements([]), self._public[:1])
        if not output:
            return
        first = next(self._reports.complaints(output), None)
        if not first or "No such file" in first.text:  # The second is a C header that this machine lacks.
            raise MissingDependencyError(f"{self._module} cannot be built here: {output.strip()[-500:]}\nUse --no-run.")
        if first.trouble is Trouble.NO_MODULE and not first.is_librarys:
            what = first.text.partition(";")[0]
            raise MissingDependencyError(f"Cannot fetch Go modules: {what}.\n{self._modules.remedy}, or use --no-run.")
        [(path, line)] = first.frames
        file = path.partition(f"@{self._modules.version}/")[2]
        message = f"{self._module} does not compile: {file or path}:{line}: {first.text}"
        raise BrokenLibraryError(f"{message}\nMend it, or use --no-run.", file, line if file else 0)


def _provides(modules: Collection[str], path: str) -> bool:
    return any(is_inside(path, module) for module in modules)
