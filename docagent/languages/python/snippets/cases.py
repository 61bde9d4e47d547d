"""Rewrites one test, with its fixtures and first parameters, as a plain program."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from docagent.languages.python.snippets.asserts import with_prints
from docagent.languages.python.snippets.imports import Importer, imports_in
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import (
    Source,
    UnfitError,
    dotted,
    is_print,
    last_name,
    without_docstring,
    words,
)

Function = ast.FunctionDef | ast.AsyncFunctionDef

_LONGEST = 16
_SET_UP_METHODS = {"setUp", "setUpClass", "asyncSetUp", "setup", "setup_method", "setup_class"}
_HARMLESS_MARKS = {"asyncio", "anyio", "filterwarnings", "parametrize", "skipif", "usefixtures"}
_CAPTURES = {"capsys", "capfd"}
_TEMPORARY_FOLDER = "import tempfile\nfrom pathlib import Path\ntmp_path = Path(tempfile.mkdtemp())"


class SuiteFile:
    """A test module or a conftest.py. `parent` is the conftest.py that serves it."""

    def __init__(self, path: str, source: Source, parent: "SuiteFile | None") -> None:
        self.path, self.source, self.parent = path, source, parent

    def cases(self) -> Iterator["Case"]:
        for node in self.source.tree.body:
            owner = node if isinstance(node, ast.ClassDef) else None
            for function in owner.body if owner else [node]:
                if isinstance(function, Function) and function.name.startswith("test"):
                    yield Case(self, function, owner)

    @cached_property
    def context(self) -> Program:
        """Its imports, and the helpers and constants that its tests may use."""
        program = Program.of(self.source)
        guarded = [line for node in self.source.tree.body if isinstance(node, ast.Try) for line in node.body]
        helpers = tuple(each for each in program.statements if _is_helper(each.node))
        own = Program(program.imports + tuple(imports_in(guarded)), helpers)
        return Program(self.parent.context.imports) + own if self.parent else own

    @cached_property
    def fixtures(self) -> dict[str, tuple[Source, Function]]:
        return (self.parent.fixtures if self.parent else {}) | _fixtures_in(self.source, self.source.tree.body)


@dataclass(frozen=True, eq=False)
class Case:
    file: SuiteFile
    function: Function
    owner: ast.ClassDef | None

    @cached_property
    def text(self) -> str:
        return "\n".join(self.file.source.lines[self.function.lineno : self.function.end_lineno])

    @cached_property
    def title(self) -> list[str]:
        return [word for word in words(self.function.name) if word != "test"]

    def standalone(self, importer: Importer) -> str:
        if any(last_name(mark) not in _HARMLESS_MARKS for mark in self.function.decorator_list):
            raise UnfitError
        source = Source(self.file.source.block(without_docstring(self.function.body)))
        source = self._without_self(with_prints(_without_captures(source)))
        is_silent = "print(" not in source.text and not _CAPTURES & set(_parameters(self.function))
        if is_silent or re.search(r"\bassert", source.text):
            raise UnfitError
        program, arranged = _up_to_last_print(Program.of(source).shortened(_LONGEST)), self._arranged()
        attributes = set(re.findall(r"\bself\.(\w+)", self.text))
        if attributes & (arranged + program).free_names:  # A base class or a plugin would have set them.
            raise UnfitError
        return program.standalone(self.file.context + arranged, importer)

    def _arranged(self) -> Program:
        """Everything that the test runner would have done before calling the test."""
        source, members = self.file.source, self.owner.body if self.owner else []
        fixtures = self.file.fixtures | _fixtures_in(source, members)
        given = dict(_first_parameters(source, self.function))
        texts = [source.block([node]) for node in members if isinstance(node, ast.Assign)]
        texts += [source.block(node.body) for node in members if _is_set_up(node)]
        texts += _inlined(_parameters(self.function), fixtures, {*given, *_CAPTURES})
        texts += [f"{name} = {value}" for name, value in given.items()]
        return Program.of(self._without_self(Source("\n".join(texts))))

    def _without_self(self, source: Source) -> Source:
        """Attributes of the test's own instance become variables. Classes that it defines keep their `self`."""
        if not self.owner:
            return source
        classes = [node for node in source.statements() if isinstance(node, ast.ClassDef)]
        kept = {number for node in classes for number in range(node.lineno, (node.end_lineno or 0) + 1)}
        numbered = enumerate(source.lines, 1)
        return Source("\n".join(line if n in kept else re.sub(r"\b(self|cls)\.", "", line) for n, line in numbered))


def _is_helper(node: ast.stmt) -> bool:
    if isinstance(node, Function):
        return not node.name.startswith(("test", "_")) and _fixture_name(node) is None
    if isinstance(node, ast.ClassDef):
        return "test" not in node.name.lower() and not node.name.startswith("_")
    return isinstance(node, ast.Assign | ast.AnnAssign)


def _is_set_up(node: ast.stmt) -> bool:
    return isinstance(node, Function) and node.name in _SET_UP_METHODS


def _parameters(function: Function) -> list[str]:
    return [argument.arg for argument in function.args.args if argument.arg not in {"self", "cls", "request"}]


def _fixture_name(function: Function) -> str | None:
    for decorator in function.decorator_list:
        if last_name(decorator) == "fixture":
            named = [each.value for each in getattr(decorator, "keywords", ()) if each.arg == "name"]
            return str(named[0].value) if named and isinstance(named[0], ast.Constant) else function.name
    return None


def _fixtures_in(source: Source, body: Sequence[ast.stmt]) -> dict[str, tuple[Source, Function]]:
    return {name: (source, node) for node in body if isinstance(node, Function) and (name := _fixture_name(node))}


def _inlined(names: Sequence[str], fixtures: Mapping[str, tuple[Source, Function]], done: set[str]) -> Iterator[str]:
    for name in names:
        if name in done:
            continue
        done.add(name)
        if name == "tmp_path":
            yield _TEMPORARY_FOLDER
        elif name in fixtures:
            source, function = fixtures[name]
            yield from _inlined(_parameters(function), fixtures, done)
            yield _fixture_code(name, source, without_docstring(function.body))
        else:
            raise UnfitError


def _fixture_code(name: str, source: Source, body: Sequence[ast.stmt]) -> str:
    for index, node in enumerate(body):
        match node:
            case ast.Return(value=ast.expr() as value) | ast.Expr(value=ast.Yield(value=ast.expr() as value)):
                if isinstance(value, ast.Name) and index:
                    return _renamed(Source(source.block(body[:index])), value.id, name)
                return re.sub(r"(?m)^(return|yield) ", f"{name} = ", source.block(body[: index + 1]))
    raise UnfitError


def _renamed(source: Source, old: str, new: str) -> str:
    lines = [line.encode() for line in source.lines]
    uses = [node for node in ast.walk(source.tree) if isinstance(node, ast.Name) and node.id == old]
    for use in sorted(uses, key=lambda use: -use.col_offset):
        line = lines[use.lineno - 1]
        lines[use.lineno - 1] = line[: use.col_offset] + new.encode() + line[use.end_col_offset :]
    return b"\n".join(lines).decode()


def _first_parameters(source: Source, function: Function) -> Iterator[tuple[str, str]]:
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(args=[spelled, ast.List(elts=[first, *_]) | ast.Tuple(elts=[first, *_])]):
                names = re.findall(r"\w+", ast.unparse(spelled))
                if isinstance(first, ast.Call) and last_name(first) == "param":
                    values = first.args
                else:
                    values = getattr(first, "elts", []) if len(names) > 1 else [first]
                yield from zip(names, map(source.segment, values), strict=False)


def _without_captures(source: Source) -> Source:
    """Drops what inspects captured output or a caught error, since the example shows those as they are."""
    captured, dropped = set(_CAPTURES), []
    for node in source.tree.body:
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        if isinstance(node, ast.With) and "raises" in last_name(node.items[0].context_expr).lower():
            captured.add(dotted(node.items[0].optional_vars or node))
        elif names & captured:
            dropped.append(node)
            captured |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and _is_stored(each)}
    return source.replaced(dict.fromkeys(dropped, ""))


def _is_stored(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _up_to_last_print(program: Program) -> Program:
    """What follows the last result served only checks that are gone."""
    with suppress(ValueError):
        last = max(n for n, each in enumerate(program.statements) if any(map(is_print, ast.walk(each.node))))
        return Program(program.imports, program.statements[: last + 1])
    return program
