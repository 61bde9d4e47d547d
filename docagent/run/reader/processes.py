"""Programs that the reader started, and the files that they write to."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_POSIX = os.name == "posix"


class Growing:
    """A file that others add to."""

    def __init__(self, folder: Path) -> None:
        handle, self.path = tempfile.mkstemp(dir=folder)
        self._file = os.fdopen(handle, "rb", buffering=0)
        self._unfinished = b""

    def more(self) -> bytes:
        return self._file.read(1_000_000)

    def skip_to_end(self) -> None:
        self._file.seek(0, os.SEEK_END)

    def lines(self) -> list[str]:
        *whole, self._unfinished = (self._unfinished + self.more()).split(b"\n")
        return [line.decode(errors="replace") for line in whole]


class Process:
    """It leads a process group. Both of its streams go to one file, so that their order is the true one."""

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: int, logs: Path) -> None:
        self._log = Growing(logs)
        self.printed = bytearray()
        self.last_printed = time.monotonic()
        self._taken = 0
        with Path(self._log.path).open("ab") as log:
            self._process = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=stdin, stdout=log, stderr=log, process_group=0 if _POSIX else None
            )
        self.group = self._process.pid

    @property
    def status(self) -> int | None:
        return self._process.poll()

    @property
    def untaken(self) -> int:
        return len(self.printed) - self._taken

    @property
    def last_line(self) -> str:
        """What it has printed of a line that it has not ended."""
        return self.printed[max(self._taken, len(self.printed) - 500) :].rpartition(b"\n")[2].decode(errors="replace")

    def read(self) -> None:
        if more := self._log.more():
            self.printed += more
            self.last_printed = time.monotonic()

    def take(self) -> str:
        """What it has printed since this was last asked."""
        self.read()
        text, self._taken = self.printed[self._taken :], len(self.printed)
        return text.decode(errors="replace")

    def discard(self) -> None:
        """Passes over all that it has printed, which may be more than one read takes."""
        self._log.skip_to_end()
        self._taken = len(self.printed)

    def signal(self, name: str) -> None:
        with suppress(OSError):
            if _POSIX:
                os.killpg(self.group, getattr(signal, name))
            else:
                self._process.kill()

    def stop(self) -> None:
        """Ctrl-C, and then no mercy."""
        self.signal("SIGCONT")
        self.signal("SIGINT")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.signal("SIGKILL")
        self._process.wait()
