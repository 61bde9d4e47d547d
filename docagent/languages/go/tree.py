"""The parser for Go, and small questions about its trees. It takes statements outside a function too."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from docagent.languages.go.names import BUILTINS, usual_name
from docagent.languages.trees import field, parse_with, parts, text, walk

_NAMES = ("identifier", "type_identifier", "package_identifier")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")
_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration")


def parse(code: str) -> Node:
    return parse_with(tree_sitter_go.language, f"{code}\n")


def name_of(node: Node) -> str:
    return text(field(node, "name"))


def specs(declaration: Node) -> list[Node]:
    """The entries of a declaration, in brackets or not."""
    listed = [each for part in parts(declaration) for each in (parts(part) if part.type.endswith("_list") else [part])]
    return [each for each in listed if each.type in (*_SPECS, "import_spec")]


def imports(root: Node) -> Iterator[tuple[str, str, Node]]:
    """The name, path and place of each import."""
    for declaration in (root, *parts(root)):
        for spec in specs(declaration) if declaration.type == "import_declaration" else ():
            path = text(field(spec, "path")).strip('"`')
            yield name_of(spec) or usual_name(path), path, spec


def declared(node: Node) -> list[Node]:
    """The names that this very node brings into being."""
    if node.type in (*_SPECS, *_PARAMETERS, "function_declaration"):
        return [name for name in node.children_by_field_name("name") if name.is_named]
    if node.type.endswith("_declaration") and node.type != "short_var_declaration":
        return [name for spec in specs(node) for name in declared(spec)]
    if any(child.type == ":=" for child in node.children):
        return parts(field(node, "left") or field(node, "alias"))
    return []


def free_names(root: Node) -> list[Node]:
    """Uses of names that the code does not declare. In `url := url.Parse(text)` the second `url` is one."""
    known_from: dict[str, int] = {}
    declarations = set()
    for node in walk(root):
        for name in declared(node):
            declarations.add(name.id)
            value = field(node, "right") or field(node, "value") or node
            is_hoisted = node.type.startswith(("function", "type_spec", "type_alias", "type_decl"))
            known_from.setdefault(text(name), 0 if is_hoisted else value.end_byte)
        if node.type == "keyed_element" or node.type in ("package_clause", "import_spec"):
            first = parts(node)[0]
            declarations.update(each.id for each in (first, *parts(first)))
    used = (node for node in walk(root, *_NAMES) if node.id not in declarations and text(node) not in BUILTINS)
    return [node for node in used if node.start_byte < known_from.get(text(node), root.end_byte)]


def type_name(node: Node | None) -> str:
    """`Cart` for `*Cart[T]`, and `shop.Cart` for `shop.Cart`. Empty for a slice, a map and the like."""
    while node and node.type in ("pointer_type", "generic_type", "parameter_list", "type_elem", *_PARAMETERS):
        node = field(node, "type") or next(iter(parts(node)), None)
    return text(node) if node and node.type in ("type_identifier", "qualified_type") else ""
