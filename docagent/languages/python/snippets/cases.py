"""Rewrites one test, with its fixtures and first parameters, as a plain program."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from docagent.languages.python.snippets.asserts import with_prints
from docagent.languages.python.snippets.fixtures import (
    Function,
    fixture_name,
    fixtures_in,
    inlined,
    parameters,
    sample_arguments,
)
from docagent.languages.python.snippets.imports import Importer, imports_in
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import (
    Source,
    UnfitError,
    dotted,
    is_literal,
    last_line,
    last_name,
    without_docstring,
    words,
)

_MOST_READ, _LONGEST, _MOST_RESULTS = 45, 22, 5
_SHORT_VALUE = re.compile(r"""[\w.]+|[\w.]*['"(\[{].{0,50}['")\]}]""")
_SET_UP_METHODS = {"setUp", "setUpClass", "asyncSetUp", "setup", "setup_method", "setup_class"}
_HARMLESS_MARKS = {"asyncio", "anyio", "filterwarnings", "parametrize", "skipif", "usefixtures"}
_CAPTURES = {"capsys", "capfd"}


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
        return (self.parent.fixtures if self.parent else {}) | fixtures_in(self.source, self.source.tree.body)


@dataclass(frozen=True, eq=False)
class Case:
    file: SuiteFile
    function: Function
    owner: ast.ClassDef | None

    @cached_property
    def text(self) -> str:
        return "\n".join(self.file.source.lines[self.function.lineno : last_line(self.function)][:_MOST_READ])

    @cached_property
    def title(self) -> list[str]:
        return [word for word in words(self.function.name) if word != "test"]

    @cached_property
    def topic(self) -> list[str]:
        """What its class is named after."""
        return [word for word in words(self.owner.name) if word not in {"test", "tests", "case"}] if self.owner else []

    def readings(self, importer: Importer) -> list[str]:
        """The test as a program: first without the set-up that puts the library in a testing mode, if any."""
        if any(last_name(mark) not in _HARMLESS_MARKS for mark in self.function.decorator_list):
            raise UnfitError
        arranged = self._arranged()
        body = [node for node in self.function.body if last_line(node) - self.function.lineno <= _MOST_READ]
        source = Source(self.file.source.block(without_docstring(body)))
        source = self._without_self(with_prints(_without_captures(source)))
        source = _with_values(_without_expectations(source), sample_arguments(self.file.source, self.function))
        is_silent = "print(" not in source.text and not _CAPTURES & set(parameters(self.function))
        if is_silent or re.search(r"\bassert|__file__|^if ", source.text, re.MULTILINE):
            raise UnfitError
        program = _up_to_last_print(Program.of(source).shortened(_LONGEST))
        attributes = set(re.findall(r"\bself\.(\w+)", self.text))
        if attributes & (arranged + program).free_names:  # A base class or a plugin would have set them.
            raise UnfitError
        lean = tuple(each for each in arranged.statements if each.binds or "test" not in each.text.lower())
        setups = dict.fromkeys([Program(arranged.imports, lean), arranged])
        return [program.standalone(self.file.context + setup, importer) for setup in setups]

    def _arranged(self) -> Program:
        """Everything that the test runner would have done before calling the test."""
        source, members = self.file.source, self.owner.body if self.owner else []
        fixtures = self.file.fixtures | fixtures_in(source, members)
        given = sample_arguments(source, self.function)
        texts = [source.block([node]) for node in members if isinstance(node, ast.Assign)]
        texts += [
            source.block(node.body) for node in members if isinstance(node, Function) and node.name in _SET_UP_METHODS
        ]
        texts += inlined(parameters(self.function), fixtures, {*given, *_CAPTURES})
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
        return not node.name.startswith(("test", "_")) and fixture_name(node) is None
    if isinstance(node, ast.ClassDef):
        return "test" not in node.name.lower() and not node.name.startswith("_")
    return isinstance(node, ast.Assign | ast.AnnAssign)


def _without_expectations(source: Source) -> Source:
    """Drops values that only a check was reading."""
    leftovers = []
    for node in source.tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if is_literal(value) or name.startswith("exp"):
                leftovers += [node] * (len(source.uses_of(name)) == 1)
    return source.replaced(dict.fromkeys(leftovers, ""))


def _with_values(source: Source, arguments: Mapping[str, str]) -> Source:
    """A short value that is needed once goes where it is needed."""
    for name, value in arguments.items():
        if len(source.uses_of(name)) == 1 and _SHORT_VALUE.fullmatch(value) and f"{{{name}" not in source.text:
            source = source.substituted(name, value)
    return source


def _without_captures(source: Source) -> Source:
    """Drops what inspects captured output or a caught error, since the example shows those as they are."""
    if not re.search(rf"aises.* as |{'|'.join(sorted(_CAPTURES))}", source.text):
        return source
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
    results = [index for index, each in enumerate(program.statements) if "print(" in each.text]
    return Program(program.imports, program.statements[: results[:_MOST_RESULTS][-1] + 1]) if results else program
