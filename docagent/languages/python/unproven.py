"""Problems on lines that did not complete. A run outranks static analysis, but only where it went."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from docagent.languages.api import Library
from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.bindings import FUNCTIONS, Reference, bound, is_within, references, with_imports
from docagent.languages.python.examples import Example, Unit, parse
from docagent.languages.python.failures import Blame
from docagent.languages.python.launch import Record
from docagent.languages.python.static import Diagnostic

_ARGUMENT_RULES = {
    *("unknown-argument", "missing-argument", "too-many-positional-arguments"),
    *("parameter-already-assigned", "positional-only-parameter-as-kwarg"),
}
_NAME_RULES = {"missing-attribute", "missing-module-member", "import-not-found"}
# Real on a model's page. In a fragment they may only show what was left out.
_DOUBTFUL_RULES = {"unresolved-reference", "no-matching-overload", "invalid-argument-type", "not-callable"}


class Unproven:
    def __init__(self, examples: Sequence[Example], library: Library, blame: Blame) -> None:
        self._examples = examples
        self._blame = blame
        self._references: dict[int, list[Reference]] = {example.index: [] for example in examples}
        for example, unit, paths in with_imports(examples, library):
            self._references[example.index] += references(unit, paths, blame.modules)
        nodes = [node for example in examples for unit in example.units for node in unit.nodes]
        self._own_names = bound(node for node in nodes if not isinstance(node, ast.alias))
        self._assigned = {
            node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        self._saved = {part.removesuffix(".py") for one in examples for part in (one.block.filename or "").split("/")}

    def lookups(self) -> dict[int, list[tuple[str, int | None, list[str]]]]:
        """What to ask the imported library, for each example."""
        return {index: list(map(_lookup, found)) for index, found in self._references.items()}

    def problems(
        self, diagnostics: Sequence[Diagnostic], records: Mapping[int, Record], complete: bool
    ) -> Iterator[tuple[int, Problem]]:
        """`complete` says that the library's dependencies are installed, so that an unknown import is a fault."""
        progress = _Progress(self._examples, records)
        for example in self._examples:
            answered = list(
                zip(self._references[example.index], records.get(example.index, Record()).answers, strict=False)
            )
            found = [
                (one.line, -1, problem) for one, answer in answered if (problem := self._from_library(one, answer))
            ]
            exist = {(one.line, part) for one, answer in answered for part in one.path.split(".")[: answer["found"]]}
            for one in diagnostics:
                problem = self._from_type_checker(one, complete) if one.example is example else None
                if problem and not (problem.cause is Cause.API and (one.line, problem.name.split(".")[-1]) in exist):
                    found.append((one.line, one.column, problem))
            for line, column, problem in found:
                if not progress.completed(example, line, column) and not _is_elided(example, problem):
                    yield example.index, problem
            if example.block.filename and not example.fragment and example.units and not parse(example.source):
                yield from ((example.index, one) for one in _syntax_errors(example, diagnostics))

    def _from_library(self, reference: Reference, answer: dict[str, int]) -> Problem | None:
        parts, found = reference.path.split("."), answer["found"]
        if answer.get("missing") and found >= len(parts) - reference.written and parts[found] not in self._assigned:
            message = f"`{'.'.join(parts[:found])}` has no `{parts[found]}`"
            return Problem(reference.line, message, Cause.API, ".".join(parts[: found + 1]))
        if answer.get("misfit"):
            return Problem(reference.line, f"`{parts[-1]}()`: {answer['misfit']}", Cause.ARGUMENT, reference.path)
        return None

    def _from_type_checker(self, found: Diagnostic, complete: bool) -> Problem | None:
        quoted = re.findall("`([^`]+)`", found.message) or [""]
        cause, name = Cause.INCOMPLETE, ""
        if found.rule in _ARGUMENT_RULES:
            name = re.sub(r"\.__(?:init|new|call)__$", "", quoted[-1])
            cause = Cause.ARGUMENT if self._blame.owns(name, self._own_names) else cause
        elif found.rule == "import-not-found":
            name = quoted[0]
            if is_within(name, self._blame.modules):
                cause = Cause.API
            elif not complete or name.partition(".")[0] in self._saved:
                return None
        elif found.rule in _NAME_RULES:
            owner = re.sub(r"^<(?:class|module) '|'>$|\[.*", "", quoted[0])
            if len(quoted) < 2 or quoted[-1] in self._assigned or found.message.startswith("Unresolved"):
                return None
            name = f"{owner}.{quoted[-1]}"
            ours = is_within(owner, self._blame.modules) or self._blame.owns(owner, self._own_names)
            cause = Cause.API if ours else cause
        elif found.rule not in _DOUBTFUL_RULES or not self._is_telling(found, quoted[0]):
            return None
        return Problem(found.line, found.message, cause, name or quoted[0])

    def _is_telling(self, found: Diagnostic, subject: str) -> bool:
        if found.rule in ("unresolved-reference", "not-callable"):
            return "| None" not in subject
        return self._blame.owns(subject, self._own_names) and not re.search(r"found `[^`]* \| ", found.message)


class _Progress:
    """Which lines ran to their end."""

    def __init__(self, examples: Sequence[Example], records: Mapping[int, Record]) -> None:
        self._places: dict[str, set[tuple[int, str, int]]] = {"started": set(), "failed": set()}
        files: dict[str, int] = {}
        for example in examples:
            files |= dict.fromkeys((f"<block {example.index}>", example.file), example.index)
            for report in records.get(example.index, Record()).reports or ():
                for name, places in self._places.items():
                    places |= {(files.get(file, -1), function, line) for file, function, line in report[name]}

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
    return int(min(one.lineno for one in (node, *getattr(node, "decorator_list", ()))))  # type: ignore[union-attr]


def _end(node: ast.AST) -> int:
    return getattr(node, "end_lineno", 0)


def _lookup(reference: Reference) -> tuple[str, int | None, list[str]]:
    call = reference.call
    if not call or any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords):
        return reference.path, None, []
    return reference.path, len(call.args), [str(one.arg) for one in call.keywords]


def _is_elided(example: Example, problem: Problem) -> bool:
    """Whether the problem is in a call where a person wrote `...` for some arguments."""
    units: list[Unit] = example.units if example.fragment and problem.cause is Cause.ARGUMENT else []
    calls = (node for unit in units for node in unit.nodes if isinstance(node, ast.Call))
    return any(
        call.lineno <= problem.line <= _end(call) and any(getattr(one, "value", None) is ... for one in call.args)
        for call in calls
    )


def _syntax_errors(example: Example, diagnostics: Sequence[Diagnostic]) -> list[Problem]:
    errors = [one for one in diagnostics if one.example is example and one.rule == "invalid-syntax"]
    return [Problem(one.line, f"SyntaxError: {one.message}", Cause.INCOMPLETE) for one in errors[:1]]
