"""Problems on lines that did not complete. A run outranks static analysis, but only where it went."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.bindings import Reference, is_within, references, with_imports
from docagent.languages.python.examples import Example, parse
from docagent.languages.python.failures import Blame
from docagent.languages.python.fragments import is_counterexample, leaves_out_arguments
from docagent.languages.python.launch import Record
from docagent.languages.python.page_names import PageNames
from docagent.languages.python.progress import Progress
from docagent.languages.python.static import Diagnostic

_ARGUMENT_RULES = {
    *("unknown-argument", "missing-argument", "too-many-positional-arguments"),
    *("parameter-already-assigned", "positional-only-parameter-as-kwarg"),
}
_NAME_RULES = {"missing-attribute", "missing-module-member", "import-not-found"}
# Real on a model's page. In a fragment they may only show what was left out.
_DOUBTFUL_RULES = {"unresolved-reference", "no-matching-overload", "invalid-argument-type", "not-callable"}


class Unproven:
    def __init__(self, examples: Sequence[Example], blame: Blame) -> None:
        self._examples = examples
        self._blame = blame
        self._references: dict[int, list[Reference]] = {example.index: [] for example in examples}
        for example, unit, paths in with_imports(examples, blame.modules):
            self._references[example.index] += references(unit, paths, blame.modules)
        self._names = PageNames(examples)
        self._saved = {part.removesuffix(".py") for one in examples for part in (one.block.filename or "").split("/")}

    def lookups(self) -> dict[int, list[tuple[str, int | None, list[str]]]]:
        """What to ask the imported library, for each example."""
        return {index: list(map(_lookup, found)) for index, found in self._references.items()}

    def problems(
        self, diagnostics: Sequence[Diagnostic], records: Mapping[int, Record], progress: Progress, complete: bool
    ) -> Iterator[tuple[int, Problem]]:
        """`complete` says that the library's dependencies are installed, so that an unknown import is a fault."""
        for example in self._examples:
            own = [one for one in diagnostics if one.example is example]
            for column, problem in self._suspected(example, own, records.get(example.index, Record()), complete):
                line = problem.line
                elided = problem.cause is Cause.ARGUMENT and leaves_out_arguments(example, line)
                if not (progress.completed(example, line, column) or elided or is_counterexample(example, line)):
                    yield example.index, problem
            if example.block.filename and not example.fragment and example.units and not parse(example.source):
                yield from ((example.index, one) for one in _syntax_errors(own))

    def _suspected(
        self, example: Example, diagnostics: Sequence[Diagnostic], record: Record, complete: bool
    ) -> Iterator[tuple[int, Problem]]:
        """Problems with their columns, or -1. A name that the imported library has outranks the type checker."""
        exist: set[tuple[int, str]] = set()
        for reference, answer in zip(self._references[example.index], record.answers, strict=False):
            exist |= {(reference.line, part) for part in reference.path.split(".")[: answer["found"]]}
            if problem := self._from_library(reference, answer):
                yield -1, problem
        for found in diagnostics:
            problem = self._from_type_checker(found, complete)
            if problem and not (problem.cause is Cause.API and (found.line, problem.name.split(".")[-1]) in exist):
                yield found.column, problem

    def _from_library(self, reference: Reference, answer: dict[str, int]) -> Problem | None:
        parts, found = reference.path.split("."), answer["found"]
        if (
            answer.get("missing")
            and found >= len(parts) - reference.written
            and parts[found] not in self._names.assigned
        ):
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
            cause = Cause.ARGUMENT if self._blame.owns(name, self._names.own) else cause
        elif found.rule == "import-not-found":
            name = quoted[0]
            if is_within(name, self._blame.modules):
                cause = Cause.API
            elif not complete or name.partition(".")[0] in self._saved:
                return None
        elif found.rule in _NAME_RULES:
            owner = re.sub(r"^<(?:class|module) '|'>$|\[.*", "", quoted[0])
            if len(quoted) < 2 or found.message.startswith("Unresolved") or self._may_be_added(found, quoted[-1]):
                return None
            if self._may_be_made(found, owner, quoted[-1]):
                return None
            name = f"{owner}.{quoted[-1]}"
            ours = is_within(owner, self._blame.modules) or self._blame.owns(owner, self._names.own)
            cause = Cause.API if ours else cause
        elif found.rule not in _DOUBTFUL_RULES or not self._is_telling(found, quoted[0]):
            return None
        return Problem(found.line, found.message, cause, name or quoted[0])

    def _may_be_added(self, found: Diagnostic, attribute: str) -> bool:
        """The page may set it, or reach it through a declared field, which becomes something else on an instance."""
        line = found.example.source.split("\n")[found.line - 1]
        holders = re.findall(rf"\.(\w+)\.{re.escape(attribute)}\b", line)
        return attribute in self._names.assigned or not self._names.own.isdisjoint(holders)

    def _may_be_made(self, found: Diagnostic, owner: str, attribute: str) -> bool:
        """Frameworks add to the classes that a page derives from theirs, and libraries to their own objects."""
        if owner.startswith("Self@") or owner in self._names.subclasses:
            return self._names.may_give(attribute) or self._blame.may_add(attribute)
        return found.example.fragment and not is_within(owner, self._blame.modules) and self._blame.may_add(attribute)

    def _is_telling(self, found: Diagnostic, subject: str) -> bool:
        if found.rule in ("unresolved-reference", "not-callable"):
            return "| None" not in subject
        return self._blame.owns(subject, self._names.own) and not re.search(r"found `[^`]* \| ", found.message)


def _lookup(reference: Reference) -> tuple[str, int | None, list[str]]:
    call = reference.call
    if not call or any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords):
        return reference.path, None, []
    return reference.path, len(call.args), [str(one.arg) for one in call.keywords]


def _syntax_errors(diagnostics: Sequence[Diagnostic]) -> list[Problem]:
    errors = [one for one in diagnostics if one.rule == "invalid-syntax"]
    return [Problem(one.line, f"SyntaxError: {one.message}", Cause.INCOMPLETE) for one in errors[:1]]
