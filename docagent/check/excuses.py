"""What a page says, or an error does, that makes the error likely to be meant or the reader's to avoid."""

import re

from docagent.check.blame import Blame, is_example, library_frames
from docagent.languages.events import Error
from docagent.languages.facts import Comment
from docagent.run.outcomes import Cause, Problem
from docagent.run.parts import Part

LEANS = "it builds on code that failed or is not shown"

# How libraries say that the application around an example has not been set up.
_NEEDS_SETUP = re.compile(
    r"(?i)configur|context|settings|environment|install|api.?key|credential|not (?:yet )?(?:initiali[sz]ed|registered)"
    r"|event loop"
)
_LEFT_TO_IMPLEMENT = re.compile(r"(?i)\bclass \w|abstract|overrid|subclass|\bimplement")
_LACKS_VALUE = re.compile(r"(?i)missing|required|not set|no default")
_NAMES_VARIABLE = re.compile(r"(?i:environment variable|\.env\b)|\bexport [A-Za-z_]+=")
_LACKS_FILE = re.compile(r"(?i)(?:directory|folder|file|path)\b.*(?:does not exist|not found)")
_DECLARES_ERRORS = re.compile(r" *@(?:errors:|noErrors)")  # Twoslash
_SAYS_WRONG = re.compile(
    r"(?i)(?:n't|not) (?:work|do this|compile)|\b(?:wrong|bad|incorrect|removed|no longer)\b"
    r"|(?:Attribute|Import|Type(?:Script)?|Compile\w*) ?Error|❌"
    r"|\[!code (?:--|error)\]|@ts-expect-error"
)
_SAYS_ERROR = re.compile(
    r"(?i)raise|throw|panic|error|exception|fail|reject|wrong|invalid|missing|don't|not work|\bbad\b|❌"
)
_SAYS_REFUSED = re.compile(r"(?i)^\W*(?:type )?(?:error|fails?)\b(?! handling)|compil|\bE\d{4}\b|mismatch")
_NAMED_ERROR = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")


def is_counterexample(comments: list[Comment], line: int) -> bool:
    """Whether a comment on the line, or just above it, says that it is wrong."""
    near = (each for each in comments if each.line == line or (each.alone and each.line == line - 1))
    return any(_SAYS_WRONG.search(each.text) for each in near)


def excuse(part: Part, comments: list[Comment], lines: range, error: Error, problem: Problem, blame: Blame) -> str:
    """`lines` are those of the code that failed."""
    if problem.cause is Cause.LIBRARY:
        return ""
    if any(_DECLARES_ERRORS.match(each.text) for each in comments):
        return "the page announces an error here"
    if is_counterexample(comments, problem.line):
        return "a comment says that this is wrong"
    if problem.cause in (Cause.API, Cause.ARGUMENT):
        return ""
    if error.is_compilers:  # A remark on handling errors speaks of the run.
        return "a comment says that this is wrong" if _is_refused_on_purpose(comments, problem.line) else ""
    if not error.id and error.frames and error.frames[-1].file.startswith("<block "):
        comments = [each for each in comments if abs(each.line - problem.line) <= 1]  # `lines` are a whole program's.
    if problem.cause is Cause.INCOMPLETE:
        return ""
    if _is_announced(part, comments, lines, error):
        return "the page announces an error here"
    return _what_it_lacks(part, error, blame)


def _is_refused_on_purpose(comments: list[Comment], line: int) -> bool:
    near = (each.text for each in comments if abs(each.line - line) <= 1)
    return any(map(_SAYS_REFUSED.search, near))


def _what_it_lacks(part: Part, error: Error, blame: Blame) -> str:
    if error.deliberate and _NEEDS_SETUP.search(error.text):
        return "it needs setup that the page does not show"
    is_unwritten = "NotImplementedError" in error.kinds and not blame.is_in_other_class(error)
    if is_unwritten and _LEFT_TO_IMPLEMENT.search(f"{part.block.before}\n{part.block.code}"):
        return "it needs a method that the reader writes"
    if _needs_variable(part, error):
        return "it needs an environment variable that the reader sets"
    if error.deliberate and _LACKS_FILE.search(error.text):
        return "it needs a file that the reader supplies"
    if "sys.argv" in error.traceback and error.frames and is_example(error.frames[-1]):
        return "it needs arguments that the reader gives"
    is_outside = error.frames and not (is_example(error.frames[-1]) or library_frames(error))
    if is_outside and re.search(r"site-packages|node_modules", error.traceback):
        return "another package fails here, in a call that does not reach the library"
    return ""


def _needs_variable(part: Part, error: Error) -> bool:
    """The error names a variable that the code asks for, or the text around says that its values come from some."""
    if not _LACKS_VALUE.search(error.text):
        return False
    named = re.findall(r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b", error.text)
    around = f"{part.block.before}\n{part.block.code}"
    return any(name in part.block.code for name in named) or bool(_NAMES_VARIABLE.search(around))


def _is_announced(part: Part, comments: list[Comment], lines: range, error: Error) -> bool:
    """A comment that names another error announces that one. Words alone announce only what is raised on purpose."""
    near = " ".join(each.text for each in comments if lines.start - 3 <= each.line < lines.stop + 3)
    if any(
        re.search(rf"\b{re.escape(kind.lstrip('$_'))}\b", f"{near} {part.block.before}") for kind in error.kinds[:1]
    ):
        return True
    if named := _NAMED_ERROR.findall(near):
        return not set(named).isdisjoint(error.kinds)
    is_own = bool(error.frames) and error.frames[-1].file.startswith("<block ")
    if is_own and re.search(r"(?i)\b(?:broken|buggy) (?:code|app|program|example)", part.block.before):
        return True
    if is_own and error.deliberate and "AssertionError" not in error.kinds:
        return True
    return bool((error.deliberate or is_own) and _SAYS_ERROR.search(near)) or bool(
        error.deliberate and re.search(r"(?i)raise|throw|error|exception|fail", part.block.before.rpartition(". ")[2])
    )
