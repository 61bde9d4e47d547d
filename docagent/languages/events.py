"""What a toolchain finds in a page's code, by running it or by checking it.

A runtime reports an event by adding a line of JSON to the file that DOCAGENT_EVENTS names: the event's fields, and its
name in lower case under "event". Files are absolute paths, or a `Source.name`.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class Trouble(StrEnum):
    """What kind of thing went wrong. `name` in an error or a diagnostic is the thing that is missing or miscalled."""

    UNDEFINED = "undefined"
    NO_MODULE = "no module"
    NO_MEMBER = "no member"  # `name` is the owner's path or class, a dot and the member.
    BAD_CALL = "bad call"  # The wrong number of arguments, or an unknown one.
    WRONG_TYPE = "wrong type"
    WRONG_KEY = "wrong key"  # A record that has a key too many, or lacks one.
    SYNTAX = "syntax"
    NO_FILE = "no file"
    NO_VARIABLE = "no variable"  # In the environment.
    NO_INPUT = "no input"
    EXIT = "exit"
    WITHHELD = "withheld"  # The sandbox lacks it: a display, shared memory, an outside program.
    OTHER = "other"


class Fate(StrEnum):
    CAUGHT = "caught"  # By the example's own code.
    HIDDEN = "hidden"  # It left the example's code, and whatever had called that code went on.
    UNCAUGHT = "uncaught"


class Frame(NamedTuple):
    file: str
    line: int


class Error(NamedTuple):
    """It may be reported several times as it travels, under one `id`. The last report holds."""

    id: str
    kinds: tuple[str, ...]  # Its class, then those that it derives from.
    text: str  # As the language prints it below the frames.
    fate: Fate = Fate.UNCAUGHT
    trouble: Trouble = Trouble.OTHER
    name: str = ""
    frames: tuple[Frame, ...] = ()  # The outermost first, without the runtime's own.
    traceback: str = ""
    deliberate: bool = False  # A statement raised it, as opposed to a slip that the language caught.
    is_compilers: bool = False  # The code never started. Only a compiler's error has the next two.
    is_librarys: bool = False  # The module, type or function at fault is the library's.
    needs_context: bool = False  # It may only show that the code belongs in a larger program.


class Progress(NamedTuple):
    """A line of example code started, or failed."""

    file: str
    function: str
    line: int
    failed: bool = False


class Called(NamedTuple):
    """Example code called this function of the library."""

    file: str
    line: int
    name: str


class Value(NamedTuple):
    """What a watched statement came to, as the language spells it."""

    line: int
    text: str


class Needs(NamedTuple):
    what: str  # "network", "server" (where the run has no loopback of its own) or "system".


class Chance(NamedTuple):
    """The example or the library drew random numbers."""


Event = Error | Progress | Called | Value | Needs | Chance


@dataclass(frozen=True)
class Diagnostic:
    """What a type checker or a compiler says of a `Source`."""

    index: int
    line: int
    column: int  # From 0, or -1 for the whole line.
    trouble: Trouble
    message: str
    name: str = ""
    is_librarys: bool = False  # The module, type or function at fault is the library's.
    is_silent: bool = False  # The language runs such code without complaint, so a run does not disprove it.
    needs_context: bool = False  # The file was checked without the rest of its project.


def decoded(lines: Iterable[str]) -> Iterator[Event]:
    """Untrusted code can write to the same file, so a line that is no event is passed over."""
    for line in lines:
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            yield _event(json.loads(line))


def _event(fields: dict[str, Any]) -> Event:
    match fields["event"]:
        case "error":
            return Error(
                str(fields["id"]),
                tuple(map(str, fields["kinds"])) or ("Error",),
                str(fields["text"]),
                Fate(fields["fate"]),
                Trouble(fields["trouble"]),
                str(fields["name"]),
                tuple(Frame(str(file), int(line)) for file, line in fields["frames"]),
                str(fields["traceback"]),
                bool(fields["deliberate"]),
            )
        case "progress":
            return Progress(str(fields["file"]), str(fields["function"]), int(fields["line"]), bool(fields["failed"]))
        case "called":
            return Called(str(fields["file"]), int(fields["line"]), str(fields["name"]))
        case "value":
            return Value(int(fields["line"]), str(fields["text"]))
        case "needs":
            return Needs(str(fields["what"]))
        case "chance":
            return Chance()
    raise ValueError(fields["event"])
