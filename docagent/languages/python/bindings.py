"""Which names example code defines and uses, and which of them stand for the library."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from docagent.languages.python.examples import Example, Unit

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass(frozen=True)
class Reference:
    """A dotted name that starts from something imported from the library."""

    path: str
    line: int
    written: int  # How many of its last parts the code spells out here.
    call: ast.Call | None = field(default=None, compare=False)


def loaded(unit: Unit) -> set[str]:
    return {node.id for node in unit.nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
    return names


def defined(unit: Unit) -> set[str]:
    """The global names that it binds."""
    return bound(_in_scope(unit.tree)) if unit.tree else set()


def imported(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """Names, with the dotted paths that they stand for."""
    paths: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and not node.level:
            paths |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                paths[alias.asname or top] = alias.name if alias.asname else top
    return paths


def dotted(node: ast.AST) -> list[str]:
    """The parts of `a.b.c`, or nothing if the expression is not just names."""
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return [*owner, node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


def is_within(path: str, modules: Iterable[str]) -> bool:
    return any(f"{path}.".startswith(f"{module}.") for module in modules)


def with_imports(examples: Sequence[Example], modules: Sequence[str]) -> Iterator[tuple[Example, Unit, dict[str, str]]]:
    """Each unit, with the names that stand for something of the library's there."""
    shared: dict[str, str] = {}
    for example in examples:
        paths = {} if example.block.filename and not example.fragment else shared
        paths |= imported(ast.parse("\n".join(example.implied)).body)
        for unit in example.units:
            for name in defined(unit):
                paths.pop(name, None)
            paths |= imported(_in_scope(unit.tree) if unit.tree else ())
            local = bound(node for node in unit.nodes if not isinstance(node, ast.alias))
            visible = (paths | imported(unit.nodes)).items()
            yield (
                example,
                unit,
                {name: path for name, path in visible if name not in local and is_within(path, modules)},
            )


def references(unit: Unit, paths: dict[str, str], modules: Sequence[str]) -> Iterator[Reference]:
    inner = {id(node.value) for node in unit.nodes if isinstance(node, ast.Attribute)}
    calls = {id(node.func): node for node in unit.nodes if isinstance(node, ast.Call)}
    for node in unit.nodes:
        if isinstance(node, ast.Name | ast.Attribute) and id(node) not in inner and isinstance(node.ctx, ast.Load):
            first, *rest = dotted(node) or [""]
            if first in paths:
                yield Reference(".".join([paths[first], *rest]), node.lineno, len(rest), calls.get(id(node)))
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                path = ".".join(filter(None, [getattr(node, "module", ""), alias.name.strip("*")]))
                if is_within(path, modules):
                    yield Reference(path, alias.lineno, path.count("."))


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*FUNCTIONS, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)):
            yield from _in_scope(child)
