"""Examples for names that have none: calls that the repository makes with plain values, else the signature."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from docagent.languages.api import Definition, Snippet
from docagent.languages.python.snippets.imports import Importer, import_of
from docagent.languages.python.snippets.printing import printed
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import Source, UnfitError, is_literal, words

_CALLS_SHOWN = 3
_NAMED_PARAMETER = re.compile(r"(?:\(|, )(?!self\b|cls\b)[a-z]\w*(?=[:=,)])")
_CALL = re.compile(r"\b(\w+)(?=(\((?:[^()\n]|\([^()\n]*\)){1,70}\)))")


def tour(ranked: Sequence[Definition], texts: Iterable[str], importer: Importer) -> Iterator[Snippet]:
    """`texts` is code of the repository that uses the library."""
    arguments: dict[str, dict[str, None]] = {definition.name: {} for definition in ranked}
    for name, written in (call for text in texts for call in _CALL.findall(text)):
        if name in arguments and len(arguments[name]) < _CALLS_SHOWN and _is_plain(written):
            arguments[name][written] = None
    by_path = {definition.path: definition for definition in ranked}
    for definition in ranked:
        owner = by_path.get(definition.owner)
        if definition.kind not in {"function", "class", "method", "property"} or (definition.owner and not owner):
            continue
        context = Program((import_of((owner or definition).path),))
        uses = _calls(definition, owner, arguments)
        for text, title in [*((use, "") for use in uses), *_parameters(definition, owner)]:
            with suppress(UnfitError):
                code = Program.of(Source(text)).standalone(context, importer)
                yield Snippet(code, "tour", definition.file, definition.start, title)


def _calls(definition: Definition, owner: Definition | None, arguments: Mapping[str, Iterable[str]]) -> list[str]:
    opening, reached = "", definition.name
    if owner:
        variable = f"my_{(words(owner.name) or ['object'])[-1]}"
        opening = f"{variable} = {owner.name}{next(iter(arguments[owner.name]), '()')}\n"
        reached = f"{variable}.{definition.name}"
    calls = [""] if definition.kind == "property" else list(arguments[definition.name]) or ["()"]
    lines = [printed(reached + call) for call in calls]
    return [opening + "\n".join(lines), opening + lines[0]]


def _parameters(definition: Definition, owner: Definition | None) -> Iterator[tuple[str, str]]:
    """Code that lists them, and its title. It is worth a step only where there is a choice of parameters."""
    if len(_NAMED_PARAMETER.findall(definition.signature)) > 1:
        subject = f"{owner.name}.{definition.name}" if owner else definition.name
        listed = f"inspect.signature({subject}).parameters.values()"
        listed = f"list({listed})[1:]" if "(self" in definition.signature and owner else listed
        yield f"for parameter in {listed}:\n    print(parameter)", f"See what `{subject}` takes"


def _is_plain(arguments: str) -> bool:
    """Whether the arguments are literal values, of which the first is not empty."""
    with suppress(UnfitError):
        match Source(f"f{arguments}").tree.body:
            case [ast.Expr(value=ast.Call(args=positional, keywords=keywords))]:
                values = [*positional, *(keyword.value for keyword in keywords)]
                return bool(values) and all(map(is_literal, values)) and bool(getattr(values[0], "value", True))
    return False
