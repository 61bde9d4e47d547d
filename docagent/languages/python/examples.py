"""Reads a block as Python: a script, a `>>>` session or a named file, cut into the statements that run one by one."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from textwrap import dedent

from docagent.languages import console
from docagent.languages.python import Python
from docagent.page.document import Block

_TAGS = {*Python.tags, "py3", "python-repl", "python-console", "ipython3", "doctest"}
_PROMPT = re.compile(r"( *)>>>(?: |$)")
_CONTINUATION = re.compile(r" *\.\.\.(?: |$)")
_SKIP = re.compile(r"#\s*doctest:.*\+SKIP")
_MOST_LINES_JOINED = 60

warnings.filterwarnings("ignore", module="<example>")  # A bad escape in an example is not the user's concern here.


class Kind(Enum):
    SCRIPT = auto()
    SESSION = auto()
    CONSOLE = auto()
    FILE = auto()  # Any named block, Python or not.
    OTHER = auto()


@dataclass(frozen=True)
class Unit:
    """A top-level statement, or one prompt of a session."""

    line: int
    source: str
    typed: str = ""  # With its prompts.
    shown: str = ""

    @cached_property
    def tree(self) -> ast.Module | None:
        """Its line numbers are those of the block."""
        return parse("\n" * (self.line - 1) + self.source)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree)) if self.tree else []

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.source.count("\n") + 1)


@dataclass
class Example:
    index: int
    block: Block
    kind: Kind
    fragment: bool  # A person wrote it, so it may be incomplete.
    units: list[Unit]
    implied: list[str] = field(default_factory=list)  # Imports that its page takes for granted.

    @property
    def file(self) -> str:
        """What its code is called while it runs."""
        return self.block.filename or f"<block {self.index}>"

    @property
    def executed(self) -> list[Unit]:
        """People also name a block to say where its code belongs, and build on it in the next one."""
        if self.kind is Kind.FILE and not self.fragment:
            return []
        return [unit for unit in self.units if not (self.fragment and _SKIP.search(unit.source))]

    @property
    def source(self) -> str:
        """The code without prompts or output, on the same lines."""
        if self.kind is not Kind.SESSION:
            return self.block.code
        lines: list[str] = []
        for unit in self.units:
            lines += [""] * (unit.line - 1 - len(lines)) + unit.source.split("\n")
        return "\n".join(lines)


def read_example(index: int, block: Block, fragment: bool) -> Example:
    kind, units = Kind.OTHER, []
    first_line = next((line for line in block.code.split("\n") if line.strip() and line.strip()[0] != "#"), "")
    if block.filename:
        kind, units = Kind.FILE, _statements(block.code, fragment) if block.filename.endswith(".py") else []
    elif console.is_console(block):
        kind = Kind.CONSOLE
    elif _PROMPT.match(first_line) and block.tag in {*_TAGS, "", "text", "console", "none"}:
        kind, units = Kind.SESSION, list(_exchanges(block.code))
    elif block.tag in _TAGS or (fragment and not block.tag and _looks_like_code(block.code)):
        kind, units = Kind.SCRIPT, _statements(block.code, fragment)
    return Example(index, block, kind, fragment, units)


def parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source, "<example>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _looks_like_code(code: str) -> bool:
    tree = parse(dedent(code))
    telling = (ast.Call, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
    return bool(tree and any(isinstance(node, telling) for node in ast.walk(tree)))


def _statements(code: str, fragment: bool) -> list[Unit]:
    lines = (dedent(code) if fragment else code).rstrip().split("\n")
    tree = parse("\n".join(lines))
    if tree is None:  # The project's interpreter may know newer syntax than ours.
        return list(_pieces(lines)) if fragment else [Unit(1, "\n".join(lines))]
    spans: list[list[int]] = []
    for statement in tree.body:
        start = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append([start, statement.end_lineno or start])
    return [Unit(start, "\n".join(lines[start - 1 : end])) for start, end in spans]


def _pieces(lines: list[str]) -> Iterator[Unit]:
    """The statements that can be read in a block that is not all Python."""
    starts = [index for index, line in enumerate(lines) if re.match(r"(?!(?:else|elif|except|finally)\b)[\w@]", line)]
    done = 0
    for position, start in enumerate(starts):
        if start >= done:
            ends = [*starts[position + 1 :], len(lines)][:10]
            done = next((end for end in ends if parse("\n".join(lines[start:end]))), ends[0])
            yield Unit(start + 1, "\n".join(lines[start:done]))


def _exchanges(code: str) -> Iterator[Unit]:
    lines = code.rstrip("\n").split("\n")
    starts = [index for index, line in enumerate(lines) if _PROMPT.match(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        typed = _typed_lines(lines[start:end])
        shown = [line.removeprefix(" " * lines[start].index(">")) for line in lines[start + len(typed) : end]]
        yield Unit(start + 1, "\n".join(typed), "\n".join(lines[start : start + len(typed)]), "\n".join(shown))


def _typed_lines(lines: list[str]) -> list[str]:
    """The lines of an exchange that are input, without their prompts."""
    typed = [_PROMPT.sub("", lines[0], count=1)]
    for line in lines[1:]:
        if not _CONTINUATION.match(line) or (len(typed) == 1 and _is_simple(typed[0])):
            break
        typed.append(_CONTINUATION.sub("", line, count=1))
    for count in range(len(typed), min(len(lines), _MOST_LINES_JOINED) + 1):  # People leave out the second prompt.
        if parse("\n".join(candidate := typed + lines[len(typed) : count])):
            return candidate
    return typed


def _is_simple(line: str) -> bool:
    tree = parse(line)
    return bool(tree and tree.body and not hasattr(tree.body[0], "body"))
