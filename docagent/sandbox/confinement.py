"""The restrictions that a process takes on, for good, just before it becomes the untrusted program."""

import ctypes
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

import landlockpy
from landlockpy import AccessFS, AccessNet, Scope

from docagent.sandbox import seatbelt
from docagent.sandbox.jobs import Job, Limits
from docagent.sandbox.watchdog import Confinement

_DEVICES = ("/dev/null", "/dev/zero")
_OWN_STATUS = ("/proc/self/maps", "/proc/self/stat", "/proc/self/statm", "/proc/self/status")
_OPEN_FILES = 1024
_THREADS = 1024
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION = 0x20080522
# Through a Mach service a program could have another started outside. nono's rule for DNS comes last, and so stands.
# The first versions of Landlock that guard these.
_TRUNCATE_VERSION, _SIGNALS_VERSION = 3, 6
_READ = AccessFS.EXECUTE | AccessFS.READ_FILE | AccessFS.READ_DIR
_WRITE = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
_OF_A_FILE = AccessFS.EXECUTE | AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE


class Seatbelt(Confinement):
    """macOS, where one profile covers files, the network and signals."""

    def apply(self, job: Job) -> None:
        _limit_files(job.limits)
        seatbelt.enter(seatbelt.profile(job.readable, [job.writable, *_DEVICES]))


class Landlock(Confinement):
    """Linux: Landlock for files, seccomp for everything else, and no capabilities even for root."""

    def __init__(self) -> None:
        from docagent.sandbox.linux import loopback, mediator, syscalls

        version = landlockpy.abi_version()
        if version < 1:
            raise RuntimeError("this kernel has no Landlock, which needs Linux 5.13 or newer")
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._mediator = mediator.Mediator
        self._mediated = syscalls.can_mediate()
        self.has_loopback = self._mediated and loopback.works()
        self._filter = syscalls.Filter(
            mediated=self._mediated,
            has_loopback=self.has_loopback,
            landlock_guards_truncate=version >= _TRUNCATE_VERSION,
            landlock_guards_signals=version >= _SIGNALS_VERSION,
        )

    def prepare(self) -> None:
        self._call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._keepers_end, self._programs_end = socket.socketpair()

    def apply(self, job: Job) -> None:
        _limit_files(job.limits)
        # These two stop a burst between the watchdog's looks. RLIMIT_AS would crash Node.
        _lower(resource.RLIMIT_DATA, max(job.limits.memory, Limits().memory) * 2)
        _lower(resource.RLIMIT_NPROC, _threads_on_machine() + _THREADS)
        _restrict([*job.readable, *_OWN_STATUS], [job.writable, *_DEVICES])
        self._call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)())
        self._call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        listener = self._filter.load()
        if self._mediated:
            socket.send_fds(self._programs_end, [b"."], [listener])

    def attend(self, job: Job, leader: int, notices: int | None) -> None:
        if self._mediated:
            mediator = self._mediator(leader, job.writable, notices, has_loopback=self.has_loopback)
            listeners = socket.recv_fds(self._keepers_end, 1, 1, socket.MSG_DONTWAIT)[1]
            Thread(target=mediator.serve, args=listeners, daemon=True).start()

    def wait(self, process: subprocess.Popen[bytes]) -> None:
        """The job's orphans are the keeper's children. Unless it collects them, their groups seem to live on."""
        with suppress(ChildProcessError):
            while (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)) and ended.si_pid != process.pid:
                os.waitpid(ended.si_pid, 0)

    def _call(self, function: str, *arguments: object) -> None:
        if getattr(self._libc, function)(*arguments):
            raise OSError(ctypes.get_errno(), f"{function} failed")


def for_this_system() -> Confinement:
    return Landlock() if sys.platform == "linux" else Seatbelt()


def _restrict(readable: list[str], writable: list[str]) -> None:
    """The network is left to the system-call filter, since Landlock knows only ports."""
    with landlockpy.Ruleset(handled_net=AccessNet.NONE, scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for paths, rights in ((readable, _READ), (writable, _WRITE)):
            for path in paths:
                with suppress(FileNotFoundError):
                    rules.allow_path(path, rights if Path(path).is_dir() else rights & _OF_A_FILE)
        rules.restrict()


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
