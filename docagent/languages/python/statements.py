"""What the text of a Python example says."""

import ast
import builtins
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from docagent.languages.facts import NO_VALUE, Comment, Import, Place, Statement, Use

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BUILTINS = frozenset(vars(builtins)) - {"_"} | {"__file__"}
_PRINTERS = {"print", "pprint"}
_MOCKS = {"patch", "Mock", "MagicMock", "AsyncMock"}
_CATCH_ALL = {"Exception", "BaseException"}

warnings.filterwarnings("ignore", module="<example>")  # A bad escape in an example is not the user's concern here.


class PythonSyntax:
    tags = frozenset(
        {"python", "py", "python3", "py3", "pycon", "ipython", "ipython3", "python-repl", "python-console", "doctest"}
    )
    suffixes: tuple[str, ...] = (".py",)
    manifests: tuple[str, ...] = ()
    prompts: tuple[str, str] | None = (">>> ", "... ")

    def statements(self, code: str) -> list[Statement]:
        return list(_statements(code))

    def comments(self, code: str) -> list[Comment]:
        found = []
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(io.StringIO(code).readline) if "#" in code else ():
                if token.type == tokenize.COMMENT:
                    found.append(Comment(token.start[0], token.string[1:], not token.line[: token.start[1]].strip()))
        return found

    def value(self, text: str) -> object:
        tree = parse(text)
        with suppress(ValueError, TypeError):
            if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
                return ast.literal_eval(tree.body[0].value)
        return NO_VALUE

    def place(self, statement: Statement, line: int, column: int) -> Place | None:
        tree = tree_of(statement)
        return _place_in(tree, line, column, Place("<module>", statement.lines)) if tree else None


@lru_cache(maxsize=2048)
def parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source, "<example>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def tree_of(statement: Statement) -> ast.Module | None:
    """Its line numbers are those of the block."""
    return parse("\n" * (statement.line - 1) + statement.source)


def dotted(node: ast.AST) -> tuple[str, ...]:
    """The parts of `a.b.c`. The first is "" if the expression does not start from a name."""
    if isinstance(node, ast.Attribute):
        return (*dotted(node.value), node.attr)
    return (node.id if isinstance(node, ast.Name) else "",)


@lru_cache(maxsize=512)
def _statements(code: str) -> tuple[Statement, ...]:
    lines, tree = code.rstrip().split("\n"), parse(code)
    if tree is None:  # The project's interpreter may know newer syntax than ours, or the block is not all Python.
        return tuple(_pieces(lines))
    groups: list[list[ast.stmt]] = []
    for node in tree.body:
        if groups and _start(node) <= _end(groups[-1][-1]):
            groups[-1].append(node)
        else:
            groups.append([node])
    found = []
    for body in groups:
        own = lines[_start(body[0]) - 1 : _end(body[-1])]
        own[-1] = own[-1].encode()[: body[-1].end_col_offset].decode()
        found.append(_statement(_start(body[0]), "\n".join(own), body))
    return tuple(found)


def _pieces(lines: list[str]) -> Iterator[Statement]:
    opening = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
    first = next((index for index, line in enumerate(lines) if line.strip() and line.strip()[0] != "#"), None)
    starts = [index for index, line in enumerate(lines) if opening.match(line) or index == first]
    done = 0
    for position, start in enumerate(starts):
        if start >= done:
            ends = [*starts[position + 1 :], len(lines)][:10]
            done = next((end for end in ends if parse("\n".join(lines[start:end]))), ends[0])
            source = "\n".join(lines[start:done]).rstrip()
            if tree := parse("\n" * start + source):
                yield _statement(start + 1, source, tree.body)
            else:
                assigned = re.match(
                    r"(?:(?:async )?def |class )?(\w+)(?: *=[^=]|(?<=[^\W\d])[(:](?=.*:$))", source, re.M
                )
                yield Statement(start + 1, source, frozenset(assigned.groups() if assigned else ()), is_readable=False)


def _statement(line: int, source: str, body: list[ast.stmt]) -> Statement:
    module = ast.Module(body, [])
    nodes = list(ast.walk(module))
    calls = {id(node.func): node for node in nodes if isinstance(node, ast.Call)}
    inner = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    read = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)]
    applied = {*calls, *(id(each) for node in nodes for each in getattr(node, "decorator_list", ()))}
    mentions = tuple(_use(node, id(node) in applied) for node in read if id(node) not in inner)
    defines, every_bound = _bound(_in_scope(module)), _bound(iter(nodes))
    is_assignment = all(isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) for node in body)
    loaded = {node.id for node in read if isinstance(node, ast.Name)}
    loaded |= {dotted(node.target)[0] for node in body if isinstance(node, ast.AugAssign)}
    called = [use.parts for use in mentions if use.called]
    return Statement(
        line,
        source,
        defines=frozenset(defines),
        uses=frozenset(loaded - (every_bound - defines if is_assignment else every_bound) - _BUILTINS),
        changes=frozenset(_changed(body)),
        imports=tuple(one for node in nodes for one in _imports(node)),
        mentions=mentions,
        replaces=tuple(filter(None, map(_replaced, nodes))),
        declares=tuple(
            node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef) and _stands_alone(node)
        ),
        words=frozenset(word for node in nodes for word in _words(node)),
        swallows=tuple(getattr(node, "lineno", line) for node in nodes if _swallows(node)),
        prints=tuple(_end(call) for call in calls.values() if dotted(call.func)[-1] in _PRINTERS),
        is_import=all(isinstance(node, ast.Import | ast.ImportFrom) for node in body),
        is_expression=len(body) == 1 and isinstance(body[0], ast.Expr),
        is_binding=len(body) == 1 and len(defines) == 1 and _binds_one_name(body[0]),
        is_elided=any(_is_elision(node) for node in nodes),
        is_random=any(
            "random" in parts[:-1] and parts[-1].islower() and "seed" not in parts and "rng" not in parts[-1]
            for parts in called
        ),
        is_seeding=any(parts[-1] == "seed" for parts in called),
    )


def _binds_one_name(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return isinstance(node.target, ast.Name) and node.value is not None
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)


def _use(node: ast.expr, called: bool = False) -> Use:
    return Use(node.lineno, node.col_offset, dotted(node), called)


def _imports(node: ast.AST) -> Iterator[Import]:
    for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
        name = alias.asname or alias.name.partition(".")[0]
        renaming = f" as {alias.asname}" if alias.asname else ""
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield Import(
                alias.lineno, module, name, f"{module}.{alias.name}", f"from {module} import {alias.name}{renaming}"
            )
        else:
            yield Import(
                alias.lineno, alias.name, name, alias.name if alias.asname else name, f"import {alias.name}{renaming}"
            )


def top_level_names(tree: ast.Module) -> set[str]:
    return _bound(_in_scope(tree)) - {"*"}


def _bound(nodes: Iterator[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
    return names


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from _in_scope(child)


def _words(node: ast.AST) -> set[str]:
    match node:
        case ast.Constant(value=str(text)):
            return {word.strip("-").replace("-", "_") for word in re.findall(r"[\w-]+", text)}
        case ast.Attribute(attr=name, ctx=ast.Store()) | ast.keyword(arg=str(name)):
            return {name}
    return set() if isinstance(node, ast.alias) else _bound(iter([node]))


def _changed(body: list[ast.stmt]) -> set[str]:
    """Objects that it may change by a method call, an assignment or as a decorator."""
    targets: list[ast.AST] = []
    for statement in body:
        for node in [statement] if hasattr(statement, "decorator_list") else ast.walk(statement):
            targets += getattr(node, "decorator_list", []) + getattr(node, "targets", [])
            targets += [node.value] if isinstance(node, ast.Expr) and not _is_printing(node.value) else []
    inside = (
        node for target in targets for node in ast.walk(target) if isinstance(node, ast.Attribute | ast.Subscript)
    )
    return {dotted(node.value)[0] for node in inside} - {""}


def _is_printing(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func)[-1] in _PRINTERS


def _stands_alone(node: ast.FunctionDef | ast.ClassDef) -> bool:
    return not (node.decorator_list or getattr(node, "bases", None))


def _is_elision(node: ast.AST) -> bool:
    """`...` is also real Python: in `tuple[int, ...]` and `array[..., 0]`."""
    if isinstance(node, ast.Subscript) or (isinstance(node, ast.Tuple) and len(node.elts) == 2):
        return False
    return any(isinstance(child, ast.Constant) and child.value is ... for child in ast.iter_child_nodes(node))


def _replaced(node: ast.AST) -> Use | None:
    target: ast.expr | None = None
    match node:
        case ast.Assign(targets=[ast.Subscript(value=table, slice=key)]) if dotted(table) == ("sys", "modules"):
            target = key
        case ast.Assign(targets=[ast.Attribute() as member], value=value):
            is_mock = isinstance(value, ast.Call) and not _MOCKS.isdisjoint(dotted(value.func))
            is_class = member.attr[0].isupper() and not member.attr.isupper()
            target = member if isinstance(value, ast.Lambda) or is_mock or is_class else None
        case ast.Call(func=function, args=[first, *_]):
            parts = dotted(function)
            is_patch = parts[-1] == "setattr" or parts in (("patch",), ("patch", "object")) or "mock" in parts[:-1]
            target = first if is_patch else None
    if isinstance(target, ast.Constant):
        return Use(target.lineno, target.col_offset, tuple(str(target.value).split(".")))
    return _use(target) if target else None


def _swallows(node: ast.AST) -> bool:
    if isinstance(node, ast.ExceptHandler):
        inside = [inner for statement in node.body for inner in ast.walk(statement)]
        words = {getattr(inner, field, None) for inner in inside for field in ("id", "attr", "arg")} - {None}
        is_shown = words & {node.name, "exception", "exc_info", "traceback"} or ast.Raise in map(type, inside)
        return (node.type is None or _catches_all(node.type)) and not is_shown
    return isinstance(node, ast.Call) and dotted(node.func)[-1] == "suppress" and _catches_all(node)


def _catches_all(node: ast.AST) -> bool:
    return any(isinstance(one, ast.Name) and one.id in _CATCH_ALL for one in ast.walk(node))


def _place_in(node: ast.AST, line: int, column: int, place: Place) -> Place:
    """The innermost function around a position, and the lines of its statement there, without any that it nests."""
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno"):
            if (inner := _place_in(child, line, column, place)) != place:
                return inner
        elif _holds(child, line, column):
            function, lines = place
            body = getattr(node, "body", None)
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and child in (body if isinstance(body, list) else [body]):
                function = getattr(node, "name", "<lambda>")
            if isinstance(child, ast.stmt | ast.ExceptHandler):
                nested = getattr(child, "body", None)
                lines = range(_start(child), max(nested[0].lineno - 1, child.lineno) + 1 if nested else _end(child) + 1)
            return _place_in(child, line, column, Place(function, lines))
    return place


def _holds(node: ast.AST, line: int, column: int) -> bool:
    if isinstance(node, ast.expr) and column >= 0:
        return (node.lineno, node.col_offset) <= (line, column) < (_end(node), node.end_col_offset or 0)
    return _start(node) <= line <= _end(node)


def _start(node: ast.AST) -> int:
    return min(getattr(one, "lineno", 0) for one in (node, *getattr(node, "decorator_list", ())))


def _end(node: ast.AST) -> int:
    return getattr(node, "end_lineno", 0)
