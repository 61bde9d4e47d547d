"""The system calls that a program may make on Linux. Landlock guards file contents; this filter guards the rest.

It is a list of what is allowed, so a call that a newer kernel adds is refused. Programs see ENOSYS, and fall back as
they would on an old kernel.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import termios
from contextlib import suppress
from itertools import product
from pathlib import Path

from pyseccomp import (  # type: ignore[import-untyped]
    ALLOW,
    EQ,
    ERRNO,
    MASKED_EQ,
    NE,
    NOTIFY,
    Arch,
    Arg,
    SyscallFilter,
    resolve_syscall,
)

from docagent.sandbox.linux.memory_file import memory_file

_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile copy_file_range
    creat close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync ftruncate fadvise64 umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir mknod mknodat
    rename renameat renameat2 symlink symlinkat inotify_rm_watch
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
    accept accept4 recvfrom recvmsg recvmmsg shutdown getsockopt
    brk mmap mremap munmap mprotect madvise msync mincore membarrier memfd_create pkey_alloc pkey_free pkey_mprotect
    fork vfork execve execveat exit exit_group wait4 waitid pidfd_open
    futex set_robust_list set_tid_address rseq arch_prctl prctl restart_syscall
    sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause
    alarm getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    time times gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid getresgid getgroups
    setpgid setuid setgid setresuid setresgid capget
    getrlimit setrlimit getrusage getpriority getcpu getrandom sysinfo uname
"""

CHMOD = "chmod fchmod fchmodat"
CHOWN = "chown fchown lchown fchownat"
UTIME = "utime utimes utimensat futimesat"
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
_UNSUPPORTED = """
    getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr fallocate
"""

_FCNTL = """
    F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_OFD_GETLK F_OFD_SETLK
    F_OFD_SETLKW F_GETPIPE_SZ
"""
_IOCTL = """
    TCGETS TCSETS TCSETSW TCSETSF TCFLSH TCSBRK TIOCGWINSZ TIOCSWINSZ TIOCGPGRP TIOCOUTQ
    FIONREAD FIONBIO FIOCLEX FIONCLEX
"""
_TERMIOS2 = (0x802C542A, 0x402C542B, 0x402C542C, 0x402C542D)  # What glibc 2.42 uses for the first four.

# No option here routes a packet, names a device or connects.
_SOCKET_OPTIONS = {
    socket.SOL_SOCKET: """
        SO_REUSEADDR SO_REUSEPORT SO_KEEPALIVE SO_LINGER SO_BROADCAST SO_OOBINLINE SO_PASSCRED
        SO_RCVBUF SO_SNDBUF SO_RCVLOWAT SO_RCVTIMEO SO_SNDTIMEO
    """,
    socket.IPPROTO_TCP: """
        TCP_NODELAY TCP_CORK TCP_QUICKACK TCP_DEFER_ACCEPT TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT TCP_USER_TIMEOUT
        TCP_MAXSEG TCP_NOTSENT_LOWAT TCP_FASTOPEN
    """,
    socket.IPPROTO_IP: "IP_TOS IP_TTL",
    socket.IPPROTO_IPV6: "IPV6_V6ONLY IPV6_TCLASS",
}
_REPORT_ERRORS = {socket.IPPROTO_IP: 11, socket.IPPROTO_IPV6: 25}  # Without IP_RECVERR, glibc looks up no name.
_NEW_NAMESPACES = 0x7E020000
_SOCKET_TYPE = 0xF
_UNKNOWN_CALL = -1
_PR_SET_NO_NEW_PRIVS = 38
_SET_FILTER = 1
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_INSTRUCTION_SIZE = 8
_libc = ctypes.CDLL(None, use_errno=True)


class Filter:
    """Compiled once, and loaded by each job. Calls that are `mediated` wait for the keeper's answer."""

    def __init__(
        self, *, mediated: bool, has_loopback: bool, landlock_guards_truncate: bool, landlock_guards_signals: bool
    ) -> None:
        self._mediated = mediated
        self._signals_only_itself = not (mediated or landlock_guards_signals)
        rules = SyscallFilter(ERRNO(errno.ENOSYS))
        _add(rules, ALLOW, _ALLOWED)
        _add(rules, ERRNO(errno.ENOTSUP), _UNSUPPORTED)
        _add(
            rules, ERRNO(0), "setsid"
        )  # It would take a process out of the session that the watchdog counts and kills.
        _add(rules, NOTIFY if mediated and not landlock_guards_signals else ALLOW, SIGNALS)
        _add(rules, ALLOW, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
        _add(rules, ALLOW, "prlimit64 sched_setaffinity", Arg(0, EQ, 0))
        if landlock_guards_truncate:
            _add(rules, ALLOW, "truncate")
        _add_files(rules, mediated)
        _add_sockets(rules, has_loopback)
        self._program = _compile(rules)

    def load(self) -> int:
        """Returns the descriptor on which the held calls arrive, if they are mediated."""
        if self._signals_only_itself:
            rules = SyscallFilter(ALLOW)
            _add(rules, ERRNO(errno.EPERM), SIGNALS, Arg(0, NE, os.getpid()))
            rules.load()
        return _load(self._program, mediated=self._mediated)


def can_mediate() -> bool:
    """Not where another program mediates this one already, or a parent may not read its child's memory."""
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        try:
            ours.close()
            _load(_compile(SyscallFilter(ALLOW)), mediated=True)
            theirs.send(b".")
            theirs.recv(1)
        finally:
            os._exit(0)
    theirs.close()
    works = False
    with ours, suppress(OSError), Path(f"/proc/{child}/mem").open("r+b"):
        works = bool(ours.recv(1))
    os.waitpid(child, 0)
    return works


def _add_files(rules: SyscallFilter, mediated: bool) -> None:
    _add(rules, NOTIFY if mediated else ERRNO(errno.EPERM), f"{CHMOD} {CHOWN} {UTIME}")
    if mediated:
        _add(rules, NOTIFY, "inotify_init inotify_init1 inotify_add_watch")
    for name in _FCNTL.split():
        if hasattr(fcntl, name):
            _add(rules, ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, name)))
    for request in (*(getattr(termios, name) for name in _IOCTL.split()), *_TERMIOS2):
        _add(rules, ALLOW, "ioctl", Arg(1, EQ, request))

    # Only the forms that libc uses for /dev/shm wait for the keeper, so that other work on files stays quick.
    maybe_shared = NOTIFY if mediated else ALLOW
    _add(rules, maybe_shared, "link unlink")
    _add(rules, maybe_shared if resolve_syscall(Arch.NATIVE, "link") < 0 else ALLOW, "linkat unlinkat")
    mask = os.O_ACCMODE | os.O_TRUNC | os.O_EXCL | os.O_NOFOLLOW
    modes = (os.O_RDONLY, os.O_WRONLY, os.O_RDWR)
    for mode, truncate, exclusive, no_follow in product(modes, (0, os.O_TRUNC), (0, os.O_EXCL), (0, os.O_NOFOLLOW)):
        if truncate and mode == os.O_RDONLY:  # Early Landlock lets this empty a file that may only be read.
            continue
        action = maybe_shared if mode == os.O_RDWR and (exclusive or no_follow) else ALLOW
        for call, flags in (("open", 1), ("openat", 2)):
            _add(rules, action, call, Arg(flags, MASKED_EQ, mask, mode | truncate | exclusive | no_follow))


def _add_sockets(rules: SyscallFilter, has_loopback: bool) -> None:
    with_address = NOTIFY if has_loopback else ERRNO(errno.ENETUNREACH)
    _add(rules, with_address, "socket bind listen connect")
    _add(rules, with_address, "sendto", Arg(4, NE, 0))
    _add(rules, NOTIFY if has_loopback else ALLOW, "getsockname getpeername")
    _add(rules, ALLOW, "sendto", Arg(4, EQ, 0))
    for call, flags in (("sendmsg", 2), ("sendmmsg", 3)):  # A stream ignores their address, except with this flag.
        _add(rules, ALLOW, call, Arg(flags, MASKED_EQ, socket.MSG_FASTOPEN, 0))
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):  # A datagram pair can send to any named socket.
        _add(rules, ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, _SOCKET_TYPE, kind))
    for level, names in _SOCKET_OPTIONS.items():
        for name in names.split():
            if hasattr(socket, name):
                _add(rules, ALLOW, "setsockopt", Arg(1, EQ, level), Arg(2, EQ, getattr(socket, name)))
    for level, option in _REPORT_ERRORS.items():
        _add(rules, ERRNO(0), "setsockopt", Arg(1, EQ, level), Arg(2, EQ, option))


def _compile(rules: SyscallFilter) -> bytes:
    with os.fdopen(memory_file("filter"), "r+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _load(program: bytes, *, mediated: bool) -> int:
    """libseccomp 2.5 cannot ask that no signal interrupt a call that is being answered, nor can Linux before 5.19."""
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // _INSTRUCTION_SIZE, ctypes.addressof(instructions))
    _libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER) if mediated else (0,):
        listener: int = _libc.syscall(resolve_syscall(Arch.NATIVE, "seccomp"), _SET_FILTER, flags, header)
        if listener >= 0:
            return listener
    raise OSError(ctypes.get_errno(), "seccomp failed")


def _add(rules: SyscallFilter, action: int, calls: str, *conditions: Arg) -> None:
    for call in calls.split():
        if (number := resolve_syscall(Arch.NATIVE, call)) != _UNKNOWN_CALL:
            rules.add_rule(action, number, *conditions)
