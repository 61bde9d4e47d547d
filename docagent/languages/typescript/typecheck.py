"""Asks tsc about a page's code, and passes on the findings that can mean that an example is wrong."""

import json
import re
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from docagent.errors import InputError
from docagent.languages.events import Diagnostic, Trouble
from docagent.languages.trees import field, first_line, last_line, parts, text
from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.files import TYPED, package_of
from docagent.languages.typescript.api.names import GLOBALS, Names
from docagent.languages.typescript.installation import Installation
from docagent.languages.typescript.scripts import Script
from docagent.sandbox import Sandbox

_REPORT = re.compile(r"^\S*?block(\d+)/[^(\n]+\((\d+),(\d+)\): error TS(\d+): (.*(?:\n  .*)*)", re.M)
# Any other code is pedantry about nulls and implicit types, or follows from cutting a program into blocks.
_NO_MODULE = 2307
_NO_EXPORT = {1192, 2305, 2459, 2460, 2613, 2614, 2694, 2724}
_NO_MEMBER, _MISSPELT_MEMBER = 2339, 2551
_UNDEFINED = {2304, 2552}
_UNKNOWN_KEY = {2353, 2561}
_NO_OVERLOAD = 2769
_UNKNOWN_INDEX = 7053
_MISSING_KEY = {2739, 2740, 2741}
_ARGUMENT_COUNT = {2554, 2555, 2575}
_WRONG_TYPE = {2322, 2345, 2348, 2349, 2351, 2559, _NO_OVERLOAD, 2820}
_MAY_BE_NULL = {*_WRONG_TYPE, _NO_MEMBER}
_SYNTAX = range(1000, 1200)
_SILENCERS = re.compile(r"@ts-(?=nocheck|ignore|expect-error)| as any(?=\)\.)")
_LONGEST_MESSAGE = 400
_OPTIONS = {
    **dict.fromkeys(("strict", "noEmit", "skipLibCheck", "allowJs", "checkJs", "allowImportingTsExtensions"), True),
    **dict.fromkeys(("esModuleInterop", "resolveJsonModule"), True),
    "target": "esnext",
    "module": "esnext",
    "moduleResolution": "bundler",
    "moduleDetection": "force",
    "jsx": "preserve",
    "types": ["node"],
    "useUnknownInCatchVariables": False,
}


class Report(NamedTuple):
    block: int
    line: int
    column: int
    code: int
    message: str


class Meaning(NamedTuple):
    """The fields of a `Diagnostic` that tsc's report does not spell out."""

    trouble: Trouble
    name: str = ""
    is_librarys: bool = False
    is_silent: bool = False


class TypeChecker:
    def __init__(self, installation: Installation, names: Names, sandbox: Sandbox) -> None:
        self._installation, self._names, self._sandbox = installation, names, sandbox
        entries = names.package.entries
        self._has_types = any(entry.types or entry.source.endswith(TYPED) for entry in entries)
        paths = names.package.files.aliases | {entry.specifier: [entry.types or entry.source] for entry in entries}
        self._paths = {name: [str(installation.library / path) for path in each] for name, each in paths.items()}

    def diagnostics(self, scripts: Sequence[Script], modules: Path) -> list[Diagnostic]:
        """A syntax error anywhere silences tsc, so a block that has one is checked again for its imports alone."""
        by_index = {script.source.index: script for script in scripts}
        broken = {index for index, script in by_index.items() if script.root.has_error and script.source.is_persons}
        reports = self._check(scripts, broken, modules) if scripts else []
        if reports and all(each.code < 2000 or each.code // 1000 in (8, 17) for each in reports):
            reports += self._check(scripts, broken | {each.block for each in reports}, modules)
        # Plain JavaScript has no way to say that a value is not null, so it must also fail without that check.
        doubtful = [each for each in reports if not by_index[each.block].is_typed and each.code in _MAY_BE_NULL]
        if doubtful:
            lenient = {each[:3] for each in self._check(scripts, broken, modules, strict_nulls=False)}
            reports = [each for each in reports if each not in doubtful or each[:3] in lenient]
        found = []
        for each in (each for each in reports if not _is_declared(each.code, by_index[each.block].code)):
            if each.line > 0 and (meaning := self._meaning(by_index[each.block], each, modules)):
                message = re.sub(r"import\(\"[^\"]*\"[^)]*\)", self._names.package.name, _essence(each.message))
                message = message.replace(str(self._installation.library), self._names.package.name)
                found.append(Diagnostic(each.block, each.line, each.column, meaning.trouble, message, *meaning[1:]))
        return found

    def _meaning(self, script: Script, report: Report, modules: Path) -> Meaning | None:
        before = "".join(script.code.split("\n")[report.line - 1 : report.line])[: report.column]
        point = report.line - 1, len(before.encode(errors="replace"))
        node = script.root.named_descendant_for_point_range(point, (point[0], point[1] + 1)) or script.root
        if report.code == _NO_MODULE:
            return self._no_module(syntax.string(node), modules)
        if report.code in _NO_EXPORT:
            return self._no_export(script, node)
        if report.code in (_NO_MEMBER, _MISSPELT_MEMBER):
            return self._no_member(script, report, node)
        if report.code in _UNDEFINED and text(node) not in script.scope and not script.import_of(text(node)):
            return Meaning(Trouble.UNDEFINED, text(node), is_silent=node.type == "type_identifier")
        if report.code in _SYNTAX and script.root.has_error:
            return Meaning(Trouble.SYNTAX)
        called, is_librarys = self._called(script, node)
        if is_librarys and not self._has_types:
            return None  # What tsc infers from plain JavaScript says little about what a function accepts.
        if report.code in _UNKNOWN_KEY or self._no_overload_has_key(report):
            return Meaning(Trouble.BAD_CALL if called else Trouble.WRONG_KEY, called, is_librarys, is_silent=True)
        if report.code in _ARGUMENT_COUNT and not _has_comment_for_arguments(node):
            return Meaning(Trouble.BAD_CALL, called, is_librarys, is_silent=is_librarys or script.is_typed)
        if report.code in _MISSING_KEY or (report.code == _UNKNOWN_INDEX and "does not exist" in report.message):
            return Meaning(Trouble.WRONG_KEY, called, is_librarys)
        return Meaning(Trouble.WRONG_TYPE, called, is_librarys) if report.code in _WRONG_TYPE else None

    def _no_overload_has_key(self, report: Report) -> bool:
        """Of many overloads tsc tells only about the last, so the library must not have the word at all."""
        keys = re.findall(r"only specify known properties, (?:and|but) '([\w$]+)'", report.message)
        return report.code == _NO_OVERLOAD and not self._names.defined.issuperset(keys)

    def _no_module(self, specifier: str, modules: Path) -> Meaning | None:
        """A command may make a file of the project, and a package that is there may only lack types."""
        if self._names.lacks_module(specifier):
            return Meaning(Trouble.NO_MODULE, specifier, is_librarys=True, is_silent=True)
        package = package_of(specifier)
        is_known = not package or package in self._installation.declared or (modules / package).exists()
        return None if is_known else Meaning(Trouble.NO_MODULE, specifier, is_silent=True)

    def _no_export(self, script: Script, node: Node) -> Meaning | None:
        name, line = text(node), first_line(node)
        imported = [
            each for statement in script.source.statements if line in statement.lines for each in statement.imports
        ]
        found = next((each for each in imported if name == each.name or each.path.endswith(f".{name}")), None)
        if owner := not found and node.parent and script.import_of(text(parts(node.parent)[0])):
            found = owner._replace(path=f"{owner.path}.{name}")
        if not found:
            return None
        is_librarys = self._names.is_ours(found.module)
        if is_librarys and not self._has_types and name in self._names.defined:
            return None
        if found.path == found.module:  # Node gives a CommonJS build a default export that its types need not show.
            return Meaning(Trouble.NO_MEMBER, f"{found.module}.default", is_librarys)
        # An import that only types use is dropped before the code runs.
        return Meaning(Trouble.NO_MEMBER, found.path, is_librarys, is_silent=script.is_typed)

    def _no_member(self, script: Script, report: Report, node: Node) -> Meaning | None:
        name, access = text(node), node.parent
        if access and field(access.parent, "left") == access:
            return None  # An assignment adds it.
        owner = text(field(access, "object"))
        imported = script.import_of(owner)
        holder = next(iter(re.findall(r"on type '(?:typeof )?([\w$]+)", report.message)), "")
        is_librarys = bool(imported and self._names.is_ours(imported.module)) or holder in self._names.exports
        is_known = name in self._names.defined
        if is_librarys and is_known and not self._has_types:
            return None
        only_some_have_it = is_known and "\n" in report.message  # Of a union's members. Only narrowing is missing.
        is_sure = self._has_types and not only_some_have_it if is_librarys else report.code == _MISSPELT_MEMBER
        path = (
            imported.path if imported else holder if is_librarys else owner if re.fullmatch(r"[\w$.]+", owner) else ""
        )
        return Meaning(Trouble.NO_MEMBER, f"{path}.{name}", is_librarys, is_sure)

    def _called(self, script: Script, node: Node | None) -> tuple[str, bool]:
        """The function whose call holds the node, and whether it is the library's."""
        while node and node.type not in ("call_expression", "new_expression", "statement_block"):
            node = node.parent
        function = field(node, "function") or field(node, "constructor")
        dotted = re.search(r"[\w$.]*$", text(function))
        head, dot, members = (dotted[0] if dotted else "").partition(".")
        if imported := head and script.import_of(head):
            return imported.path + dot + members, self._names.is_ours(imported.module)
        return head + dot + members, members.rpartition(".")[2] in self._names.defined and head not in GLOBALS

    def _check(
        self, scripts: Sequence[Script], broken: Collection[int], modules: Path, *, strict_nulls: bool = True
    ) -> list[Report]:
        """Each script gets a folder with the files as they are by then, and those that the page saves later."""
        folder = Path(tempfile.mkdtemp(dir=modules.parent))
        saved = {each.source.filename: each.code for each in reversed(scripts) if each.source.filename}
        files = []
        for script in scripts:
            own = folder / f"block{script.source.index}"
            texts = {name: f"// @ts-nocheck\n{code}" for name, code in saved.items()}
            texts[_file_name(script)] = _checked_text(script, only_imports=script.source.index in broken)
            for name, code in texts.items():
                if (path := (own / name).resolve()).is_relative_to(own.resolve()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(code, encoding="utf-8", errors="replace")
                    files += [str(path)] if name == _file_name(script) else []
            saved |= {script.source.filename: script.code} if script.source.filename else {}
        config = folder / "tsconfig.json"
        options = _OPTIONS | {"paths": self._paths, "typeRoots": [str(modules / "@types")]}
        options |= {} if strict_nulls else {"strictNullChecks": False, "noImplicitAny": False}
        config.write_text(json.dumps({"compilerOptions": options, "files": files}), encoding="utf-8")
        argv: list[str | Path] = [*self._installation.tsc, "-p", config, "--pretty", "false"]
        # The native tsc otherwise starts four checkers, each of which reads the standard declarations.
        argv += ["--singleThreaded"] if len(self._installation.tsc) == 1 else []
        scratch, is_trusted = self._sandbox.scratch(), self._installation.is_trusted
        done = self._sandbox.run(argv, cwd=scratch, env={"GOGC": "400"}, timeout=120, static=is_trusted)
        if done.stopped or (done.exit_code and "error TS" not in done.output):
            raise InputError(f"tsc could not check the examples: {done.stopped or done.output.strip()[-300:]}")
        return [
            Report(int(index), int(line) - 1, int(column) - 1, int(code), message)
            for index, line, column, code, message in _REPORT.findall(done.output)
        ]


def _is_declared(error: int, code: str) -> bool:
    """Twoslash's comments list the errors that a block shows on purpose."""
    return bool(re.search(rf"(?m)^\s*// ?@(?:errors:.*\b{error}\b|noErrors(?:: *true|: .*\b{error}\b.*)?\s*$)", code))


def _file_name(script: Script) -> str:
    return script.source.filename or f"docagent-main.{script.loader}"


def _checked_text(script: Script, *, only_imports: bool) -> str:
    """The code after one added line, which brings in what earlier blocks made."""
    if only_imports:
        whole = [node for node in parts(script.root) if node.type == "import_statement" and not node.has_error]
        kept = {line for node in whole for line in range(first_line(node), last_line(node) + 1)}
        return "\n" + "\n".join(
            line if number in kept else "" for number, line in enumerate(script.code.split("\n"), 1)
        )
    code = script.code if script.source.is_persons else _SILENCERS.sub(lambda found: " " * len(found[0]), script.code)
    if script.source.program is None:
        return f"\n{code}\n"
    up = "../" * (1 + script.source.filename.count("/"))
    earlier = [each.source.replace("{ type ", "{ ") for each in script.carried] + [
        f'import {{ {name} }} from "{up}block{each.source.index}/{_file_name(each)}";'
        for name, each in script.scope.items()
        if isinstance(each, Script)
    ]
    private = [node for node in parts(script.root) if not re.match(r"export (?!default)", text(node))]
    shared = dict.fromkeys(name for node in private for name in syntax.declared(node))
    return f"{';'.join(earlier)}\n{code}\n;export {{ {', '.join(shared)} }};\n"


def _has_comment_for_arguments(node: Node | None) -> bool:
    while node and not field(node, "arguments"):
        node = node.parent
    return any(part.type == "comment" for part in (field(node, "arguments") or node).children) if node else False


def _essence(message: str) -> str:
    """tsc explains from the outside in: the first line says what failed, and the last why."""
    lines = [line.strip() for line in message.splitlines()]
    shortened = [re.sub(r"'([^']{70})[^']{10,}'", r"'\1...'", line) for line in dict.fromkeys([lines[0], lines[-1]])]
    return " ".join(shortened)[:_LONGEST_MESSAGE]
