"""What one module defines, imports and lists, read from its text alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from docagent.languages import trees
from docagent.languages.api import Kind
from docagent.languages.python.api import syntax
from docagent.languages.trees import field_text, first_line, last_line

_COMPOUND = {
    *("if_statement", "elif_clause", "else_clause", "with_statement", "block", "ERROR"),
    *("try_statement", "except_clause", "finally_clause"),
}
_NOT_FOR_IMPORTERS = re.compile(r"__name__\s*==|==\s*__name__")
_DOTTED = re.compile(r"[^\W\d][\w.]*")
_QUOTED_NAME = re.compile(r"""["']([^\W\d]\w*)["']""")
_INSTANCE_ATTRIBUTE = re.compile(r"self\.([^\W\d_]\w*)(?:: \S| ?=(?!=)(?: (?:\w+\.)*([A-Z]\w*)\()?)")
_RETURNED = re.compile(r"\s*return (?:(?:\w+\.)*([A-Z]\w*)\((?!.*\)\.)|self$|cls\()")
_DEPRECATED = re.compile(r"@(?:\w+\.)*_?deprecated\b")
_PROPERTY = re.compile(r"property\b")
_RECORD = re.compile(r"dataclass|define|frozen|mutable|attrs?\b|NamedTuple|TypedDict|BaseModel|Struct")
_OPERATORS = {
    "__add__": "+", "__sub__": "-", "__mul__": "*", "__truediv__": "/", "__matmul__": "@", "__rshift__": ">>",
    "__or__": "|", "__and__": "&", "__invert__": "~", "__lt__": "<", "__contains__": "in", "__getitem__": "[]",
    "__call__": "()", "__iter__": "for", "__enter__": "with", "__aenter__": "async with",
}  # fmt: skip
_LONGEST_VALUE = 80


class Entry(NamedTuple):
    name: str
    kind: Kind
    start: int
    end: int
    signature: str
    doc: str = ""
    opening: str = ""
    bases: tuple[str, ...] = ()  # As written: a class's bases, or an instance's class.
    same_as: str = ""  # As written: the right side of `Str = String`.
    parameters: str = ""  # Of a function, or of a class's own constructor.
    members: tuple["Entry", ...] = ()
    overload: bool = False
    operators: tuple[str, ...] = ()
    returns: str = ""
    deprecated: bool = False


@dataclass
class Outline:
    doc: str = ""
    lines: int = 1
    damage: str = ""
    entries: dict[str, Entry] = field(default_factory=dict)
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)  # Name to module (maybe relative) and name in it.
    stars: list[str] = field(default_factory=list)
    listed: list[str] | None = None  # The names spelled out in `__all__`.
    lists_more: bool = False  # `__all__` is partly computed.
    offered: list[str] = field(default_factory=list)  # Names in `import a as a`, or in the tables of a lazy module.

    @property
    def is_closed(self) -> bool:
        """Whether `__all__` spells out everything that is public."""
        return self.listed is not None and not self.lists_more


def outline(file: str, text: str) -> Outline:
    root = syntax.parse(text)
    found = Outline(
        doc=syntax.docstring(_first_child(root)), lines=text.count("\n") or 1, damage=syntax.damage(root, text)
    )
    lines = text.split("\n")
    statements = list(_statements(root))
    for node in statements:
        if node.type in ("import_statement", "import_from_statement"):
            _add_import(found, node)
        elif node.type == "expression_statement" and lines[node.start_point[0]].lstrip().startswith("__all__"):
            _add_listed(found, node)
    found.entries = _entries(statements, lines, in_class=False)
    if "__getattr__" in found.entries or "_LazyModule" in text:
        tables = (trees.text(node) for node in statements if node.type == "expression_statement")
        found.offered += [name for table in tables if table[0] not in "\"'" for name in _QUOTED_NAME.findall(table)]
    return found


def _statements(scope: Node) -> Iterator[Node]:
    """A scope's statements, with those under `if`, `try` and `with`."""
    pending = scope.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type not in _COMPOUND:
            yield node
        elif not _NOT_FOR_IMPORTERS.search(field_text(node, "condition")):
            pending += node.named_children[::-1]


def _first_child(body: Node | None) -> Node | None:
    node = body.named_child(0) if body and body.named_child_count else None
    while node and node.type == "comment":
        node = node.next_named_sibling
    return node


def _add_import(found: Outline, node: Node) -> None:
    module = field_text(node, "module_name")
    names = node.children_by_field_name("name")
    if not names:
        found.stars.append(module)
    for imported in names:
        name, alias = field_text(imported, "name") or trees.text(imported), field_text(imported, "alias")
        if alias == name:
            found.offered.append(name)
        if module:
            found.imports.setdefault(alias or name, (module, name))
        elif alias:
            found.imports.setdefault(alias, (name, ""))
        else:
            found.imports.setdefault(name, (name, ""))
            top = name.partition(".")[0]
            found.imports.setdefault(top, (top, ""))


def _add_listed(found: Outline, node: Node) -> None:
    statement = re.sub(r"#.*", "", trees.text(node))
    names = _QUOTED_NAME.findall(statement)
    if statement.startswith("__all__.remove"):
        found.listed = [name for name in found.listed or () if name not in names]
        return
    found.listed = [*(found.listed or ()), *names]
    rest = _QUOTED_NAME.sub("", re.sub(r"^__all__(?:\.\w+|[^=]*=)", "", statement))
    found.lists_more |= bool(re.search(r"\w", rest))


def _entries(statements: list[Node], lines: list[str], *, in_class: bool) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for node in statements:
        if node.type == "expression_statement":
            for entry in _assigned(node, lines, in_class):
                entries.setdefault(entry.name, entry)
        elif node.type == "type_alias_statement":
            name = field_text(node, "left").partition("[")[0]
            signature = f"type {name} = {syntax.expression(field_text(node, 'right'))}"
            entries[name] = Entry(name, "type", first_line(node), last_line(node), signature)
        elif node.type.endswith("_definition") and (defined := _defined(node, lines, in_class)):
            earlier = entries.get(defined.name)
            if earlier is None or earlier.kind == "constant" or (earlier.overload and not defined.overload):
                entries[defined.name] = defined
    return entries


def _defined(whole: Node, lines: list[str], in_class: bool) -> Entry | None:
    node = whole.child_by_field_name("definition") or whole
    name = field_text(node, "name")
    if not name or (in_class and name[0] == "_" and name not in ("__init__", "__new__")):
        return None
    start, end = first_line(whole), last_line(whole)
    decorators = "\n".join(lines[start - 1 : node.start_point[0]])
    deprecated = bool(decorators and _DEPRECATED.search(decorators))
    body = node.child_by_field_name("body")
    first = _first_child(body)
    doc = syntax.docstring(first)
    opening = "" if doc or first is None else _opening(first, lines)
    generics = syntax.normalized(field_text(node, "type_parameters"))
    if node.type == "class_definition":
        entry = Entry(name, "class", start, end, f"class {name}{generics}", doc, opening, deprecated=deprecated)
        return _with_body(entry, node, decorators, lines)
    parameters = syntax.normalized(field_text(node, "parameters"))
    returns = syntax.expression(field_text(node, "return_type"))
    keyword = "async def" if lines[node.start_point[0]].lstrip().startswith("async") else "def"
    signature = f"{keyword} {name}{generics}{parameters}" + (f" -> {returns}" if returns else "")
    kind: Kind = "function" if not in_class else "property" if _PROPERTY.search(decorators) else "method"
    made = _RETURNED.match(lines[end - 1])
    return Entry(
        *(name, kind, start, end, signature, doc, opening),
        parameters=parameters,
        overload="overload" in decorators,
        returns=(made[1] or "Self") if made else "",
        deprecated=deprecated,
    )


def _opening(statement: Node, lines: list[str]) -> str:
    definition = statement.child_by_field_name("definition") or statement
    row, column = definition.start_point
    return lines[row].encode(errors="replace")[column : column + 2 * _LONGEST_VALUE].decode(errors="ignore").strip()


def _with_body(entry: Entry, node: Node, decorators: str, lines: list[str]) -> Entry:
    body, arguments = node.child_by_field_name("body"), node.child_by_field_name("superclasses")
    written = [trees.text(base) for base in arguments.named_children] if arguments else []
    bases = tuple(name for base in written if _DOTTED.fullmatch(name := base.partition("[")[0]))
    statements = list(_statements(body)) if body else []
    members = _entries(statements, lines, in_class=True)
    methods = {field_text(each, "name") for each in statements if each.type == "function_definition"}
    operators = tuple(symbol for name, symbol in _OPERATORS.items() if name in methods)
    parameters, doc = "", entry.doc
    if constructor := members.get("__init__") or members.get("__new__"):
        parameters = re.sub(r"^\(\w+(?:: [\w.\"]+)?(?:, /)?(?:, )?", "(", constructor.parameters)
        doc = doc or constructor.doc
        for number in range(constructor.start, constructor.end):
            if (assigned := _INSTANCE_ATTRIBUTE.search(lines[number])) and assigned[1] not in members:
                name, made = assigned.groups("")
                members[name] = Entry(name, "property", number + 1, number + 1, name, returns=made)
    elif _RECORD.search(" ".join((decorators, *bases))):
        fields = (m.parameters for m in members.values() if m.kind == "constant" and m.parameters)
        parameters = f"({', '.join(text for text in fields if 'ClassVar' not in text and 'init=False' not in text)})"
    public = tuple(member for name, member in members.items() if name[0] != "_")
    return entry._replace(bases=bases, members=public, parameters=parameters, doc=doc, operators=operators)


def _assigned(statement: Node, lines: list[str], in_class: bool) -> Iterator[Entry]:
    node: Node | None = statement.child(0)
    if node is None or node.type != "assignment":
        return
    annotation = syntax.expression(field_text(node, "type"))
    targets = []
    while node and node.type == "assignment":
        targets.append(field_text(node, "left").strip("() \n"))
        node = node.child_by_field_name("right")
    while node and node.type == "parenthesized_expression":
        node = _first_child(node)
    if in_class and not any(name.isidentifier() and name[0] != "_" for name in targets):
        return
    value = _short_value(node)
    called = field_text(node, "function") if node and node.type == "call" else ""
    types = tuple(name for text in (annotation.strip('"'), called) if _DOTTED.fullmatch(name := text.split("[")[0]))
    same_as = value if node and node.type in ("identifier", "attribute") and _DOTTED.fullmatch(value) else ""
    start, end = first_line(statement), last_line(statement)
    doc = syntax.docstring(statement.next_named_sibling) or _comment_above(lines, start - 1)
    kind: Kind = "function" if called in ("partial", "functools.partial") and not in_class else "constant"
    for name in filter(str.isidentifier, targets):
        signature = name + (f": {annotation}" if annotation else "") + (f" = {value}" if value else "")
        as_field = signature if in_class and annotation else ""
        entry = Entry(name, kind, start, end, signature, doc, bases=types, same_as=same_as, parameters=as_field)
        yield entry._replace(returns=called.rpartition(".")[2])


def _short_value(node: Node | None) -> str:
    """Lengths are compared after normalizing, so that wrapping a value cannot change what is shown."""
    if node is None:
        return ""
    text = f"({trees.text(node)})" if node.type == "expression_list" else trees.text(node)
    may_fit = len("".join(text.split())) < 1.5 * _LONGEST_VALUE
    if may_fit and len(value := syntax.expression(text)) <= _LONGEST_VALUE:
        return value
    called = field_text(node, "function")
    return f"{called}(...)" if _DOTTED.fullmatch(called) else "..."


def _comment_above(lines: list[str], row: int) -> str:
    """Sphinx's `#:` comment, which is how an assignment is documented."""
    first = row
    while first and lines[first - 1].lstrip().startswith("#:"):
        first -= 1
    return "\n".join(line.strip()[2:].strip() for line in lines[first:row])
