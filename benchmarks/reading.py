"""Scores a reading by the names that a library's authors chose to teach, in a tutorial that the reader never saw."""

import ast
import builtins
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.libraries import Library

_REACH = 1500
_OPENING = 30
_BUILT_IN = set().union(*map(dir, (builtins, str, list, dict, set, io.TextIOBase)))

Node = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class Expected(NamedTuple):
    heading: str
    """A pattern for `def name` or `class name`."""
    parameters: list[str]
    opening: str
    """The start of the docstring, or of the body."""


class Score(NamedTuple):
    """Shares of the taught names."""

    signature: float
    """Shown with every parameter."""
    explained: float
    """Also followed by the opening."""


def taught_names(library: Library) -> dict[str, list[Expected]]:
    """Each name of the library's own that its tutorial uses, with every definition that bears it."""
    source = library.fetch() / library.source
    pages = [page for pattern in library.tutorial for page in sorted(library.folder.glob(pattern))]
    used = _names_in("\n".join(map(_code_in, pages)))
    taught = defaultdict(list)
    for file in source.rglob("*.py"):
        text = file.read_text(encoding="utf-8")
        for node in _definitions(text):
            if node.name in used and not node.name.startswith("_"):
                taught[node.name].append(_expected(node, text))
    return taught


def score(taught: dict[str, list[Expected]], reading: str) -> Score:
    signatures = explained = 0
    for definitions in taught.values():
        found = [each.opening in after for each in definitions for after in _after_signatures(each, reading)]
        signatures += bool(found)
        explained += any(found)
    return Score(signatures / len(taught), explained / len(taught))


def _after_signatures(expected: Expected, reading: str) -> Iterator[str]:
    for heading in re.finditer(expected.heading, reading):
        after = reading[heading.end() :][:_REACH]
        own_words = re.findall(r"\w+", re.split(r"\b(?:def|class) [\w.]+[(:]", after)[0])
        if set(expected.parameters) <= set(own_words):
            yield after


def _code_in(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    pattern = r"(?ms)^```.*?\n(.*?)^```" if page.suffix == ".md" else r"(?m)^(?:   |>>>).*"
    return "\n".join(re.findall(pattern, text))


def _names_in(code: str) -> set[str]:
    """Called, used as a decorator, imported or inherited from, and not the tutorial's own."""
    called = re.findall(r"(\w+)\(", code)
    decorators = re.findall(r"@(?:\w+\.)*(\w+)", code)
    imported = re.findall(r"\w+", " ".join(re.findall(r"from [\w.]+ import (.+)", code)))
    bases = re.findall(r"(\w+),", ",".join([*re.findall(r"class \w+\((.+)\)", code), ""]))
    return {*called, *decorators, *imported, *bases} - {*re.findall(r"(?:def|class) (\w+)", code), *_BUILT_IN}


def _definitions(source: str) -> Iterator[Node]:
    try:
        module = ast.parse(source)
    except SyntaxError:  # Written for a newer Python.
        return
    for scope in ast.walk(module):
        for node in scope.body if isinstance(scope, ast.Module | ast.ClassDef) else ():
            if isinstance(node, Node) and "overload" not in " ".join(map(ast.unparse, node.decorator_list)):
                yield node


def _expected(node: Node, source: str) -> Expected:
    keyword, parameters = "class", []
    if not isinstance(node, ast.ClassDef):
        named = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
        keyword, parameters = "def", [each.arg for each in named if each.arg not in ("self", "cls")]
    opening = ast.get_docstring(node) or source.split("\n")[node.body[0].lineno - 1]
    return Expected(rf"\b{keyword} (?:[\w.]+\.)?{node.name}\b", parameters, opening.strip().split("\n")[0][:_OPENING])
