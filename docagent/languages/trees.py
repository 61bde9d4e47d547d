"""Parses with tree-sitter, and answers the questions about a tree that every grammar shares."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from tree_sitter import Language, Node, Parser

from docagent.languages.facts import Comment


def parse_with(grammar: Callable[[], object], code: str) -> Node:
    return Parser(_loaded(grammar)).parse(code.encode(errors="replace")).root_node


@cache
def _loaded(grammar: Callable[[], object]) -> Language:
    return Language(grammar())


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def field_text(node: Node | None, name: str) -> str:
    return text(field(node, name))


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")] if node else []


def walk(node: Node, *kinds: str, skip: Collection[str] = (), signs: bool = False) -> Iterator[Node]:
    """Named nodes in source order: all, or those of these kinds. It does not enter the kinds in `skip`.

    `signs` adds keywords and punctuation.
    """
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if not kinds or current.type in kinds:
            yield current
        if current.type not in skip:
            waiting.extend(reversed(current.children if signs else current.named_children))


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


def lines_of(node: Node) -> range:
    return range(first_line(node), last_line(node) + 1)


def comments_of(code: str, nodes: Iterable[Node]) -> Iterator[Comment]:
    """One for each line of these `//` and `/* */` comments."""
    lines = code.encode(errors="replace").split(b"\n")
    for node in nodes:
        (first, start), written = node.start_point, text(node).rstrip()
        has_code_after = written.endswith("*/") and lines[node.end_point.row][node.end_point.column :].strip()
        is_alone = not (lines[first][:start].strip() or has_code_after)
        said = re.sub(r"\A//[/!]?|\A/\*+|\*/\Z|(?<=\n)[ \t]*\*(?!/)", "", written)
        yield from (Comment(line, each.strip(), is_alone) for line, each in enumerate(said.split("\n"), first + 1))


def edited(root: Node, edits: Iterable[tuple[int, int, str]]) -> str:
    """A node's text with byte ranges replaced. An edit inside an earlier one is dropped."""
    source, position, pieces = root.text or b"", root.start_byte, []
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= position:
            pieces += [source[position - root.start_byte : start - root.start_byte], replacement.encode()]
            position = end
    return b"".join([*pieces, source[position - root.start_byte :]]).decode(errors="replace")
