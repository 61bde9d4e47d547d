"""Makes each block a package that the compiler takes. `//line` comments keep its positions those of the block."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.compiled import leaned_on
from docagent.languages.facts import Source
from docagent.languages.go import tree
from docagent.languages.go.fragments import Fragment
from docagent.languages.go.names import is_namesake
from docagent.languages.go.packages import Packages
from docagent.languages.trees import edited, field, first_line, parts, text, walk

BORROWED = "/borrowed.go"  # Stands for what a block takes from earlier ones.

_ITEM = re.compile(r"type |const |func (?!Test|Example|init\()")
_SHOW = Path(__file__).with_name("runtime") / "show.go"


class Program(NamedTuple):
    files: dict[str, str]
    imports: dict[str, str]  # Paths, by the names that it knows them by.
    is_test: bool = False


class Blocks:
    def __init__(self, packages: Packages) -> None:
        self._packages = packages

    def program(
        self, source: Source, earlier: Sequence[Source], can_import: Callable[[str], bool] | None = None
    ) -> Program:
        """With `can_import` it is only to be compiled. It then borrows from `earlier` blocks what it leans on."""
        fragment = Fragment(source.text)
        own = {name if name not in "_." else f"{name} {path}": path for name, path, _ in tree.imports(fragment.root)}
        is_strict = not source.is_persons or (fragment.is_whole and all(map(can_import or bool, own.values())))
        name = "main_test.go" if fragment.is_test else "main.go"
        place = f"/{'block' if is_strict else 'fragment'}/{source.index}/{name}"
        if is_strict:
            return Program({name: f"//line {place}:1:1\n{source.text}\n"}, own, fragment.is_test)
        borrowed = _borrowed(fragment, earlier, self._packages.known) if can_import else []
        items = [each.source for each in leaned_on(source, earlier, _ITEM) if each.is_readable and not each.is_elided]
        whole = Fragment("\n".join([*items, *map(text, borrowed), source.text]))
        imports = self._implied(whole, source, earlier) | own
        lines = ["package main"]
        for each, path in imports.items():
            if not can_import or can_import(path):
                spec = next((spec for _, written, spec in tree.imports(fragment.root) if written == path), None)
                alias = each.split()[0] if each in whole.qualifiers or " " in each else "_"
                if alias == "_" and spec and not tree.name_of(spec) and self._packages.known.get(each) != path:
                    alias = "" if whole.qualifiers - imports.keys() else "_"  # Its name may differ from its path.
                lines.append(f'//line {place}:{first_line(spec) if spec else 1}:1\nimport {alias} "{path}"')
        lines += [f"//line {BORROWED}:1:1", *items]
        lines += self._wrapped(fragment, borrowed, place, source.watched)
        helper = {"show.go": _SHOW.read_text(encoding="utf-8")} if source.watched else {}
        return Program({name: "\n".join([*lines, ""]), **helper}, imports, fragment.is_test)

    def _implied(self, fragment: Fragment, source: Source, earlier: Sequence[Source]) -> dict[str, str]:
        on_page = {one.name: one.path for each in earlier for s in each.statements for one in s.imports}
        on_page = {name: path for name, path in on_page.items() if not is_namesake(path, self._packages.module)}
        uses = [use for each in (source, *earlier) for statement in each.statements for use in statement.mentions]
        own_uses = [use for statement in source.statements for use in statement.mentions]
        variables = set(_definitions(earlier))
        found = {}
        for name in sorted(fragment.qualifiers):
            said = [use for use in own_uses if use.parts[0] == name] or uses
            path = self._packages.meant_by(name, said)
            if name in on_page and on_page[name] != self._packages.known.get(name):
                path = on_page[name]
            is_package = name not in variables or any(".".join(use.parts[:2]) in self._packages.paths for use in said)
            if path and is_package:
                found[name] = path
        return found

    def _wrapped(self, fragment: Fragment, borrowed: list[Node], place: str, watched: Collection[int]) -> Iterator[str]:
        def placed(node: Node, before: str = "", after: str = "") -> str:
            position = f"{place}:{first_line(node)}:{node.start_point[1] + 1}"
            return f"{before}/*line {f'{BORROWED}:1:1' if node in borrowed else position}*/{_used(node)}{after}"

        yield from map(placed, fragment.declarations)
        returns = [each for node in fragment.statements for each in _returns(node)]
        count = max((len(parts(values)) for each in returns for values in parts(each)), default=0)
        yield f"func docagentBody() ({'_ any, ' * count}) {{"
        # Each declaration opens a scope, since people list several ways to make one variable.
        declaring = [node for node in (*borrowed, *fragment.statements) if tree.declared(node)]
        for node in (*borrowed, *fragment.statements):
            if node in declaring:
                yield placed(node, "{", _uses_of(tree.declared(node)))
            elif node.type != "expression_statement":
                yield placed(node)
            elif first_line(node) in watched and self._has_value(parts(node)[0]):
                yield placed(node, f"docagentShow({first_line(node)})(", ")")
            else:
                yield placed(node, "" if parts(node)[0].type in ("call_expression", "unary_expression") else "_ = ")
        yield f"{'}' * len(declaring)}\nreturn\n}}"
        if "main" not in fragment.functions:
            yield "func main() { docagentBody() }"

    def _has_value(self, expression: Node) -> bool:
        called = text(field(expression, "function"))
        return not called or self._packages.gives_value(called)


def _used(node: Node) -> str:
    """Its text, with a use of each variable that it declares inside a function."""
    edits = []
    for each in walk(node):
        names = tree.declared(each) if each.parent and each != node else []
        if names and each.parent and each.parent.type == "statement_list" and "var" in each.type:
            edits.append((each.end_byte, each.end_byte, _uses_of(names)))
        elif names and each.type == "range_clause" and (body := field(each.parent, "body")):
            edits.append((body.start_byte + 1, body.start_byte + 1, f"{_uses_of(names)};"))
    return edited(node, edits)


def _uses_of(names: list[Node]) -> str:
    return "".join(f"; _ = {text(name)}" for name in names if text(name) != "_")


def _returns(node: Node) -> list[Node]:
    inner = {each.id for function in walk(node, "func_literal") for each in walk(function)}
    return [each for each in walk(node, "return_statement") if each.id not in inner]


def _definitions(sources: Sequence[Source]) -> dict[str, Node]:
    """The last statement that gave each name, at the top of a block or of its `main`."""
    found: dict[str, Node] = {}
    for source in sources:
        for top in parts(Fragment(source.text).root):
            body = parts(field(top, "body")) if tree.name_of(top) == "main" else []
            for node in parts(body[0]) if body else [top]:
                found |= {text(name): node for name in tree.declared(node) if not node.has_error}
    return found


def _borrowed(fragment: Fragment, earlier: Sequence[Source], packages: Collection[str]) -> list[Node]:
    """The variables whose members it uses. A name of one letter, or a package's, may mean something else by now."""
    variables = {name: node for name, node in _definitions(earlier).items() if "var" in node.type and len(name) > 1}
    found: list[Node] = []
    waiting = sorted(fragment.qualifiers)
    for name in waiting:
        if (node := variables.get(name)) and node not in found and name not in packages:
            found.insert(0, node)
            waiting += sorted(Fragment(text(node)).qualifiers)
    return found
