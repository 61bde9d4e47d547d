"""What one file declares, imports and exports, as an ES module or as CommonJS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default

from tree_sitter import Node

from docagent.languages.trees import field, parts, text, walk
from docagent.languages.typescript import imports, syntax
from docagent.languages.typescript.api.declarations import Declaration, as_member, declarations, described, merged
from docagent.languages.typescript.imports import WHOLE, Link
from docagent.languages.typescript.syntax import bare, string

_EXPORTS = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
_MEMBER = re.compile(r"([\w$]+)(?:\.prototype)?\.([a-zA-Z$][\w$]*)")


@dataclass
class Module:
    declarations: dict[str, Declaration] = default(default_factory=dict)
    bindings: dict[str, Link] = default(default_factory=dict)  # Local names for things declared elsewhere.
    exports: dict[str, Link] = default(default_factory=dict)
    stars: list[str] = default(default_factory=list)  # Modules whose every export it passes on.
    specifiers: list[str] = default(default_factory=list)
    commonjs: bool = False


def read_module(code: str) -> Module:
    module = Module()
    statements = list(_statements(syntax.parse(code)))
    for statement in statements:
        module.bindings |= imports.imported(statement) | imports.requirements(statement)
    module.declarations = merged([found for statement in statements for found in declarations(statement)])
    for statement in statements:
        if statement.type == "export_statement":
            _export(module, statement)
        else:
            _assignments(module, statement)
    module.specifiers = imports.specifiers(re.sub(r"^\s*(/\*[\s\S]*?\*/|//.*)", "", code, flags=re.M))
    return module


def _statements(block: Node, depth: int = 0) -> Iterator[Node]:
    """Top-level statements, including those inside a UMD wrapper, a feature test or `declare module`."""
    for statement in parts(block):
        yield statement
        wraps = statement.type in ("expression_statement", "if_statement") and "exports" in text(statement)
        if depth < 3 and (text(statement).startswith("declare module") or (wraps and not _chain(statement)[0])):
            for inner in walk(statement, skip={"statement_block"}):
                if inner.type == "statement_block":
                    yield from _statements(inner, depth + 1)
                elif inner.type == "expression_statement" and inner != statement:
                    yield inner


def _export(module: Module, statement: Node) -> None:
    source, words = string(field(statement, "source")), {child.type for child in statement.children}
    if names := syntax.declared(statement):
        module.exports |= {"default" if "default" in words else name: Link("", name) for name in names}
    elif "default" in words or "=" in words:
        _export_value(module, "default", field(statement, "value") or parts(statement)[-1], statement)
    elif "*" in words:
        module.stars.append(source)
    for part in parts(statement):
        if part.type == "namespace_export":
            module.exports[string(parts(part)[0])] = Link(source, WHOLE)
        for specifier in parts(part) if part.type == "export_clause" else []:
            name = string(field(specifier, "name"))
            module.exports[string(field(specifier, "alias")) or name] = Link(source, name)


def _chain(statement: Node) -> tuple[list[str], Node]:
    """The targets and the value of `a = b = value`, which may start with `var`."""
    node = parts(statement)[0] if parts(statement) else statement
    assigned = []
    while node.type in ("assignment_expression", "variable_declarator"):
        value = field(node, "right") or field(node, "value")
        if value is None:
            break
        assigned.append(text(field(node, "left") or field(node, "name")))
        node = bare(value)
    return assigned, node


def _assignments(module: Module, statement: Node) -> None:
    assigned, value = _chain(statement)
    if syntax.callee(value).endswith(("__exportStar", "__export")):
        module.stars += filter(None, map(syntax.required, syntax.arguments(value)))
    for target in assigned if text(value) != "void 0" else []:
        if exported := _EXPORTS.fullmatch(target):
            module.commonjs = True
            if not exported[1] and assigned[0] in module.declarations:  # `var app = module.exports = {}`
                module.declarations[assigned[0]] = described(assigned[0], value, statement)
                module.exports["default"] = Link("", assigned[0])
            elif not exported[1] and value.type == "object":
                _export_object(module, value)
            else:
                _export_value(module, exported[1] or "default", value, statement)
        elif (member := _MEMBER.fullmatch(target)) and member[1] in module.declarations:
            _add_member(module, member, value, statement)


def _add_member(module: Module, target: re.Match[str], value: Node, statement: Node) -> None:
    owner, name = module.declarations[target[1]], target[2]
    found = module.declarations.get(text(value)) or described(name, value, statement)
    added = found.members if name == "prototype" else (as_member(found._replace(name=name)),)
    module.declarations[target[1]] = owner._replace(
        kind="class" if added and ".prototype" in target[0] else owner.kind,
        members=tuple(merged([*owner.members, *added]).values()),
    )


def _export_object(module: Module, value: Node) -> None:
    for part in parts(value):
        if part.type == "spread_element":
            link = imports.required_link(parts(part)[0]) or module.bindings.get(text(parts(part)[0]))
            module.stars += [link.specifier] if link else []
        elif (name := string(field(part, "key") or field(part, "name") or part)) != "default":
            _export_value(module, name, field(part, "value") or part, part)


def _export_value(module: Module, name: str, value: Node, statement: Node) -> None:
    value = bare(value)
    holder = module.bindings.get(text(field(value, "object")))
    if link := imports.required_link(value):
        module.exports[name] = link
    elif holder and holder.name == WHOLE and holder.specifier.startswith("."):
        module.exports[name] = Link(holder.specifier, text(field(value, "property")))
    elif text(value) in module.declarations or text(value) in module.bindings:
        module.exports[name] = Link("", text(value))
    else:
        own_name = (name == "default" and text(field(value, "name"))) or name
        module.declarations[f"exports.{name}"] = described(own_name, value, statement)
        module.exports[name] = Link("", f"exports.{name}")
