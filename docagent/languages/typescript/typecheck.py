"""Asks tsc about a page's blocks, and keeps the findings that say that an example is wrong."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.console import safe_filename
from docagent.languages.protocol import Cause, Problem
from docagent.languages.typescript import imports, syntax
from docagent.languages.typescript.api.files import TYPED, package_of
from docagent.languages.typescript.api.names import GLOBALS, Names
from docagent.languages.typescript.installation import Installation
from docagent.languages.typescript.scripts import Script
from docagent.languages.typescript.syntax import field, parts, text
from docagent.sandbox import Sandbox

_DIAGNOSTIC = re.compile(r"^\S*?block(\d+)/[^(\n]+\((\d+),(\d+)\): error TS(\d+): (.*(?:\n  .*)*)", re.M)
# Any other code is pedantry about nulls and implicit types, or follows from cutting a program into blocks.
_NO_EXPORT = {1192, 2305, 2459, 2460, 2613, 2614, 2724}
_NO_MEMBER = {2339, 2551}
_NO_OPTION = {2353, 2561}
_ARGUMENT_COUNT = {2554, 2555, 2575}
_WRONG_TYPE = {2322, 2345, 2348, 2349, 2351, 2559, 2739, 2740, 2741, 2769, 2820}
_UNDEFINED = {2304, 2552}
_SYNTAX = range(1000, 1200)
_NO_MODULE = 2307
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


class Diagnostic(NamedTuple):
    line: int
    column: int
    code: int
    message: str


class TypeChecker:
    def __init__(self, installation: Installation, names: Names, sandbox: Sandbox) -> None:
        self._installation, self._names, self._sandbox = installation, names, sandbox
        entries = names.package.entries
        self._has_types = any(entry.types or entry.source.endswith(TYPED) for entry in entries)
        paths = names.package.files.aliases | {entry.specifier: [entry.types or entry.source] for entry in entries}
        self._paths = {name: [str(installation.library / path) for path in each] for name, each in paths.items()}

    def diagnostics(self, scripts: Sequence[Script]) -> dict[int, list[Diagnostic]]:
        """A syntax error anywhere silences tsc, so a block that has one is checked again for its imports alone."""
        if not scripts:
            return {}
        broken = {script.position for script in scripts if script.root.has_error and script.is_fragment}
        found = self._check(scripts, broken)
        if found and all(
            each.code < 2000 or each.code // 1000 in (8, 17) for block in found.values() for each in block
        ):
            return self._check(scripts, broken | found.keys()) | found
        return found

    def problems(self, script: Script, found: Sequence[Diagnostic], *, ran: bool) -> Iterator[Problem]:
        """JavaScript ignores a misspelt option or a missing argument, so those stand even on lines that ran."""
        for each in found:
            cause, name = self._judged(script, each, ran=ran)
            if cause and each.line > 0:
                message = re.sub(r"import\(\"[^\"]*\"\)", self._names.package.name, _essence(each.message))
                yield Problem(each.line, message, cause, name)

    def _judged(self, script: Script, found: Diagnostic, *, ran: bool) -> tuple[Cause | None, str]:
        point = found.line - 1, found.column - 1
        node = script.root.named_descendant_for_point_range(point, point) or script.root
        name = text(node)
        if found.code == _NO_MODULE or found.code in _NO_EXPORT:
            return self._bad_import(script, found, node, ran=ran)
        if found.code in _UNDEFINED:
            return (Cause.INCOMPLETE if name in script.undefined else None), name
        is_own_text = script.is_typed and not script.is_fragment
        if found.code in _SYNTAX and script.root.has_error:
            return (None if ran or script.is_fragment else Cause.INCOMPLETE), ""
        if found.code in _NO_MEMBER:
            head = re.match(r"[\w$]*", text(node.parent))
            if script.is_fragment and script.undefined and head and head[0] in script.inherited:
                return None, ""  # Like the names that it leaves undefined, this one may not be the earlier block's.
            if self._is_our_type(script, found, node):
                return (Cause.API if self._has_types or not (ran or name in self._names.defined) else None), name
            return (Cause.ERROR if is_own_text and not ran else None), name
        called = self._called(script, node)
        if not self._has_types or not called:
            return None, ""
        if found.code in _NO_OPTION or (found.code in _ARGUMENT_COUNT and not _is_elided(node)):
            return Cause.ARGUMENT, called
        is_exact = script.is_typed and not (script.is_fragment and (ran or script.undefined))
        return (Cause.ARGUMENT if found.code in _WRONG_TYPE and is_exact else None), called

    def _bad_import(self, script: Script, found: Diagnostic, node: Node, *, ran: bool) -> tuple[Cause | None, str]:
        if found.code == _NO_MODULE:
            specifier = syntax.string(node)
            if self._names.lacks_module(specifier):
                return Cause.API, specifier
            is_unknown = package_of(specifier) not in ("", self._installation.name, *self._installation.declared)
            return (Cause.INCOMPLETE if is_unknown and not script.is_fragment else None), specifier
        name = text(node)
        statement = next((each for each in parts(script.root) if each.end_byte >= node.end_byte), node)
        links = imports.imported(statement) | imports.requirements(statement)
        link = links.get(name) or next((each for each in links.values() if each.name == name), None)
        if not link or not self._names.is_ours(link.specifier):
            return (Cause.ERROR if link and not script.is_fragment else None), name
        is_proven = ran and not script.is_typed
        is_known = not self._has_types and name in self._names.defined
        # Bundlers and Node give a CommonJS build a default export that its types need not show.
        return (
            None if is_proven or is_known or (link.name == "default" and script.is_fragment and ran) else Cause.API
        ), name

    def _is_our_type(self, script: Script, found: Diagnostic, member: Node) -> bool:
        if member.parent and member.parent.parent and field(member.parent.parent, "left") == member.parent:
            return False  # An assignment adds it.
        link = script.link_for(text(field(member.parent, "object")))
        holder = re.search(r"on type '(?:typeof )?([\w$]+)", found.message)
        return bool(link and self._names.is_ours(link.specifier)) or bool(holder and holder[1] in self._names.exports)

    def _called(self, script: Script, node: Node | None) -> str:
        """The name of the library's function whose call holds the node."""
        while node and node.type not in ("call_expression", "new_expression", "statement_block"):
            node = node.parent
        function = field(node, "function") or field(node, "constructor")
        if link := script.link_for(text(function)):
            return (text(function) if link.name in ("default", "*") else link.name) * self._names.is_ours(
                link.specifier
            )
        name = text(field(function, "property"))
        return name if name in self._names.defined and text(field(function, "object")) not in GLOBALS else ""

    def _check(self, scripts: Sequence[Script], broken: set[int]) -> dict[int, list[Diagnostic]]:
        folder = Path(tempfile.mkdtemp(dir=self._installation.folder))
        saved: dict[str, str] = {}
        files = []
        for script in scripts:
            name = script.block.filename or f"docagent-main{script.suffix}"
            if safe_filename(name):
                code = _checked_text(script, only_imports=script.position in broken)
                for file, content in (saved | {name: code}).items():
                    path = folder / f"block{script.position}" / file
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(content, encoding="utf-8")
                saved |= {name: "// @ts-nocheck\n" + code.partition("\n")[2]} if script.block.filename else {}
                files.append(f"block{script.position}/{name}")
        config = folder / "tsconfig.json"
        options = _OPTIONS | {"paths": self._paths, "typeRoots": [str(self._installation.modules / "@types")]}
        config.write_text(json.dumps({"compilerOptions": options, "files": files}), encoding="utf-8")
        argv: list[str | Path] = [*self._installation.tsc, "-p", config, "--pretty", "false"]
        done = self._sandbox.run(argv, cwd=self._sandbox.scratch(), timeout=120, static=self._installation.is_trusted)
        found: dict[int, list[Diagnostic]] = {}
        for position, line, column, code, message in _DIAGNOSTIC.findall(done.output):
            found.setdefault(int(position), []).append(Diagnostic(int(line) - 1, int(column), int(code), message))
        return found


def _checked_text(script: Script, *, only_imports: bool) -> str:
    """The block after one added line, which brings in what earlier blocks made."""
    code = re.sub(r"^#!", "//", script.block.code)
    if only_imports:
        whole = [node for node in parts(script.root) if node.type == "import_statement" and not node.has_error]
        kept = {line for node in whole for line in range(syntax.first_line(node), syntax.last_line(node) + 1)}
        return "\n" + "\n".join(line * (number in kept) for number, line in enumerate(code.split("\n"), 1))
    if not script.is_fragment:
        code = re.sub(r"@ts-(?=nocheck|ignore|expect-error)", "    ", code)
    earlier = [
        (name, imports.Link(f"../block{each.position}/docagent-main", name)) for name, each in script.inherited.items()
    ]
    carried = [(name, link._replace(type_only=False)) for name, link in script.carried.items()]
    private = [
        node
        for node in parts(script.root)
        if not text(node).startswith("export") or text(node).startswith("export default")
    ]
    shared = dict.fromkeys(name for node in private for name in syntax.declared(node))
    exports = "" if script.block.filename else f"\n;export {{ {', '.join(shared)} }};"
    return f"{''.join(imports.import_lines(carried + earlier))}\n{code}{exports}\n"


def _is_elided(node: Node | None) -> bool:
    """Whether a comment stands for the call's arguments."""
    while node and not field(node, "arguments"):
        node = node.parent
    return any(part.type == "comment" for part in (field(node, "arguments") or node).children) if node else False


def _essence(message: str) -> str:
    """tsc explains from the outside in: the first line says what failed, and the last why."""
    lines = [line.strip() for line in message.splitlines()]
    shortened = [re.sub(r"'([^']{70})[^']{10,}'", r"'\1...'", line) for line in dict.fromkeys([lines[0], lines[-1]])]
    return " ".join(shortened)[:_LONGEST_MESSAGE]
