"""Speeds up long stretches of parsing. Forking needs no start-up and takes any function."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

T = TypeVar("T")


def cores() -> int:
    """Only Linux counts: Windows cannot fork, and macOS's libraries may not survive it."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


@contextmanager
def without_collection() -> Iterator[None]:
    """A survey makes many small objects and no cycles, and the collector would look through them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Or the next collection would look through them all.
        if was_enabled:
            gc.enable()


@contextmanager
def in_background(work: Callable[[], T], *, niceness: int = 0) -> Iterator[Callable[[], T]]:
    """Starts `work` and yields a function that waits for its result. If it fails there, it is done again here.

    With `niceness`, it gives way to work that is needed sooner.
    """
    reader, writer = os.pipe()
    pid = _fork() if cores() > 1 else None
    if pid == 0:
        os.close(reader)
        _serve(work, writer, niceness)
    os.close(writer)

    def result() -> T:
        try:
            value: T
            value, notes = pickle.loads(pipe.read())
        except (EOFError, pickle.UnpicklingError):
            return work()
        for level, message in notes:
            logging.getLogger(__name__).log(level, "%s", message)
        return value

    try:
        with os.fdopen(reader, "rb") as pipe:
            yield result
    finally:
        if pid:
            os.kill(pid, signal.SIGTERM)
            os.waitpid(pid, 0)


def _fork() -> int | None:
    # A child inherits the locks that other threads hold. It needs none of the spinner's, which is a daemon.
    if [thread for thread in threading.enumerate() if not thread.daemon] != [threading.current_thread()]:
        return None
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        try:
            return os.fork()
        except OSError:
            return None


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.kept.append((record.levelno, record.getMessage()))


def _serve(work: Callable[[], object], writer: int, niceness: int) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.nice(niceness)
        gc.disable()
        logger, notes = logging.getLogger("docagent"), _Notes()
        logger.handlers, logger.propagate = [notes], False
        with os.fdopen(writer, "wb") as pipe:
            pickle.dump((work(), notes.kept), pipe)
    finally:
        os._exit(0)
