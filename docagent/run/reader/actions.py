"""What a reader is asked to do, and what came of it. Both cross the sandbox's boundary as JSON."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Save(NamedTuple):
    name: str
    text: str
    how: str = "replace"  # Or "append", or "diff".
    in_home: bool = False  # It is a toolchain's file, and no part of the reader's project.


class Typing(NamedTuple):
    """Where answers come from, if the program asks something."""

    given: str = ""
    shown: str = ""  # What the page shows of its output, in which an answer follows its question.


class Command(NamedTuple):
    text: str
    seconds: float
    typing: Typing = Typing()
    in_background: bool = False
    opens_prompt: bool = False  # The page goes on to type at a prompt.
    is_called_later: bool = False  # The page goes on to a local address, so a command that listens is a server.
    needs_loopback: bool = False
    runs_tests: bool = False  # It ends by itself, whatever servers its tests start.
    stopped_after: str | None = None  # The lines that the page shows before the reader presses Ctrl-C.
    after_restart: bool = False  # The prose says to restart the server first.


class Code(NamedTuple):
    """Its `typed` lines go to the prompt that a command left open, if any. Otherwise the interpreter runs it."""

    request: Mapping[str, object]
    seconds: float
    program: int
    typed: Sequence[str] = ()
    typing: Typing = Typing()
    stands_alone: bool = False  # It uses no earlier name, so it can run beside a program that is busy serving.
    after_success: bool = False  # It is passed over if the code just before it failed.
    is_called_later: bool = False


class Visit(NamedTuple):
    address: str
    unless: Sequence[int] = ()  # Earlier visits, by their positions. If one of them was answered, this is not made.


class Stop(NamedTuple):
    """Stops the newest server."""


class Look(NamedTuple):
    """Keeps the pictures that are new since the last look."""


Action = Save | Command | Code | Visit | Stop | Look
ACTIONS = {kind.__name__: kind for kind in (Save, Command, Code, Visit, Stop, Look)}

# How an action ended.
FINISHED = "finished"
SERVING = "serving"
AT_PROMPT = "at prompt"
STOPPED = "stopped"  # By a limit.
CRASHED = "crashed"  # It took the interpreter with it.
PASSED_OVER = "passed over"
IMPOSSIBLE = "impossible"  # It needs a loopback or a shell, and there is none.


class Reply(NamedTuple):
    ending: str = FINISHED
    output: str = ""
    status: int = 0  # A command's exit status, 1 for code that failed, or the HTTP status of a visit.
    why: str = ""  # The limit that stopped it, or what was wrong with an edit.
    events: Sequence[str] = ()
    folder: str = ""  # The current one, from the top of the project. For a saved file, its own path.
    text: str = ""  # A saved file as it now is, or all that a server printed in its life.
    server_log: str = ""  # What servers printed meanwhile.
    http_statuses: Sequence[int] = ()  # Of the answers that curl got.
    went_outside: bool = False
    closed_ports: Sequence[int] = ()
    had_server: bool = False  # The page has started one by now.
    pictures: Sequence[tuple[str, str]] = ()  # The name that each was saved under (or ""), and where it is kept.
