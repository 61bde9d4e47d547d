"""Asks ty, the type checker, about a page's examples."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from docagent.errors import InputError
from docagent.languages import console
from docagent.languages.python.environment import Environment
from docagent.languages.python.examples import Example, Kind, Unit
from docagent.page.document import Mark
from docagent.sandbox import Sandbox

_DIAGNOSTIC = re.compile(r"(?m)^(.+?):(\d+):(\d+): (?:error|warning)\[([\w-]+)\] (.*)$")
# ty says nothing about code after a statement that never returns, so such statements are made conditional.
_MAYBE = "if input(): "
_MAY_END = (ast.Expr, ast.Raise, ast.Assert, ast.Return)
_NEWEST_KNOWN = (3, 15)


@dataclass(frozen=True)
class Diagnostic:
    example: Example
    line: int
    column: int  # From 0.
    rule: str
    message: str


Origin = tuple[Example, int, int]  # An example, its line, and how many characters were put before that line.


def type_check(examples: Sequence[Example], sandbox: Sandbox, environment: Environment) -> list[Diagnostic]:
    from ty import find_ty_bin

    modules = _modules([example for example in examples if example.units])
    if not modules:
        return []
    folder = sandbox.scratch()
    for name, lines in modules.items():
        sandbox.write(folder / name, "".join(f"{text}\n" for text, _ in lines))
    sandbox.write(folder / "ty.toml", "[analysis]\nrespect-type-ignore-comments = false\n")
    version = "{}.{}".format(*min(environment.version[:2], _NEWEST_KNOWN))
    options = ["--python", str(environment.python), "--python-version", version, "--output-format", "concise"]
    result = sandbox.run([find_ty_bin(), "check", *options, *modules], cwd=folder, timeout=60, static=True)
    if result.stopped or result.exit_code not in (0, 1):
        raise InputError(f"The type checker failed: {result.stopped or result.output.strip()[-300:]}")
    found = []
    for file, line, column, rule, message in _DIAGNOSTIC.findall(result.output):
        lines = modules.get(file.replace("\\", "/"), [])
        if origin := lines and lines[min(int(line), len(lines)) - 1][1]:
            found.append(Diagnostic(origin[0], origin[1], int(column) - 1 - origin[2], rule, message))
    return found


def _modules(examples: Sequence[Example]) -> dict[str, list[tuple[str, Origin | None]]]:
    """A module for each program, and one for each version of a named file. The last version has the true name."""
    modules: dict[str, list[tuple[str, Origin | None]]] = {}
    program = "page_0.py"
    for example in examples:
        name = example.block.filename or ""
        if Mark.FRESH in example.block.marks:
            program = f"page_{example.index}.py"
        if example.kind is not Kind.FILE or example.fragment:
            modules.setdefault(program, []).extend(_lines(example))
        elif console.safe_filename(name):
            path = PurePosixPath(name)
            if earlier := modules.pop(str(path), None):
                modules[str(path.with_stem(f"before_{example.index}"))] = earlier
            modules[str(path)] = list(_lines(example))
    return modules


def _lines(example: Example) -> Iterator[tuple[str, Origin | None]]:
    yield from ((line, None) for line in example.implied)
    for unit in example.units:
        if unit.tree or (example.kind is Kind.FILE and not example.fragment):
            prefix = _MAYBE if _may_end(unit) else ""
            for line, text in enumerate(unit.source.split("\n"), unit.line):
                yield prefix + re.sub(r"(?<=#) *ty(?=: *ignore)", " ", text), (example, line, len(prefix))
                prefix = ""


def _may_end(unit: Unit) -> bool:
    first = unit.tree.body[0] if unit.tree and unit.tree.body else None
    return isinstance(first, _MAY_END) and first.lineno == unit.line
