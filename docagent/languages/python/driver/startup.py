"""Prepares each Python process of a run, including those that a command starts."""

from __future__ import annotations

import atexit
import os
import random
import site
import sys
import threading
from types import TracebackType

from . import watch
from .errors import CannotRun, show


def prepare() -> None:
    if "DOCAGENT_EVENTS" not in os.environ:
        return
    if shift := int(os.environ.get("DOCAGENT_SHIFT", 0)):
        from .clock import move_clock

        move_clock(shift)
    random.seed(int(os.environ.get("DOCAGENT_SEED", 0)))
    show_in_thread = threading.excepthook

    def end_thread(failure: threading.ExceptHookArgs) -> None:
        """A reloader serves from a thread, and would wait for ever after that thread has ended."""
        if failure.exc_type is CannotRun and "DOCAGENT_NOTICES" not in os.environ:
            os._exit(1)
        show_in_thread(failure)

    sys.excepthook, threading.excepthook = _end, end_thread
    if "DOCAGENT_TERMINAL" in os.environ:
        # The run's programs share a terminal that controls none of them. A reader's program is in its foreground.
        foreground_of = os.tcgetpgrp
        os.tcgetpgrp = lambda file: os.getpgrp() if os.isatty(file) else foreground_of(file)
    atexit.register(_report_last_error)
    find_own_projects()
    watch.start()


def find_own_projects() -> None:
    """Those that the page has had the reader install."""
    folder = os.path.normpath(os.path.join(watch.PROJECT, "..", ".local", "site"))
    if os.path.isdir(folder):
        site.addsitedir(folder)


def _end(kind: type[BaseException], error: BaseException, steps: TracebackType | None) -> None:
    watch.report(error, "uncaught")
    show(error, at_prompt=hasattr(sys, "ps1"))


def _report_last_error() -> None:
    """Some libraries show an uncaught error in their own way."""
    error = getattr(sys, "last_value", None)
    if error and sys.excepthook is not _end and not hasattr(sys, "ps1"):
        watch.report(error, "uncaught")
