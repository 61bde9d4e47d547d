"""What one file declares. Paths start from its package, and the library gives them their first part."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.api import Definition, Kind, excerpt_start, on_one_line
from docagent.languages.go import tree
from docagent.languages.go.tree import name_of, type_name
from docagent.languages.trees import field, first_line, last_line, lines_of, parts, text, walk

_LEFT_OUT_OF_BUILDS = re.compile(r"^//(?:go:build| \+build) (?:ignore|tools|generate)\b", re.M)
_DIRECTIVE = re.compile(r"//(?:go:|nolint|lint:|export |line )")
_LONGEST_VALUE = 60


class GoFile(NamedTuple):
    package: str = ""
    doc: str = ""
    imports: tuple[tuple[str, str], ...] = ()  # Names and paths.
    definitions: tuple[Definition, ...] = ()  # With the types that are not exported, whose methods may be.
    damaged_line: int = 0


def read_file(file: str, code: str) -> GoFile:
    root = tree.parse(code)
    clause = next((node for node in parts(root) if node.type == "package_clause"), None)
    if not clause or _LEFT_OUT_OF_BUILDS.search(code):
        return GoFile()
    found = [each for node in parts(root) for each in _declared(node)]
    kept = tuple(each for each in found if each.name[:1].isupper() or each.kind in ("class", "type"))
    # The grammar lags behind the language, so only an error that can swallow declarations counts.
    damaged = (node for node in parts(root) if node.is_error or (node.has_error and _is_unclosed(node)))
    imports = tuple((name, path) for name, path, _ in tree.imports(root))
    line = next((first_line(node) for node in damaged), 0)
    return GoFile(text(parts(clause)[0]), _doc(_comments_above(clause)), imports, kept, line)


def _is_unclosed(node: Node) -> bool:
    return any(block.children[-1].is_missing for block in walk(node, "block", "field_declaration_list"))


def _declared(node: Node) -> Iterator[Definition]:
    if node.type in ("function_declaration", "method_declaration"):
        owner = type_name(field(node, "receiver"))
        signature = text(node).removesuffix(text(field(node, "body")))
        yield _definition(node, name_of(node), "method" if owner else "function", signature, owner)
    elif node.type == "type_declaration":
        for spec in tree.specs(node):
            yield from _type(spec, node if len(tree.specs(node)) == 1 else spec)
    elif node.type in ("const_declaration", "var_declaration"):
        yield from _values(node)


def _type(spec: Node, place: Node) -> Iterator[Definition]:
    name, body = name_of(spec), field(spec, "type")
    form = body.type.removesuffix("_type") if body else ""
    entries = parts(parts(body)[0]) if form == "struct" else parts(body) if form == "interface" else []
    embedded = [field(entry, "type") or entry for entry in entries if not field(entry, "name")]
    bases = map(type_name, [body] if spec.type == "type_alias" else embedded)
    has_members = form in ("struct", "interface")
    signature = f"type {text(spec).removesuffix(text(body))}{form if has_members else text(body)}"
    found = _definition(place, name, "class" if has_members else "type", signature)
    yield found._replace(bases=tuple(filter(None, bases)))
    for entry in entries:
        for member in map(text, filter(lambda each: each.is_named, entry.children_by_field_name("name"))):
            if form == "interface":
                yield _definition(entry, member, "method", text(entry), name)
            else:
                yield _definition(entry, member, "property", f"{member} {text(field(entry, 'type'))}", name)


def _values(declaration: Node) -> Iterator[Definition]:
    entries, kind = tree.specs(declaration), None
    for spec in entries:
        value = text(field(spec, "value"))
        kind = field(spec, "type") or (None if value else kind)  # A constant with no value repeats the one above.
        written = type_name(kind) or re.sub(r"^&?([\w.]*)\{.*|.+", r"\1", value, flags=re.S)
        shown = f" = {value}" if 0 < len(value) <= _LONGEST_VALUE and "\n" not in value else ""
        for name in map(text, tree.declared(spec)):
            signature = f"{text(declaration.children[0])} {name} {text(kind)}{shown}"
            found = _definition(declaration if len(entries) == 1 else spec, name, "constant", signature)
            yield found._replace(bases=(written,) if written else ())


def _definition(node: Node, name: str, kind: Kind, signature: str, owner: str = "") -> Definition:
    comments, lines = _comments_above(node), lines_of(node)
    start = first_line(comments[0]) if comments else lines[0]
    beside = node.next_named_sibling
    if not comments and beside and beside.type == "comment" and first_line(beside) == lines[-1]:
        comments = [beside]
    doc = _doc(comments)
    return Definition(
        name=name,
        path=f"{owner}.{name}" if owner else name,
        kind=kind,
        file="",
        start=excerpt_start(start, lines[0]),
        end=lines[-1],
        signature=on_one_line(signature),
        doc=doc,
        owner=owner,
        returns=type_name(field(node, "type" if kind == "property" else "result")).rpartition(".")[2],
        deprecated=bool(re.search(r"^Deprecated: ", doc, re.M)),
    )


def _comments_above(node: Node) -> list[Node]:
    found: list[Node] = []
    while (above := node.prev_named_sibling) and above.type == "comment":
        before = above.prev_named_sibling
        is_beside_code = before and last_line(before) == first_line(above)
        if is_beside_code or lines_of(above).stop != first_line(node):
            break
        found.append(node := above)
    return found[::-1]


def _doc(comments: list[Node]) -> str:
    written = (text(comment) for comment in comments if not _DIRECTIVE.match(text(comment)))
    return textwrap.dedent("\n".join(re.sub(r"\A// ?|\A/\*|\*/\Z", "", each) for each in written)).strip()
