"""Runs the blocks of one program, statement by statement, in a real `__main__`."""

from __future__ import annotations
import __future__

import importlib
import json
import linecache
import os
import random
import subprocess
import sys
import tempfile
import types
from contextlib import suppress
from pathlib import Path
from typing import Any

from .limits import Meter, Stopped
from .lookups import look_up
from .startup import SETTINGS, echo_typing
from .watch import Watch

_LONGEST_VALUE = 10_000


class Program:
    def __init__(self, job: dict[str, Any], folder: str) -> None:
        self._job = job
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        self._watch = Watch(folder)
        self._meter = Meter(job["seconds"], self._watch.is_importing)
        self._flags = 0
        self._main = sys.modules["__main__"] = types.ModuleType("__main__")
        self._main.__file__ = str(self._folder / "example.py")
        sys.argv = ["example.py"]
        sys.path.insert(0, folder)
        random.seed(job["seed"])
        echo_typing()
        self._watch.start()

    def run(self, task: dict[str, Any]) -> dict[str, Any]:
        """One report for each unit that was reached. Only a task that is to `go_on` does so after an error."""
        if task.get("save"):
            self._save(task["save"], task["source"])
        _feed(task["stdin"])
        file, source = task["file"], task["source"]
        linecache.cache[file] = len(source), None, source.splitlines(True), file
        for line in task["implied"]:
            self._execute({"line": 1, "source": line, "mode": "exec"}, "<implied>")
        reports = []
        for unit in task["units"]:
            report = self._command(unit, task["stdin"]) if "argv" in unit else self._execute(unit, file)
            reports.append(report)
            if (report["error"] or report.get("exited")) and not task["go_on"]:
                break
        return {"reports": reports}

    def look_up(self, lookups: list[Any]) -> list[dict[str, Any]]:
        sys.settrace(None)
        with suppress(BaseException), self._meter:
            return [look_up(*lookup) for lookup in lookups]
        return []

    def _save(self, name: str, source: str) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        replaced = path.exists()
        path.write_bytes(source.encode())
        if source.startswith("#!"):
            path.chmod(0o755)
        importlib.invalidate_caches()
        for module_name, module in list(sys.modules.items()) if replaced else ():
            file = vars(module).get("__file__") if type(module) is types.ModuleType else None
            if module is not self._main and file and self._watch.is_example(file):
                del sys.modules[module_name]

    def _execute(self, unit: dict[str, Any], file: str) -> dict[str, Any]:
        error: BaseException | None = None
        shown = ""
        source = "\n" * (unit["line"] - 1) + unit["source"] + "\n"
        try:
            with self._meter:
                code = compile(source, file, unit["mode"], self._flags, dont_inherit=True)
                self._flags |= code.co_flags & __future__.annotations.compiler_flag
                self._watch.resume()
                value = eval(code, vars(self._main))
                with suppress(Exception):
                    shown = "" if value is None else repr(value)[:_LONGEST_VALUE]
        except BaseException as caught:
            error = caught
        sys.settrace(None)
        exited = isinstance(error, SystemExit)
        if isinstance(error, SystemExit) and not isinstance(error.code, (int, type(None))):
            print(error.code, file=sys.__stderr__)
        report = self._watch.report(None if isinstance(error, SystemExit) and not error.code else error)
        stopped = str(error) if isinstance(error, Stopped) else ""
        return {**report, "output": self._meter.take_output(), "value": shown, "exited": exited, "stopped": stopped}

    def _command(self, unit: dict[str, Any], stdin: str) -> dict[str, Any]:
        handle, reports = tempfile.mkstemp()
        settings = {key: self._job[key] for key in ("offset", "seed", "seconds")}
        settings.update(folder=str(self._folder), reports=reports, typing=bool(stdin))
        environment = {**self._job["environment"], SETTINGS: json.dumps(settings)}
        stopped, status = "", 1
        try:
            with self._meter:
                status = subprocess.call(unit["argv"], cwd=self._folder, env=environment)
        except Stopped as error:
            stopped = str(error)
            self._meter.renew_output()  # What the shell started may still be printing.
        except OSError:
            return {**self._watch.report(), "output": "", "status": 1, "reason": "system"}
        with open(handle, encoding="utf-8") as file:
            found = [json.loads(line) for line in file]
        merged = {key: [item for one in found for item in one[key]] for key in ("started", "failed", "hidden")}
        firsts = {key: next((one[key] for one in found if one[key]), None) for key in ("error", "reason")}
        return {**merged, **firsts, "output": self._meter.take_output(), "status": status, "stopped": stopped}


def _feed(text: str) -> None:
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        os.dup2(file.fileno(), 0)
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc] # noqa: SIM115
