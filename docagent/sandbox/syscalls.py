"""The system calls that a program may make on Linux. Landlock guards file contents; this filter guards the rest.

It is a list of what is allowed, so a call that a newer kernel adds is refused. Programs see ENOSYS, and fall back as
they would on an old kernel.
"""

import errno
import fcntl
import os
import socket
import termios

from pyseccomp import (  # type: ignore[import-untyped]
    ALLOW,
    EQ,
    ERRNO,
    MASKED_EQ,
    NE,
    Arch,
    Arg,
    SyscallFilter,
    resolve_syscall,
)

_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile copy_file_range
    creat close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync ftruncate fadvise64 umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat mknod mknodat
    rename renameat renameat2 link linkat symlink symlinkat
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
    sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg shutdown getsockname getpeername getsockopt setsockopt
    brk mmap mremap munmap mprotect madvise msync mincore membarrier memfd_create pkey_alloc pkey_free pkey_mprotect
    fork vfork execve execveat exit exit_group wait4 waitid pidfd_open
    futex set_robust_list set_tid_address rseq arch_prctl prctl restart_syscall
    sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause
    alarm getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    time times gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid getresgid getgroups
    setuid setgid setresuid setresgid capget
    getrlimit setrlimit getrusage getpriority getcpu getrandom sysinfo uname
"""

# Landlock lets the first two rows change files anywhere, and refusing them breaks `shutil.copy`. The last row would
# take a process out of the group that the watchdog counts and kills.
_WITHOUT_EFFECT = """
    chmod fchmod fchmodat chown fchown lchown fchownat
    utime utimes utimensat futimesat
    setsid setpgid
"""
_UNSUPPORTED = """
    getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr fallocate
"""
_NETWORK = "socket connect bind listen accept accept4"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

_FCNTL = """
    F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_OFD_GETLK F_OFD_SETLK
    F_OFD_SETLKW F_GETPIPE_SZ
"""
_IOCTL = "TCGETS TIOCGWINSZ TIOCGPGRP FIONREAD FIONBIO FIOCLEX FIONCLEX"
_NEW_NAMESPACES = 0x7E020000
_SOCKET_TYPE = 0xF
_UNKNOWN_CALL = -1


def build(*, landlock_guards_truncate: bool) -> SyscallFilter:
    rules = SyscallFilter(ERRNO(errno.ENOSYS))
    _add(rules, ALLOW, _ALLOWED)
    _add(rules, ALLOW, _SIGNALS)  # Kept inside by Landlock, or else by `only_signals_to`.
    _add(rules, ERRNO(0), _WITHOUT_EFFECT)
    _add(rules, ERRNO(errno.ENOTSUP), _UNSUPPORTED)
    _add(rules, ERRNO(errno.ENETUNREACH), _NETWORK)
    _add(rules, ALLOW, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
    _add(rules, ALLOW, "prlimit64 sched_setaffinity", Arg(0, EQ, 0))
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):  # A datagram pair can send to any named socket.
        _add(rules, ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, _SOCKET_TYPE, kind))
    for name in _FCNTL.split():
        if hasattr(fcntl, name):
            _add(rules, ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, name)))
    for name in _IOCTL.split():
        _add(rules, ALLOW, "ioctl", Arg(1, EQ, getattr(termios, name)))
    for call, flags in (("open", 1), ("openat", 2)):
        # Early Landlock lets O_TRUNC empty a file that is opened only for reading.
        _add(rules, ALLOW, call, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            _add(rules, ALLOW, call, Arg(flags, MASKED_EQ, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    if landlock_guards_truncate:
        _add(rules, ALLOW, "truncate")
    return rules


def only_signals_to(pid: int) -> SyscallFilter:
    """For kernels whose Landlock cannot tell the sandbox's processes from others."""
    rules = SyscallFilter(ALLOW)
    _add(rules, ERRNO(errno.EPERM), _SIGNALS, Arg(0, NE, pid))
    return rules


def _add(rules: SyscallFilter, action: int, calls: str, *conditions: Arg) -> None:
    for call in calls.split():
        if (number := resolve_syscall(Arch.NATIVE, call)) != _UNKNOWN_CALL:
            rules.add_rule(action, number, *conditions)
