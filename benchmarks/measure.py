"""Timing whole commands, and comparing the results with targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from docagent.sandbox import processes

Command = Sequence[str | Path]

_RSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
_OUTPUT_KEPT = 500_000  # A peer prints far more, and what the benchmark holds counts towards every later peak.


class CommandError(Exception):
    """A run that failed has no time worth reporting."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process. The system counts the benchmark's own size as the least that it can be."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


class Row(NamedTuple):
    what: str
    result: str
    target: str = ""
    met: bool | None = None


def run(
    command: Command, cwd: Path, env: Mapping[str, str], *, statuses: Sequence[int] = (0,), whole_tree: bool = False
) -> Timing:
    """With `whole_tree`, memory is that of all its processes together. Watching them slows the run."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        together = _peak_of_tree(psutil.Process(process.pid)) if whole_tree else 0
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        output, errors = (stream.read(_OUTPUT_KEPT).decode(errors="replace") for stream in (stdout, stderr))
    if process.returncode not in statuses:
        said = " | ".join((errors + output).strip().splitlines()[-2:])
        raise CommandError(f"{' '.join(Path(word).name for word in command)} exited {process.returncode}: {said}")
    return Timing(seconds, max(together, usage.ru_maxrss / _RSS_PER_MEGABYTE), output)


def _peak_of_tree(top: psutil.Process) -> float:
    """In megabytes. Pages that processes share count for each of them."""
    peak = 0
    while top.status() != psutil.STATUS_ZOMBIE:
        peak = max(peak, sum(processes.memory(each.pid) for each in (top, *top.children(recursive=True))))
        time.sleep(0.02)
    return peak / 2**20


def median(once: Callable[[], Timing], repeats: int) -> Timing:
    """The median time and the highest peak."""
    timings = [once() for _ in range(repeats)]
    seconds = statistics.median(timing.seconds for timing in timings)
    return Timing(seconds, max(timing.megabytes for timing in timings), timings[-1].output)


def faster(what: str, ours: Timing, peer: str, theirs: Timing, at_least: float | None = None) -> Row:
    ratio = theirs.seconds / ours.seconds
    row = Row(what, f"{ours}; {ratio:.1f}x as fast as {peer} ({theirs.seconds:.3f} s)")
    return row._replace(target=f">= {at_least}x", met=ratio >= at_least) if at_least else row


def slower(what: str, ours: Timing, peer: str, theirs: Timing, at_most: float | None = None) -> Row:
    ratio = ours.seconds / theirs.seconds
    row = Row(what, f"{ours}; {ratio:.1f}x as long as {peer} ({theirs.seconds:.3f} s)")
    return row._replace(target=f"<= {at_most}x", met=ratio <= at_most) if at_most else row


def memory(what: str, ours: Timing, under: int) -> Row:
    return Row(what, f"{ours.megabytes:.0f} MB", f"< {under} MB", ours.megabytes < under)
