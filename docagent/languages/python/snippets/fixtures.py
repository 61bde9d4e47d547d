"""What pytest would hand to a test, as code: its fixtures, and one set of its parameters."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from docagent.languages.python.snippets.source import Source, UnfitError, last_name, without_docstring

Function = ast.FunctionDef | ast.AsyncFunctionDef
Fixtures = Mapping[str, tuple[Source, Function]]

_TEMPORARY_FOLDER = "import tempfile\nfrom pathlib import Path\ntmp_path = Path(tempfile.mkdtemp())"
_PATH_INTO_THE_SUITE = re.compile(r", \w+=[\w.]+\(__file__\)(?:\.parent)*(?=[,)])")
_EMPTY_VALUE = re.compile(r"""None|True|False|0|b?''|b?""|\[\]|\{\}|\(\)""")


def parameters(function: Function) -> list[str]:
    return [argument.arg for argument in function.args.args if argument.arg not in {"self", "cls", "request"}]


def fixture_name(function: Function) -> str | None:
    for decorator in function.decorator_list:
        if last_name(decorator) == "fixture":
            named = [each.value for each in getattr(decorator, "keywords", ()) if each.arg == "name"]
            return str(named[0].value) if named and isinstance(named[0], ast.Constant) else function.name
    return None


def fixtures_in(source: Source, body: Sequence[ast.stmt]) -> dict[str, tuple[Source, Function]]:
    return {name: (source, node) for node in body if isinstance(node, Function) and (name := fixture_name(node))}


def inlined(names: Sequence[str], fixtures: Fixtures, done: set[str]) -> Iterator[str]:
    for name in names:
        if name in done:
            continue
        done.add(name)
        if name == "tmp_path":
            yield _TEMPORARY_FOLDER
        elif name in fixtures:
            source, function = fixtures[name]
            yield from inlined(parameters(function), fixtures, done)
            yield _PATH_INTO_THE_SUITE.sub("", _fixture_code(name, source, without_docstring(function.body)))
        else:
            raise UnfitError


def _fixture_code(name: str, source: Source, body: Sequence[ast.stmt]) -> str:
    for index, node in enumerate(body):
        match node:
            case ast.Return(value=ast.expr() as value) | ast.Expr(value=ast.Yield(value=ast.expr() as value)):
                if isinstance(value, ast.Name) and index:
                    return Source(source.block(body[:index])).substituted(value.id, name).text
                return re.sub(r"(?m)^(return|yield) ", f"{name} = ", source.block(body[: index + 1]))
    raise UnfitError


def sample_arguments(source: Source, function: Function) -> dict[str, str]:
    """From each `parametrize`, the first set of values that has the fewest empty ones."""
    arguments: dict[str, str] = {}
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(args=[spelled, ast.List(elts=[_, *_] as rows) | ast.Tuple(elts=[_, *_] as rows)]):
                names = re.findall(r"\w+", ast.unparse(spelled))
                samples = ([source.segment(value) for value in _values(row, len(names))] for row in rows)
                best = min(samples, key=lambda values: sum(bool(_EMPTY_VALUE.fullmatch(each)) for each in values))
                arguments.update(zip(names, best, strict=False))
    return arguments


def _values(row: ast.expr, count: int) -> list[ast.expr]:
    if isinstance(row, ast.Call) and last_name(row) == "param":
        return row.args
    return getattr(row, "elts", []) if count > 1 else [row]
