"""How a language's examples are prepared, checked and run. A toolchain reports what happens, and judges nothing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from docagent.errors import InputError
from docagent.languages.api import Manifest
from docagent.languages.events import Diagnostic, Error
from docagent.languages.facts import Import, Source, Use
from docagent.sandbox import Limits

PROJECT_FOLDER = "/path/to/project"  # Stands for the reader's folder in output.


@dataclass(frozen=True)
class Piece:
    """Lines of a block that run together: as a whole program, or as one request to a live interpreter."""

    lines: range
    command: str = ""  # It runs in the reader's shell, once `files` are there.
    files: Mapping[str, str] = field(default_factory=dict)  # By their paths from the reader's home folder.
    request: Mapping[str, object] | None = None
    is_compiled: bool = False  # The command only starts a program, so it needs no time for a build.


@dataclass(frozen=True)
class Launch:
    """What one run needs. The reader works in `project`, an empty folder inside an empty home folder.

    Every process gets DOCAGENT_EVENTS (see `events`), DOCAGENT_PROJECT, DOCAGENT_PICTURES (a folder for the pictures
    that code shows instead of saving), DOCAGENT_SEED (for random numbers), DOCAGENT_SHIFT (seconds to add to the
    clock), and DOCAGENT_NOTICES only where the run has a loopback of its own.

    A live interpreter follows the file that DOCAGENT_REQUESTS names. Each line is a piece's request as JSON, with
    "folder" to change to and "variables" to set (null to unset), where commands changed them. It prints an uncaught
    error without its frames, and ends each request with the line `{"event": "done", "failed": BOOL}` among its events.
    SIGINT interrupts a request.

    Programs whose first requests have the same "base" may share an interpreter, which gets that as DOCAGENT_BASE. At
    SIGUSR1 it either exits, or ends the last program, reports "done", and follows the emptied file as a new one would.
    """

    pieces: Mapping[int, Sequence[Piece]]  # By `Source.index`, for each source that is part of a program.
    env: Mapping[str, str]
    interpreter: Sequence[str] = ()
    links: Mapping[str, Path] = field(default_factory=dict)  # To make in the home folder.


@runtime_checkable
class ReadsBuiltModules(Protocol):
    """A toolchain for a language in which a compiled module holds docs that its source files do not show."""

    def docstrings(self, paths: Sequence[str]) -> dict[str, str]:
        """By the definitions' paths. Empty if the library cannot run."""


class Toolchain(Protocol):
    """Several threads may use it at once."""

    builtins: frozenset[str]  # Names that the language itself provides.
    installers: frozenset[str]  # Commands that install its packages: "pip", "npm".
    library: Path  # The copy of the repository that examples use.
    manifest: Manifest  # With what only running its build script can tell.
    shortfalls: list[InputError]  # Why it had to go on without some packages. Its fuller copies share the list.
    runtime: str  # Such as "python3.13" or "node22".
    limits: Limits
    command_seconds: float
    has_silent_faults: bool  # Its diagnostics matter even when every line ran.

    @property
    def stand_ins(self) -> Mapping[Path, str]:
        """This machine's folders, and what output shows in their place."""

    def with_packages(self, packages: Sequence[str]) -> "Toolchain":
        """With these too, spelt as on an install line, with features as in `x[a,b]`.

        Raises MissingDependencyError if they cannot be had."""

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        """The modules that examples can import here, but a reader who installs just these packages cannot."""

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        """The import that gives this name, if it can mean only one thing where it is used like this."""

    def launch(self, sources: Sequence[Source], seed: int) -> Launch: ...

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]: ...

    def unheard_of(self, words: Collection[str], modules: Collection[str]) -> set[str]:
        """The words that occur nowhere in the library's dependencies, in these modules, or in the language's own."""

    def errors_in(self, output: str) -> Iterable[Error]:
        """Those whose reports stand in a program's output: a logged traceback, a panic, or all of a compiler's."""

    def tidy(self, output: str) -> str:
        """Without what the toolchain itself adds, and a reader's would not."""
