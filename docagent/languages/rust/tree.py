"""The one parser for Rust, and small questions about its trees."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from docagent.languages.trees import field, parse_with, text

Names = tuple[str, ...]  # A path such as `shop::cart::Cart`, in its parts.

COMMENTS = ("line_comment", "block_comment")
TYPES = ("struct_item", "enum_item", "union_item", "trait_item")
ITEMS = (
    *TYPES,
    *("function_item", "impl_item", "mod_item", "type_item", "const_item", "static_item", "foreign_mod_item"),
    *("macro_definition", "use_declaration", "extern_crate_declaration"),
)
STANDARD_CRATES = frozenset({"std", "core", "alloc", "proc_macro"})
OWN_ROOTS = frozenset({"crate", "self", "super", "Self"})
_PRELUDE = """
    Option Some None Result Ok Err String Vec Box Clone Copy Send Sync Sized Unpin Drop Fn FnMut FnOnce AsRef AsMut
    Into From TryInto TryFrom Default Iterator IntoIterator FromIterator Extend DoubleEndedIterator ExactSizeIterator
    Eq PartialEq Ord PartialOrd ToOwned ToString Debug Hash Future drop size_of bool char str f32 f64 i8 i16 i32 i64
    i128 isize u8 u16 u32 u64 u128 usize
"""
_MACROS = """
    print println eprint eprintln format write writeln vec panic todo dbg assert
    assert_eq assert_ne debug_assert unreachable unimplemented matches concat stringify env include_str include_bytes
    cfg derive test main
"""
MACROS = frozenset(_MACROS.split())
PRELUDE = frozenset(_PRELUDE.split()) | MACROS | STANDARD_CRATES | OWN_ROOTS


def parse(code: str) -> Node:
    return parse_with(tree_sitter_rust.language, code)


def field_text(node: Node, name: str) -> str:
    return text(field(node, name)).removeprefix("r#")


def with_preambles(holder: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each child, with the attributes and comments that stand above it."""
    above: list[Node] = []
    for node in holder.named_children:
        if node.type in ("attribute_item", *COMMENTS):
            above.append(node)
        else:
            yield node, above
            above = []


def path_of(written: str) -> Names:
    """The path in a type or a call, without references and type arguments."""
    found = re.search(r"(?!mut\b|dyn\b|impl\b)(?<![\w'])\w+(?:::\w+)*", written.replace("r#", ""))
    return tuple(found[0].split("::")) if found else ()


def imported(node: Node | None, start: Names = ()) -> Iterator[tuple[str, Names]]:
    """Each name that a `use` or `extern crate` binds, and its path. The name of a glob is "*"."""
    if not node or node.type in COMMENTS:
        return
    if node.type == "use_declaration":
        yield from imported(field(node, "argument"))
    elif node.type == "extern_crate_declaration":
        yield field_text(node, "alias") or field_text(node, "name"), (field_text(node, "name"),)
    elif node.type == "use_list":
        yield from (pair for child in node.named_children for pair in imported(child, start))
    elif node.type == "scoped_use_list":
        yield from imported(field(node, "list"), start + path_of(field_text(node, "path")))
    elif node.type == "use_wildcard":
        yield "*", start + path_of(text(node))
    elif path := start + path_of(field_text(node, "path") if node.type == "use_as_clause" else text(node)):
        path = path[:-1] if start and path[-1] == "self" else path
        yield field_text(node, "alias") or path[-1], path
