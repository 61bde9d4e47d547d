"""What the brackets and commas of some code mean. Formatters add and drop them, but never change that."""

from collections.abc import Iterator
from functools import cache

from tree_sitter import Language, Node, Parser

_OPERATIONS = {
    *("binary_operator", "boolean_operator", "comparison_operator", "not_operator", "unary_operator", "await"),
    *("conditional_expression", "binary_expression", "unary_expression", "ternary_expression", "await_expression"),
    *("attribute", "member_expression"),
}
_LISTS = {"argument_list", "arguments", "list", "array"}
_OPERANDS = {"identifier", "integer", "float", "number"}


@cache
def parser_for(language: str) -> Parser:
    if language == "python":
        import tree_sitter_python

        return Parser(Language(tree_sitter_python.language()))
    import tree_sitter_typescript

    grammar = tree_sitter_typescript.language_tsx if language == "tsx" else tree_sitter_typescript.language_typescript
    return Parser(Language(grammar()))


def grouping(root: Node) -> Iterator[str]:
    """Where each operation starts and ends among its operands, and how many items each call or list has."""
    waiting: list[Node | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
            continue
        items = [each for each in node.named_children if not each.is_extra]
        if node.type == "pair":
            items = items[1:]  # Prettier takes the quotes off a key.
        elif node.type in _OPERANDS:
            yield "."
        elif node.type in _OPERATIONS:
            yield f"{node.type}("
            waiting.append(")")
        elif node.type in _LISTS and items:
            yield f"[{len(items)}"
        elif node.type in ("tuple", "expression_list") and len(items) == 1:
            yield ","
        waiting += reversed(items)
