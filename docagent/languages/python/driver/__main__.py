"""Reads a job on stdin, runs each of its programs in a forked process, and writes one JSON line for each event."""

from __future__ import annotations

import gc
import json
import os
import sys
import traceback  # noqa: F401 (Loaded once, before any fork.)
from contextlib import suppress
from importlib import import_module
from typing import Any, TextIO

from .clock import clock_offset, set_clock
from .program import Program


def main() -> None:
    job = json.load(sys.stdin)
    events = open(os.dup(1), "w", encoding="ascii", buffering=1)  # noqa: SIM115
    job.update(offset=clock_offset(job["seed"]), environment=dict(os.environ))
    set_clock(job["offset"], job["seed"])
    del sys.path[0]
    for module in job["preload"]:
        with suppress(BaseException):
            import_module(module)
    gc.freeze()  # Forks then share these pages instead of copying them.
    for program in job["programs"]:
        if program is not job["programs"][-1] and os.fork():
            os.wait()
        else:
            _run(job, program, events)
            os._exit(0)  # Without waiting for threads that an example left running.


def _run(job: dict[str, Any], plan: dict[str, Any], events: TextIO) -> None:
    process, program = os.getpid(), Program(job, plan["folder"])
    for task in plan["tasks"]:
        print("\n" + json.dumps({"task": task["id"]}), file=events)
        result = program.run(task)
        if os.getpid() != process:  # The example forked.
            return
        print(json.dumps({"task": task["id"], **result}), file=events)
    for task in plan["tasks"]:
        if task["lookups"]:
            print(json.dumps({"task": task["id"], "answers": program.look_up(task["lookups"])}), file=events)


main()
