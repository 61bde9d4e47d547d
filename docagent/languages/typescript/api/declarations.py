"""One declaration's kind, signature, documentation and members."""

import re
import textwrap
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages.api import Kind
from docagent.languages.trees import edited, field, first_line, last_line, parts, text, walk
from docagent.languages.typescript import syntax
from docagent.languages.typescript.syntax import CLASSES, FUNCTIONS, VARIABLES, bare, string

_LONGEST_VALUE = 100
_METHODS = FUNCTIONS | {"method_signature", "abstract_method_signature"}
_FIELDS = frozenset({"public_field_definition", "property_signature", "pair", "enum_assignment"})
_TYPES = frozenset({"interface_declaration", "type_alias_declaration"})
_ASSIGNED_FIELD = re.compile(
    r"(?:(@\w+)\s*\*/\s*)?(?:^\s*this\.([a-z]\w*) =|(?:public|(?<!private )(?<!protected )readonly) ([a-z]\w*)\??:)",
    re.M,
)


class Declaration(NamedTuple):
    name: str
    kind: Kind
    start: int
    end: int
    signature: str
    doc: str = ""
    members: tuple["Declaration", ...] = ()
    bases: tuple[str, ...] = ()


def declarations(statement: Node) -> list[Declaration]:
    node = syntax.declaration_in(statement)
    if node.type in VARIABLES:
        named = (part for part in parts(node) if syntax.bound(field(part, "name")) == [text(field(part, "name"))])
        found = [described(text(field(part, "name")), field(part, "value") or part, statement, part) for part in named]
        return found + [each for part in parts(node) for each in _destructured(field(part, "name"), statement)]
    return [described(name, node, statement) for name in syntax.declared(statement)]


def _destructured(pattern: Node | None, statement: Node) -> list[Declaration]:
    """The names of `const { a, b } = make()`, each with the comment above it."""
    entries = parts(pattern) if pattern and pattern.type in ("object_pattern", "array_pattern") else []
    lines = first_line(statement), last_line(statement)
    return [
        Declaration(name, "constant", *lines, f"const {name}", _documentation(entry)[1])
        for entry in entries
        for name in syntax.bound(entry)
    ]


def described(name: str, value: Node, statement: Node, declarator: Node | None = None) -> Declaration:
    """`value` under the given name. `statement` gives the lines, and the comment before it the documentation."""
    value = bare(value)
    start, doc = _documentation(statement)
    kind, signature = _kind_and_signature(name, value, field(declarator, "type"))
    members = merged([member for node in _member_nodes(value) for member in _members(node)])
    if constructor := members.pop("constructor", None):
        signature += f" {{ {constructor.signature} }}"
    return Declaration(
        name,
        kind,
        start,
        last_line(statement),
        signature,
        doc,
        tuple(members.values()),
        _bases(value) or _class_of(value, declarator),
    )


def merged(found: list[Declaration]) -> dict[str, Declaration]:
    """One declaration for each name: overloads, and a value with the type or namespace of the same name, join."""
    by_name: dict[str, Declaration] = {}
    for new in found:
        old = by_name.setdefault(new.name, new)
        if old is not new:
            main = new if old.kind in ("type", "module") and new.kind not in ("type", "module") else old
            by_name[new.name] = main._replace(
                end=new.end if old.kind == new.kind and new.start - old.end < 4 else main.end,
                doc=main.doc or old.doc or new.doc,
                members=tuple(merged([*old.members, *new.members]).values()),
                bases=old.bases + new.bases,
            )
    return by_name


def as_member(declaration: Declaration) -> Declaration:
    kinds: dict[Kind, Kind] = {"function": "method", "constant": "property"}
    signature = re.sub(r"^(async )?(function\*? |const )", r"\1", declaration.signature)
    signature = re.sub(r"^(async )?[\w$]+", lambda name: (name[1] or "") + declaration.name, signature)
    return declaration._replace(kind=kinds.get(declaration.kind, declaration.kind), signature=signature)


def _kind_and_signature(name: str, value: Node, annotation: Node | None) -> tuple[Kind, str]:
    if value.type in FUNCTIONS:
        keyword = "function*" if "generator" in value.type else "function"
        prefix = f"async {keyword}" if text(value).startswith("async") else keyword
        return "function", f"{prefix} {name}{_call_signature(value)}"
    if value.type in CLASSES:
        heritage = "".join(f" {_line(part)}" for part in parts(value) if part.type == "class_heritage")
        keyword = "abstract class" if "abstract" in value.type else "class"
        return "class", f"{keyword} {name}{_line(field(value, 'type_parameters'))}{heritage}"
    if value.type in _TYPES or value.type == "enum_declaration":
        return "constant" if value.type == "enum_declaration" else "type", _shortened(_line(value), 2 * _LONGEST_VALUE)
    if value.type == "internal_module":
        return "module", f"namespace {name}"
    if annotation:
        return "function" if _is_function_type(annotation) else "constant", f"const {name}{_line(annotation)}"
    return "constant", f"const {name} = {_shortened(_line(value), _LONGEST_VALUE)}"


def _call_signature(node: Node) -> str:
    parameters = _line(field(node, "parameters")) or f"({_line(field(node, 'parameter'))})"
    return _line(field(node, "type_parameters")) + parameters + _line(field(node, "return_type"))


def _is_function_type(annotation: Node | None) -> bool:
    return any(part.type == "function_type" for part in parts(annotation))


def _member_nodes(value: Node) -> list[Node]:
    if value.type == "object":
        return parts(value)
    if value.type == "type_alias_declaration":
        shapes = walk(field(value, "value") or value, skip={"object_type", "function_type", "tuple_type"})
        return [member for shape in shapes if shape.type == "object_type" for member in parts(shape)]
    return [] if value.type in FUNCTIONS else parts(field(value, "body"))


def _members(node: Node) -> list[Declaration]:
    if node.type == "export_statement" or node.type.endswith("_declaration") or node.type == "function_signature":
        return declarations(node)
    plain = node.type in ("property_identifier", "shorthand_property_identifier")
    name = string(node if plain else field(node, "name") or field(node, "key"))
    private = any(part.type == "accessibility_modifier" and text(part) != "public" for part in parts(node))
    if private or not re.fullmatch(r"[^\W_][\w$]*|\$[\w$]*", name):
        return []
    start, doc = _documentation(node)
    value = field(node, "value")
    kind: Kind = "property"
    if node.type in _METHODS:
        modifiers = [child.type for child in node.children if child.type in ("static", "async", "get", "set")]
        kind = "property" if {"get", "set"} & set(modifiers) else "method"
        signature = " ".join([*modifiers, name]) + _call_signature(node)
    elif value and bare(value).type in FUNCTIONS:
        kind, signature = "method", name + _call_signature(bare(value))
    elif plain or node.type in _FIELDS:
        kind = "method" if _is_function_type(field(node, "type")) else "property"
        signature = _shortened(_line(node), 2 * _LONGEST_VALUE)
    else:
        return []
    return [Declaration(name, kind, start, last_line(node), signature, doc), *_assigned_fields(name, node)]


def _assigned_fields(name: str, method: Node) -> list[Declaration]:
    """Properties that a constructor makes, by `this.x = ...` or a `public x` parameter."""
    if name != "constructor":
        return []
    lines = first_line(method), last_line(method)
    found = _ASSIGNED_FIELD.findall(text(method))
    return [
        Declaration(assigned or given, "property", *lines, assigned or given, tag) for tag, assigned, given in found
    ]


def _bases(value: Node) -> tuple[str, ...]:
    holders = [value, *(part for part in parts(value) if part.type == "class_heritage")]
    clauses = (part for holder in holders for part in parts(holder) if part.type.startswith("extends_"))
    names = (text(base).split("<")[0] for clause in clauses for base in parts(clause))
    return tuple(filter(None, names))


def _class_of(value: Node, declarator: Node | None) -> tuple[str, ...]:
    """The class or interface of a constant, or of what a function returns: users call its members through it."""
    annotation = field(value, "return_type") or field(declarator, "type")
    made = r"return new ([\w$]+)" if value.type in FUNCTIONS else r"^new ([\w$]+)"
    found = re.match(r": *([A-Z][\w$]*)", text(annotation)) if annotation else re.search(made, text(value))
    return (found[1],) if found and value.type not in CLASSES else ()


def _documentation(statement: Node) -> tuple[int, str]:
    """The line where the comment before a statement starts, and its text."""
    start, comments = first_line(statement), list[str]()
    before = statement.prev_named_sibling
    while before and before.type == "comment":
        comment, gap = text(before), start - last_line(before)
        previous = before.prev_named_sibling
        if previous and last_line(previous) == first_line(before):
            break
        if comment.startswith("/**") and gap <= 2 and not re.search(r"@license|@module|Copyright", comment):
            body = re.sub(r"\*+/$", "", comment[3:])
            starred = all(line.lstrip().startswith("*") for line in body.splitlines()[1:] if line.strip())
            body = re.sub(r"^[ \t]*\* ?", "", body, flags=re.M) if starred else textwrap.dedent(body)
            return first_line(before), body.strip()
        if not comment.startswith("//") or gap > 1:
            break
        if not re.match(r"//\s*(eslint|@ts-|prettier|biome|istanbul|TODO|[-=#/])", comment):
            comments.insert(0, comment[2:].strip())
        start, before = first_line(before), previous
    is_old_code = any(re.search(r"[{(;]$|=>", comment) for comment in comments)
    return start, "" if is_old_code else "\n".join(comments)


def _line(node: Node | None) -> str:
    """A node on one line, the same however a formatter has wrapped it."""
    if node is None:
        return ""
    code = text(node)
    if "/" in code:
        comments = (part for part in walk(node) if part.type == "comment")
        code = edited(node, [(comment.start_byte, comment.end_byte, "") for comment in comments])
    if node.type in _TYPES:
        code = re.sub(r"(?<=[\w>\])\"'])[ \t]*\n(?=\s*[\w(\[])", ";\n", code)
    code = re.sub(r"(?<=[(<\[]) |,? (?=[)\]])|(?<![=]),? (?=>[(,)]|>$)|[,;](?= })", "", " ".join(code.split()))
    return code.removesuffix(";")


def _shortened(code: str, limit: int) -> str:
    return code if len(code) <= limit else code[:limit].rsplit(" ", 1)[0] + " ..."
