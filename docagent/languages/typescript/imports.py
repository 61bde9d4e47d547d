"""What a piece of code imports, by `import` or by `require`."""

import json
import re
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.facts import Import
from docagent.languages.trees import field, parts, text, walk
from docagent.languages.typescript.syntax import VARIABLES, bare, required, string

WHOLE = "*"
_SPECIFIER = re.compile(r"""(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*["']([^"'\n]+)["']""")


class Link(NamedTuple):
    specifier: str  # "" for a name in the same file.
    name: str  # An exported name, "default", or WHOLE for the module itself.
    type_only: bool = False


def specifiers(code: str) -> list[str]:
    return list(dict.fromkeys(_SPECIFIER.findall(code)))


def imported(statement: Node) -> dict[str, Link]:
    """The local names that an `import` statement binds."""
    if statement.type != "import_statement":
        return {}
    source, type_only = string(field(statement, "source")), text(statement).startswith("import type ")
    links = {}
    for node in walk(statement):
        if node.type == "import_specifier":
            link = Link(source, string(field(node, "name")), type_only or text(node).startswith("type "))
            links[text(field(node, "alias")) or link.name] = link
        elif node.type in ("namespace_import", "import_require_clause"):
            links[text(parts(node)[0])] = Link(source or string(field(node, "source")), WHOLE, type_only)
        elif node.type == "import_clause" and parts(node)[0].type == "identifier":
            links[text(parts(node)[0])] = Link(source, "default", type_only)
    return links


def requirements(statement: Node) -> dict[str, Link]:
    """The local names that a declaration binds to `require(...)` or to a part of it."""
    links = {}
    for declarator in parts(statement) if statement.type in VARIABLES else []:
        name, link = field(declarator, "name"), required_link(field(declarator, "value"))
        if link and name and name.type == "identifier":
            links[text(name)] = link
        elif link and link.name == WHOLE:
            for part in parts(name):
                links[text(field(part, "value") or part)] = Link(link.specifier, string(field(part, "key") or part))
    return links


def required_link(value: Node | None) -> Link | None:
    value = value and bare(value)
    if source := required(value):
        return Link(source, WHOLE)
    if value and value.type == "member_expression" and (source := required(field(value, "object"))):
        return Link(source, text(field(value, "property")))
    return None


def as_import(name: str, link: Link, line: int = 0) -> Import:
    """A default export goes by its module's path, as the value of a CommonJS module does."""
    module = link.specifier
    if link.name == WHOLE:
        clause = f"* as {name}"
    elif link.name == "default" and not link.type_only:
        clause = name
    else:
        member = name if name == link.name else f"{link.name} as {name}"
        clause = f"{{ type {member} }}" if link.type_only else f"{{ {member} }}"
    path = module if link.name in (WHOLE, "default") else f"{module}.{link.name}"
    return Import(line, module, name, path, f"import {clause} from {json.dumps(module)};")
