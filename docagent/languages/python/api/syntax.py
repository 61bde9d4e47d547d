"""Python's syntax tree, and its text in one spelling whichever formatter last touched the file."""

import ast
import inspect
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

import tree_sitter_python
from tree_sitter import Node

from docagent.languages import trees

_PLAIN = re.compile(r"\((?:\*{0,2}\w+(?:=\w+)?(?:, (?=[\w*]))?)*+\)|[A-Za-z_][\w.]*|\d*")
_TOKEN = re.compile(
    r"""\#.*|[A-Za-z]{0,2}(?:"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"""|\.\.\.|[\w.]+|\*\*|//|<<|>>|[=!<>]=|[^\s\\]"""
)
_PLAIN_STRING = re.compile(r"""f?["'][ !#-&(-\[\]-~]*["']""")  # ASCII, with no quote or backslash.
_CONFLICT = re.compile(r"^<{7}(?: |$)", re.M)
_WRONG_IN_ANY_VERSION = re.compile(
    r"unterminated triple|'.' was never closed|unmatched|closing paren|expected ':'|(?:unexpected |un)indent"
)
_OPEN, _CLOSE = ("(", "[", "{"), (")", "]", "}")
_BEFORE_OPERAND = {*_OPEN, ",", "=", ":", "|", ""}
_UNARY = ("*", "**", "-", "+", "~")


def parse(text: str) -> Node:
    return trees.parse_with(tree_sitter_python.language, text)


def damage(root: Node, text: str) -> str:
    """The line and kind of a fault that hides definitions. Syntax that is merely newer than both parsers is none."""
    if not root.has_error:
        return ""
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        return f"{line}: unresolved merge conflict"
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, MemoryError, RecursionError):
        try:
            ast.parse(text)
        except SyntaxError as error:
            return f"{error.lineno}: {error.msg}" if _WRONG_IN_ANY_VERSION.match(error.msg) else ""
    return ""


def literal(text: str) -> Any:
    """The value of a literal, or None for any other expression."""
    with warnings.catch_warnings(action="ignore"):  # Other people's invalid escapes are not our user's concern.
        try:
            return ast.literal_eval(f"({text}\n)")
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None


def docstring(statement: Node | None) -> str:
    string = statement.child(0) if statement and statement.type == "expression_statement" else None
    if string is None or string.type not in ("string", "concatenated_string"):
        return ""
    text = trees.text(string)
    value = text[3:-3] if text.startswith('"""') and "\\" not in text else literal(text)
    if not isinstance(value, str):
        return ""
    if "\n" in value:
        value = "\n".join(line.rstrip() for line in inspect.cleandoc(value).split("\n"))
    return value.strip().encode(errors="replace").decode()


@lru_cache(maxsize=4096)
def normalized(code: str) -> str:
    """A parameter list or an expression on one line, without comments, trailing commas or wrapping brackets."""
    if _PLAIN.fullmatch(code):
        return code
    tokens = [token if token.isidentifier() else _respelled(token) for token in _TOKEN.findall(code) if token[0] != "#"]
    return _joined(_without_redundant(tokens))


def expression(code: str) -> str:
    return normalized(f"({code}\n)")[1:-1] if code.startswith("(") else normalized(code)


def _respelled(token: str) -> str:
    if _PLAIN_STRING.fullmatch(token):
        return token.replace("'", '"')
    if token[-1] in "'\"" and isinstance(value := literal(token), str | bytes):
        spelled = repr(value)
        return spelled if '"' in spelled or "\\'" in spelled else spelled.replace("'", '"')
    if token.lstrip(".")[:1].isdigit() and not token.isdigit() and (number := literal(token)) is not None:
        return repr(number) if isinstance(number, float) else token.lower()
    return token


def _without_redundant(tokens: list[str]) -> list[str]:
    kept: list[str] = []
    groups: list[list[int]] = []  # For each open bracket: its place in `kept`, then its commas' places.
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token in _OPEN:
            groups.append([len(kept)])
        elif token == "," and groups:
            groups[-1].append(len(kept))
        elif token in _CLOSE and groups:
            start, *commas = groups.pop()
            grouping = token == ")" and start > 0 and kept[start - 1] in _BEFORE_OPERAND
            if kept[-1] == "," and not (grouping and len(commas) == 1):
                kept.pop()
            elif grouping and not commas and len(kept) > start + 1 and following in (",", "=", *_CLOSE):
                del kept[start]
                continue
        elif token[0] == '"' and kept and kept[-1][0] == '"':  # Adjacent strings are one.
            kept[-1] = kept[-1][:-1] + token[1:]
            continue
        kept.append(token)
    return kept


def _joined(tokens: list[str]) -> str:
    pieces = []
    before, last, depth, annotated = "", "", 0, False
    for token in tokens:
        spaced_default = annotated and depth == 1
        tight = (
            last in ("", *_OPEN)
            or token in (",", ":", *_CLOSE)
            or ("=" in (token, last) and not spaced_default)
            or (last in _UNARY and before in _BEFORE_OPERAND)
            or (token in _OPEN and (last[-1].isalnum() or last[-1] in "_)]"))
            or (token[0] == "." and last in _CLOSE)
        )
        pieces.append(token if tight else f" {token}")
        depth += (token in _OPEN) - (token in _CLOSE)
        if depth == 1 and token in (",", ":"):
            annotated = token == ":"
        before, last = last, token
    return "".join(pieces)
