"""Calls made up from a function's parameter types, for names that nothing in the repository shows in use."""

import re
from collections.abc import Iterator, Sequence

from docagent.languages.api import Definition
from docagent.languages.typescript import syntax
from docagent.languages.typescript.syntax import field, parts, text

_MOST_NAMES = 30
_OPEN = re.compile(r"|any|unknown|T([A-Z]\w*)?")
_SAMPLES = {
    "object": ('{ name: "Ana", tags: ["new"] }', '{ name: "Ben", age: 30 }'),
    "string": ('"Hello, world"', '"world"'),
    "number": ("12", "3"),
    "boolean": ("true", "false"),
    "string[]": ('["one", "two", "three"]', '["two"]'),
    "number[]": ("[3, 1, 2]", "[2, 4]"),
}


def tour(ranked: Sequence[Definition]) -> Iterator[tuple[Definition, str]]:
    """Where a type leaves the choice open, there is a call for each kind of value, and the run shows which fit."""
    for definition in [each for each in ranked if each.kind == "function"][:_MOST_NAMES]:
        declared = syntax.walk(syntax.parse(definition.signature))
        listed = next((node for node in declared if node.type == "formal_parameters"), None)
        needed = [each for each in parts(listed) if each.type == "required_parameter" and not field(each, "value")]
        types = [text(field(each, "type")).lstrip(": ").removeprefix("readonly ").split(" | ")[0] for each in needed]
        if not listed or re.search(r"\): (void|asserts)\b", definition.signature):
            continue
        waits = "await " * ("async " in definition.signature or "): Promise<" in definition.signature)
        for guess in _SAMPLES if any(map(_OPEN.fullmatch, types)) else [""]:
            chosen = [guess if _OPEN.fullmatch(name) else name for name in types]
            if all(name in _SAMPLES for name in chosen):
                values = ", ".join(_SAMPLES[name][number % 2] for number, name in enumerate(chosen))
                yield definition, f"console.log({waits}{definition.name}({values}));"
