"""What a language provides: what is public, how it is used, and how an example is checked and run."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from docagent.languages.api import Library, Manifest
from docagent.languages.notation import Notation
from docagent.page.document import Block
from docagent.repo import Repo
from docagent.settings import Options


class Status(StrEnum):
    RAN = "ran"
    RAISED = "raised"
    NOT_RUN = "not run"  # It cannot run here; `Outcome.reason` says why.
    IGNORED = "ignored"  # Not something that this language runs.


class Reason(StrEnum):
    """Why a block cannot run here. The gate words each one for readers."""

    NETWORK = "network"
    SERVER = "server"
    SYSTEM = "system"  # Something else that the sandbox withholds, such as a display or shared memory.
    DEPENDS = "depends"  # It needs what a block that did not run would have made.
    NO_SANDBOX = "no sandbox"
    NO_RUN = "no run"  # The user asked for static checks only.
    LANGUAGE = "language"  # docagent has no runner for it.


class Cause(StrEnum):
    API = "api"  # A name or import that the library does not have.
    ARGUMENT = "argument"  # A call that does not fit the library's signature.
    INCOMPLETE = "incomplete"  # A fragment, an undefined name, or a file or package that the reader supplies.
    CHEAT = "cheat"  # It redefines or mocks the library, or swallows its errors.
    LIMIT = "limit"  # The sandbox stopped it.
    ERROR = "error"  # Any other failure.


@dataclass(frozen=True)
class Problem:
    line: int  # Within the block, from 1.
    message: str
    cause: Cause
    name: str = ""  # The name at fault, for looking up its real signature or its nearest neighbours.
    traceback: str = ""
    raised: bool = False  # The run met this error, so a block marked `raises` may be showing it on purpose.


@dataclass(frozen=True)
class Exchange:
    """One prompt of a `>>>` or console session, or a comment that shows a result."""

    line: int
    source: str  # With its prompts.
    shown: str
    printed: str | None  # None when it did not run.


@dataclass(frozen=True)
class Outcome:
    status: Status
    output: str = ""  # What it printed, ending with the error if it raised.
    problems: tuple[Problem, ...] = ()
    exchanges: tuple[Exchange, ...] = ()
    reason: str = ""  # A `Reason`.
    claims: tuple[Exchange, ...] = ()  # Results that a person's comments show, which the gate compares as output.


class Runner(Protocol):
    builtins: frozenset[str]  # Names that the language itself provides, which prose may mention.

    def run(
        self, blocks: Sequence[Block], *, static: bool = True, seed: int = 0, fragments: Collection[int] = ()
    ) -> list[Outcome]:
        """Run blocks in order in an empty folder, going on after failures. One outcome for each block.

        `static` adds what is wrong in code that the run did not prove right. Another `seed` moves the clock and
        the random numbers, which shows what output varies. `fragments` are the positions of people's blocks, which may
        lean on imports and context that the page leaves out. Output holds no path of this machine.
        Several threads may call this at once.
        """

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        """Run independent programs quickly, each from a clean state and for a short time. Types may go unchecked."""


class Language(Protocol):
    name: str
    tags: tuple[str, ...]  # Fence languages that it runs; the first is the one that docagent writes.

    def manifest(self, repo: Repo) -> Manifest | None:
        """The package at the root, if it is in this language."""

    def packages(self, repo: Repo) -> list[str]:
        """Folders below the root that hold a package of its workspace."""

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        """The public API, found without running anything."""

    def names_used(self, code: str) -> set[str]:
        """Names that the code calls, imports, extends or decorates with, as dotted as the code shows them."""

    def usages(self, text: str) -> list[range]:
        """Line ranges of a test or example file that each show one use."""

    def notation(self, library: Library) -> Notation:
        """How its authors write examples."""

    def runner(self, repo: Repo, library: Library, options: Options) -> AbstractContextManager[Runner]:
        """Prepare the toolchain and import the library in the sandbox, or raise InputError with the remedy."""
