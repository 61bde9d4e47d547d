"""File watching. Landlock does not guard inotify, which would tell a program the names of files anywhere."""

import ctypes
import errno
import os
import re
from pathlib import Path

from docagent.sandbox.linux.calls import Call, failure
from docagent.sandbox.linux.files import Files
from docagent.sandbox.linux.memory_file import memory_file

_MOST_WATCHERS = 16  # All of a user's programs share 128.
_DELETE_SELF, _DONT_FOLLOW = 0x400, 0x2000000
_libc = ctypes.CDLL(None, use_errno=True)


class Watches:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._watchers: dict[Path, int] = {}  # The keeper's copies, by the program's own link: all share one inode.
        self._unchanging = memory_file("unchanging")

    def create(self, call: Call) -> int:
        for link in [link for link in self._watchers if not _is_watcher(link)]:
            os.close(self._watchers.pop(link))
        if len(self._watchers) >= _MOST_WATCHERS:
            raise failure(errno.EMFILE)
        flags = call.numbers[0] if call.name == "inotify_init1" else 0
        watcher = _checked(_libc.inotify_init1(flags))
        number = call.give(watcher, flags)
        self._watchers[_link(call, number)] = watcher
        return number

    def add(self, call: Call) -> int:
        watcher = self._watchers.get(_link(call, call.numbers[0]))
        if watcher is None:
            raise failure(errno.EBADF)
        events = call.numbers[2]
        try:
            with self._files.find(call, call.read_path(call.pointers[1]), follow=not events & _DONT_FOLLOW) as file:
                return _checked(_libc.inotify_add_watch(watcher, bytes(file), events & ~_DONT_FOLLOW))
        except PermissionError:
            # Reloaders also watch the libraries that they import, which do not change during a run.
            return _checked(_libc.inotify_add_watch(watcher, b"/proc/self/fd/%d" % self._unchanging, _DELETE_SELF))


def _link(call: Call, number: int) -> Path:
    """Under the process, since the thread that made a watcher may not be the one that uses it."""
    (process,) = re.findall(rb"^Tgid:\s*(\d+)", Path(f"/proc/{call.pid}/status").read_bytes(), re.MULTILINE)
    return Path(f"/proc/{int(process)}/fd/{number}")


def _is_watcher(link: Path) -> bool:
    try:
        return str(link.readlink()) == "anon_inode:inotify"
    except OSError:
        return False


def _checked(result: int) -> int:
    if result < 0:
        raise failure(ctypes.get_errno())
    return result
