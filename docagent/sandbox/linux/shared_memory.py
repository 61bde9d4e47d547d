"""A job's own /dev/shm, where libc keeps semaphores and shared memory. The real one holds other programs' data."""

import errno
import os

from docagent.sandbox.linux.calls import Call, failure
from docagent.sandbox.linux.memory_file import memory_file

_FOLDER = "/dev/shm/"
_MOST_FILES = 256


class SharedMemory:
    """A call about any other path goes on to the kernel, where Landlock judges it as usual."""

    def __init__(self) -> None:
        self._files: dict[str, int] = {}

    def open(self, call: Call) -> int | None:
        at = 1 if call.name == "openat" else 0
        if not (path := _shared_path(call, at)):
            return None
        flags = call.numbers[at + 1]
        if flags & os.O_CREAT and (flags & os.O_EXCL or path not in self._files):
            self._check_room(path)
            self._files[path] = memory_file("shared")
        descriptor = os.open(f"/proc/self/fd/{self._find(path)}", os.O_RDWR | flags & os.O_TRUNC)
        try:
            return call.give(descriptor, flags)
        finally:
            os.close(descriptor)

    def link(self, call: Call) -> int | None:
        old, new = (_shared_path(call, at) for at in ((1, 3) if call.name == "linkat" else (0, 1)))
        if not (old and new):
            return None
        self._check_room(new)
        self._files[new] = os.dup(self._find(old))
        return 0

    def unlink(self, call: Call) -> int | None:
        if not (path := _shared_path(call, 1 if call.name == "unlinkat" else 0)):
            return None
        os.close(self._find(path))
        del self._files[path]
        return 0

    def _find(self, path: str) -> int:
        if path not in self._files:
            raise failure(errno.ENOENT)
        return self._files[path]

    def _check_room(self, path: str) -> None:
        if path in self._files:
            raise failure(errno.EEXIST)
        if len(self._files) >= _MOST_FILES:
            raise failure(errno.ENOSPC)


def _shared_path(call: Call, at: int) -> str | None:
    try:
        path = call.read_path(call.pointers[at])
    except OSError:  # A program may hide its memory, and must still reach its ordinary files.
        return None
    return path if path.startswith(_FOLDER) else None
