"""How tests, examples and pages use names."""

import re

from tree_sitter import Node

from docagent.languages.typescript import syntax
from docagent.languages.typescript.syntax import FUNCTIONS, arguments, callee, field, parts, walk

_DOTTED = r"[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*"
_NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_CALLED = re.compile(rf"(?<![\w$])(?<!function )({_DOTTED})(?:<[^()\n]{{1,200}}>)?[(`]")
_NAMED = re.compile(rf"(?:\b(?:new|extends|implements|instanceof) +|@)({_DOTTED})")
_IMPORTED = re.compile(r"\bimport\s([\w$\s,{}*]{1,4000}?)\bfrom\b|\{([\w$\s,:]{1,4000})\}\s*=\s*require\(")
_KEYWORDS = frozenset({"if", "for", "while", "switch", "catch", "function", "async", "require", "import", "super"})
_TEST = re.compile(r"(\w+\.)?(it|test|specify)(\.(only|concurrent|serial))?")
_LONGEST_USE = 40


def names_used(code: str) -> set[str]:
    """By pattern, which is several times faster than parsing: every test file comes through here."""
    code = _NOT_CODE.sub('""', code)
    names = {name.replace("?", "") for name in _CALLED.findall(code) + _NAMED.findall(code)}
    for clauses in _IMPORTED.findall(code):
        names.update(re.findall(r"(?:^|[,{])\s*(?:type\s+)?([\w$]+)", "".join(clauses).removeprefix("type ")))
    return names - _KEYWORDS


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
