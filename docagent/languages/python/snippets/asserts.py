"""Turns what a test checks into what an example prints."""

import ast
import re
from itertools import pairwise

from docagent.languages.python.snippets.printing import printed
from docagent.languages.python.snippets.source import Source, UnfitError, dotted, is_literal, is_print, last_name, words

_UNITTEST_EQUALITY = re.compile(r"assert_?\w*(Equals?|_equals?)|eq_")
_UNITTEST_TRUTH = {"assertTrue", "assertFalse", "assertIs"}
_EXPECTS_ERROR = {"raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage"}
_CHECKS_ONLY = {
    "isinstance",
    "issubclass",
    "hasattr",
    "callable",
    "all",
    "any",
    "type",
    "id",
    "hash",
    "isclose",
    "bool",
}
_LONGEST_EXPRESSION = 80


def with_prints(source: Source) -> Source:
    """Checks that would show a reader nothing are removed."""
    if "assert" not in source.text and "raises" not in source.text:
        return source
    changes = {node: text for node in source.statements() if (text := _replacement(source, node)) is not None}
    source = source.replaced(changes)
    return source.replaced(dict.fromkeys(_repeated_prints(source), ""))


def _replacement(source: Source, node: ast.stmt) -> str | None:
    match node:
        case ast.Assert(test=test):
            return _from_condition(source, test)
        case ast.Expr(value=ast.Call(args=arguments) as call) if last_name(call).startswith(("assert", "eq_")):
            return _from_assert_call(source, last_name(call), arguments)
        case ast.With(items=[ast.withitem(context_expr=ast.Call(args=[error, *_]) as call)]):
            if last_name(call) in _EXPECTS_ERROR:
                return _caught(source, node, error)
    return None


def _from_condition(source: Source, test: ast.expr) -> str:
    match test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            return _from_equality(source, left, right)
        case ast.Compare(left=ast.Constant(value=str() | bytes()), ops=[ast.In()], comparators=[whole]):
            return _shown(source, whole)
        case ast.Call(func=ast.Attribute(value=whole, attr="startswith" | "endswith")):
            return _shown(source, whole)
        case ast.Call():
            return _shown(source, test, labelled=True)
        case ast.UnaryOp(op=ast.Not(), operand=ast.Call() as call):
            return _shown(source, call, labelled=True)
    return ""


def _from_assert_call(source: Source, name: str, arguments: list[ast.expr]) -> str:
    match arguments:
        case [left, right, *_] if _UNITTEST_EQUALITY.fullmatch(name) and "Not" not in name:
            return _from_equality(source, left, right)
        case [ast.Constant(value=str() | bytes()), whole] if name == "assertIn":
            return _shown(source, whole)
        case [condition, *_] if name in _UNITTEST_TRUTH:
            return _from_condition(source, condition)
    return ""


def _from_equality(source: Source, left: ast.expr, right: ast.expr) -> str:
    actual, expected = (right, left) if _expectedness(left) > _expectedness(right) else (left, right)
    if isinstance(expected, ast.Constant) and expected.value in (None, ""):
        return ""
    if isinstance(expected, ast.Constant) and expected.value == 0 and not isinstance(actual, ast.Call):
        return ""  # An exit code or a count of errors, which says only that nothing went wrong.
    speaks_for_itself = isinstance(actual, ast.Call) and actual.args and dotted(actual) != "len"
    is_bare = isinstance(expected, ast.Constant) and isinstance(expected.value, bool if speaks_for_itself else int)
    return _shown(source, actual, labelled=is_bare)


def _expectedness(node: ast.expr) -> int:
    if is_literal(node) or isinstance(node, ast.Dict | ast.List | ast.Tuple | ast.Set | ast.JoinedStr):
        return 3
    return 2 if dotted(node).lower().startswith(("exp", "want")) else int(isinstance(node, ast.Name))


def _shown(source: Source, value: ast.expr, *, labelled: bool = False) -> str:
    """A bare number or truth value means little in a column of output, so it is `labelled` with its name."""
    if is_literal(value) or last_name(value) in _CHECKS_ONLY:
        return ""
    match value:
        case ast.Call(func=ast.Name(id="str"), args=[inner], keywords=[]):
            return _shown(source, inner)
        case ast.Subscript(value=ast.Name() | ast.Subscript() as whole, slice=ast.Constant(value=str())):
            return _shown(source, whole)
        case ast.Subscript(slice=ast.Constant(value=str() as key)) if key.isalnum():
            label = key
        case ast.Call(func=ast.Attribute() | ast.Name(id="len")) | ast.Attribute() if labelled:
            label = "length" if dotted(value) == "len" else " ".join(words(last_name(value)))
        case _:
            label = ""
    expression = _on_one_line(source.segment(value))
    if "\n" in expression and not re.search(r"\bresult\b", source.text):
        return f"result = {expression}\n{source.indent_of(value)}{printed('result')}"
    return printed(f'"{label}:", {expression}' if label else expression)


def _on_one_line(expression: str) -> str:
    """Without its expected value beside it, an expression that was wrapped often fits."""
    joined = re.sub(r"\n\s*", " ", re.sub(r"\n\s*(?=[)\]}])|(?<=[(\[{])\n\s*", "", expression))
    return (
        joined if len(joined) <= _LONGEST_EXPRESSION and not re.search(r"#|,[)\]}]|\"{3}|'{3}", joined) else expression
    )


def _caught(source: Source, node: ast.With, error: ast.expr) -> str:
    if last_name(error) in {"Exception", "BaseException", "AssertionError"} or node.body[0].lineno == node.lineno:
        raise UnfitError
    body = "\n".join(source.lines[node.body[0].lineno - 1 : node.end_lineno])
    handler = f"{source.indent_of(node)}except {source.segment(error)} as error:"
    return f"try:\n{body}\n{handler}\n{source.indent_of(node.body[0])}{printed('error')}"


def _repeated_prints(source: Source) -> list[ast.stmt]:
    pairs = (pair for body in source.bodies() for pair in pairwise(body))
    return [second for first, second in pairs if is_print(second) and source.segment(first) == source.segment(second)]
