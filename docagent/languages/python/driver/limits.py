"""Captures what an example prints, and stops it in a way that lets the next one run."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from types import FrameType

_KEPT_BYTES = 16_000
_MOST_BYTES = 1_000_000
_POLL_SECONDS = 0.1
_IMPORT_SECONDS = 60


class Stopped(BaseException):
    pass


class Meter:
    """Limits the code inside `with`. Both streams share one file, so that their order is the true one."""

    def __init__(self, seconds: float, is_importing: Callable[[FrameType | None], bool]) -> None:
        self._seconds = seconds
        self._is_importing = is_importing
        self._start = self._deadline = 0.0
        self.renew_output()

    def renew_output(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        os.dup2(self._file.fileno(), 1)
        os.dup2(self._file.fileno(), 2)

    def take_output(self) -> str:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        self._file.seek(0)
        printed = self._file.read(_KEPT_BYTES)
        self._file.seek(0)  # The two streams share this position.
        self._file.truncate()
        return printed.decode(errors="replace")

    def __enter__(self) -> None:
        self._start = monotonic()
        self._set_deadline()
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, self._poll)
            signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)

    def __exit__(self, *_: object) -> None:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()

    def _set_deadline(self) -> None:
        self._deadline = monotonic() + self._seconds
        # This ends the process if the code is stuck in C or catches `Stopped`.
        faulthandler.dump_traceback_later(self._seconds + 2, exit=True, file=self._file)

    def _poll(self, _: int, frame: FrameType | None) -> None:
        if monotonic() < self._start + _IMPORT_SECONDS and self._is_importing(frame):  # Big libraries load slowly.
            self._set_deadline()
        if monotonic() > self._deadline:
            raise Stopped(f"it ran for more than {self._seconds:g} seconds")
        if os.fstat(self._file.fileno()).st_size > _MOST_BYTES:
            raise Stopped("it printed more than a megabyte")
