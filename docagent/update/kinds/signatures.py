"""Signatures made short enough for a table. It goes by brackets and commas alone, so it serves every language."""

import re

from docagent.languages.api import Definition

LONGEST_WITH_TYPES = 70

_PIECE = re.compile(r"""[=-]>|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""")
_PARAMETER_LIST = re.compile(r"(?:<[^>]*>|\[[^]]*\])?\(([^)]*)\)")
_PARAMETER = re.compile(r" *(?P<name>[^,:=]+)[^,=]*(?:= *(?P<default>[^,]+))?")


def short_signature(definition: Definition) -> str:
    """From the name on, and without its types if it is long."""
    name = re.search(rf"(?<![\w$]){re.escape(definition.name)}(?![\w$])", definition.signature)
    if not name:
        return definition.signature
    rest = re.sub(r"^\((?:self|cls)(?:, |(?=\)))", "(", definition.signature[name.end() :])
    outline = _outline(rest)
    listed = _PARAMETER_LIST.match(outline)
    if not listed or len(name[0] + rest) <= LONGEST_WITH_TYPES:
        return name[0] + rest
    parameters = (
        "=".join(rest[slice(*found.span(part))].strip() for part in ("name", "default") if found[part])
        for found in _PARAMETER.finditer(outline, *listed.span(1))
    )
    return f"{name[0]}({', '.join(parameters)})"


def _outline(text: str) -> str:
    """The text at the same length, with strings, arrows and inner brackets blotted out."""
    outline, depth = "", 0
    for piece in _PIECE.findall(text):
        depth += piece in ("(", "[", "{", "<")
        outline += piece if depth <= 1 and len(piece) == 1 else "_" * len(piece)
        depth -= piece in (")", "]", "}", ">")
    return outline
