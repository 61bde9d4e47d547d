"""Types into programs. They share one terminal as their input, which the sandbox opened."""

import os
import re
import struct
import subprocess
import time
from contextlib import suppress

from .actions import Typing
from .processes import Process

_QUESTION = re.compile(r"[:?>\])›] ?$")
_PAUSE = 0.05  # A program that has left a line unfinished for this long may be asking.
_PAUSE_UNANSWERED = 0.3
_SILENCE = 3.0  # A program may also read without asking.
_END_OF_INPUT = "\x04"


class Keyboard:
    def __init__(self) -> None:
        ends = os.environ.get("DOCAGENT_TERMINAL")
        self._keys, self.terminal = map(int, ends.split(",")) if ends else (-1, subprocess.DEVNULL)
        if ends:
            os.set_blocking(self._keys, False)

    @property
    def exists(self) -> bool:
        return self._keys >= 0

    @property
    def is_unread(self) -> bool:
        import fcntl
        import termios

        return bool(struct.unpack("i", fcntl.ioctl(self.terminal, termios.FIONREAD, bytes(4)))[0])

    @property
    def is_echoing(self) -> bool:
        """Not while a program asks for a password."""
        import termios

        return bool(termios.tcgetattr(self.terminal)[3] & termios.ECHO)

    def type(self, text: str) -> None:
        with suppress(OSError):
            os.read(self._keys, 65536)  # The terminal's own echo, which nobody looks at.
        with suppress(OSError):
            os.write(self._keys, text.encode())

    def forget(self) -> None:
        """Takes back what no program has read."""
        if self.exists:
            import termios

            termios.tcflush(self.terminal, termios.TCIFLUSH)


class Answers:
    """Answers one program's questions. An answer counts, and is shown, only once the program has read it."""

    def __init__(self, keyboard: Keyboard, process: Process, typing: Typing) -> None:
        self._keyboard = keyboard
        self._process = process
        self._given = typing.given.splitlines()
        self._shown = typing.shown.split("\n")
        self._typed_at = time.monotonic()
        self._waiting: tuple[int, str, str] | None = None  # Where its echo belongs, the echo, and the question.

    def attend(self, *, may_end: bool, at_prompt: bool) -> None:
        """`may_end` allows closing the input of a program for which the page has no answer.

        At a prompt, silence is no reason to: a slow statement would leave that key unread, and end the session.
        """
        if not self._keyboard.exists or self.settle():
            return
        question = self._process.last_line
        quiet = time.monotonic() - max(self._process.last_printed, self._typed_at)
        if quiet < _PAUSE:
            return
        is_asking = quiet > _PAUSE_UNANSWERED and _QUESTION.search(question)
        if question.strip() and (answer := self._answer_to(question)) is not None:
            echo = f"{answer}\n" if self._keyboard.is_echoing else ""
            self._waiting = len(self._process.printed), echo, question
            self._type(f"{answer}\n")
        elif may_end and (is_asking or (quiet > _SILENCE and not at_prompt)):
            self._type("".join(f"{line}\n" for line in self._given) + _END_OF_INPUT)
            self._given = []

    def settle(self) -> bool:
        """Whether the last answer is still unread. A program that prints on without reading it was not asking."""
        if not self._waiting:
            return False
        at, echo, question = self._waiting
        time.sleep(max(0.0, self._typed_at + _PAUSE - time.monotonic()))  # The terminal takes a moment to pass it on.
        if not self._keyboard.is_unread:
            self._process.printed[at:at] = echo.encode()
            self._use_up(question)
        elif len(self._process.printed) == at:
            return True
        self._keyboard.forget()
        self._waiting = None
        return False

    def _type(self, text: str) -> None:
        self._keyboard.type(text)
        self._typed_at = time.monotonic()

    def _answer_to(self, question: str) -> str | None:
        if self._given:
            return self._given[0]
        line = next((line for line in self._shown if line.startswith(question.rstrip())), None)
        return None if line is None else line[len(question.rstrip()) :].strip()

    def _use_up(self, question: str) -> None:
        del self._given[:1]
        used = next((at for at, line in enumerate(self._shown) if line.startswith(question.rstrip())), -1)
        del self._shown[: used + 1]
