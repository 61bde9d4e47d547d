"""A file that lives only in memory."""

import ctypes
import os

_CLOSE_ON_EXEC = 1


def memory_file(name: str) -> int:
    """As `os.memfd_create`, which conda's Pythons lack since they are built for an old C library."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
