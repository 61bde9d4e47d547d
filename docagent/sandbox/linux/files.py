"""Changes to a file's mode, times and owner, which Landlock would allow anywhere. Here they stay in one folder."""

import errno
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docagent.sandbox.linux.calls import CURRENT_FOLDER, Call, failure

_NO_FOLLOW, _EMPTY_PATH = 0x100, 0x1000
_TIME_NOW, _TIME_UNCHANGED = (1 << 30) - 1, (1 << 30) - 2
_BILLION = 10**9


class Files:
    def __init__(self, scratch: str) -> None:
        self._scratch = Path(scratch).resolve()

    @contextmanager
    def find(self, call: Call, path: str, start: int = CURRENT_FOLDER, *, follow: bool = True) -> Iterator[Path]:
        """The file that the caller means, if it is in the scratch folder, by a name that nothing can redirect."""
        if path.startswith("/proc/self/"):
            path = path.replace("self", str(call.pid), 1)
        place = path if path.startswith("/") else call.descriptor(start) / path
        descriptor = os.open(place, os.O_PATH if follow else os.O_PATH | os.O_NOFOLLOW)
        try:
            pinned = Path(f"/proc/self/fd/{descriptor}")
            if not pinned.readlink().is_relative_to(self._scratch):
                raise failure(errno.EPERM)
            yield pinned
        finally:
            os.close(descriptor)

    def chmod(self, call: Call) -> int:
        with self._subject(call, flags_at=None) as (file, rest):
            file.chmod(call.numbers[rest] & 0o7777)
        return 0

    def chown(self, call: Call) -> int:
        """Like any ordinary user, a program can give a file only to itself."""
        with self._subject(call, flags_at=4) as (file, rest):
            owner, group = call.numbers[rest : rest + 2]
            if owner not in (-1, os.getuid()) or group not in (-1, os.getgid()):
                raise failure(errno.EPERM)
            os.chown(file, owner, group)
        return 0

    def utime(self, call: Call) -> int:
        with self._subject(call, flags_at=3) as (file, rest):
            if not call.pointers[rest]:
                os.utime(file)
            else:
                before = file.stat()
                accessed, modified = _times(call, call.pointers[rest])
                os.utime(file, ns=(_moment(*accessed, before.st_atime_ns), _moment(*modified, before.st_mtime_ns)))
        return 0

    @contextmanager
    def _subject(self, call: Call, flags_at: int | None) -> Iterator[tuple[Path, int]]:
        """The file that a call is about, and the place of its next argument. Each family has three spellings."""
        flags = 0
        if call.name in ("fchmod", "fchown"):
            start, path, rest = call.numbers[0], None, 1
        elif call.name.endswith("at"):
            start, path, rest = call.numbers[0], call.read_path(call.pointers[1]) if call.pointers[1] else None, 2
            if flags_at and call.name != "futimesat":
                flags = call.numbers[flags_at]
        else:
            start, path, rest = CURRENT_FOLDER, call.read_path(call.pointers[0]), 1
        if path == "" and not flags & _EMPTY_PATH:
            raise failure(errno.ENOENT)
        about_link = path and (call.name == "lchown" or flags & _NO_FOLLOW)
        with self.find(call, path or "", start, follow=not about_link) as file:
            yield file, rest


def _times(call: Call, pointer: int) -> list[tuple[int, int]]:
    """The access and change times, in seconds and nanoseconds."""
    if call.name == "utime":
        return [(seconds, 0) for seconds in struct.unpack("2q", call.read(pointer, 16))]
    scale = 1 if call.name == "utimensat" else 1000
    return [(seconds, part * scale) for seconds, part in struct.iter_unpack("2q", call.read(pointer, 32))]


def _moment(seconds: int, nanoseconds: int, before: int) -> int:
    if nanoseconds == _TIME_NOW:
        return time.time_ns()
    return before if nanoseconds == _TIME_UNCHANGED else seconds * _BILLION + nanoseconds
