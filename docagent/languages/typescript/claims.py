"""Comments that give the value of the line before them, as in `add(1, 2) //=> 3`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.typescript import syntax
from docagent.languages.typescript.syntax import VARIABLES, callee, field, parts, text

_ARROW = re.compile(r"(?:=+>|-+>|[→⇒⇨➞]|[=>](?= )|(?:returns?|outputs?|prints?|logs?|results?|yields?)\b:?)\s*", re.I)
_LITERALS = frozenset(
    {"string", "string_fragment", "escape_sequence", "number", "true", "false", "null", "undefined", "unary_expression"}
    | {"array", "object", "pair", "property_identifier", "parenthesized_expression", "expression_statement", "program"}
)


class Claim(NamedTuple):
    statement: Node
    value: Node  # The expression that the comment speaks of.
    comment: tuple[int, int]  # Its bytes.
    literal: str  # The value as code, or "" if the comment only sketches it.

    @property
    def is_printed(self) -> bool:
        return callee(parts(self.statement)[0]).startswith("console.")


def claims(root: Node) -> Iterator[Claim]:
    """Authors put these after their statements or before them; the first one on a line of its own shows which."""
    they_lead, spoken_until = None, 0
    for comment in syntax.walk(root):
        if comment.type != "comment" or comment.start_byte < spoken_until:
            continue
        said, last = _said(comment)
        spoken_until, arrow = last.end_byte, _ARROW.match(said)
        said = said[arrow.end() :] if arrow else said
        literal = said if is_literal(said) else ""
        before, after = _ended_by(comment) or comment.prev_named_sibling, _following(last)
        gap = syntax.first_line(comment) - syntax.last_line(before) if before else 2
        if not literal and not (arrow and not arrow[0].strip().isalpha()):
            continue
        if gap and they_lead is None:
            they_lead = gap > 1
        statement = after if gap and they_lead else before if gap <= 1 else None
        if statement and (value := _value_of(statement)):
            yield Claim(statement, value, (comment.start_byte, last.end_byte), literal)


def is_literal(code: str) -> bool:
    root = syntax.parse(f"({code})")
    return (
        not root.has_error
        and "..." not in code
        and "…" not in code
        and all(node.type in _LITERALS for node in syntax.walk(root))
    )


def _ended_by(comment: Node) -> Node | None:
    """The parser puts a comment inside a statement that has no semicolon."""
    holder = comment.parent
    return (
        holder if holder and holder.type in VARIABLES | {"expression_statement"} and not comment.next_sibling else None
    )


def _following(comment: Node) -> Node | None:
    return (_ended_by(comment) or comment).next_named_sibling


def _value_of(statement: Node) -> Node | None:
    if statement.type in VARIABLES and len(parts(statement)) == 1:
        name = field(parts(statement)[0], "name")
        return field(parts(statement)[0], "value") if name and name.type == "identifier" else None
    if statement.type != "expression_statement":
        return None
    value = parts(statement)[0]
    if callee(value).startswith("console."):
        return printed[0] if len(printed := syntax.arguments(value)) == 1 else None
    return None if value.type == "assignment_expression" else value


def _said(comment: Node) -> tuple[str, Node]:
    """A comment's text, with the comments after it while a bracket is open, and the last of them."""
    said = re.sub(r"^/[/*]+|\*/$", "", text(comment)).strip()
    while sum(map(said.count, "[{")) > sum(map(said.count, "]}")) or _ARROW.fullmatch(said):
        following = _following(comment)
        if not following or following.type != "comment":
            break
        comment, said = following, f"{said}\n{text(following)[2:]}"
    return said.removesuffix(";"), comment
