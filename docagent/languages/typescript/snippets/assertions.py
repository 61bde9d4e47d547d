"""Recognises the assertions of Jest, Vitest, Chai, AVA, tape, tap and node:assert."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from tree_sitter import Node

from docagent.languages.typescript.claims import is_literal
from docagent.languages.typescript.syntax import arguments, callee, field, parts, text

_COMPARES = r"(?:strict|deep|deepStrict|loose)?(?:[eE]quals?|[sS]ame)"
_CHECKS = rf"{_COMPARES}|is|ok|notOk|true|false|truthy|falsy|isTrue|isFalse|assert|match|regex|like|snapshot|include"
_CALL = re.compile(
    rf"(?:\w*t|assert|\w+\.assert|assert\.strict)\.(?P<method>\w+)|(?P<bare>{_COMPARES}|assert|ok|throws)"
)
_BOOKKEEPING = re.compile(r"\w*t\.(plan|end|pass|comment|timeout)|done|expect\.(assertions|hasAssertions)")
_ABOUT_A_SPY = re.compile(r"\.mock\.|Called|\.called|\.callCount")


class Assertion(NamedTuple):
    kind: Literal["value", "resolves", "throws", "rejects", "nothing"]
    subject: Node


def assertion(statement: Node, library_names: Collection[str]) -> Assertion | None:
    if statement.type != "expression_statement":
        return None
    node = parts(statement)[0]
    node = parts(node)[0] if node.type == "await_expression" else node
    if _BOOKKEEPING.fullmatch(callee(node)):
        return Assertion("nothing", node)
    found = _expectation(node) or _asserting_call(node, library_names)
    return found._replace(kind="nothing") if found and _ABOUT_A_SPY.search(text(node)) else found


def _expectation(node: Node) -> Assertion | None:
    """`expect(subject).a.b(...)` or `subject.should.a.b(...)`."""
    words: list[str] = []
    while inner := field(node, "function") or field(node, "object"):
        if callee(node) in ("expect", "assume", "should") and arguments(node):
            return _expected(words, arguments(node)[0])
        words.append(text(field(node, "property")))
        if words[-1] == "should":
            return _expected(words, inner)
        node = inner
    return None


def _expected(words: list[str], subject: Node) -> Assertion:
    if "not" in words:
        return Assertion("nothing", subject)
    if "rejects" in words or "rejected" in words:
        return Assertion("rejects", subject)
    if any("throw" in word.lower() for word in words):
        return Assertion("throws", subject)
    return Assertion("resolves" if "resolves" in words else "value", subject)


def _asserting_call(node: Node, library_names: Collection[str]) -> Assertion | None:
    found = _CALL.fullmatch(callee(node))
    if not found or not arguments(node) or callee(node).split(".")[0] in library_names:
        return None
    method, (subject, *others) = found["method"] or found["bare"], arguments(node)
    if method in ("throws", "rejects", "throwsAsync"):
        return Assertion("throws" if method == "throws" else "rejects", subject)
    if re.match(r"not(Deep|Strict)?(Equal|Same)?$|strictNotSame", method):
        return Assertion("nothing", subject)
    if not re.fullmatch(_CHECKS, method):
        return None
    return Assertion("value", others[0] if others and is_literal(text(subject)) else subject)
