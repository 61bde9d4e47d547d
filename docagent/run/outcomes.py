"""What became of each block. Lines count within the block, from 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from docagent.languages.events import Trouble


class Status(StrEnum):
    RAN = "ran"
    RAISED = "raised"
    NOT_RUN = "not run"  # `Outcome.reason` says why.
    IGNORED = "ignored"  # It asks the reader to do nothing.


class Reason(StrEnum):
    """Why a block was not run."""

    NETWORK = "it needs a network"
    SERVER = "it needs a server, and this system gives examples no loopback of their own"
    SYSTEM = "it needs more than the sandbox allows"
    DEPENDS = "it builds on one that was not run"
    SHOWN = "it is only shown"
    UNUSED = "nothing on the page runs or imports this file"
    NO_SANDBOX = "there is no sandbox on this system"
    NO_RUN = "running is off"
    NO_LIBRARY = "the library cannot run here"
    LANGUAGE = "docagent neither runs nor checks this language"


class Cause(StrEnum):
    API = "api"  # A name or import that the library does not have.
    ARGUMENT = "argument"  # A call that does not fit the library's signature.
    LIBRARY = "library"  # The library's own code is broken, whatever the example gave it.
    INCOMPLETE = "incomplete"  # A fragment, an undefined name, or a file or package that the reader supplies.
    CHEAT = "cheat"  # It would pass without showing the real library at work.
    LIMIT = "limit"  # The sandbox stopped it.
    ERROR = "error"  # Any other failure.


CERTAIN = frozenset({Cause.API, Cause.ARGUMENT, Cause.LIBRARY})  # No other block can be to blame for these.


@dataclass(frozen=True)
class Problem:
    line: int
    message: str
    cause: Cause
    name: str = ""  # The name at fault, for looking up its real signature or its nearest neighbours.
    traceback: str = ""
    raised: bool = False  # The run met this error, so a block marked `raises` may be showing it on purpose.
    by_design: bool = False  # A statement raised it, as an open-ended object does for a member that was never set.
    doubt: str = ""  # Why a person may have meant it, or left it to the reader.
    trouble_inside: Trouble | None = None  # Of an error that arose in the library's code.
    is_compilers: bool = False
    is_repeat: bool = False  # A build stopped at a fault that is reported further up.


class Exchange(NamedTuple):
    """A prompt with its output, or a comment that shows a result."""

    line: int
    source: str  # With its prompts.
    shown: str
    printed: str | None  # None when it did not run, or cannot be compared.
    is_command: bool = False
    lifelong: str | None = None  # For a program that goes on running: all that it printed, of which a page shows some.
    doubt: str = ""  # Why other output would prove nothing against a person's page.
    shows_chance: bool = False  # As for an outcome, of a prompt.


class Remark(NamedTuple):
    """A comment that is no literal, beside code that has a result."""

    line: int
    text: str
    result: str
    is_exact: bool  # It is the very text that was printed, or the very string that was returned.


class Skip(NamedTuple):
    """Something that was not run, or not compared."""

    line: int
    reason: str


@dataclass
class Outcome:
    status: Status
    output: str = ""  # What it printed, ending with the error if it raised.
    problems: list[Problem] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    claims: list[Exchange] = field(default_factory=list)  # Results in comments.
    remarks: list[Remark] = field(default_factory=list)
    reason: Reason | None = None
    skips: list[Skip] = field(default_factory=list)
    lifelong: str | None = None  # As for an exchange.
    called: set[tuple[str, int, str]] = field(default_factory=set)  # The library's file, line and function.
    pictures: Sequence[tuple[str, bytes]] = ()
    drew_lots: bool = False  # Something used random numbers.
    shows_chance: bool = False  # Its own code draws them, and prints what depends on that.
    doubt: str = ""  # As for an exchange.
    leans_on_failure: bool = False  # An earlier block failed, and this one uses what that one touched.
