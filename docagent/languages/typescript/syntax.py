"""The one parser for TypeScript and JavaScript, and small questions about its trees."""

import re

import tree_sitter_typescript
from tree_sitter import Node

from docagent.languages.trees import field, parse_with, parts, text

FUNCTIONS = frozenset(
    {"arrow_function", "function_expression", "generator_function", "method_definition"}
    | {"function_declaration", "generator_function_declaration", "function_signature"}
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
VARIABLES = frozenset({"lexical_declaration", "variable_declaration"})
_WRAPPERS = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"})
_JSX_TAGS = frozenset({"jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element"})
_NAMES = frozenset({"identifier", "type_identifier", "shorthand_property_identifier"})


def parse(code: str) -> Node:
    """JSX and `<Type>value` casts need different grammars; the second is tried only if the first fails."""
    root = parse_with(tree_sitter_typescript.language_typescript, code)
    if root.has_error and re.search(r"</|/>", code):
        with_jsx = parse_with(tree_sitter_typescript.language_tsx, code)
        return root if with_jsx.has_error else with_jsx
    return root


def bare(node: Node) -> Node:
    """An expression without its parentheses and casts."""
    while node.type in _WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


def arguments(call: Node) -> list[Node]:
    return parts(field(call, "arguments"))


def callee(node: Node | None) -> str:
    return text(field(node, "function")) if node and node.type == "call_expression" else ""


def string(node: Node | None) -> str:
    """A name or a string literal, without quotes."""
    return text(node).strip("'\"`")


def required(node: Node | None) -> str:
    """The specifier of `require("x")` or `import("x")`, else ""."""
    if node and callee(node) in ("require", "import") and [part.type for part in arguments(node)] == ["string"]:
        return string(arguments(node)[0])
    return ""


def bound(pattern: Node | None) -> list[str]:
    """The names that a parameter or a destructuring pattern binds."""
    if pattern is None:
        return []
    if pattern.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
        return [text(pattern)]
    inner = next(filter(None, (field(pattern, name) for name in ("pattern", "left", "name", "value"))), None)
    return bound(inner) if inner else [name for part in parts(pattern) for name in bound(part)]


def declaration_in(statement: Node) -> Node:
    """A statement without its `export` or `declare`."""
    while statement.type in ("export_statement", "ambient_declaration", "expression_statement"):
        inner = field(statement, "declaration") if statement.type == "export_statement" else parts(statement)[0]
        if inner is None or (statement.type == "expression_statement" and inner.type != "internal_module"):
            break
        statement = inner
    return statement


def declared(statement: Node) -> list[str]:
    """The names that a statement declares, imports apart."""
    node = declaration_in(statement)
    if node.type in VARIABLES:
        return [name for declarator in parts(node) for name in bound(field(declarator, "name"))]
    if node.type.endswith("_declaration") or node.type in ("function_signature", "internal_module"):
        return [name] if (name := text(field(node, "name"))).replace("$", "_").isidentifier() else []
    return []


def free_names(node: Node) -> set[str]:
    """Names that the code reads without declaring them in a scope around the use."""
    free: set[str] = set()
    waiting: list[tuple[Node, frozenset[str]]] = [(node, frozenset())]
    while waiting:
        current, scope = waiting.pop()
        if current.type in _NAMES and text(current) not in scope:
            free.add(text(current))
        elif current.type in ("nested_type_identifier", "nested_identifier", "export_specifier"):
            waiting.append((current.named_children[0], scope))  # What follows is a member, or a name for others.
        elif current.type in _JSX_TAGS and text(field(current, "name")).islower():
            waiting += [(child, scope) for child in current.named_children[1:]]  # An HTML element.
        elif current.type != "import_statement" and not field(current, "source"):
            scope = scope.union(_opened(current))
            waiting += [(child, scope) for child in current.named_children]
    return free


def _opened(node: Node) -> list[str]:
    if node.type in ("program", "statement_block", "for_statement", "switch_case"):
        return [name for statement in parts(node) for name in declared(statement)]
    if node.type == "for_in_statement":
        return bound(field(node, "left")) if field(node, "kind") else []
    names = ("parameter", "parameters", "type_parameters") + (("name",) if node.type in FUNCTIONS | CLASSES else ())
    return [name for key in names for name in bound(field(node, key))]
