"""Runs one job to its end or to a cap, and leaves none of its processes running."""

import os
import re
import signal
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader
from itertools import islice
from pathlib import Path
from threading import Thread

import psutil

from docagent.sandbox.jobs import MIB, Job, Result

_TICK = 0.025
_CANNOT_START = 127
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")


def execute(job: Job, cancelled: Callable[[], bool], confine: Callable[[], None] | None = None) -> Result:
    """`confine` is called in the new process, before the program starts."""
    try:
        process = _launch(job, confine)
    except OSError as error:
        return Result(_CANNOT_START, f"{job.argv[0]}: {error.strerror}\n")
    output = bytearray()
    reader = Thread(target=_collect, args=(process.stdout, output, job.limits.output), daemon=True)
    waiter = Thread(target=process.wait, daemon=True)
    deadline = time.monotonic() + job.timeout
    stopped = ""
    try:
        reader.start()
        waiter.start()
        while not stopped and len(output) <= job.limits.output:
            waiter.join(_TICK)
            if not waiter.is_alive():
                break
            stopped = "it was cancelled" if cancelled() else _cap_passed(job, process.pid, deadline)
    finally:
        _kill_family(process.pid)
    reader.join(2)  # Outside Linux, a process can leave the family and keep the pipe open.
    if len(output) > job.limits.output:
        stopped = f"it printed more than {job.limits.output / MIB:g} MB"
    text = output[: job.limits.output].decode(errors="replace").replace("\r\n", "\n")
    return Result(process.wait(), _TERMINAL_CODES.sub("", text), stopped or _disk_cap_passed(job, []))


def _launch(job: Job, confine: Callable[[], None] | None) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile(dir=job.writable) as stdin:
        stdin.write(job.stdin.encode(errors="replace"))
        stdin.seek(0)
        return subprocess.Popen(
            job.argv,
            cwd=job.cwd,
            env=job.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=confine,
        )


def _collect(pipe: BufferedReader, output: bytearray, limit: int) -> None:
    with pipe:
        while len(output) <= limit and (chunk := pipe.read1()):
            output += chunk


def _cap_passed(job: Job, leader: int, deadline: float) -> str:
    if time.monotonic() > deadline:
        return f"it ran for more than {job.timeout:g} seconds"
    family = _family(leader)
    if len(family) > job.limits.processes:
        return f"it started more than {job.limits.processes} processes"
    if sum(map(_memory, family)) > job.limits.memory:
        return f"it used more than {job.limits.memory / MIB:g} MB of memory"
    return _disk_cap_passed(job, family)


def _disk_cap_passed(job: Job, family: list[int]) -> str:
    try:
        sizes = list(islice(_file_sizes(job.writable), job.limits.files + 1))
    except OSError:
        return "it made a folder that cannot be measured"
    if len(sizes) > job.limits.files:
        return f"it made more than {job.limits.files} files"
    if sum(sizes) + sum(_nameless_files(family).values()) >= job.limits.disk:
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


def _nameless_files(family: list[int]) -> dict[int, int]:
    """Sizes, by inode, of files that are open but in no folder, as `tempfile.TemporaryFile` makes them."""
    sizes = {}
    for pid in family:
        for descriptor in _descriptors(pid):
            with suppress(OSError):
                status = descriptor.stat()
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    sizes[status.st_ino] = status.st_size
    return sizes


def _descriptors(pid: int) -> list[Path]:
    with suppress(OSError):
        return list(Path(f"/proc/{pid}/fd").iterdir())
    return []


def _memory(pid: int) -> int:
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


def _family(leader: int) -> list[int]:
    family = []
    if sys.platform == "win32":
        with suppress(psutil.Error):
            family = [leader, *(child.pid for child in psutil.Process(leader).children(recursive=True))]
    else:
        for pid in psutil.pids():
            with suppress(OSError):
                if os.getpgid(pid) == leader:
                    family.append(pid)
    return family


def _kill_family(leader: int) -> None:
    if sys.platform == "win32":
        for pid in _family(leader):
            with suppress(psutil.Error):
                psutil.Process(pid).kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
