"""What the toolchains of compiled languages share: a block is compiled once, and then runs as a command."""

import json
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

from docagent import cache
from docagent.errors import InputError
from docagent.languages.api import Library
from docagent.languages.events import Diagnostic, Error, Progress
from docagent.languages.facts import Source, Statement
from docagent.languages.toolchain import Launch, Piece
from docagent.sandbox import Limits, Result, Sandbox
from docagent.sandbox.jobs import MIB

LIMITS = Limits(memory=8192 * MIB, processes=512, output=16 * MIB, disk=8192 * MIB, files=200_000)
PROGRAM = "app"  # What a compiler is told to name its output.
# A build may compile C, and on macOS the linker is Xcode's.
C_FILES = (
    Path("/usr/include"),
    Path("/usr/local/include"),
    Path("/Library/Developer/CommandLineTools"),
    Path("/Applications/Xcode.app"),
)

_BLOCK_SECONDS = 300


class Unbuilt:
    """The answers of a toolchain that has no compiler. A language adds what it can tell from names alone."""

    runtime = ""
    limits = LIMITS
    command_seconds = 120.0
    stand_ins: Mapping[Path, str] = {}

    def __init__(self, library: Library, copy: Path) -> None:
        self.manifest, self.library = library.manifest, copy
        self.shortfalls: list[InputError] = []

    def with_packages(self, packages: Sequence[str]) -> Self:
        return self

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        return set()

    def launch(self, sources: Sequence[Source], seed: int) -> Launch:
        return Launch({}, {})

    def unheard_of(self, words: Collection[str], modules: Collection[str]) -> set[str]:
        return set()

    def errors_in(self, output: str) -> Iterable[Error]:
        return ()


class Compiled(NamedTuple):
    program: Path | None
    errors: str = ""


class Programs:
    """Compiles in the sandbox, and remembers the results: a page is run many times. Several threads may use it."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._known: dict[str, Compiled] = {}
        self._locks: dict[str, Lock] = {}

    def compiled(self, files: Mapping[str, str], argv: Sequence[str], env: Mapping[str, str]) -> Compiled:
        with self._locks.setdefault(key := cache.digest(files, argv, env), Lock()):
            if key not in self._known:
                folder, result = run_among(self._sandbox, files, argv, env, _BLOCK_SECONDS)
                self._known[key] = self._kept(folder, result, self._sandbox.tools / "programs" / key / PROGRAM)
        return self._known[key]

    def _kept(self, folder: Path, result: Result, program: Path) -> Compiled:
        if result.exit_code or result.stopped:
            stop = f"error: the compiler was stopped: {result.stopped}\n" if result.stopped else ""
            return Compiled(None, (result.output.replace(f"{folder}/", "") + stop) or "error: the compiler failed\n")
        write_program(program, self._sandbox.read_bytes(folder / PROGRAM) or b"")
        return Compiled(program)


def leaned_on(source: Source, earlier: Sequence[Source], item: re.Pattern[str]) -> list[Statement]:
    """All the items of each earlier block that declares a name which it needs, the latest block first.

    An item is a statement that can stand outside a function. A type's methods declare no name, and come with it.
    """
    own = {"main", *(name for each in source.statements for name in each.defines)}
    needed = {name for each in source.statements for name in each.uses}
    items: list[Statement] = []
    for block in reversed(earlier):
        found = [each for each in block.statements if item.match(each.source) and own.isdisjoint(each.defines)]
        if any(each.defines & needed for each in found):
            items += found
            own.update(*(each.defines for each in found))
            needed.update(*(each.uses for each in found))
    return items


def compile_each(sources: Sequence[Source], compile_one: Callable[[Source], Compiled]) -> dict[int, Compiled]:
    """By `Source.index`, on every core."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip((each.index for each in sources), pool.map(compile_one, sources), strict=True))


def pieces_of(sources: Sequence[Source], compiled: Mapping[int, Compiled], by_lot: str) -> dict[int, list[Piece]]:
    """`by_lot` is a pattern for code whose output is left to chance."""

    def piece(source: Source, program: Path | None, errors: str) -> Piece:
        lines = range(1, source.text.count("\n") + 2)
        if not program:
            return Piece(lines, f"cat ~/errors-{source.index}; false", {f"errors-{source.index}": errors})
        command = f"{reporting('progress', Progress(source.name, '', 1)._asdict())}; {shlex.quote(str(program))}"
        if re.search(by_lot, source.text):
            command = f"{reporting('chance')}; {command}"
        return Piece(lines, command, is_compiled=True)

    return {each.index: [piece(each, *compiled[each.index])] for each in sources if each.index in compiled}


def diagnostics_of(source: Source, errors: Iterable[Error]) -> Iterator[Diagnostic]:
    """Those of a compiler's errors that lie in this source."""
    for error in (each for each in errors if each.frames[0].file == source.name):
        line = min(error.frames[0].line, source.text.count("\n") + 1)
        message = re.sub(r"^error\S*: ", "", error.text.partition("\n")[0])
        yield Diagnostic(source.index, line, -1, error.trouble, message, error.name, error.is_librarys)


def run_among(
    sandbox: Sandbox, files: Mapping[str, str], argv: Sequence[str], env: Mapping[str, str], seconds: float
) -> tuple[Path, Result]:
    """Runs a compiler in a new folder with these files. The folder above that is its home."""
    folder = sandbox.scratch() / "work"
    for name, text in files.items():
        sandbox.write(folder / name, text)
    return folder, sandbox.run(argv, cwd=folder, env=env, timeout=seconds, limits=LIMITS)


def write_program(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    path.chmod(0o755)


def reporting(event: str, fields: Mapping[str, object] = {}) -> str:
    """A shell command that reports an event."""
    return f'echo {shlex.quote(json.dumps({"event": event, **fields}))} >> "$DOCAGENT_EVENTS"'
