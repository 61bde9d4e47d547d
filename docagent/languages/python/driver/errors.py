"""Describes an exception as the `error` event of docagent's `languages/events.py`."""

from __future__ import annotations

import opcode
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType, TracebackType

_FRAMES_SHOWN = 6
_BAD_CALL = re.compile(
    r"([\w.<>]+)\(\) (?:got an unexpected keyword|missing \d+ required|takes .*argument|got multiple|got some)"
)
_NO_MEMBER = re.compile(r"cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'")
_NO_ATTRIBUTE = re.compile(r"(?:module '([\w.]+)'|'(\w+)' object|type object '(\w+)') has no attribute '(\w+)'")
_PASSED_ON = ("no file", "no module", "no variable", "withheld")  # Libraries wrap these in errors of their own.
_TYPED = ("<stdin", "<console>", "<python-input", "<ipython-input")


class CannotRun(BaseException):
    """Ends an example at once. As a BaseException it passes retry loops and error handlers."""


def file_of(frame: FrameType) -> str:
    file = frame.f_code.co_filename
    is_inline = file == "<string>" and frame.f_code.co_name == "<module>" and sys.argv[:1] == ["-c"]
    return "<typed>" if is_inline or file.startswith(_TYPED) else file


def show(error: BaseException, at_prompt: bool) -> None:
    """Frames name files and lines that the reader will not have, so a page shows an error without them."""
    import traceback

    opening = "Traceback (most recent call last):\n  ...\n" if at_prompt else ""
    print(opening, *traceback.format_exception_only(type(error), error), sep="", end="", file=sys.__stderr__)


def describe(error: BaseException, is_example: Callable[[str], bool]) -> dict[str, object]:
    import traceback

    steps = [step for step in _steps(error) if not re.search("^<frozen|/_docagent/", file_of(step.tb_frame))]
    first = next((at for at, step in enumerate(steps) if is_example(file_of(step.tb_frame))), 0)
    trouble, name = _trouble(error)
    for cause in _causes(error) if trouble == "other" else ():
        if _trouble(cause)[0] in _PASSED_ON:
            trouble, name = _trouble(cause)
            break
    is_deliberate = bool(steps) and _is_raise(steps[-1])
    if trouble == "no member" and steps[1:] and steps[-1].tb_frame.f_code.co_name == "__getattr__":
        steps.pop()  # It only says, on the object's behalf, that there is no such member.
    frames = [(file_of(step.tb_frame), step.tb_lineno or 0) for step in steps[first:]]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append((error.filename, error.lineno))
    shown = [text for text in traceback.format_tb(steps[first]) if "<frozen" not in text] if steps else []
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "text": "".join(traceback.format_exception_only(type(error), error))[:4000],
        "trouble": trouble,
        "name": name,
        "frames": frames,
        "traceback": "".join(shown[-_FRAMES_SHOWN:]),
        "deliberate": is_deliberate,
    }


def _trouble(error: BaseException) -> tuple[str, str]:
    files = [file_of(step.tb_frame) for step in _steps(error)] or [""]
    text = str(error.args[0]) if error.args and isinstance(error.args[0], str) else ""
    if isinstance(error, NameError):
        return "undefined", "".join(re.findall(r"'(\w+)'", text)[:1])
    if isinstance(error, ImportError):
        member = _NO_MEMBER.search(text)
        if "tkinter" in (error.name or "") or "cannot open shared object" in text:
            return "withheld", ""
        return ("no member", f"{member[2]}.{member[1]}") if member else ("no module", error.name or "")
    if isinstance(error, AttributeError):
        return "no member", _missing_member(error, text)
    if isinstance(error, TypeError) and (call := _BAD_CALL.search(text)):
        return "bad call", re.sub(r"\.__(?:init|new|call)__$", "", call[1])
    if isinstance(error, KeyError) and re.search(r"\bos\b(?:\.py|>)$", files[-1]):
        return "no variable", text
    is_outside = isinstance(error, PermissionError) or "subprocess" in files[-1] or "multiprocessing" in files[-1]
    lacks_part = type(error).__name__ == "TclError" or text == "unsupported locale setting"
    if lacks_part or (isinstance(error, OSError) and is_outside and error.errno):
        return "withheld", ""
    if isinstance(error, FileNotFoundError) or (isinstance(error, OSError) and isinstance(error, LookupError)):
        return "no file", str(error.filename or text.rpartition(" ")[2].strip("'\"."))
    kinds = {SyntaxError: "syntax", EOFError: "no input", SystemExit: "exit"}
    return next((trouble for kind, trouble in kinds.items() if isinstance(error, kind)), "other"), ""


def _missing_member(error: AttributeError, text: str) -> str:
    """Before Python 3.10 only the message tells, and it has the class's bare name."""
    name, owner = getattr(error, "name", None), getattr(error, "obj", None)
    if name and type(owner) is type(sys):
        return f"{owner.__name__}.{name}"
    if name and owner is not None:
        kind = owner if issubclass(type(owner), type) else type(owner)
        return f"{kind.__module__}.{kind.__name__}.{name}"
    found = _NO_ATTRIBUTE.search(text)
    return f"{found[1] or found[2] or found[3]}.{found[4]}" if found else ""


def _steps(error: BaseException) -> Iterator[TracebackType]:
    step = error.__traceback__
    while step:
        yield step
        step = step.tb_next


def _causes(error: BaseException) -> Iterator[BaseException]:
    cause: BaseException | None = error
    for _ in range(20):
        if cause is not None and (cause := cause.__cause__ or cause.__context__) is not None:
            yield cause


def _is_raise(step: TracebackType) -> bool:
    return opcode.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"
