"""A system call that the filter has held back, and the kernel's way to answer it: see seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyseccomp import Arch, resolve_syscall  # type: ignore[import-untyped]

CURRENT_FOLDER = -100  # AT_FDCWD

_RECEIVE, _SEND, _STILL_WAITING, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_PATH_MAX = 4096


def failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class Call:
    """Making one waits for the next call. The thread that made it sleeps until it is answered."""

    def __init__(self, listener: int) -> None:
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, notification)
        identity, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        self._listener = listener
        self._identity: int = identity
        self.pid: int = pid
        self.name: str = resolve_syscall(Arch.NATIVE, number).decode()
        self.pointers: list[int] = arguments
        self.numbers = [ctypes.c_int(argument).value for argument in arguments]

    @property
    def group(self) -> int:
        return os.getpgid(self.pid)

    def read(self, pointer: int, size: int) -> bytes:
        with self._memory() as memory:
            data = os.pread(memory, size, pointer)
        if len(data) < size:
            raise failure(errno.EFAULT)
        return data

    def read_path(self, pointer: int) -> str:
        with self._memory() as memory:
            return os.fsdecode(os.pread(memory, _PATH_MAX, pointer).partition(b"\0")[0])

    def write(self, pointer: int, data: bytes) -> None:
        with self._memory() as memory:
            os.pwrite(memory, data, pointer)

    def descriptor(self, number: int) -> Path:
        """A link to what the caller has open under this number."""
        link = Path(f"/proc/{self.pid}/cwd" if number == CURRENT_FOLDER else f"/proc/{self.pid}/fd/{number}")
        if not link.is_symlink():
            raise failure(errno.EBADF)
        return link

    def give(self, descriptor: int, flags: int) -> int:
        """Opens a copy of the keeper's descriptor in the caller, and returns its number there."""
        request = struct.pack("QIIII", self._identity, 0, descriptor, 0, flags & os.O_CLOEXEC)
        return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request)))

    def answer(self, result: int | None) -> None:
        """A negative result is an error's number. None lets the kernel make the call after all.

        The program can change its memory and descriptors meanwhile, so None is only for calls that are then harmless.
        """
        if result is None:
            response = struct.pack("QqiI", self._identity, 0, 0, _CONTINUE)
        else:
            response = struct.pack("QqiI", self._identity, max(result, 0), min(result, 0), 0)
        with suppress(FileNotFoundError):  # The caller was killed.
            fcntl.ioctl(self._listener, _SEND, response)

    @contextmanager
    def _memory(self) -> Iterator[int]:
        memory = os.open(f"/proc/{self.pid}/mem", os.O_RDWR)
        try:
            # Had the caller died, its number might now be another process's.
            fcntl.ioctl(self._listener, _STILL_WAITING, struct.pack("Q", self._identity))
            yield memory
        finally:
            os.close(memory)
