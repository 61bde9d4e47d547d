"""Watches example code: which lines complete, which errors a framework hides, and what it wants that is withheld."""

from __future__ import annotations

import opcode
import os
import sys
import threading
from types import FrameType, TracebackType
from typing import Any

BLOCK_PREFIX = "<block "

_NETWORK_EVENTS = {"socket.connect", "socket.bind", "socket.getaddrinfo", "socket.sendto", "socket.__new__"}
_NOT_AN_ERROR = (StopIteration, StopAsyncIteration, Warning)
_FRAMES_SHOWN = 6


class CannotRun(BaseException):
    """Ends an example at once. As a BaseException it passes retry loops and error handlers."""


class Watch:
    def __init__(self, folder: str) -> None:
        self.folder = os.path.join(folder, "")
        self.started: set[tuple[str, str, int]] = set()  # File, function and line.
        self.failed: set[tuple[str, str, int]] = set()
        self._hidden: dict[int, tuple[BaseException, bool]] = {}  # With whether it left the example's code.
        self._reason = ""

    def start(self) -> None:
        sys.addaudithook(self._audit)
        threading.settrace(self._enter)
        self.resume()

    def resume(self) -> None:
        sys.settrace(self._enter)

    def is_example(self, file: str) -> bool:
        return file.startswith((BLOCK_PREFIX, self.folder))

    def is_importing(self, frame: FrameType | None) -> bool:
        """Whether the nearest top-level code is that of a package which is being imported."""
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        return bool(
            frame and frame.f_globals.get("__name__") != "__main__" and not self.is_example(frame.f_code.co_filename)
        )

    def report(self, error: BaseException | None = None) -> dict[str, Any]:
        """What happened since the last report, as JSON. `error` is what ended the code."""
        causes = list(_chain(error))
        hidden = [
            {**self.describe(seen), "escaped": escaped}
            for seen, escaped in list(self._hidden.values())[:20]
            if not any(seen is cause for cause in causes)
        ]
        lines = {name: [self._named(*place) for place in getattr(self, name).copy()] for name in ("started", "failed")}
        report = {"error": error and self.describe(error), "hidden": hidden, "reason": self._reason, **lines}
        self.started, self.failed, self._hidden, self._reason = set(), set(), {}, ""
        return report

    def describe(self, error: BaseException) -> dict[str, Any]:
        import traceback

        steps = list(_steps(error.__traceback__))
        ours = [index for index, step in enumerate(steps) if self.is_example(_file(step))] or [len(steps)]
        beyond = [_file(step) for step in steps[ours[-1] + 1 :]]
        frames = traceback.format_tb(steps[ours[0]])[-_FRAMES_SHOWN:] if steps[ours[0] :] else []
        return {
            "kinds": [kind.__name__ for kind in type(error).__mro__],
            "causes": [kind.__name__ for cause in _chain(error) for kind in type(cause).__mro__],
            "builtin": type(error).__module__ == "builtins",
            "text": "".join(traceback.format_exception_only(type(error), error)),
            "frames": "".join(frames),
            "places": [self._named(_file(step), "", step.tb_lineno) for step in steps if self.is_example(_file(step))],
            "deliberate": bool(steps) and self.is_example(_file(steps[-1])) and _is_raise(steps[-1]),
            "depth": len([file for file in beyond if not file.startswith("<frozen")]),
            "in_system": any("multiprocessing" in _file(step) or "tkinter" in _file(step) for step in steps),
            "in_server": any("serv" in os.path.basename(_file(step)) for step in steps),
            "name": str(getattr(error, "name", None) or ""),
            "owners": _owners(getattr(error, "obj", None)),
        }

    def _named(self, file: str, function: str, line: int) -> tuple[str, str, int]:
        return file.replace(self.folder, "", 1).replace(os.sep, "/"), function, line

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith((BLOCK_PREFIX, self.folder)):
            return None
        raised: list[Any] = []

        def trace(frame: FrameType, event: str, argument: Any) -> Any:
            place = (code.co_filename, code.co_name, frame.f_lineno)
            if event == "line":
                self.started.add(place)
            elif event == "exception" and isinstance(argument[1], Exception):
                if not isinstance(argument[1], _NOT_AN_ERROR):
                    self.failed.add(place)
                    self._note(argument[1], escaped=False)
                    raised[:] = [argument[1]]
            elif event == "return" and raised and _is_unwinding(frame) and not code.co_name.startswith("__"):
                self._note(raised[0], escaped=True)
            return trace

        return trace

    def _note(self, error: BaseException, escaped: bool) -> None:
        if len(self._hidden) < 1000:
            self._hidden[id(error)] = error, escaped

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _NETWORK_EVENTS:
            return
        socket = sys.modules["_socket"]
        if event == "socket.__new__" and arguments[1] not in (socket.AF_INET, socket.AF_INET6):
            return
        if self.is_importing(sys._getframe(1)):  # Some modules probe the network as they load.
            raise OSError("the network is off")
        callers = [f"{code.co_name} {os.path.basename(code.co_filename)}" for code in _calls(sys._getframe(1))]
        serving = event == "socket.bind" or any("serv" in caller or "listen" in caller for caller in callers)
        self._reason = self._reason or ("server" if serving else "network")
        raise CannotRun


def _calls(frame: FrameType | None) -> Any:
    while frame and frame.f_code.co_name != "<module>":
        yield frame.f_code
        frame = frame.f_back


def _steps(step: TracebackType | None) -> Any:
    while step:
        yield step
        step = step.tb_next


def _chain(error: BaseException | None) -> Any:
    for _ in range(20):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _file(step: TracebackType) -> str:
    return step.tb_frame.f_code.co_filename


def _is_raise(step: TracebackType) -> bool:
    return opcode.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"


def _is_unwinding(frame: FrameType) -> bool:
    return not opcode.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME"))


def _owners(value: object) -> list[str]:
    """Where an object that lacked an attribute comes from: its own path, then those of its base classes."""
    if type(value) is type(sys):
        return [value.__name__]
    kind: Any = value if issubclass(type(value), type) else type(value)
    return [f"{base.__module__}.{base.__name__}" for base in kind.__mro__]
