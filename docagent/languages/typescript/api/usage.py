"""How tests, examples and pages use names."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.names import BUILTINS
from docagent.languages.typescript.syntax import FUNCTIONS, arguments, callee, field, parts, walk

_NOT_CODE = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//.*|/\*[\s\S]*?\*/""")
_DOTTED = r"[A-Za-z_$][\w$]*+(?:\??\.[A-Za-z_$][\w$]*+)*+"
_CALLED = re.compile(rf"(?<![\w$.])(?<!function )(\.?{_DOTTED})(?:<[^()\n]{{1,200}}>)?[(`]")
_CHAINED = re.compile(r"[)\]]\??(\.[\w$]+)(?:<[^()\n]{1,200}>)?\(")
_NAMED = re.compile(rf"(?:\b(?:new|extends|implements|instanceof) +|@)({_DOTTED})")
_OWN = re.compile(r"\b(?:function|class) ([\w$]+)")
_IMPORT = re.compile(
    r"""\b(?:import|const|let|var)\s+([\w$\s,:{}*]{1,4000}?)\s*(?:\bfrom|=\s*require\()\s*["']([^"'\n]+)["']"""
)
_KEYWORDS = frozenset({"if", "for", "while", "switch", "function", "super", "constructor"})
_TEST = re.compile(r"(\w+\.)?(it|test|specify)(\.(only|concurrent|serial))?")
_LONGEST_USE = 40


def names_used(code: str) -> set[str]:
    """Imported names come with their full path and their package. `.name` is a member of an unnamed object.

    Patterns do this, as they read fragments too and are several times quicker than a parse.
    """
    code = _NOT_CODE.sub(r"\1", code)
    imported = dict(pair for clause, specifier in _IMPORT.findall(code) for pair in _imported(clause, specifier))
    code = _NOT_CODE.sub('""', code)
    used = {path.lstrip(".") for path in imported.values()}
    used.update(package_of(path.rpartition(".")[0]).partition(".")[0] for path in imported.values())
    own = set(_OWN.findall(code)) | BUILTINS | _KEYWORDS
    for name in {*_CALLED.findall(code), *_CHAINED.findall(code), *_NAMED.findall(code)}:
        head, dot, rest = name.replace("?", "").partition(".")
        if head in imported:
            holder = imported[head].removesuffix(".default") if dot else imported[head]
            used.add((holder + dot + rest).lstrip(".") or head)
        elif head not in own:
            used.add(".".join((head + dot + rest).split(".")[-2:]))
    return used - {""}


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
    cases = [_lines(call) for call, _ in test_cases(root)]
    if cases or syntax.last_line(root) <= _LONGEST_USE:
        return cases or [_lines(root)]
    groups: list[range] = []
    for lines in map(_lines, parts(root)):
        if groups and lines.stop - groups[-1].start <= _LONGEST_USE // 2:
            lines = range(groups.pop().start, lines.stop)
        groups.append(lines)
    return groups


def test_cases(root: Node) -> list[tuple[Node, Node]]:
    """Each innermost `it(title, function)` or `test(title, function)` call, with the function's body."""
    cases: list[tuple[Node, Node]] = []
    for node in walk(root):
        if _TEST.fullmatch(callee(node)) and (body := callback_body(node)):
            if cases and cases[-1][0].end_byte >= node.end_byte:
                cases.pop()
            cases.append((node, body))
    return cases


def callback_body(call: Node) -> Node | None:
    return next((field(argument, "body") for argument in arguments(call) if argument.type in FUNCTIONS), None)


def _lines(node: Node) -> range:
    return range(syntax.first_line(node), syntax.last_line(node) + 1)
