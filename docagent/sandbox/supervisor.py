"""A small process that outlives docagent by a moment, so that even SIGKILL leaves no process or folder behind.

It loads the sandbox's libraries once. For each job, docagent sends a socket down its standard input, and it forks a
keeper, which reads the job from that socket, runs it and answers. A socket that closes cancels its job.
"""

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from docagent.sandbox.cleanup import remove
from docagent.sandbox.jobs import Job, Result
from docagent.sandbox.watchdog import Confinement, execute


def main(folder: Path) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)  # Unlike SIG_IGN, a handler is not passed on to programs.
    control = socket.socket(fileno=sys.stdin.fileno())
    try:
        _serve(control, _load_confinement())
    finally:
        _reap()
        remove(folder)


def _load_confinement() -> Confinement | str:
    """This system's way to confine a process, or why it has none."""
    try:
        from docagent.sandbox.confinement import for_this_system

        return for_this_system()
    except (ImportError, OSError, RuntimeError) as error:
        return str(error)


def _serve(control: socket.socket, confinement: Confinement | str) -> None:
    while channels := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=channels[0]) as channel:
            if os.fork() == 0:
                try:
                    os.dup2(sys.stdout.fileno(), control.fileno())  # Closes it, yet leaves no low number free.
                    _keep(channel, confinement)
                finally:
                    os._exit(0)
        _reap(os.WNOHANG)


def _keep(channel: socket.socket, confinement: Confinement | str) -> None:
    channel.sendall(b".")
    job: Job = pickle.load(channel.makefile("rb"))
    answer = confinement if isinstance(confinement, str) else _run(job, channel, confinement)
    channel.sendall(pickle.dumps(answer))


def _run(job: Job, channel: socket.socket, confinement: Confinement) -> Result | str:
    def cancelled() -> bool:
        return bool(select.select([channel], [], [], 0)[0])

    try:
        return execute(job, cancelled, confinement)
    except (OSError, subprocess.SubprocessError):
        return "the system refused to apply it"
    finally:
        _reap()


def _reap(options: int = 0) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # docagent is waiting, and there is nothing left for the interpreter to tidy.
