"""Reads a literal, as a comment or Node's `inspect` spells it."""

import re
from enum import Enum

from tree_sitter import Node

from docagent.languages.facts import NO_VALUE
from docagent.languages.trees import field, parts, text
from docagent.languages.typescript import syntax

Special = Enum("Special", "undefined NaN")

_WORDS = {"true": True, "false": False, "null": None, "Infinity": float("inf"), **Special.__members__}
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u(\w{4})|u\{(\w+)\}|(.))", re.DOTALL)
# What `inspect` puts before an object that inherits nothing. The first group passes over strings.
_NO_PROTOTYPE = re.compile(r"""((["'`])(?:\\.|(?!\2).)*\2)|(?:[\w$]+ <)?\[[\w$]+: null prototype\](?: \{\}>)? (?=\{)""")


def value(code: str) -> object:
    code = _NO_PROTOTYPE.sub(r"\1", code)
    root = syntax.parse(f"({code.strip().removesuffix(';')}\n)")
    try:
        [statement] = parts(root)
        return NO_VALUE if root.has_error else _value(parts(statement)[0])
    except (ValueError, RecursionError):
        return NO_VALUE


def _value(node: Node | None) -> object:
    spelt = text(node)
    match node and node.type:
        case _ if spelt in _WORDS:
            return _WORDS[spelt]
        case "parenthesized_expression":
            return _value(parts(node)[0])
        case "number":
            return int(spelt.removesuffix("n"), 0) if re.fullmatch(r"[\d_]+n?|0[xob]\w+", spelt) else float(spelt)
        case "unary_expression" if spelt[0] == "-" and isinstance(number := _value(parts(node)[0]), int | float):
            return -number
        case "string" | "template_string" if all(part.type != "template_substitution" for part in parts(node)):
            halves = _ESCAPE.sub(_unescaped, spelt[1:-1])
            return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case "array":
            return [_value(part) for part in parts(node)]
        case "object":
            members = {_key(field(pair, "key")): _value(field(pair, "value")) for pair in parts(node)}
            # Authors leave out a member that is undefined, as JSON does.
            return {key: member for key, member in members.items() if member is not Special.undefined}
    raise ValueError(spelt)


def _key(node: Node | None) -> str:
    return text(node) if node and node.type in ("property_identifier", "number") else str(_value(node))


def _unescaped(escape: re.Match[str]) -> str:
    *numbers, letter = escape.groups()
    return _LETTERS.get(letter, letter) if letter else chr(int(next(filter(None, numbers)), 16))
