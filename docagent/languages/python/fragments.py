"""When a failure in a person's example says nothing about the library."""

import ast
import re

from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.examples import Example, Unit
from docagent.languages.python.failures import Error

# How libraries say that the application around an example has not been set up.
_NEEDS_SETUP = re.compile(
    r"(?i)RuntimeError|NotImplemented|configur|context|settings|environment|not installed|api.?key"
)
# A page that defines one name several ways, or a lookup that finds none of the reader's data.
_MIXED_UP = re.compile(r"TypeError: [\w.]+\(\) |'NoneType' object")
_ANNOUNCES_AN_ERROR = re.compile(r"(?i)#.*(?:raise|error|exception|fail|wrong|invalid|don't|not work|\bbad\b)")


def leaves_something_out(unit: Unit) -> bool:
    """Whether `...` stands in for some of its code."""
    return not unit.tree or any(isinstance(node, ast.Constant) and node.value is ... for node in unit.nodes)


def is_excused(example: Example, error: Error, problem: Problem, in_doubt: bool) -> bool:
    """A wrong name or argument that is excused here is still open to the static checks."""
    if problem.cause in (Cause.API, Cause.ARGUMENT):
        return in_doubt
    announced = error["kinds"][0] in example.block.code or _ANNOUNCES_AN_ERROR.search(example.block.code)
    return bool(in_doubt or announced or _NEEDS_SETUP.search(error["text"]) or _MIXED_UP.search(error["text"]))
