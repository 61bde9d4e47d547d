"""Turns the ways in which authors show a result (a `>>>` session, a comment) into `print` calls."""

import ast
import doctest
import re
from collections.abc import Iterator
from itertools import pairwise

from docagent.languages.python.snippets.source import Source, UnfitError, dotted, is_literal, is_print, last_line

_ARROW = re.compile(r"\s*#\s*[=-]+>")
_LABELLED_RESULT = re.compile(r"#\s*(=>|-+>|>|→|==? |(out(put)?s?|prints?|returns?|result|gives)\b)", re.IGNORECASE)
_PLACEHOLDER_FOLDER = re.compile(r"""(?<=['"])/?path/to/(?:your/|my/)?(?=[\w-]+\.\w+['"])""")
_PURE_BUILTINS = {"len", "list", "dict", "str", "repr", "sorted", "sum", "tuple"}
_VALUE = re.compile(r"""[-+]?\.?\d\S*$|[bur]?['"]|[\[({<]|(True|False|None)$|[\w.]+\(.*[),]$""")


def readings(code: str) -> Iterator[Source]:
    """The code as a plain program, then other readings of it in case that one prints nothing."""
    code = _PLACEHOLDER_FOLDER.sub("", code)
    if re.search(r"^\s*>>> ", code, re.MULTILINE):
        yield Source(_from_session(code, print_all=False))
        yield Source(_from_session(code, print_all=True))
        return
    source = _without_shown_results(_without_pasted_results(Source(code)))
    yield source
    if source.tree.body and not any(map(is_print, source.statements())):
        yield _printing_the_end(source)


def printed(expression: str) -> str:
    return f"print({expression})"


def _from_session(text: str, *, print_all: bool) -> str:
    try:
        parts = doctest.DocTestParser().parse(re.sub(r"# *doctest:.*", "", text))
    except ValueError as error:
        raise UnfitError from error
    while any(map(_shows, parts)) and not _shows(parts[-1]):
        parts.pop()
    # A call that shows free text may have printed it itself, as a logger does, unless it also shows values.
    examples = [part for part in parts if isinstance(part, doctest.Example)]
    give_values = {_callee(each) for each in examples if print_all or _VALUE.match(each.want.split("\n")[0])}
    lines = []
    for part in parts:
        if isinstance(part, str):
            lines.append("\n" if part else "")
        elif not part.exc_msg:
            lines.append(_from_prompt(part, gives_value=_callee(part) in give_values).rstrip() + "\n")
    return "".join(lines)


def _shows(part: str | doctest.Example) -> bool:
    return isinstance(part, doctest.Example) and (bool(part.want) or "print" in part.source)


def _callee(example: doctest.Example) -> str:
    return example.source.partition("(")[0]


def _from_prompt(example: doctest.Example, *, gives_value: bool) -> str:
    source, shown = Source(example.source), example.want.removesuffix("```\n").strip()
    match source.tree.body:
        case [ast.Expr(value=value) as node] if not is_print(node):
            if not isinstance(value, ast.Call) or (shown and gives_value):
                expression = source.segment(value)
                hidden_spaces = re.fullmatch(r"""(['"])( .*|.* |)\1""", shown)
                return source.replaced({node: printed(f"repr({expression})" if hidden_spaces else expression)}).text
    return source.text


def _without_pasted_results(source: Source) -> Source:
    """Some authors put a call's result on the next line, as if it were code."""
    changes: dict[ast.stmt, str] = {}
    for node, following in pairwise(source.tree.body):
        if isinstance(following, ast.Expr) and is_literal(following.value):
            changes[following] = ""
            if isinstance(node, ast.Expr) and not is_print(node) and node not in changes:
                changes[node] = printed(source.segment(node))
    return source.replaced(changes)


def _without_shown_results(source: Source) -> Source:
    """Comments that claim a result go, since the page shows the real one. What they describe gets printed."""
    lines: list[str | None] = list(source.lines)
    for node in source.statements():
        if isinstance(node, ast.Assign) and _ARROW.match(beside := source.rest_of_line(node)):
            call = source.indent_of(node) + printed(source.segment(node.targets[0]))
            lines[last_line(node) - 1] = f"{source.lines[last_line(node) - 1].removesuffix(beside)}\n{call}"
        if not isinstance(node, ast.Expr) or isinstance(node.value, ast.Constant | ast.Yield):
            continue
        end, beside = last_line(node), source.rest_of_line(node)
        below = _results_below(source, node)
        if _is_result(beside):
            lines[end - 1] = source.lines[end - 1].removesuffix(beside)
        lines[end : end + below] = [None] * below
        claimed = below or _is_result(beside)
        has_effect = isinstance(node.value, ast.Call | ast.Await) and dotted(node.value) not in _PURE_BUILTINS
        bare = not has_effect and not node.col_offset
        if (claimed or bare) and not is_print(node) and not source.lines[node.lineno - 1][: node.col_offset].strip():
            comment = "" if _is_result(beside) else beside
            call = source.indent_of(node) + printed(source.segment(node)) + comment
            lines[node.lineno - 1 : end] = [call, *[None] * (end - node.lineno)]
    return Source("\n".join(line for line in lines if line is not None))


def _results_below(source: Source, node: ast.stmt) -> int:
    following = [*source.lines[last_line(node) :], ""]
    count = next(index for index, line in enumerate(following) if not line.lstrip().startswith("#"))
    describes_nothing = is_print(node) and not following[count].strip()
    return count if count and (describes_nothing or _is_result(following[0])) else 0


def _is_result(comment: str) -> bool:
    comment = comment.strip()
    return comment.startswith("#") and bool(_LABELLED_RESULT.match(comment) or _VALUE.match(comment[1:].strip()))


def _printing_the_end(source: Source) -> Source:
    match source.tree.body[-1]:
        case ast.Expr() as last:
            return source.replaced({last: printed(source.segment(last))})
        case ast.Assign(targets=[ast.Name() as target], value=ast.Call()):
            return Source(f"{source.text.rstrip()}\n{printed(dotted(target))}")
    return source
