"""When a failure in a person's example says nothing against the page. Each excuse is listed as something unchecked."""

import re

from docagent.languages.events import Error
from docagent.languages.facts import Comment
from docagent.run.outcomes import Cause, Problem
from docagent.run.parts import Part

# How libraries say that the application around an example has not been set up.
_NEEDS_SETUP = re.compile(
    r"(?i)configur|context|settings|environment|install|api.?key|credential|not (?:yet )?(?:initiali[sz]ed|registered)"
    r"|event loop|NotImplemented"
)
# One thing defined in several ways, a look-up that finds none of the reader's data, or another package's version.
_MIXED_UP = re.compile(r"\b(?:already|existing|duplicate)\b|'NoneType' object|of undefined|no such table|DoesNotExist")
_SAYS_WRONG = re.compile(
    r"(?i)(?:n't|not) (?:work|do this|compile)|\b(?:wrong|bad|incorrect|removed)\b|(?:Attribute|Import|Type) ?Error|❌"
)
_SAYS_ERROR = re.compile(
    r"(?i)raise|throw|panic|error|exception|fail|reject|wrong|invalid|missing|don't|not work|\bbad\b|❌"
)
_NAMED_ERROR = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")


def is_counterexample(comments: list[Comment], line: int) -> bool:
    """Whether a comment on the line, or just above it, says that it is wrong."""
    near = (each for each in comments if each.line == line or (each.alone and each.line == line - 1))
    return any(_SAYS_WRONG.search(each.text) for each in near)


def excuse(part: Part, comments: list[Comment], lines: range, error: Error, problem: Problem, *, gaps: bool) -> str:
    """`lines` are those of the code that failed. `gaps` says that earlier code on the page could not be completed."""
    if problem.cause is Cause.LIBRARY:
        return ""
    if problem.cause in (Cause.API, Cause.ARGUMENT):
        return "a comment says that this is wrong" if is_counterexample(comments, problem.line) else ""
    if not error.id and error.frames and error.frames[-1].file.startswith("<block "):
        comments = [each for each in comments if abs(each.line - problem.line) <= 1]  # `lines` are a whole program's.
    if _is_announced(part, comments, lines, error):
        return "the page announces an error here"
    if error.deliberate and _NEEDS_SETUP.search(error.text):
        return "it needs setup that the page does not show"
    if gaps and _MIXED_UP.search(error.text):
        return "it may need what an incomplete example before it would have made"
    return ""


def _is_announced(part: Part, comments: list[Comment], lines: range, error: Error) -> bool:
    """A comment that names another error announces that one. Words alone announce only what is raised on purpose."""
    near = " ".join(each.text for each in comments if lines.start - 3 <= each.line < lines.stop + 3)
    if any(re.search(rf"\b{kind}\b", f"{near} {part.block.before}") for kind in error.kinds[:1]):
        return True
    if named := _NAMED_ERROR.findall(near):
        return not set(named).isdisjoint(error.kinds)
    is_own = bool(error.frames) and error.frames[-1].file.startswith("<block ")
    if is_own and error.deliberate:
        return True
    return bool((error.deliberate or is_own) and _SAYS_ERROR.search(near)) or bool(
        error.deliberate and re.search(r"(?i)raise|throw|error|exception|fail", part.block.before.rpartition(". ")[2])
    )
