"""Results on stdout, progress on stderr. Repository and model text is never allowed to steer the terminal."""

import io
import json
import logging
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# GitHub's runners obey such text wherever a log holds it.
_WORKFLOW_COMMAND = re.compile(r"(?m)(?<=^:)(?=:)|(?<=\s:)(?=:[\w-]+(?: .*)?::)|(?<=##)(?=\[)")


def inert(text: str) -> str:
    return _WORKFLOW_COMMAND.sub(" ", _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text))


class _Progress(logging.Handler):
    """On a terminal each note replaces the last beside a spinner. Warnings, and all notes in a pipe, are lines."""

    spinner: "Status | None" = None

    def __init__(self) -> None:
        super().__init__()
        self.warned: set[str] = set()  # A run may survey the library more than once.

    def emit(self, record: logging.LogRecord) -> None:
        text = inert(record.getMessage())
        if record.levelno == logging.INFO and sys.stderr.isatty():
            self._spin(text)
        elif text not in self.warned:
            self.warned |= {text} if record.levelno == logging.WARNING else set()
            self.clear()
            print(f"error: {text}" if record.levelno >= logging.ERROR else text, file=sys.stderr, flush=True)

    def _spin(self, text: str) -> None:
        from rich.console import Console
        from rich.text import Text

        if self.spinner is None:
            self.spinner = Console(stderr=True).status(Text(text))
            self.spinner.start()
        self.spinner.update(Text(text))

    def clear(self) -> None:
        if self.spinner:
            self.spinner.stop()
            self.spinner = None


_progress = _Progress()
stop_progress = _progress.clear


def start() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("docagent")
    logger.setLevel(logging.INFO)
    _progress.warned.clear()
    logger.addHandler(_progress)
    logger.propagate = False


def show(text: str) -> None:
    stop_progress()
    print(inert(text))


def show_json(value: object) -> None:
    stop_progress()
    print(json.dumps(value, indent=2, default=str))
