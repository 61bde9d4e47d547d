"""The restrictions that a process takes on, for good, just before it becomes the untrusted program."""

import ctypes
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

import nono_py
from nono_py import AccessMode

from docagent.sandbox.jobs import Job, Limits

_DEVICES = ("/dev/null", "/dev/zero")
_OWN_STATUS = ("/proc/self/maps", "/proc/self/stat", "/proc/self/statm", "/proc/self/status")
_OPEN_FILES = 1024
_THREADS = 1024
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION = 0x20080522


class Seatbelt:
    """macOS, where one profile covers files, the network and signals."""

    def adopt_orphans(self) -> None:
        """macOS has no way to, and launchd reaps them."""

    def apply(self, job: Job) -> None:
        _limit_files(job.limits)
        grants = _grants(job.readable, job.writable)
        grants.block_network()
        nono_py.apply(grants)


class Landlock:
    """Linux: Landlock for files, seccomp for everything else, and no capabilities even for root."""

    def __init__(self) -> None:
        from docagent.sandbox import syscalls

        self._abi = nono_py.detect_abi()
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._filter = syscalls.build(landlock_guards_truncate=self._abi.has_truncate)
        self._signal_filter = None if self._abi.has_scoping else syscalls.only_signals_to

    def adopt_orphans(self) -> None:
        """Makes this process the parent of a job's orphans, so that it can wait until the last one is gone."""
        self._call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def apply(self, job: Job) -> None:
        _limit_files(job.limits)
        # These two stop a burst between the watchdog's looks. RLIMIT_AS would crash Node.
        _lower(resource.RLIMIT_DATA, max(job.limits.memory, Limits().memory) * 2)
        _lower(resource.RLIMIT_NPROC, _threads_on_machine() + _THREADS)
        nono_py.apply_landlock_with_abi(_grants([*job.readable, *_OWN_STATUS], job.writable), self._abi)
        self._call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)())
        self._call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if self._signal_filter:
            self._signal_filter(os.getpid()).load()
        self._filter.load()

    def _call(self, function: str, *arguments: object) -> None:
        if getattr(self._libc, function)(*arguments):
            raise OSError(ctypes.get_errno(), f"{function} failed")


def for_this_system() -> Landlock | Seatbelt:
    if not nono_py.is_supported():
        raise RuntimeError(nono_py.support_info().details)
    return Landlock() if sys.platform == "linux" else Seatbelt()


def _grants(readable: list[str], writable: str) -> nono_py.CapabilitySet:
    grants = nono_py.CapabilitySet()
    for paths, mode in ((readable, AccessMode.READ), ([writable, *_DEVICES], AccessMode.READ_WRITE)):
        for path in paths:
            with suppress(FileNotFoundError):
                (grants.allow_path if Path(path).is_dir() else grants.allow_file)(path, mode)
    return grants


def _limit_files(limits: Limits) -> None:
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, limits.disk)
    _lower(resource.RLIMIT_NOFILE, _OPEN_FILES)


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(limit, (value, value))


def _threads_on_machine() -> int:
    """RLIMIT_NPROC counts all of a user's threads, so a fixed number would stop a busy user from starting any."""
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
