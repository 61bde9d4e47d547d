"""Which lines of a page's examples ran to their end."""

import ast
from collections.abc import Mapping, Sequence

from docagent.languages.python.bindings import FUNCTIONS
from docagent.languages.python.examples import Example
from docagent.languages.python.launch import Record


class Progress:
    def __init__(self, examples: Sequence[Example], records: Mapping[int, Record]) -> None:
        self._places: dict[str, set[tuple[int, str, int]]] = {"started": set(), "failed": set()}
        files: dict[str, int] = {}
        for example in examples:
            files |= dict.fromkeys((f"<block {example.index}>", example.file), example.index)
            for report in records.get(example.index, Record()).reports or ():
                for name, places in self._places.items():
                    places |= {(files.get(file, -1), function, line) for file, function, line in report[name]}

    def started(self, example: Example) -> bool:
        return any(index == example.index for index, _, _ in self._places["started"])

    def completed(self, example: Example, line: int, column: int) -> bool:
        unit = next((unit for unit in example.units if line in unit.lines), None)
        if not (unit and unit.tree):
            return False
        function, lines = _statement_at(unit.tree, line, column, "<module>", unit.lines)
        places = {(example.index, function, at) for at in lines}
        return bool(places & self._places["started"]) and not places & self._places["failed"]


def _statement_at(node: ast.AST, line: int, column: int, function: str, lines: range) -> tuple[str, range]:
    """The innermost function around a position, and the lines of its statement there, without any that it nests."""
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno"):
            if (inner := _statement_at(child, line, column, function, lines)) != (function, lines):
                return inner
        elif _holds(child, line, column):
            body = getattr(node, "body", None)
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and child in (body if isinstance(body, list) else [body]):
                function = getattr(node, "name", "<lambda>")
            if isinstance(child, ast.stmt | ast.ExceptHandler):
                nested = getattr(child, "body", None)
                lines = range(_start(child), max(nested[0].lineno - 1, child.lineno) + 1 if nested else _end(child) + 1)
            return _statement_at(child, line, column, function, lines)
    return function, lines


def _holds(node: ast.AST, line: int, column: int) -> bool:
    if isinstance(node, ast.expr) and column >= 0:
        return (node.lineno, node.col_offset) <= (line, column) < (_end(node), node.end_col_offset or 0)
    return _start(node) <= line <= _end(node)


def _start(node: ast.AST) -> int:
    return min(getattr(one, "lineno", 0) for one in (node, *getattr(node, "decorator_list", ())))


def _end(node: ast.AST) -> int:
    return getattr(node, "end_lineno", 0)
