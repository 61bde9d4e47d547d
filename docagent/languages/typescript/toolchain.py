"""Prepares, checks and runs examples with Node, esbuild and tsc."""

import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path

from docagent import cache
from docagent.errors import BrokenLibraryError, MissingDependencyError
from docagent.languages import events
from docagent.languages.api import Library
from docagent.languages.events import Diagnostic, Error, Trouble
from docagent.languages.facts import Import, Source, Use
from docagent.languages.files import text_of
from docagent.languages.siblings import from_root
from docagent.languages.tables import Table
from docagent.languages.toolchain import PROJECT_FOLDER, Launch, Piece
from docagent.languages.typescript import imports, npm
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.names import BUILTINS, Names
from docagent.languages.typescript.api.package import package_at
from docagent.languages.typescript.imports import WHOLE, Link
from docagent.languages.typescript.installation import Installation, required_peers
from docagent.languages.typescript.scripts import Script, scripts_of, try_blocks
from docagent.languages.typescript.typecheck import TypeChecker
from docagent.repo import Repo
from docagent.repo.surroundings import surroundings
from docagent.sandbox import Limits, Sandbox
from docagent.settings import Options

log = logging.getLogger(__name__)

_FRAME = re.compile(r"\n +at .*?(:\d+:\d+\)?|<anonymous>\)|\(index \d+\))")
_AT_PROMPT = re.compile(r"^Uncaught:?\s((\w*Error)\b.*)", re.M)
_BLOCK_FILE = re.compile(r"\.block\d+-\d+\.\w+(\?saves=\d+)?|<block \d+>")
_BARE_IMPORT = re.compile(r"""(?m)^\s*(?:import |require\()["']([@\w][^"'\n]*)["']""")
_WHOLE_IMPORT = re.compile(r"""\bimport \* as ([\w$]+) from ["']([^"'\n]+)["']""")
_CLEAR_SCREEN = "\x1bc"  # Watchers print it at each restart.


class NodeToolchain:
    builtins = BUILTINS
    installers = frozenset({"npm", "pnpm", "yarn", "bun"})
    limits = Limits()
    command_seconds = 20.0
    has_silent_faults = True

    def __init__(self, repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> None:
        self._names = Names(library, package_at(repo))
        self._package, self._sandbox = self._names.package, sandbox
        self._installation = Installation(repo, self._names, sandbox, options)
        self._checker = TypeChecker(self._installation, self._names, sandbox)
        self._readme = "\n".join(text_of(repo, file) for file in repo.files if file.lower().startswith("readme."))
        named = _WHOLE_IMPORT.findall(self._readme)
        self._namespaces = {name: Link(module, WHOLE) for name, module in named if module == self._package.name}
        self._extra: dict[str, Path] = {}  # What the page installs.
        self.library, self.manifest, self.shortfalls = sandbox.library, library.manifest, self._installation.shortfalls
        self.stand_ins: Mapping[Path, str] = self._installation.stand_ins
        self.runtime = f"node{self._installation.node_version}"
        self._polyfills: list[str] = []  # The library does not load without them, and its README says so.
        if options.run and sandbox.can_run:
            if self.manifest.outgrows(self.runtime):
                log.warning("%s, so some examples may fail only here", self._needs_newer_node)
            key = surroundings(repo), self._installation.missing
            self._polyfills = cache.remember(repo.root, "node-import", key, self._confirm_import)
            self._installation.provide(self._polyfills)

    def with_packages(self, packages: Sequence[str]) -> "NodeToolchain":
        extended = copy(self)
        extended._extra = self._extra | self._installation.fetch(packages)
        return extended

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        named = {npm.name_and_version(each)[0] for each in packages}
        peers = required_peers([self.library, *(self._extra[name] for name in named & self._extra.keys())])
        readers = {self._package.name, *named, *peers, *self._package.declared("dependencies", "optionalDependencies")}
        only_here = (self._installation.declared.keys() | self._extra.keys()) - readers
        return {module for module in modules if package_of(module) in only_here}

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        link = self._names.implied(name)
        if not link and all(use.parts[1:2] and use.parts[1] in self._names.exports for use in uses):
            link = self._namespaces.get(name)
        return imports.as_import(name, link) if link else None

    def launch(self, sources: Sequence[Source], seed: int) -> Launch:
        installation, scripts = self._installation, scripts_of(sources, by_prompt=True)
        modules = self._modules(scripts)
        pieces = defaultdict(list)
        for script in scripts:
            if script.source.program is not None:
                saved = [each.filename for each in sources if each.filename and each.index < script.source.index]
                loading = {"saves": len(saved) - len(set(saved)), "isLoose": self._is_loose(script)}
                polyfills = {"polyfills": self._polyfills if script.source.is_persons else []}
                request = script.request() | loading | polyfills | {"compilerOptions": self._options_for(script)}
                pieces[script.source.index].append(Piece(script.lines, request=request))
        env = self._variables() | {
            "PATH": os.pathsep.join([str(modules / ".bin"), "~/.npm-global/bin"]),
            "npm_config_prefix": "~/.npm-global",  # So that `npm link` gives the reader their own command.
            "DOCAGENT_TRY_BLOCKS": json.dumps(try_blocks(scripts)),
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }
        tools = [installation.tools["esbuild"], installation.tools.get("tsx", "")]
        interpreter = map(str, [installation.node, installation.runtime / "interpreter.mjs", *tools])
        return Launch(dict(pieces), env, list(interpreter), {"node_modules": modules})

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        scripts = scripts_of(sources)
        return self._checker.diagnostics(scripts, self._modules(scripts))

    def unheard_of(self, words: Collection[str], modules: Collection[str]) -> set[str]:
        left = set(words) - BUILTINS
        for file in self._outside_files(modules) if left else ():
            code = re.sub(r"/\*.*?\*/", "", file.read_text(encoding="utf-8", errors="replace"), flags=re.DOTALL)
            left -= {word for word in left if word in code and re.search(rf"\b{re.escape(word)}\b", code)}
            if not left:
                break
        return left

    def errors_in(self, output: str) -> Iterator[Error]:
        """Only Node's own prompt keeps an error from the preload. A stack elsewhere was printed on purpose."""
        if found := _AT_PROMPT.search(output):
            error = Error("", (found[2], "Error"), found[1], deliberate=found[2] not in ("TypeError", "ReferenceError"))
            undefined = re.match(r"ReferenceError: (\S+) is not defined", error.text)
            yield error._replace(trouble=Trouble.UNDEFINED, name=undefined[1]) if undefined else error

    def tidy(self, output: str) -> str:
        """Printed stacks name files and lines that the reader will not have."""
        output = _BLOCK_FILE.sub("main.mjs", _FRAME.sub("", output)).replace(_CLEAR_SCREEN, "")
        stores = "|".join(re.escape(str(each)) for each in (self._installation.downloads, self._sandbox.tools))
        return re.sub(rf"({stores})[/\\]\w+(?=[/\\](node_modules|commands))", PROJECT_FOLDER, output)

    def _modules(self, scripts: Sequence[Script]) -> Path:
        wanted = (module for script in scripts for module in script.modules)
        self._installation.provide(module for module in wanted if package_of(module) not in self._extra)
        return self._installation.modules(self._extra)

    def _options_for(self, script: Script) -> Table:
        """A library of TypeScript's older decorators takes it that its readers have them on."""
        options = self._package.class_options
        return options if script.source.is_persons and options.get("experimentalDecorators") else {}

    def _is_loose(self, script: Script) -> bool:
        """Whether it may import a file as only tsx or a bundler can: without its ending, or in TypeScript."""
        entries = {entry.specifier for entry in self._package.entries}
        names_a_file = any(each != package_of(each) and ":" not in each for each in set(script.modules) - entries)
        return names_a_file and (script.is_typed or script.source.is_persons)

    def _variables(self) -> dict[str, str]:
        preload = json.dumps(str(self._installation.runtime / "preload.cjs"), ensure_ascii=False)
        return {"NODE_OPTIONS": f"--no-warnings --require {preload}", "DOCAGENT_LIBRARY": str(self.library.resolve())}

    def _outside_files(self, modules: Collection[str]) -> Iterator[Path]:
        """The declarations of the language, Node and other packages, or a package's code if it has none."""
        installation = self._installation
        names = {*self._package.declared("dependencies", "peerDependencies"), *map(package_of, modules)}
        installation.provide(names)
        folder = installation.modules(self._extra)
        yield from installation.tsc[-1].parent.parent.glob("lib/lib.*.d.ts")
        for name in sorted(names - {"", self._package.name} | {"@types/node"}):
            files = list((folder / name).rglob("*.d.*ts")) or (folder / name).rglob("*.*js")
            yield from filter(Path.is_file, files)

    def _confirm_import(self) -> list[str]:
        """Returns what must be imported first."""
        entries = [entry.specifier for entry in self._package.entries[:1]]
        if not (error := self._try_import(entries)):
            return []
        for polyfill in dict.fromkeys(_BARE_IMPORT.findall(self._readme)):
            self._installation.provide([polyfill])
            if not self._try_import([polyfill, *entries]):
                return [polyfill]
        raise self._import_failure(error)

    def _try_import(self, modules: Sequence[str]) -> Error | None:
        folder = self._sandbox.scratch()
        env = self._variables() | {"DOCAGENT_EVENTS": str(folder / "events"), "DOCAGENT_PROJECT": str(folder)}
        program = self._sandbox.tools / "confirm.mjs"
        code = "".join(f"await import({json.dumps(module)}); " for module in modules)
        program.write_text(f"{code}process.exit(0)", encoding="utf-8")
        done = self._sandbox.run([self._installation.node, program], cwd=folder, env=env)
        if not done.exit_code:
            return None
        reported = events.decoded((self._sandbox.read(folder / "events") or "").splitlines())
        errors = [each for each in reported if isinstance(each, Error)]
        return errors[-1] if errors else Error("", (), done.stopped or done.output)

    @property
    def _needs_newer_node(self) -> str:
        return f"{self._package.name} needs {self.manifest.runtime}, and this is {self._installation.node_version}"

    def _import_failure(self, error: Error) -> Exception:
        name, missing = self._package.name, package_of(error.name)
        if error.trouble is Trouble.NO_MODULE and missing in self._installation.declared:
            remedy = f"{name} needs {missing}, which is not installed. Run `npm install` in the project."
            return MissingDependencyError(self._installation.missing or remedy)
        if self.manifest.outgrows(self.runtime):
            return MissingDependencyError(f"{self._needs_newer_node}.\nPut a newer one first on PATH.")
        library = self.library.resolve()
        frames = [
            each for each in error.frames if Path(each.file).is_relative_to(library) and ".built" not in each.file
        ]
        file, line = (Path(frames[-1].file).relative_to(library).as_posix(), frames[-1].line) if frames else ("", 0)
        file = from_root(file)
        what = error.text.strip().partition("\n")[0].replace(str(library), name)
        where = f" ({file}:{line})" if file else ""
        message = f"{name} cannot be imported in the sandbox: {what}{where}\nFix that, or pass --no-run."
        return BrokenLibraryError(message, file, line)
