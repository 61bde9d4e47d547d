"""The live interpreter. It runs requests one by one in a real `__main__`."""

from __future__ import annotations
import __future__

import importlib
import json
import linecache
import os
import signal
import sys
import time
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import watch
from .copies import continue_in_copies
from .errors import show
from .startup import find_own_projects

_TOP_LEVEL_AWAIT = 0x2000
_IS_COROUTINE = 0x80
_LONGEST_VALUE = 10_000
_sleep = time.sleep  # An example may replace it.


class Program:
    def __init__(self) -> None:
        self._flags = 0
        self._loop: Any = None
        self._saved_at: dict[str, float] = {}
        self._own = sys.modules["__main__"]
        self._main = sys.modules["__main__"] = types.ModuleType("__main__")
        self._main.__file__ = os.path.join(os.getcwd(), "example.py")
        sys.argv = ["example.py"]
        sys.path[0] = ""

    def run(self, request: dict[str, Any]) -> bool:
        """Whether it failed."""
        for name, value in request["variables"].items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})
        if request["folder"]:
            os.chdir(request["folder"])
        if "text" in request:
            self._start_block(request)
        watch.start_request()
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self._execute(request)
        except SystemExit as ending:
            if not isinstance(ending.code, (int, type(None))):
                print(ending.code, file=sys.stderr)
            if ending.code:
                watch.report(ending, "uncaught")
            return True  # Nothing after it runs, whatever its status.
        except BaseException as error:
            watch.report(error, "uncaught")
            show(error, request["at_prompt"])
            return True
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            watch.end_request()
            self._note_saved_files()
        return False

    def _start_block(self, request: dict[str, Any]) -> None:
        file, text = request["file"], request["text"]
        linecache.cache[file] = len(text), None, text.splitlines(True), file
        find_own_projects()
        importlib.invalidate_caches()
        if any(_changed_at(name) != when for name, when in self._saved_at.items()):  # The page saved one of them again.
            for name in self._saved_at:
                sys.modules.pop(name, None)
        for line in request["supplied"]:
            with suppress(Exception):
                exec(line, vars(self._main))

    def _note_saved_files(self) -> None:
        if os.listdir(watch.PROJECT) or self._saved_at:
            self._saved_at = {
                name: when for name in list(sys.modules) if name != "__main__" and (when := _changed_at(name))
            }

    def _execute(self, request: dict[str, Any]) -> None:
        source = "\n" * (request["line"] - 1) + request["code"] + "\n"
        flags = self._flags | (_TOP_LEVEL_AWAIT if request["may_await"] else 0)
        code = compile(source, request["file"], request["mode"], flags, dont_inherit=True)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        value = eval(code, vars(self._main))
        if code.co_flags & _IS_COROUTINE:
            self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
            value = self._loop.run_until_complete(value)
        if "binds" in request:
            value = vars(self._main)[request["binds"]]
        if request["mode"] == "eval" or "binds" in request:
            with suppress(Exception):
                watch.emit("value", line=request["line"], text=repr(value)[:_LONGEST_VALUE])


def _changed_at(name: str) -> float:
    """0 unless the module is one of the page's own files."""
    module = sys.modules.get(name)
    file = vars(module).get("__file__") if type(module) is types.ModuleType else None
    with suppress(OSError):
        return os.stat(file).st_mtime_ns if isinstance(file, str) and watch.is_example(file) else 0
    return 0


def _requests() -> Iterator[dict[str, Any]]:
    with open(os.environ["DOCAGENT_REQUESTS"], encoding="ascii") as file:
        line, pause = "", 0.0001
        while True:
            line += file.readline()
            if line.endswith("\n"):
                yield json.loads(line)
                line, pause = "", 0.0001
            else:
                _sleep(pause)
                pause = min(pause * 1.2, 0.01)


def main() -> None:
    program = Program()
    if "DOCAGENT_BASE" in os.environ:
        continue_in_copies(os.environ.pop("DOCAGENT_BASE"))
    process = os.getpid()
    for request in _requests():
        failed = program.run(request)
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        if os.getpid() != process:  # The example forked.
            os._exit(0)
        watch.emit("done", failed=failed)


main()
