"""Runs one job to its end or to a cap, and leaves none of its processes running."""

import os
import re
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from io import BufferedReader
from itertools import islice
from threading import Thread

from docagent.sandbox import processes
from docagent.sandbox.jobs import COLUMNS, LINES, MIB, Job, Result

_TICK = 0.05
_REST_PER_WORK = 100  # So each kind of look takes about 1% of a core,
_LONGEST_REST = 1.0  # unless that would leave a job unwatched for more seconds than this.
_CANNOT_START = 127
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")


class Confinement:
    """The moments at which a system's sandbox acts. This one restricts nothing."""

    has_loopback = False

    def prepare(self) -> None:
        """In the keeper, before the job starts."""

    def apply(self, job: Job) -> None:
        """In the new process, before the program starts."""

    def attend(self, job: Job, leader: int, notices: int | None) -> None:
        """In the keeper, once the program has started."""

    def wait(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()


class _Look:
    """A test of caps, made the less often the more it costs."""

    def __init__(self, test: Callable[[], str]) -> None:
        self._test = test
        self._due = 0.0

    def cap_passed(self) -> str:
        if time.monotonic() < self._due:
            return ""
        before = time.thread_time()
        reason = self._test()
        self._due = time.monotonic() + min((time.thread_time() - before) * _REST_PER_WORK, _LONGEST_REST)
        return reason


def execute(job: Job, cancelled: Callable[[], bool], confinement: Confinement | None = None) -> Result:
    with ExitStack() as stack:
        inherited: dict[str, list[int]] = {}
        notices = None
        if job.interactive and sys.platform != "win32":
            inherited["DOCAGENT_TERMINAL"] = _open_terminal(stack)
        if job.interactive and confinement and confinement.has_loopback:
            reading_end, notices = _closed_with(stack, os.pipe())
            os.set_blocking(notices, False)
            inherited["DOCAGENT_NOTICES"] = [reading_end]
        if confinement:
            confinement.prepare()
        try:
            process = _launch(job, inherited, confinement)
        except OSError as error:
            return Result(_CANNOT_START, f"{job.argv[0]}: {error.strerror}\n")
        return _watch(job, process, cancelled, confinement or Confinement(), notices)


def _watch(
    job: Job,
    process: subprocess.Popen[bytes],
    cancelled: Callable[[], bool],
    confinement: Confinement,
    notices: int | None,
) -> Result:
    output = bytearray()
    reader = Thread(target=_collect, args=(process.stdout, output, job.limits.output), daemon=True)
    waiter = Thread(target=confinement.wait, args=(process,), daemon=True)
    looks = [_Look(partial(test, job, process.pid)) for test in (_process_cap_passed, _disk_cap_passed)]
    deadline = time.monotonic() + job.timeout
    stopped = ""
    try:
        confinement.attend(job, process.pid, notices)
        reader.start()
        waiter.start()
        while not stopped and len(output) <= job.limits.output:
            waiter.join(_TICK)
            if not waiter.is_alive():
                break
            if cancelled():
                stopped = "it was cancelled"
            elif time.monotonic() > deadline:
                stopped = f"it ran for more than {job.timeout:g} seconds"
            else:
                stopped = next(filter(None, (look.cap_passed() for look in looks)), "")
    finally:
        processes.kill_all(process.pid)
    waiter.join()
    reader.join(2)  # Outside Linux, a process can leave the session and keep the pipe open.
    if len(output) > job.limits.output:
        stopped = f"it printed more than {job.limits.output / MIB:g} MB"
    text = output[: job.limits.output].decode(errors="replace").replace("\r\n", "\n")
    stopped = stopped or _disk_cap_passed(job, process.pid)
    return Result(process.wait(), _TERMINAL_CODES.sub("", text), stopped)


def _open_terminal(stack: ExitStack) -> list[int]:
    import termios

    master, slave = _closed_with(stack, os.openpty())
    termios.tcsetwinsize(slave, (LINES, COLUMNS))
    return [master, slave]


def _closed_with(stack: ExitStack, descriptors: tuple[int, int]) -> tuple[int, int]:
    for descriptor in descriptors:
        stack.callback(os.close, descriptor)
    return descriptors


def _launch(job: Job, inherited: dict[str, list[int]], confinement: Confinement | None) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile(dir=job.writable) as stdin:
        stdin.write(job.stdin.encode(errors="replace"))
        stdin.seek(0)
        return subprocess.Popen(
            job.argv,
            cwd=job.cwd,
            env=job.env | {name: ",".join(map(str, numbers)) for name, numbers in inherited.items()},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[number for numbers in inherited.values() for number in numbers],
            start_new_session=True,
            umask=0o022,  # The usual one, so that a file's mode is the same on every machine.
            preexec_fn=partial(confinement.apply, job) if confinement else None,
        )


def _collect(pipe: BufferedReader, output: bytearray, limit: int) -> None:
    with pipe:
        while len(output) <= limit and (chunk := pipe.read1()):
            output += chunk


def _process_cap_passed(job: Job, leader: int) -> str:
    members = processes.members(leader)
    if len(members) > job.limits.processes:
        return f"it started more than {job.limits.processes} processes"
    if sum(map(processes.memory, members)) > job.limits.memory:
        return f"it used more than {job.limits.memory / MIB:g} MB of memory"
    return ""


def _disk_cap_passed(job: Job, leader: int) -> str:
    try:
        sizes = list(islice(_file_sizes(job.writable), job.limits.files + 1))
    except OSError:
        return "it made a folder that cannot be measured"
    if len(sizes) > job.limits.files:
        return f"it made more than {job.limits.files} files"
    if sum(sizes) + _size_of_nameless_files(leader) >= job.limits.disk:
        return f"it wrote more than {job.limits.disk / MIB:g} MB to disk"
    return ""


def _file_sizes(top: str) -> Iterator[int]:
    folders = [top]
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False).st_size


def _size_of_nameless_files(leader: int) -> int:
    """Those that are open but in no folder, as `tempfile.TemporaryFile` makes them."""
    files = processes.open_files(processes.members(leader))
    sizes = {file.st_ino: file.st_size for file in files if stat.S_ISREG(file.st_mode) and not file.st_nlink}
    return sum(sizes.values())
