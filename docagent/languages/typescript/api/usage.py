"""How tests, examples and pages use names."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.chains import CHAIN, chains, first_values, flattened
from docagent.languages.trees import last_line, lines_of, parts, walk
from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.names import GLOBALS
from docagent.languages.typescript.syntax import FUNCTIONS, arguments, callee

_NOT_CODE = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//.*|/\*[\s\S]*?\*/""")
_TYPE_ARGUMENTS = re.compile(r"<(?<=\w<)[^()\n]{1,200}>(?=\()|[?!](?=\.\w)")
_TAG = re.compile(r"(?<=[ (])(\w++)`")  # A tagged template is a call.
_NAMED = re.compile(rf"(?:\b(?:new|extends|implements|instanceof) +|@(?=[\w.]+\n))({CHAIN})")
_ASSIGNED = re.compile(
    rf"(?:const |let |var |(?=this\.))((?:this\.)?[\w$]+)(?:: [^=\n]++| )= (?:await |new )*({CHAIN})"
)
_ANNOTATED = re.compile(r"(?:^|, |let )([a-z]\w*+): ([A-Z]\w*)", re.M)
_OWN = re.compile(r"\b(?:function|class) ([\w$]+)")
_IMPORT = re.compile(
    r"""\b(?:import|const|let|var)\s+([\w$\s,:{}*]{1,4000}?)\s*(?:\bfrom|=\s*require\()\s*["']([^"'\n]+)["']"""
)
_KEYWORDS = frozenset(
    {"if", "for", "while", "switch", "function", "super", "constructor", "require", "import", "async"}
)
_TEST = re.compile(r"(\w+\.)?(it|test|specify)(\.(only|concurrent|serial))?")
_LONGEST_USE = 40


def names_used(code: str) -> set[str]:
    code = _NOT_CODE.sub(r"\1", code)
    imported = dict(pair for clause, specifier in _IMPORT.findall(code) for pair in _imported(clause, specifier))
    flat = flattened(_TYPE_ARGUMENTS.sub("", _TAG.sub(r"\1()", _NOT_CODE.sub('""', code))))
    values = first_values([*_ASSIGNED.findall(flat), *_ANNOTATED.findall(flat)])
    own = {*_OWN.findall(flat), *_KEYWORDS}
    imported = {name: f"globalThis.{name}" for name in GLOBALS if name in flat and name not in values} | imported
    packages = {f"import {path.partition('.')[0]}" for path in imported.values()}
    return chains(flat, _NAMED.findall(flat), imported, values, own) | packages


def _imported(clause: str, specifier: str) -> Iterator[tuple[str, str]]:
    """Local names and their paths. A file inside the package has no path that users would know."""
    module = specifier if package_of(specifier.removeprefix("node:")) else ""
    outside, _, inside = clause.removeprefix("type ").partition("{")
    for local in re.findall(r"([\w$]+)\s*(?:,|$)", outside):
        yield local, f"{module}.default" if module else ""
    for name, alias in re.findall(r"(?:type\s+)?([\w$]+)(?:(?:\s+as\s|\s*:)\s*([\w$]+))?", inside):
        yield alias or name, f"{module}.{name}"


def usages(text: str) -> list[range]:
    root = syntax.parse(text)
    cases = list(map(lines_of, _test_cases(root)))
    if cases or last_line(root) <= _LONGEST_USE:
        return cases or [lines_of(root)]
    groups: list[range] = []
    for lines in map(lines_of, parts(root)):
        if groups and lines.stop - groups[-1].start <= _LONGEST_USE // 2:
            lines = range(groups.pop().start, lines.stop)
        groups.append(lines)
    return groups


def _test_cases(root: Node) -> list[Node]:
    """Each innermost `it(title, function)` or `test(title, function)` call."""
    cases: list[Node] = []
    for call in walk(root, "call_expression"):
        if _TEST.fullmatch(callee(call)) and any(each.type in FUNCTIONS for each in arguments(call)):
            if cases and cases[-1].end_byte >= call.end_byte:
                cases.pop()
            cases.append(call)
    return cases
