"""Code that would pass without showing the real library at work."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from docagent.languages import console
from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.bindings import defined, dotted, imported, is_within, references, with_imports
from docagent.languages.python.examples import Example, Kind, Unit
from docagent.languages.python.failures import Blame

_MOCKING = ("unittest.mock", "mock", "pytest_mock")
_CATCH_ALL = {"Exception", "BaseException"}
_PUBLIC_UNDERSCORED = {"_asdict", "_replace", "_fields", "_make"}  # Named tuples have them.


def find_cheats(examples: Sequence[Example], blame: Blame) -> Iterator[tuple[int, Problem]]:
    """Problems in a model's examples, each with its example's index."""
    ours = [example for example in examples if not example.fragment]
    if not ours:
        return
    inspector = _Inspector(ours, blame)
    for example, unit, paths in with_imports(ours, blame.modules):
        for line, message in inspector.inspect(unit, paths):
            yield example.index, Problem(line, message, Cause.CHEAT)
    for example in ours:
        if message := _file_fault(example, blame.modules) or _only_prints(example):
            yield example.index, Problem(1, message, Cause.CHEAT)


class _Inspector:
    def __init__(self, examples: Sequence[Example], blame: Blame) -> None:
        nodes = [node for example in examples for unit in example.units for node in unit.nodes]
        self._modules = blame.modules
        self._imports = imported(nodes)
        self._classes = blame.exported_classes
        self._public = blame.names
        self._allowed = {*_PUBLIC_UNDERSCORED, *map(_own_member, nodes), *".".join(blame.modules).split(".")}
        self._library_names: set[str] = set()

    def inspect(self, unit: Unit, paths: dict[str, str]) -> Iterator[tuple[int, str]]:
        for node in unit.nodes:
            if message := self._replaces(node, paths) or _swallows(node):
                yield getattr(node, "lineno", unit.line), message
        for name in sorted(self._redefined(unit)):
            yield unit.line, f"this defines its own `{name}`: import the library's, or choose another name"
        self._library_names = set(paths)
        used = [(one.line, part) for one in references(unit, paths, self._modules) for part in one.path.split(".")]
        used += [(node.lineno, node.attr) for node in unit.nodes if isinstance(node, ast.Attribute)]
        for line, name in dict.fromkeys(used):
            if (
                name.startswith("_")
                and not name.endswith("_")
                and name not in self._public
                and name not in self._allowed
            ):
                yield line, f"`{name}` is private: use only the public API"

    def _redefined(self, unit: Unit) -> set[str]:
        names = set()
        for statement in unit.tree.body if unit.tree else ():
            if isinstance(statement, ast.ClassDef) and not statement.bases and statement.name in self._classes:
                names.add(statement.name)
            if isinstance(statement, ast.ClassDef | ast.FunctionDef) and not getattr(statement, "decorator_list", ()):
                names |= defined(unit) & {*self._library_names, *self._modules}
        return names

    def _replaces(self, node: ast.AST, paths: dict[str, str]) -> str:
        target: ast.AST | None = None
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            if dotted(node.targets[0].value) == ["sys", "modules"]:
                return "this replaces a module: use the real library"
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute):
            is_code = isinstance(node.value, ast.Lambda) or node.targets[0].attr in self._classes
            target = node.targets[0] if is_code or self._is_mock(node.value) else None
        elif (
            isinstance(node, ast.Call) and node.args and (dotted(node.func)[-1:] == ["setattr"] or self._is_mock(node))
        ):
            target = node.args[0]
        if isinstance(target, ast.Constant):
            patched = is_within(str(target.value), self._modules)
        else:
            patched = bool(target and (parts := dotted(target)) and parts[0] in paths)
        return "this mocks or patches the library: use the real one" if patched else ""

    def _is_mock(self, node: ast.AST) -> bool:
        first, *rest = (dotted(node.func) if isinstance(node, ast.Call) else []) or [""]
        return is_within(".".join([self._imports.get(first, ""), *rest]), _MOCKING)


def _own_member(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Store):
        return node.attr if isinstance(node, ast.Attribute) else node.id
    return node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) else ""


def _swallows(node: ast.AST) -> str:
    hides = False
    if isinstance(node, ast.ExceptHandler):
        inside = [inner for statement in node.body for inner in ast.walk(statement)]
        words = {getattr(inner, field, None) for inner in inside for field in ("id", "attr", "arg")} - {None}
        reported = words & {node.name, "exception", "exc_info", "traceback"} or ast.Raise in map(type, inside)
        hides = (node.type is None or _catches_all(node.type)) and not reported
    elif isinstance(node, ast.Call):
        hides = dotted(node.func)[-1:] == ["suppress"] and _catches_all(node)
    return "this swallows every error: catch the one that you mean, and show it" if hides else ""


def _catches_all(node: ast.AST) -> bool:
    return any(isinstance(one, ast.Name) and one.id in _CATCH_ALL for one in ast.walk(node))


def _file_fault(example: Example, modules: Sequence[str]) -> str:
    name = example.block.filename
    if name and not console.safe_filename(name):
        return f"`{name}` is outside the reader's folder: use a relative name"
    if name and name.endswith(".py") and PurePosixPath(name).parts[0].removesuffix(".py") in modules:
        return f"`{name}` would hide the library itself: choose another name"
    return ""


def _only_prints(example: Example) -> str:
    """Whether all that the example does is print text that it spells out."""
    if example.kind is Kind.CONSOLE:
        texts = [command.text for command in console.runnable(example.block)]
        fixed = all(text.startswith(("echo ", "printf ")) and not set(text) & set("|>$`;&") for text in texts)
        prints = bool(texts) and fixed
    else:
        statements = [statement for unit in example.executed if unit.tree for statement in unit.tree.body]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        literals = {name for node in nodes if isinstance(node, ast.Assign) for name in dotted(node.targets[0])}
        prints = "print" in names and names <= {"print", *literals}
    return "this only prints text that it spells out: print what the library returns" if prints else ""
