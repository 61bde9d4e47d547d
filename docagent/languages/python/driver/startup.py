"""Prepares each Python process that runs example code, including those that a console command starts."""

from __future__ import annotations

import atexit
import builtins
import faulthandler
import json
import os
import random
import sys
import threading

from .clock import set_clock
from .watch import CannotRun, Watch

SETTINGS = "DOCAGENT_RUN"  # The variable that tells a command's processes how to prepare.


def echo_typing() -> None:
    """A terminal shows what the reader types, and a pipe does not."""
    read = builtins.input

    def input(prompt: object = "") -> str:
        line = read(prompt)
        if sys.stdin is sys.__stdin__:
            print(line)
        return line

    builtins.input = input


def in_command() -> None:
    if SETTINGS not in os.environ:
        return
    settings = json.loads(os.environ[SETTINGS])
    set_clock(settings["offset"], settings["seed"])
    random.seed(settings["seed"])
    if settings["typing"]:
        echo_typing()
    watch = Watch(settings["folder"])

    def save_report() -> None:
        with open(settings["reports"], "a", encoding="utf-8") as file:
            print(json.dumps(watch.report(getattr(sys, "last_value", None))), file=file)

    def end_with_thread(failure: threading.ExceptHookArgs) -> None:
        """A reloader serves from a thread, and would wait for ever after that thread has ended."""
        if failure.exc_type is CannotRun:
            save_report()
            os._exit(1)
        show_failure(failure)

    show_failure, threading.excepthook = threading.excepthook, end_with_thread
    # Stopping a command kills only its shell, so the processes under it stop themselves.
    faulthandler.dump_traceback_later(settings["seconds"] + 1, exit=True)
    atexit.register(save_report)
    watch.start()
