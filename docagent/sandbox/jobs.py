"""What is asked of the sandbox, and what it answers."""

from typing import NamedTuple

MIB = 1024 * 1024
LINES, COLUMNS = 24, 80


class Limits(NamedTuple):
    """Caps on one run, counting every process that it starts. Sizes are in bytes."""

    memory: int = 2048 * MIB
    processes: int = 64
    output: int = 4 * MIB
    disk: int = 256 * MIB
    files: int = 10_000


class Job(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: str
    timeout: float
    limits: Limits
    writable: str
    readable: list[str]
    interactive: bool = False


class Result(NamedTuple):
    exit_code: int  # Negative for a signal.
    output: str  # Both streams, in the order printed, without colour.
    stopped: str = ""  # Why a cap ended the run: "it ran for more than 20 seconds".
