"""Gives each program a copy of one interpreter, which has imported the module that they all begin with. Linux only."""

from __future__ import annotations

import importlib
import os
import random
import signal

from . import watch


def continue_in_copies(module: str) -> None:
    """Returns in a new copy for each program. If a copy would differ from a new interpreter, it returns just once."""
    is_faithful = _imports_plainly(module)
    signal.signal(signal.SIGUSR1, signal.SIG_DFL)
    if not is_faithful:
        return
    lots, drew_lots = random.getstate(), watch.has_told()
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1, signal.SIGCHLD, signal.SIGINT})
    while copy := os.fork():
        while signal.sigwait({signal.SIGUSR1, signal.SIGCHLD}) == signal.SIGCHLD:
            if os.waitpid(copy, os.WNOHANG)[0]:
                os._exit(1)
        _end_the_rest_of_the_group()
        os.waitpid(copy, 0)
        watch.emit("done", failed=False)
    signal.pthread_sigmask(signal.SIG_SETMASK, usual)
    random.setstate(lots)  # Forking draws a new seed.
    if drew_lots:  # Each program would have, as it imported the module.
        watch.emit("chance")


def _imports_plainly(module: str) -> bool:
    """Copies would lack its threads, and share its open files."""
    before = _next_descriptor()
    try:
        if module:
            importlib.import_module(module)
        has_threads = os.stat("/proc/self/task").st_nlink > 3  # A folder has two links, and one for each folder in it.
    except Exception:
        return False
    return not has_threads and _next_descriptor() == before


def _next_descriptor() -> int:
    os.close(number := os.dup(1))
    return number


def _end_the_rest_of_the_group() -> None:
    os.setpgid(0, os.getpgid(os.getppid()))
    os.killpg(os.getpid(), signal.SIGKILL)
    os.setpgid(0, 0)
