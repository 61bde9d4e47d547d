"""Ways to break a statement of the library that an example reaches."""

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from benchmarks.seeded.checkout import Change, Checkout, descendants, text_of
from benchmarks.seeded.oracle import Oracle

_BLOCKS = ("block", "statement_block")
_FUNCTIONS = ("function_definition", "function_declaration", "method_definition")
_PYTHON_CRASHES = (
    *("resutl", "None.strip()", "{}['key']", "[][0]", "1 / 0", "len(1, 2)", "int('x')", "assert False"),
    *("import helpers_v2", "open('table.dat')", "raise ValueError('bad value')", "raise NotImplementedError"),
)
_TYPESCRIPT_CRASHES = (
    *("resutl;", "(undefined as any).trim();", "({} as any).trim();", "JSON.parse('{');", "new Array(-1);"),
    "throw new Error('bad value');",
)
_PAIRS = ("+ -", "* /", "< >=", "> <=", "== !=", "=== !==", "and or", "&& ||", "True False", "true false", "min max")
_OPPOSITE = {a: b for pair in _PAIRS for a, b in (pair.split(), reversed(pair.split()))}


class Site(NamedTuple):
    path: Path
    statement: Node


class Fault(NamedTuple):
    what: str
    change: Change


def reached_sites(checkout: Checkout, oracle: Oracle) -> list[Site]:
    """Found by having every statement in a function write its number."""
    sites = [
        Site(path, node)
        for path, text in checkout.sources.items()
        for node in descendants(checkout.parse(text))
        if _is_site(node, text)
    ]
    report = "__import__('os').write(2, b'@{}@')" if checkout.is_python else "process.stderr.write('@{}@');"
    marked = dict(checkout.sources)
    for number, site in reversed(list(enumerate(sites))):
        marked[site.path] = _with_line_before(marked[site.path], site.statement, report.format(number))
    with checkout.changed(marked):
        numbers = set(re.findall(r"@(\d+)@", oracle.run().stderr))
    return [site for number, site in enumerate(sites) if str(number) in numbers]


def crash(checkout: Checkout, site: Site, chance: random.Random) -> Fault:
    line = chance.choice(_PYTHON_CRASHES if checkout.is_python else _TYPESCRIPT_CRASHES)
    return Fault(line, {site.path: _with_line_before(checkout.sources[site.path], site.statement, line)})


def changed_result(checkout: Checkout, site: Site, chance: random.Random) -> Fault | None:
    choices = [(node, new) for node in descendants(site.statement, short_of=_BLOCKS) if (new := _other_token(node))]
    if not choices:
        return None
    node, new = chance.choice(choices)
    source = checkout.sources[site.path].encode()
    text = source[: node.start_byte].decode() + new + source[node.end_byte :].decode()
    return Fault(f"{text_of(node)} -> {new}", {site.path: text})


def rename(checkout: Checkout, site: Site, chance: random.Random) -> Fault:
    """Of the function around the statement, a class around that, or a parameter, throughout the source."""
    names = []
    for outer in _ancestors(site.statement):
        names += [outer.child_by_field_name("name")]
        if parameters := outer.child_by_field_name("parameters"):
            names += [node for node in descendants(parameters, short_of=("type",)) if node.type == "identifier"]
    old = chance.choice([text_of(name) for name in names if name])
    return Fault(f"{old} -> {old}_v2", renamed(checkout, old, f"{old}_v2"))


def renamed(checkout: Checkout, old: str, new: str) -> Change:
    return {path: re.sub(rf"\b{re.escape(old)}\b", new, text) for path, text in checkout.sources.items()}


KINDS: dict[str, Callable[[Checkout, Site, random.Random], Fault | None]] = {
    "crash": crash,
    "changed result": changed_result,
    "rename": rename,
}


def _is_site(node: Node, text: str) -> bool:
    if not (node.type.endswith(("_statement", "lexical_declaration")) and node.parent and node.parent.type in _BLOCKS):
        return False
    row, column = node.start_point
    is_docstring = node.children[0].type == "string"
    starts_line = not text.split("\n")[row][:column].strip()
    return starts_line and not is_docstring and any(outer.type in _FUNCTIONS for outer in _ancestors(node))


def _ancestors(node: Node) -> list[Node]:
    return [node.parent, *_ancestors(node.parent)] if node.parent else []


def _with_line_before(text: str, statement: Node, line: str) -> str:
    lines = text.split("\n")
    row, column = statement.start_point
    return "\n".join([*lines[:row], lines[row][:column] + line, *lines[row:]])


def _other_token(node: Node) -> str:
    text = text_of(node)
    if node.type in ("string_content", "string_fragment"):
        return f"{text}x"
    if node.children:
        return ""
    return str(int(text) + 1) if text.isdecimal() else _OPPOSITE.get(text, "")
