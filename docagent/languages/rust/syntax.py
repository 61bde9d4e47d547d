"""The facts that the text of a Rust example shows."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.facts import NO_VALUE, Comment, Import, Place, Statement, Use
from docagent.languages.rust import rustdoc, tree
from docagent.languages.rust.tree import field_text
from docagent.languages.trees import comments_of, field, first_line, last_line, text, walk

_NAMES = ("identifier", "type_identifier")
_PATHS = (*_NAMES, "scoped_identifier", "scoped_type_identifier")
_PATTERNS = {"let_declaration", "parameter", "for_expression", "let_condition", "match_arm"}
_PRINTING = frozenset({"print", "println", "eprint", "eprintln", "dbg"})
# Dots, or a comment where a value, a body or arguments belong.
_ELIDED = re.compile(r"\.\.\.|…|[(={]\s*(?:/\*.*?\*/\s*|//.*\s*)+[);}]|= */\*|\{ ?\.\. ?\}|\(\.\.\);|(?i:\bsnip\b)")
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')


class RustSyntax:
    tags = frozenset({"rust", "rs"})
    suffixes: tuple[str, ...] = (".rs",)
    manifests: tuple[str, ...] = ("Cargo.toml",)
    prompts: tuple[str, str] | None = None

    def statements(self, code: str) -> list[Statement]:
        code = rustdoc.revealed(code)
        source = code.encode(errors="replace")
        found = []
        for node, above in tree.with_preambles(tree.parse(code)):
            nodes = [*(each for each in above if each.type == "attribute_item"), node]
            if node.type != "empty_statement":
                found.append(_statement(nodes, source[nodes[0].start_byte : node.end_byte].decode(errors="replace")))
        return found

    def comments(self, code: str) -> list[Comment]:
        code = rustdoc.revealed(code)
        return list(comments_of(code, walk(tree.parse(code), "line_comment")))

    def value(self, text: str) -> object:
        """A compiled program reports no values, so there is nothing to compare one with."""
        return NO_VALUE

    def place(self, statement: Statement, line: int, column: int) -> Place | None:
        return None


def _statement(nodes: list[Node], source: str) -> Statement:
    node, line = nodes[-1], first_line(nodes[0])
    inside = [each for top in nodes for each in walk(top, signs=True)]
    uses = [each for each in inside if each.type in ("use_declaration", "extern_crate_declaration")]
    imports = tuple(_import(each, *pair) for each in uses for pair in tree.imported(each) if pair[1])
    is_import = node in uses
    words = {name for each in inside for name in _bound(each)} | {each.name for each in imports}
    mentions = () if is_import else tuple(_mentions(inside))
    starts = {each.parts[0] for each in mentions} - tree.PRELUDE
    starts |= {each.parts[0] for each in mentions if len(each.parts) > 1} & tree.MACROS  # As in `env::args`.
    is_readable = not any(each.is_error or (each.is_missing and each.type != ";") for each in inside)
    printing = (each for each in inside if each.type == "macro_invocation" and field_text(each, "macro") in _PRINTING)
    return Statement(
        line,
        source,
        defines=frozenset([each.name for each in imports] if is_import else _bound(node)) - {""},
        uses=frozenset(starts - words - {""}),
        imports=tuple(each for each in imports if each.module.partition(".")[0] not in tree.OWN_ROOTS),
        mentions=mentions,
        declares=(field_text(node, "name"),) if node.type in (*tree.TYPES, "function_item") and len(nodes) == 1 else (),
        words=frozenset(words.union(*(re.findall(r"\w+", each) for each in _STRING.findall(source)))),
        prints=tuple(last_line(each) for each in printing),
        is_import=is_import,
        is_readable=is_readable,
        is_elided=bool(_ELIDED.search(_STRING.sub('""', source))),
        reads_arguments=bool(re.search(r"\bargs(?:_os)?\(\)", source)),
    )


def _import(node: Node, name: str, path: tree.Names) -> Import:
    written = "::".join(path) + ("::*" if name == "*" else "" if name == path[-1] else f" as {name}")
    module = path if name == "*" else path[:-1] or path
    return Import(first_line(node), ".".join(module), name.strip("*_") and name, ".".join(path), f"use {written};")


def _bound(node: Node) -> list[str]:
    """The names that this node itself brings into being."""
    if node.type in _PATTERNS or node.type == "closure_parameters":
        pattern = field(node, "pattern") or node
        found = map(text, walk(pattern, "identifier", "shorthand_field_identifier"))
        return [name for name in found if not name[:1].isupper()]
    is_declaration = node.type in (*tree.ITEMS, "enum_variant", "field_declaration", "type_parameter")
    return [field_text(node, "name")] if is_declaration and field_text(node, "name") else []


def _mentions(inside: list[Node]) -> Iterator[Use]:
    done = 0  # The parts of a path, and of a `use`, are no mentions of their own.
    for node in inside:
        if node.start_byte < done or node.type not in (*_PATHS, "field_identifier", "use_declaration"):
            continue
        if node.parent and node.parent.type in tree.ITEMS and node == field(node.parent, "name"):
            continue
        written, last = text(node), node
        # What a macro is given is only a row of tokens.
        while (sign := last.next_sibling) and sign.type == "::" and (part := sign.next_sibling) and part.type in _NAMES:
            written, last = f"{written}::{text(part)}", part
        done = last.end_byte
        is_member = node.type == "field_identifier" or (node.prev_sibling and node.prev_sibling.type in (".", "::"))
        parts = ("", written) if is_member else tree.path_of(written)
        following = (node.parent if node.type == "field_identifier" and node.parent else last).next_sibling
        if parts and node.type != "use_declaration":
            yield Use(first_line(node), node.start_point.column, parts, text(following).startswith(("(", "!")))
