"""Watches example code: which lines complete, what they call, which errors a framework hides, and what they need."""

from __future__ import annotations

import atexit
import json
import opcode
import os
import random
import sys
import threading
from types import FrameType
from typing import Any

from .errors import CannotRun, describe, file_of

PROJECT = os.path.join(os.environ.get("DOCAGENT_PROJECT", ""), "")
_LIBRARY = os.path.join(os.environ.get("DOCAGENT_LIBRARY", ""), "")
_EXAMPLES = ("<block ", "<typed>", PROJECT)
_NOT_AN_ERROR = (StopIteration, StopAsyncIteration, Warning)
_LOCAL_HOSTS = (None, "", "localhost", "127.0.0.1", "0.0.0.0", "::1", "::")
_TAKES_ANY_ARGUMENTS = 0x04
_MOST_ERRORS = 200

_dumps, _write = json.dumps, os.write  # An example may replace them.
_get_trace, _set_trace = sys.gettrace, sys.settrace
_told: set[object] = set()
_errors: list[BaseException] = []  # Kept alive, so that their ids stay their own.
_lots: list[object] = []
_events = -1


def emit(event: str, **fields: object) -> None:
    _write(_events, _dumps({"event": event, **fields}).encode() + b"\n")


def is_example(file: str) -> bool:
    return file.startswith(_EXAMPLES)


def start() -> None:
    global _events
    _events = os.open(os.environ["DOCAGENT_EVENTS"], os.O_WRONLY | os.O_APPEND)
    sys.addaudithook(_audit)
    atexit.register(_set_trace, None)  # As Python ends, it empties this module before the last `__del__` runs.
    threading.settrace(_enter)
    _set_trace(_enter)
    _hide_tracing()


def _hide_tracing() -> None:
    """Libraries take a tracer for a debugger, and then log more or wait longer than they would for a reader."""

    def gettrace() -> Any:
        return None if _get_trace() is _enter else _get_trace()

    def settrace(function: Any) -> None:
        _set_trace(function or _enter)  # Doctest puts back what it was told was there.

    vars(sys).update(gettrace=gettrace, settrace=settrace)


def start_request() -> None:
    _told.clear()
    _errors.clear()
    _lots[:] = [random.getstate()]
    _set_trace(_enter)


def end_request() -> None:
    _set_trace(None)
    if _lots != [random.getstate()]:
        _tell_once("chance")


def report(error: BaseException, fate: str) -> None:
    if len(_errors) < _MOST_ERRORS or fate == "uncaught":
        _errors.append(error)
        emit("error", id=f"{os.getpid()}-{id(error)}", fate=fate, **describe(error, is_example))


def has_told() -> bool:
    return bool(_told)


def _tell_once(event: str, **fields: object) -> None:
    if (key := (event, *fields.values())) not in _told:
        _told.add(key)
        emit(event, **fields)


def _enter(frame: FrameType, event: str, argument: Any) -> Any:
    file = frame.f_code.co_filename
    if file.startswith(_LIBRARY):
        _note_call(frame)
    elif file.endswith("/random.py"):
        caller = frame.f_back
        is_token = isinstance(frame.f_locals.get("self"), random.SystemRandom)  # Two runs never agree on one.
        if caller and caller.f_code.co_filename.startswith((_LIBRARY, *_EXAMPLES)) and not is_token:
            _tell_once("chance")
    elif file.startswith(("<", PROJECT)) and is_example(file_of(frame)):
        return _tracer(file_of(frame), frame.f_code.co_name)
    return None


def _note_call(frame: FrameType) -> None:
    caller = frame.f_back
    if caller and caller.f_code.co_flags & _TAKES_ANY_ARGUMENTS and not is_example(caller.f_code.co_filename):
        caller = caller.f_back  # A decorator's wrapper.
    if caller and caller.f_code.co_filename.startswith(("<", PROJECT)) and is_example(file_of(caller)):
        code = frame.f_code
        _tell_once("called", file=code.co_filename, line=code.co_firstlineno, name=code.co_name)


def _tracer(file: str, function: str) -> Any:
    raised: list[BaseException] = []

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            _tell_once("progress", file=file, function=function, line=frame.f_lineno or 0, failed=False)
        elif event == "exception" and _is_an_error(argument[1]):
            _tell_once("progress", file=file, function=function, line=frame.f_lineno or 0, failed=True)
            raised[:] = [argument[1].with_traceback(argument[2])]
            report(raised[0], "caught")
        elif event == "return" and raised and _is_unwinding(frame) and not function.startswith("__"):
            report(raised[0], "hidden")
        return trace

    return trace


def _is_an_error(raised: BaseException) -> bool:
    return isinstance(raised, (Exception, CannotRun)) and not isinstance(raised, _NOT_AN_ERROR)


def _is_unwinding(frame: FrameType) -> bool:
    return not opcode.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME"))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """The sandbox refuses these anyway. Ending the example saves its retries, and keeps a fallback off the page."""
    if event not in ("socket.connect", "socket.bind", "socket.getaddrinfo"):
        return
    socket = sys.modules["_socket"]
    address = arguments if event == "socket.getaddrinfo" else arguments[1]
    if not isinstance(address, tuple) or (event == "socket.connect" and arguments[0].type == socket.SOCK_DGRAM):
        return  # A Unix socket, or the usual way to ask for the machine's own address.
    host = address[0].decode() if isinstance(address[0], bytes) else address[0]
    is_local = host in _LOCAL_HOSTS or host == socket.gethostname()
    if is_local and ("DOCAGENT_NOTICES" in os.environ or event == "socket.getaddrinfo"):
        return
    if _is_importing(sys._getframe(1)):  # Some modules probe the network as they load.
        raise OSError("the network is off")
    emit("needs", what="server" if event == "socket.bind" else "network")
    raise CannotRun


def _is_importing(frame: FrameType | None) -> bool:
    """Whether the nearest top-level code is that of a package which is being imported."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return bool(frame and frame.f_globals.get("__name__") != "__main__" and not is_example(file_of(frame)))
