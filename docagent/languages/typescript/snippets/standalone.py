"""Gives a piece of code the imports and declarations that it needs, as a user of the package would write them."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from docagent.languages.typescript import imports, syntax
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.names import GLOBALS, NODE_MODULES, Names, usual_name
from docagent.languages.typescript.imports import WHOLE, Link
from docagent.languages.typescript.snippets.printing import Printer, guesses
from docagent.languages.typescript.syntax import parts, text

_REMOVED = re.escape(syntax.REMOVED)
_TEST_TOOL = re.compile(
    r"(node:)?(test|assert)|vitest|jest|mocha|chai|sinon|ava|tape?|uvu|should|expect|assume|tsd|supertest|mockdate|@(jest|sinonjs|testing-library)/.*"
)
_TOOL_COMMENT = re.compile(
    r"^#!.*|^['\"]use strict['\"];?|[ \t]*(//|/\*)\s*(eslint|prettier|istanbul|c8|biome).*", re.M
)


class Completer:
    def __init__(self, names: Names) -> None:
        self._names, self._package = names, names.package
        self._printer = Printer(names)
        self._specifiers = {entry.source: entry.specifier for entry in reversed(self._package.entries)}
        self._commonjs = {entry.specifier for entry in self._package.entries if self._package.is_commonjs(entry)}
        self._installed = self._package.declared("dependencies", "devDependencies", "peerDependencies").keys()

    def readings(self, code: str, file: str, context: Sequence[Node] = (), *, may_guess: bool = True) -> Iterator[str]:
        """Programs made from the code, best first. `may_guess` prints values that its author did not point out."""
        printed = self._printer.printed(code)
        for reading in [printed] if "console." in printed else guesses(printed) if may_guess else []:
            yield from self._programs(reading, file, context)

    def _programs(self, code: str, file: str, context: Sequence[Node]) -> Iterator[str]:
        """Nothing, if the code needs something that a reader cannot get or does not use the library."""
        root = syntax.parse(code)
        if root.has_error:
            return
        heads = [each for each in parts(root) if _links(each)]
        body = syntax.edited(root, [(each.start_byte, each.end_byte, syntax.REMOVED) for each in heads])
        gathered = self._gathered(syntax.free_names(syntax.parse(body)), [*context, *heads], file)
        if gathered is None or not any(self._names.is_ours(link.specifier) for link in gathered[0].values()):
            return
        links, statements = gathered
        body = "\n".join([*(textwrap.dedent(" " * each.start_point[1] + text(each)) for each in statements), body])
        end = ";" * bool(re.search(r";\s*(//.*|/\*.*)?$", body, re.M))
        yield _assembled(self._import_lines(links, end), body)
        # Node finds only some of a CommonJS module's names; its default import has them all.
        named = {
            local: link for local, link in links.items() if link.specifier in self._commonjs and link.name != "default"
        }
        if named and all(local == link.name and link.specifier == self._package.name for local, link in named.items()):
            whole = usual_name(self._package.name)
            others = {local: link for local, link in links.items() if local not in named} | {
                whole: Link(self._package.name, "default")
            }
            yield _assembled(self._import_lines(others, end), f"const {{ {', '.join(named)} }} = {whole}{end}\n{body}")

    def _import_lines(self, links: dict[str, Link], end: str) -> list[str]:
        """The page tells readers to install the library alone, so any other package gets a note."""
        lines = []
        for line in imports.import_lines(links.items(), end):
            package = package_of(imports.specifiers(line)[0])
            is_extra = package in self._installed and package != self._package.name
            lines.append(f"{line} // npm install {package}" if is_extra else line)
        return lines

    def _gathered(self, needed: set[str], context: list[Node], file: str) -> tuple[dict[str, Link], list[Node]] | None:
        sources = {name: each for each in context for name in (*syntax.declared(each), *_links(each))}
        links: dict[str, Link] = {}
        statements: set[Node] = set()
        waiting = sorted(needed)
        for name in waiting:
            source = sources.get(name)
            if source and name not in _links(source):
                statements.add(source)
                waiting += sorted(syntax.free_names(source) - {*waiting, *syntax.declared(source)})
            elif link := (source and self._public(_links(source)[name], source, file)) or self._implied(name, source):
                links[name] = link
            elif source or name not in GLOBALS:
                return None
        return dict(sorted(links.items(), key=lambda item: self._names.is_ours(item[1].specifier))), [
            each for each in context if each in statements
        ]

    def _implied(self, name: str, source: Node | None) -> Link | None:
        """For a name with no import, or one that comes from a file inside the package or from a web address."""
        specifier = _links(source)[name].specifier if source else ""
        link = None if package_of(specifier) or specifier.startswith("node:") else self._names.implied(name)
        return None if link is None or _TEST_TOOL.fullmatch(link.specifier) else link

    def _public(self, link: Link, statement: Node, file: str) -> Link | None:
        """The same import as a user of the published package would write it."""
        specifier = link.specifier
        if specifier.startswith(".") or not package_of(specifier.removeprefix("node:")):
            is_root = not specifier.strip("./")
            specifier = (
                self._package.name
                if is_root
                else self._specifiers.get(self._package.files.imported(specifier, file) or "", "")
            )
        package = package_of(specifier.removeprefix("node:"))
        is_available = package in self._installed or package in NODE_MODULES
        if package != self._package.name and (not is_available or _TEST_TOOL.fullmatch(package)):
            return None
        if link.name == WHOLE and (statement.type != "import_statement" or specifier in self._commonjs):
            return self._names.whole(specifier)
        known = self._names.exports.get(link.name) if package == self._package.name else None
        return Link(specifier, link.name, link.type_only or bool(known and known.type_only))


def _links(statement: Node) -> dict[str, Link]:
    return imports.imported(statement) or imports.requirements(statement)


def _assembled(import_lines: list[str], body: str) -> str:
    body = re.sub(rf"(?m)^[ \t]*{_REMOVED}[ \t]*(//.*)?$\n?|{_REMOVED}", "", _TOOL_COMMENT.sub("", body))
    body = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", body))
    body = re.sub(r"(?m)^(console\.log\(.*)\n\n(?=console\.log\(.*\);?$)", r"\1\n", body)
    body = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), body)
    return "\n".join(import_lines) + "\n\n" + body.strip()
