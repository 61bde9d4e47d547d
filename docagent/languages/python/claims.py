"""Output that people show in a comment, as in `print(total)  # 3` and `add(1, 2)  # => 3`."""

import ast
import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from docagent.languages.protocol import Exchange
from docagent.languages.python.bindings import dotted
from docagent.languages.python.examples import Example, Kind, Unit, parse

_MARKER = re.compile(r"(?i)(?:=+>|-+>|→|>>>?|(?:outputs?|prints|returns|result)\b:?)\s*")
_NO_LITERAL = object()


class Claim(NamedTuple):
    line: int
    text: str  # A Python literal: anything else may be a remark.
    marked: bool
    printed: bool  # It speaks of what the statement prints, not of its value.


def claim_of(example: Example, unit: Unit) -> Claim | None:
    match unit.tree.body if unit.tree and example.fragment and example.kind is Kind.SCRIPT else None:
        case [ast.Expr(value=value) as statement]:
            printed = isinstance(value, ast.Call) and dotted(value.func)[-1:] in (["print"], ["pprint"])
        case _:
            return None
    beside = unit.source.split("\n")[-1].encode()[statement.end_col_offset :].decode().strip()
    rest = [line.strip() for line in example.source.split("\n")[unit.lines[-1] :]]
    below = list(takewhile(lambda line: line.startswith("#"), rest))
    said = "\n".join(line[1:].strip() for line in ([beside] if beside else below)).strip()
    marker = _MARKER.match(said)
    text = said[marker.end() :] if marker else said
    may_lead = not beside and any(rest[len(below) : len(below) + 1]) and not (marker or printed)
    if may_lead or _literal(text) is _NO_LITERAL or "..." in text:
        return None
    return Claim(unit.lines[-1] + (not beside), text, bool(marker), printed)


def as_exchange(claim: Claim, actual: str) -> Exchange | None:
    """None unless the comment surely speaks of `actual`, which is what was printed or the value's `repr`."""
    said, real = _literal(claim.text), _literal(actual.strip())
    if claim.printed and isinstance(said, str) and not isinstance(real, str):
        real = actual.strip()
    if isinstance(said, float) and isinstance(real, float):
        places = len(claim.text.partition(".")[2])
        real = said if abs(said - real) < 10**-places else real
    both_numbers = {type(said), type(real)} <= {int, float}
    may_be_a_label = type(said) is int and not (claim.marked or claim.printed)
    if may_be_a_label or not (both_numbers or type(said) is type(real)):
        return None
    return Exchange(claim.line, "", claim.text, claim.text if said == real else actual)


def _literal(text: str) -> object:
    tree = parse(text)
    with suppress(ValueError, TypeError):
        if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            return ast.literal_eval(tree.body[0].value)
    return _NO_LITERAL
