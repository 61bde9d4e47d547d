"""Signatures in few tokens, for any language."""

import re

from docagent.languages.api import Definition

_CONSTRUCTOR_PARAMETERS = 6
_LONGEST_DEFAULT = 12
_CALLED = re.compile(r"(\w+)(?:\[.*?\]|<.*?>)?\(")
_PIECE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[=-]>|.""")


def shortened(definition: Definition) -> str:
    """The signature without types, the receiver and long defaults."""
    opening = next((each for each in _CALLED.finditer(definition.signature) if each[1] == definition.name), None)
    if not opening or definition.kind in ("constant", "type"):
        return definition.signature
    parameters, rest = _parameters(definition.signature[opening.end() :])
    if definition.kind in ("method", "property") and parameters and re.match(r"(?:self|cls)\b", parameters[0]):
        del parameters[0]
    kept = [_untyped(parameter) for parameter in parameters if parameter != "/"]
    if definition.kind == "class" and len(kept) > _CONSTRUCTOR_PARAMETERS + 1:
        kept = [*kept[:_CONSTRUCTOR_PARAMETERS], "…"]
    head = definition.signature[: opening.start()] + definition.name
    if definition.kind == "property":
        return f"@property {head}"
    returns = rest if re.fullmatch(r"\W*[A-Z]\w*", rest) and not rest.endswith(("None", "Any")) else ""
    return f"{head}({', '.join(kept)}){returns}"


def _parameters(text: str) -> tuple[list[str], str]:
    """Splits what follows an opening bracket into the parameters and what follows them."""
    parameters, depth, start = [], 0, 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] in "([{<") - (piece[0] in ")]}>")
        if depth < 0 or (depth == 0 and piece[0] == ","):
            parameters.append(text[start : piece.start()].strip())
            start = piece.end()
        if depth < 0:
            break
    return list(filter(None, parameters)), text[start:]


def _untyped(parameter: str) -> str:
    name = re.match(r"(?:\*+|\.\.\.)?\w+\??(?=:|=)", parameter)
    if not name:
        return parameter
    default = re.search(r"(?: = |^\w+=)(.*)$", parameter)
    return name[0] + (f"={default[1] if len(default[1]) <= _LONGEST_DEFAULT else '…'}" if default else "")
