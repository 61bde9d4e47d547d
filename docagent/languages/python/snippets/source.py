"""Python text that can be cut and edited without losing its author's formatting."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence

_PRINTERS = {"print", "pprint", "pp"}


class UnfitError(Exception):
    """The code cannot be turned into a plain example."""


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise UnfitError from error

    def statements(self) -> Iterator[ast.stmt]:
        """Every statement, at any depth."""
        return (node for body in self.bodies() for node in body)

    def bodies(self) -> list[list[ast.stmt]]:
        """Every run of statements. This is several times quicker than `ast.walk`, which also visits expressions."""
        found = [self.tree.body]
        for node in (node for body in found for node in body):
            for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                found += filter(None, (getattr(part, field, None) for field in ("body", "orelse", "finalbody")))
        return found

    def segment(self, node: ast.expr | ast.stmt) -> str:
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1].encode()[: node.end_col_offset].decode()
        lines[0] = lines[0].encode()[node.col_offset :].decode()
        return "\n".join(lines)

    def rest_of_line(self, node: ast.stmt) -> str:
        return self.lines[last_line(node) - 1].encode()[node.end_col_offset :].decode()

    def indent_of(self, node: ast.stmt | ast.expr) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def block(self, body: Sequence[ast.stmt]) -> str:
        """Neighbouring statements with their comments, moved to the left margin."""
        if not body:
            return ""
        first, indent = first_line(body[0]), self.indent_of(body[0])
        while first > 1 and self.lines[first - 2].startswith(indent + "#"):
            first -= 1
        lines = self.lines[first - 1 : last_line(body[-1])]
        literal = _lines_inside_strings(body) if any('"""' in line or "'''" in line for line in lines) else ()
        numbered = enumerate(lines, first)
        return "\n".join(line if number in literal else line.removeprefix(indent) for number, line in numbered)

    def uses_of(self, name: str) -> list[ast.Name]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.Name) and node.id == name]

    def substituted(self, name: str, text: str) -> "Source":
        """Put one line of text wherever the variable stands."""
        lines = [line.encode() for line in self.lines]
        for use in sorted(self.uses_of(name), key=lambda use: -use.col_offset):
            line = lines[use.lineno - 1]
            lines[use.lineno - 1] = line[: use.col_offset] + text.encode() + line[use.end_col_offset :]
        return Source(b"\n".join(lines).decode())

    def replaced(self, changes: Mapping[ast.stmt, str]) -> "Source":
        """Put new text in the place of statements. Empty text removes one, with the comment above it."""
        if not changes:
            return self
        lines, edited_from = list(self.lines), len(self.lines) + 1
        for node in sorted(changes, key=lambda node: (-last_line(node), node.lineno)):
            first = first_line(node)
            if last_line(node) >= edited_from:  # It lies within a statement that was replaced whole.
                continue
            before = lines[first - 1].encode()[: node.col_offset].decode()
            if changes[node]:
                lines[first - 1 : last_line(node)] = [before + changes[node] + self.rest_of_line(node)]
            else:
                while first > 1 and lines[first - 2].startswith(before + "#"):
                    first -= 1
                del lines[first - 1 : last_line(node)]
            edited_from = first
        return Source("\n".join(lines))


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def dotted(node: ast.AST) -> str:
    """The name that an expression reads or calls, as far as it is spelled out: `a.b` for `a.b(c)`."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=value, attr=attribute):
            return f"{dotted(value)}.{attribute}"
        case ast.Call(func=inner) | ast.Subscript(value=inner) | ast.Await(value=inner):
            return dotted(inner)
    return ""


def last_name(node: ast.AST) -> str:
    return dotted(node).rpartition(".")[2]


def is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_name(node.value) in _PRINTERS


def is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def without_docstring(body: Sequence[ast.stmt]) -> Sequence[ast.stmt]:
    return body[1:] if body and _is_docstring(body[0]) else body


def words(name: str) -> list[str]:
    """`parse_HTTPDate` gives parse, http, date."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _lines_inside_strings(body: Sequence[ast.stmt]) -> set[int]:
    """Lines whose indentation is data. Joined one-line literals and docstrings may be moved."""
    inside: set[int] = set()
    pending: list[ast.AST] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n " in node.value:
            inside.update(range(node.lineno + 1, last_line(node) + 1))
        elif not _is_docstring(node):
            pending.extend(ast.iter_child_nodes(node))
    return inside
