"""What one source file declares. Which of it users can reach is for `library` to say."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.api import Kind, excerpt_start, on_one_line
from docagent.languages.rust import tree
from docagent.languages.rust.tree import Names, field_text
from docagent.languages.trees import field, first_line, lines_of, text, walk

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(tree.TYPES, "class"),
    **dict.fromkeys(("function_item", "function_signature_item", "macro_definition"), "function"),
    **dict.fromkeys(("const_item", "static_item", "enum_variant"), "constant"),
    **dict.fromkeys(("type_item", "associated_type"), "type"),
    "field_declaration": "property",
    "mod_item": "module",
}
_FOR_TESTS = re.compile(r"#\[cfg\((?:all\()?(?:test|doctest)\b")
_HIDDEN = re.compile(r"#\[doc\(hidden\)")
_FEATURE = re.compile(r'(not\()?feature\s*=\s*"([^"]+)"')
_PROCEDURAL = re.compile(r"#\[proc_macro(?:_derive\(\s*(?P<derived>\w+)|(?P<attribute>_attribute))?")
_FLAGS = re.compile(r"(struct \w+)\s*:\s*\w+")  # bitflags! gives a struct's type after its name.
_DEEPEST = 20


class Item(NamedTuple):
    name: str
    kind: Kind
    start: int
    end: int
    signature: str
    doc: str
    is_public: bool
    is_hidden: bool  # From the documentation.
    attributes: str
    features: frozenset[str]  # Those that its `cfg` names.
    members: tuple["Item", ...] = ()
    traits: tuple[Names, ...] = ()  # Its supertraits, and what it derives.


class Implementation(NamedTuple):
    subject: Names
    trait: Names
    members: tuple[Item, ...]


class Use(NamedTuple):
    item: Item
    path: Names


class Module(NamedTuple):
    item: Item
    body: "Outline | None"  # None if it is in a file of its own.


class Outline(NamedTuple):
    entries: tuple[Item | Implementation | Use | Module, ...]
    doc: str = ""
    damage: str = ""
    has_tests: bool = False


def outline(file: str, code: str) -> Outline:
    root = tree.parse(code)
    return _outline(root, 0)._replace(damage=_damage(file, root), has_tests="#[test]" in code)


def _outline(holder: Node, depth: int) -> Outline:
    comments = (node for node in holder.children if field(node, "inner"))
    return Outline(tuple(_entries(holder, depth)), _doc(list(comments)))


def _damage(file: str, root: Node) -> str:
    """The grammar lags behind the language, so only a brace without its partner proves a file broken."""
    braces = [node for node in walk(root, "{", "}", signs=True) if not node.is_missing] if root.has_error else []
    if 2 * sum(node.type == "{" for node in braces) == len(braces):
        return ""
    first = next((node for node in walk(root, signs=True) if node.is_error or node.is_missing), root)
    return f"{file}:{first_line(first)}: its braces do not match"


def _entries(holder: Node, depth: int, around: str = "") -> Iterator[Item | Implementation | Use | Module]:
    """`around` has the attributes of what encloses these, which apply to them too."""
    for node, above in tree.with_preambles(holder) if depth < _DEEPEST else ():
        attributes = around + "".join(text(each) for each in above if each.type == "attribute_item")
        body = field(node, "body")
        if _FOR_TESTS.search(attributes):
            continue
        if node.type in ("use_declaration", "extern_crate_declaration"):
            for name, path in tree.imported(node):
                kind: Kind = "constant" if name.isupper() else "class" if name[0].isupper() else "function"
                item = _item(node, above, attributes, kind)
                yield Use(item._replace(name=name, signature=f"pub use {'::'.join(path)}"), path)
        elif node.type == "mod_item":
            yield Module(_item(node, above, attributes, "module"), _outline(body, depth + 1) if body else None)
        elif node.type == "impl_item" and body:
            members = _members(body, depth, attributes)
            yield Implementation(
                tree.path_of(field_text(node, "type")), tree.path_of(field_text(node, "trait")), members
            )
        elif node.type in _KINDS:
            yield _declared(node, above, attributes, depth)
        else:
            for inner in _insides(node):
                yield from _entries(inner, depth + 1, attributes)


def _insides(node: Node) -> list[Node]:
    """Where more items may stand. Macros such as `cfg_if!` and `bitflags!` pass on those that they get."""
    if node.type == "foreign_mod_item":
        return node.children[-1:]
    if node.type in ("expression_statement", "ERROR"):
        return [node]
    if node.type != "macro_invocation" or not re.search(r"\b(?:pub|impl|mod|macro_rules)\b", text(node)):
        return []
    given = node.children[-1]
    branches = [each for each in given.children if text(each).startswith("{")]
    parts = branches if field_text(node, "macro").endswith("cfg_if") else [given]
    return [tree.parse("\n" * part.start_point.row + _FLAGS.sub(r"\1;", text(part)[1:-1])) for part in parts]


def _members(body: Node, depth: int, around: str = "") -> tuple[Item, ...]:
    found = (each for each in _entries(body, depth + 1, around) if isinstance(each, Item))
    return tuple(each._replace(kind="method") if each.kind == "function" else each for each in found)


def _declared(node: Node, above: list[Node], attributes: str, depth: int) -> Item:
    item, body = _item(node, above, attributes, _KINDS[node.type]), field(node, "body")
    if node.type == "macro_definition":
        rule = next((field_text(each, "left") for each in node.children if each.type == "macro_rule"), "()")
        return item._replace(signature=f"macro {item.name}!{on_one_line(rule)}", is_public="macro_export" in attributes)
    if found := _PROCEDURAL.search(attributes):
        name = found["derived"] or item.name
        use = f"#[derive({name})]" if found["derived"] else f"#[{name}]" if found["attribute"] else f"{name}!(…)"
        return item._replace(name=name, signature=f"macro {use}")
    if item.kind != "class":
        return item
    members = _members(body, depth) if body else ()
    if node.type in ("enum_item", "trait_item"):  # Their members are as public as they are.
        members = tuple(each._replace(is_public=True) for each in members)
    traits = [*field_text(node, "bounds").split("+"), *",".join(re.findall(r"derive\(([^)]*)", attributes)).split(",")]
    return item._replace(members=members, traits=tuple(filter(None, map(tree.path_of, traits))))


def _item(node: Node, above: list[Node], attributes: str, kind: Kind) -> Item:
    documented = [each for each in above if each.type == "attribute_item" or field(each, "outer")]
    lines = lines_of(node)
    first = first_line(documented[0]) if documented else lines[0]
    body = field(node, "body")
    has_block = body and node.type != "enum_variant" and body.type != "ordered_field_declaration_list"
    header = (node.text or b"")[: body.start_byte - node.start_byte if body and has_block else None]
    conditions = "".join(re.findall(r"#\[cfg\([^\]]*", attributes))
    return Item(
        name=field_text(node, "name"),
        kind=kind,
        start=excerpt_start(first, lines[0]),
        end=lines[-1],
        signature=on_one_line(header.decode(errors="replace")).removeprefix("pub "),
        doc=_doc(documented),
        is_public=text(node.children[0]) == "pub",
        is_hidden=bool(_HIDDEN.search(attributes)),
        attributes=attributes,
        features=frozenset(name for negation, name in _FEATURE.findall(conditions) if not negation),
    )


def _doc(comments: list[Node]) -> str:
    written = "".join(text(field(each, "doc")) for each in comments)
    return textwrap.dedent("\n".join(map(str.rstrip, written.split("\n")))).strip()
