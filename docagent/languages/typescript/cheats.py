"""Ways for an example to pass without really using the library."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.protocol import Cause, Problem
from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.names import Names
from docagent.languages.typescript.scripts import Script
from docagent.languages.typescript.syntax import CLASSES, FUNCTIONS, arguments, callee, field, parts, text

_AS_ANY = re.compile(r"\(([\w$]+) as any\)")
_MOCK = re.compile(r"(vi|vitest|jest|sinon|mock)\.(mock|doMock|spyOn|stub|replace|method|module)")


def cheats(script: Script, names: Names) -> Iterator[Problem]:
    def is_ours(name: str) -> bool:
        link = script.link_for(name)
        return bool(link and names.is_ours(link.specifier))

    uses_library = any(map(is_ours, [*script.links, *script.carried, *script.inherited]))
    for node in syntax.walk(script.root):
        message = ""
        if node.type == "assignment_expression":
            head, *members = text(field(node, "left")).split(".")
            if members and is_ours(head) and members[-1] in names.callables:
                message = f"it replaces the library's `{members[-1]}`"
        elif _MOCK.fullmatch(callee(node)) and arguments(node):
            mocked = syntax.string(arguments(node)[0])
            message = "it mocks the library" * (is_ours(mocked.split(".")[0]) or names.is_ours(mocked))
        elif node.parent == script.root and not uses_library and (name := _redefined(node, names)):
            message = f"it defines its own `{name}` instead of importing the library's"
        elif node.type == "member_expression" and (cast := _AS_ANY.fullmatch(text(field(node, "object")))):
            message = "it hides the library's types behind `any`: use what they declare" * is_ours(cast[1])
        elif _swallows(node):
            message = "it hides errors: let them show, or print the one that it expects"
        if message:
            yield Problem(syntax.first_line(node), message, Cause.CHEAT)


def _redefined(statement: Node, names: Names) -> str:
    node = syntax.declaration_in(statement)
    value = field(parts(node)[0], "value") if node.type in syntax.VARIABLES else node
    if value and value.type in FUNCTIONS | CLASSES and field(value, "body"):
        return next((name for name in syntax.declared(node) if name in names.exports and name in names.callables), "")
    return ""


def _swallows(node: Node) -> bool:
    """A `catch` that neither looks at the error nor throws."""
    is_promise = callee(node).endswith(".catch") and arguments(node) and arguments(node)[0].type in FUNCTIONS
    if node.type != "catch_clause" and not is_promise:
        return False
    handler = arguments(node)[0] if is_promise else node
    caught = syntax.bound(field(handler, "parameter") or field(handler, "parameters"))
    body = field(handler, "body") or handler
    return syntax.free_names(body).isdisjoint(caught) and "throw" not in text(body)
