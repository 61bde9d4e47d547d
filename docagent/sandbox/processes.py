"""A job's processes: the session that its first process leads, or on Windows that process's descendants."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def members(leader: int) -> list[int]:
    found = []
    if sys.platform == "win32":
        with suppress(psutil.Error):
            found = [leader, *(child.pid for child in psutil.Process(leader).children(recursive=True))]
    else:
        for pid in psutil.pids():
            with suppress(OSError):
                if os.getsid(pid) == leader:
                    found.append(pid)
    return found


def groups(leader: int) -> set[int]:
    found = set()
    for pid in members(leader):
        with suppress(OSError):
            found.add(os.getpgid(pid))
    return found


def kill_group(group: int, leader: int) -> None:
    if group in groups(leader):
        _kill(-group)


def kill_all(leader: int) -> None:
    """Goes on until it finds no newcomer, since a process can start another group meanwhile."""
    killed: set[int] = set()
    while newcomers := set(members(leader)) - killed:
        for pid in newcomers:
            if sys.platform != "win32":
                with suppress(OSError):
                    _kill(-os.getpgid(pid))  # No fork can outrun a signal to the group.
            _kill(pid)
        killed |= newcomers


def memory(pid: int) -> int:
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


def open_files(pids: list[int]) -> Iterator[os.stat_result]:
    """Only Linux tells."""
    for pid in pids:
        with suppress(OSError):
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    yield link.stat()


def _kill(target: int) -> None:
    with suppress(OSError):
        os.kill(target, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
