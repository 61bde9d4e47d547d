"""How Python's authors write examples."""

import ast
import builtins
import doctest
import re
import sys
import warnings

from docagent.languages.api import Library
from docagent.languages.notation import Notation, Statement

_USUAL_NAMES = {
    **dict.fromkeys(("date", "datetime", "timedelta"), "datetime"),
    **dict.fromkeys(("BytesIO", "StringIO"), "io"),
    "Decimal": "decimal",
    "Path": "pathlib",
    "dataclass": "dataclasses",
    "pprint": "pprint",
}
_EQUALITY = re.compile(r"^assert ([^=#\n]+(?:=[^=#\n]+)*) == (.*[^\s(\[{,\\])$", re.MULTILINE)


class PythonNotation(Notation):
    comment = "#"
    print_call = "print"

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        known = _USUAL_NAMES | self.modules
        self.modules = {name: module for name, module in known.items() if not hasattr(builtins, name)}
        # A package may have a function of its own name, as glom does, and examples then mean the function.
        functions = {each.name for each in library.definitions if each.kind == "function" and not each.owner}
        packages = (sys.stdlib_module_names - self.modules.keys()) | (set(library.manifest.modules) - functions)
        self.whole_imports = {name: f"import {name}" for name in packages}

    def statements(self, code: str) -> list[Statement]:
        try:
            with warnings.catch_warnings(action="ignore"):
                return [_statement(node, code) for node in ast.parse(code).body]
        except (SyntaxError, ValueError, RecursionError):
            return []

    def plain(self, code: str) -> str:
        if re.search(r"(?m)^\s*>>> ", code):
            code = _from_session(re.sub(r" *# *doctest:.*", "", code))
        return _EQUALITY.sub(r"\1  # => \2", code)

    def import_line(self, module: str, names: list[str]) -> str:
        return f"from {module} import {', '.join(names)}"


def _from_session(session: str) -> str:
    try:
        parts = doctest.DocTestParser().parse(session)
    except ValueError:
        return ""
    code = ""
    for part in parts:
        if isinstance(part, str):
            code += "\n" if part else ""
        elif not part.exc_msg:
            code += f"{part.source}# => shown\n" if part.want else part.source
    return code


def _statement(node: ast.stmt, code: str) -> Statement:
    start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    lines = code.split("\n")[start - 1 : node.end_lineno]
    lines[-1] = lines[-1].encode()[: node.end_col_offset].decode()
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    stored = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    used = {each.id for each in names if isinstance(each.ctx, ast.Load)}
    used -= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    if not isinstance(node, ast.Assign):
        used -= stored
    if isinstance(node, ast.Import | ast.ImportFrom):
        stored = {(each.asname or each.name).partition(".")[0] for each in node.names}
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        stored = {node.name}
    elif isinstance(node, ast.Expr):
        stored = set()
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return Statement(start, "\n".join(lines), frozenset(stored), frozenset(used), is_import, isinstance(node, ast.Expr))
