"""Examples for names that have none: calls with values that the repository passes elsewhere, else the signature."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from docagent.languages.api import Definition, Snippet
from docagent.languages.python.snippets.imports import Importer, import_of
from docagent.languages.python.snippets.printing import printed
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import Source, UnfitError, is_literal, words

_CALLS_SHOWN = 3
_CALL = re.compile(r"\b(\w+)(?=(\((?:[^()\n]|\([^()\n]*\)){1,70}\)))")


class Tour:
    def __init__(self, ranked: Sequence[Definition], texts: Iterable[str]) -> None:
        """`texts` is code of the repository that uses the library."""
        self._ranked = [each for each in ranked if each.kind in {"function", "class", "method", "property"}]
        self._classes = {each.path: each for each in ranked if each.kind == "class"}
        self._calls: dict[str, list[str]] = defaultdict(list)  # The arguments of plain calls, by the name called.
        self._values: dict[str, str] = {}  # A value that has been passed, by the name of the parameter.
        by_name = {each.name: each for each in reversed(self._ranked)}
        for name, arguments in (call for text in texts for call in _CALL.findall(text) if call[0] in by_name):
            known = self._calls[name]
            if len(known) < _CALLS_SHOWN and arguments not in known and (values := _plain_values(arguments)):
                known.append(arguments)
                self._values = dict(zip(_parameters(by_name[name]), values, strict=False)) | self._values

    def snippets(self, importer: Importer) -> Iterator[Snippet]:
        for definition in self._ranked:
            holder = self._usual_class(definition.owner) if definition.owner else definition
            if not holder:
                continue
            context = Program((import_of(holder.path),))
            for text, title in [*self._uses(definition, holder), *_parameter_listing(definition, holder)]:
                with suppress(UnfitError):
                    code = Program.of(Source(text)).standalone(context, importer)
                    yield Snippet(code, "tour", definition.file, definition.start, title)

    def _uses(self, definition: Definition, holder: Definition) -> Iterator[tuple[str, str]]:
        lines, reached = [], definition.name
        if holder is not definition:
            if not (made_with := self._arguments(holder)):
                return
            variable = f"my_{(words(holder.name) or ['object'])[-1]}"
            lines, reached = [f"{variable} = {holder.name}{made_with[0]}"], f"{variable}.{definition.name}"
        calls = [""] if definition.kind == "property" else self._arguments(definition)
        if definition.kind == "class" and not self._calls[definition.name]:  # An empty object shows nothing.
            return
        for shown in (calls, calls[:1]) if calls else ():
            yield "\n".join([*lines, *(printed(reached + call) for call in shown)]), ""

    def _arguments(self, definition: Definition) -> list[str]:
        """Those that it has been called with, or else values that parameters of the same names have been given."""
        required = [name for name, has_default in _parameters(definition).items() if not has_default]
        if self._calls[definition.name] or not self._values.keys() >= set(required):
            return self._calls[definition.name]
        return [f"({', '.join(self._values[name] for name in required)})"]

    def _usual_class(self, path: str) -> Definition | None:
        """The most used class that has the members of this one."""
        return next((each for each in self._classes.values() if path in self._lineage(each)), None)

    def _lineage(self, definition: Definition) -> list[str]:
        paths = [definition.path]
        for path in paths:
            paths += [base for base in self._classes[path].bases if base in self._classes and base not in paths]
        return paths


def _parameter_listing(definition: Definition, holder: Definition) -> Iterator[tuple[str, str]]:
    """Code that lists them, and its title. It is worth a step only where there is a choice of parameters."""
    if len(_parameters(definition)) > 1:
        subject = definition.name if holder is definition else f"{holder.name}.{definition.name}"
        listed = f"inspect.signature({subject}).parameters.values()"
        listed = f"list({listed})[1:]" if "(self" in definition.signature and holder is not definition else listed
        yield f"for parameter in {listed}:\n    print(parameter)", f"See what `{subject}` takes"


def _parameters(definition: Definition) -> dict[str, bool]:
    """Positional ones, each with whether it has a default."""
    with suppress(UnfitError):
        match Source(f"def f({definition.signature.partition('(')[2] or ')'}: ...").tree.body:
            case [ast.FunctionDef(args=declared)]:
                names = [
                    each.arg for each in (*declared.posonlyargs, *declared.args) if each.arg not in {"self", "cls"}
                ]
                return {name: len(names) - index <= len(declared.defaults) for index, name in enumerate(names)}
    return {}


def _plain_values(arguments: str) -> list[str]:
    """The positional arguments, if every argument is a literal and the first is not empty."""
    with suppress(UnfitError):
        source = Source(f"f{arguments}")
        match source.tree.body:
            case [ast.Expr(value=ast.Call(args=[first, *_] as values, keywords=keywords))]:
                if getattr(first, "value", True) and all(
                    map(is_literal, [*values, *(each.value for each in keywords)])
                ):
                    return list(map(source.segment, values))
    return []
