"""Asks ty, the type checker, about a page's examples."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from docagent.errors import InputError
from docagent.languages.facts import Source, Statement
from docagent.languages.python.environment import Environment
from docagent.languages.python.statements import tree_of
from docagent.sandbox import Sandbox

_REPORT = re.compile(r"(?m)^(.+?):(\d+):(\d+): (?:error|warning)\[([\w-]+)\] (.*)$")
_PAGE_NUMBER = re.compile(r"(?<=\d)_of_\d+\b")  # In a module's name. It depends on which pages were ready together.
# ty says nothing about code after a statement that never returns, so such statements are made conditional.
_MAYBE = "if input(): "
_MAY_END = (ast.Expr, ast.Raise, ast.Assert, ast.Return)
_NEWEST_KNOWN = (3, 15)


class Complaint(NamedTuple):
    source: Source
    line: int
    column: int  # From 0.
    rule: str
    message: str


class _Line(NamedTuple):
    text: str
    source: Source | None = None  # None for a line that docagent added.
    number: int = 0
    indent: int = 0  # How many characters were put before it.


def type_check(pages: Sequence[Sequence[Source]], sandbox: Sandbox, environment: Environment) -> list[list[Complaint]]:
    """For each page. One that saves files must come alone, since the others could import them."""
    from ty import find_ty_bin

    by_page = [_modules(sources, number) for number, sources in enumerate(pages)]
    modules = {name: lines for each in by_page for name, lines in each.items()}
    if not modules:
        return [[] for _ in pages]
    folder = sandbox.scratch()
    for name, lines in modules.items():
        sandbox.write(folder / name, "".join(f"{line.text}\n" for line in lines))
    sandbox.write(folder / "ty.toml", "[analysis]\nrespect-type-ignore-comments = false\n")
    version = "{}.{}".format(*min(environment.version[:2], _NEWEST_KNOWN))
    options = ["--python", str(environment.python), "--python-version", version, "--output-format", "concise"]
    result = sandbox.run([find_ty_bin(), "check", *options, "--", *modules], cwd=folder, timeout=120, static=True)
    if result.stopped or result.exit_code not in (0, 1):
        raise InputError(f"The type checker failed: {result.stopped or result.output.strip()[-300:]}")
    reports = _REPORT.findall(result.output)
    return [list(_complaints(reports, each)) for each in by_page]


def _complaints(reports: Sequence[tuple[str, ...]], modules: dict[str, list[_Line]]) -> Iterator[Complaint]:
    for file, number, column, rule, message in reports:
        lines = modules.get(file.replace("\\", "/")) or [_Line("")]
        line = lines[min(int(number), len(lines)) - 1]
        if line.source:
            message = _PAGE_NUMBER.sub("", message)
            yield Complaint(line.source, line.number, int(column) - 1 - line.indent, rule, message)


def _modules(sources: Sequence[Source], page: int) -> dict[str, list[_Line]]:
    """A module for each program, and one for each version of a file. The last version has the true name."""
    modules: dict[str, list[_Line]] = {}
    for source in sources:
        if source.program is not None:
            modules.setdefault(f"page_{source.program}_of_{page}.py", []).extend(_lines(source))
        else:
            path = PurePosixPath(source.filename)
            if earlier := modules.pop(str(path), None):
                modules[str(path.with_stem(f"before_{source.index}"))] = earlier
            modules[str(path)] = list(_lines(source))
    return {name: lines for name, lines in modules.items() if lines}


def _lines(source: Source) -> Iterator[_Line]:
    yield from (_Line(each.source) for each in source.supplied)
    for statement in source.statements:
        if statement.is_readable or not source.is_persons:
            prefix = _MAYBE if _may_end(statement) else ""
            for number, text in enumerate(statement.source.split("\n"), statement.line):
                yield _Line(prefix + re.sub(r"(?<=#) *ty(?=: *ignore)", " ", text), source, number, len(prefix))
                prefix = ""


def _may_end(statement: Statement) -> bool:
    tree = tree_of(statement)
    first = tree.body[0] if tree and tree.body else None
    return isinstance(first, _MAY_END) and first.lineno == statement.line
