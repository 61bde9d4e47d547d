"""When a failure in a person's example says nothing about the library."""

import ast
import re

from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.examples import Example, Unit
from docagent.languages.python.failures import Error

# How libraries say that the application around an example has not been set up.
_NEEDS_SETUP = re.compile(r"(?i)RuntimeError|NotImplemented|configur|context|settings|environment|install|api.?key")
# One thing defined in several ways, a lookup that finds none of the reader's data, or another package's version.
_MIXED_UP = re.compile(r"TypeError: [\w.]+\(\) |\b(?:already|existing|duplicate)\b|'NoneType' object|Error: module '")
_COUNTEREXAMPLE = re.compile(
    r"(?i)#.*(?:(?:n't|not) (?:work|do this)|\b(?:wrong|bad|incorrect|removed)\b|(?:Attribute|Import|Type)Error)"
)
_ANNOUNCES_AN_ERROR = re.compile(r"(?i)#.*(?:raise|error|exception|fail|wrong|invalid|missing|don't|not work|\bbad\b)")


def leaves_something_out(unit: Unit) -> bool:
    """Whether `...` stands in for some of its code."""
    return not unit.tree or any(isinstance(node, ast.Constant) and node.value is ... for node in unit.nodes)


def leaves_out_arguments(example: Example, line: int) -> bool:
    """Whether a person wrote `...` for some arguments of a call on this line."""
    calls = (node for unit in example.units for node in unit.nodes if isinstance(node, ast.Call))
    here = (call for call in calls if call.lineno <= line <= (call.end_lineno or 0))
    return example.fragment and any(getattr(one, "value", None) is ... for call in here for one in call.args)


def is_counterexample(example: Example, line: int) -> bool:
    """Whether a person's comment on the line, or just above it, says that it is wrong."""
    lines = ["", *example.source.split("\n")][line - 1 : line + 1]
    comments = [text for text in lines[:1] if text.lstrip().startswith("#")] + lines[1:]
    return example.fragment and any(map(_COUNTEREXAMPLE.search, comments))


def is_excused(example: Example, error: Error, problem: Problem, in_doubt: bool) -> bool:
    """A wrong name or argument that is excused here is still open to the static checks."""
    if problem.cause in (Cause.API, Cause.ARGUMENT):
        return in_doubt or is_counterexample(example, problem.line)
    announced = error["kinds"][0] in example.block.code or _ANNOUNCES_AN_ERROR.search(example.block.code)
    return bool(in_doubt or announced or _NEEDS_SETUP.search(error["text"]) or _MIXED_UP.search(error["text"]))
