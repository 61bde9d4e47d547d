"""Waits for a program, as a person at its terminal does."""

import re
import time
from collections.abc import Callable, Iterator

from .actions import AT_PROMPT, FINISHED, SERVING, STOPPED, Code, Command
from .keyboard import Answers, Keyboard
from .network import Network
from .processes import Growing, Process

PROMPT = re.compile(r"(?:>>> |\.\.\.:? |In \[\d+\]: |(?<![^\n])(?:[\w-]*>|\|) )$")

_MOST_BYTES = 1_000_000
_UNCAUGHT = re.compile(r'"fate": ?"uncaught"')
_REPORT = re.compile(rb"\n  .*\n\w[\w.]*(?:Error|Exception)\b.*\s*\Z")  # A worker process prints its own.
_DONE = '{"event": "done"'
# How long a program that listens must be quiet to count as a server. It may also be about to call itself and end.
_QUIET_IF_CALLED, _QUIET_OTHERWISE = 0.3, 2.0
_PATIENCE_WITHOUT_NETWORK = 2.0  # Clients go on trying for minutes.
_PATIENCE_IN_BACKGROUND = 5.0
_RELOADER_PERIOD = 1.3  # Reloaders look at files once a second.
_RELOADER_START = 2.5  # Some take one look to learn of a file, and another to note its time.
_RESTART_SECONDS = 20
_PATIENCE_AFTER_ERROR = 4.0  # A reloader outlives a program that crashed, and waits for the next edit.


class Watcher:
    def __init__(self, events: Growing, slowness: float) -> None:
        self._slowness = slowness
        self.keyboard = Keyboard()
        self.network = Network()
        self.had_server = False
        self.why_stopped = ""
        self.done: str = ""  # The line with which an interpreter ended its last request.
        self.gave_up = False  # On a command that crashed without ending.
        self._crashed_at = 0.0
        self._event_file = events
        self._events: list[str] = []

    def take_events(self) -> list[str]:
        self._read_events()
        events, self._events = self._events, []
        return events

    def begin(self) -> None:
        """Before an action starts, since a quick one can be done by the time that the waiting does."""
        self._read_events()
        self.done, self.why_stopped, self.gave_up = "", "", False

    def wait(self, process: Process, action: Command | Code, *, for_prompt: bool = False) -> str:
        """Returns how the action ended. A program that is `STOPPED` is still running."""
        start = time.monotonic()
        answers, deadline = Answers(self.keyboard, process, action.typing), start + action.seconds * self._slowness
        for now in _moments():
            self._read_events()
            has_ended = bool(self.done) or process.status is not None
            process.read()
            self.network.read()
            listens = self.network.listened.get(process.group, 0) > start
            if has_ended:
                answers.settle()
                return FINISHED
            if for_prompt and PROMPT.search(process.last_line) and now - process.last_printed > 0.01:
                answers.settle()
                return AT_PROMPT
            if self._is_serving(process, action, start, listens):
                return SERVING
            has_crashed = start < self._crashed_at or _REPORT.search(process.printed[-1000:])
            silence = now - max(self._crashed_at, process.last_printed)
            is_stuck = has_crashed and silence > _PATIENCE_AFTER_ERROR * self._slowness
            if is_stuck and isinstance(action, Command) and not (listens or for_prompt) and process.untaken:
                process.stop()
                self.gave_up = True
                return FINISHED
            if self.network.went_outside or (self.network.closed_ports and not self.had_server):
                deadline = min(deadline, now + _PATIENCE_WITHOUT_NETWORK) if not listens else deadline
            if process.untaken > _MOST_BYTES or now > deadline:
                too_long = f"it ran for more than {action.seconds:g} seconds"
                self.why_stopped = too_long if now > deadline else "it printed more than a megabyte"
                return STOPPED
            is_opening_prompt = for_prompt and isinstance(action, Command)
            answers.attend(may_end=not (listens or is_opening_prompt), at_prompt=for_prompt)
        raise AssertionError

    def interrupt(self, interpreter: Process) -> bool:
        """Whether it gave up its request, and can take another."""
        self.done = ""
        interpreter.signal("SIGINT")
        return self.is_ready_again(interpreter)

    def is_ready_again(self, interpreter: Process) -> bool:
        def has_answered() -> bool:
            self._read_events()
            return bool(self.done) or interpreter.status is not None

        _until(has_answered, 2)
        return bool(self.done) and interpreter.status is None

    def let_reloaders_start(self, servers: list[Process]) -> None:
        """Nobody edits a file just as a server starts, and a reloader would miss it."""
        newest = max((self.network.listened.get(server.group, 0) for server in servers), default=0)
        time.sleep(max(0.0, newest + _RELOADER_START - time.monotonic()))

    def let_reloaders_finish(self, servers: list[Process], edited_at: float) -> None:
        """A server that says something after an edit is reloading, and listens again when it is ready."""

        def has_spoken(server: Process) -> bool:
            server.read()
            return server.last_printed > edited_at or is_back(server)

        def is_back(server: Process) -> bool:
            has_reported = server.last_printed > edited_at and _REPORT.search(server.printed[-1000:])
            if self._is_back_or_down(server, edited_at) or has_reported:
                return True
            # Flask's reloader keeps the port open, and its new worker takes the next call without a word.
            is_quiet = edited_at < server.last_printed < time.monotonic() - _RELOADER_PERIOD * self._slowness
            return is_quiet and self.network.accepts(server.group)

        noticed_by = edited_at + _RELOADER_PERIOD * (1 + self._slowness)
        _until(lambda: all(map(has_spoken, servers)), noticed_by - time.monotonic())
        _until(lambda: all(map(is_back, filter(has_spoken, servers))), _RESTART_SECONDS * self._slowness)

    def was_restarting(self, servers: list[Process], edited_at: float) -> bool:
        """Whether a call found a server's port closed, and it is open again. Some reloaders close it without a word."""
        self.network.read()
        refusing = [server for server in servers if self.network.refused(server.group)]
        patience = _RESTART_SECONDS * self._slowness
        _until(lambda: all(self._is_back_or_down(server, edited_at) for server in refusing), patience)
        return any(self._listened_since(server, edited_at) for server in refusing)

    def let_servers_explain(self, servers: list[Process]) -> None:
        """A server may log an error only after it has answered."""
        answered_at = time.monotonic()

        def is_quiet(server: Process) -> bool:
            server.read()
            return time.monotonic() - max(answered_at, server.last_printed) > _QUIET_IF_CALLED * self._slowness

        _until(lambda: all(map(is_quiet, servers)), _PATIENCE_AFTER_ERROR)

    def _is_back_or_down(self, server: Process, edited_at: float) -> bool:
        self._read_events()
        return self._listened_since(server, edited_at) or server.status is not None or self._crashed_at > edited_at

    def _listened_since(self, server: Process, moment: float) -> bool:
        self.network.read()
        return self.network.listened.get(server.group, 0) > moment

    def _is_serving(self, process: Process, action: Command | Code, start: float, listens: bool) -> bool:
        now = time.monotonic()
        if not listens and isinstance(action, Command) and action.stopped_after is not None:
            if not action.stopped_after.strip():
                return now - start > _QUIET_OTHERWISE * self._slowness
            return _has_printed(process, action.stopped_after) or now - start > action.seconds / 4 * self._slowness
        if not listens:
            return isinstance(action, Command) and action.in_background and now - start > _PATIENCE_IN_BACKGROUND
        if isinstance(action, Command) and action.runs_tests:
            return False
        quiet = now - max(process.last_printed, self.network.listened[process.group])
        return quiet > (_QUIET_IF_CALLED if action.is_called_later else _QUIET_OTHERWISE)

    def _read_events(self) -> None:
        for line in self._event_file.lines():
            if line.replace('":"', '": "', 1).startswith(_DONE):
                self.done = line
            elif len(self._events) < 5000:
                self._events.append(line)
                if _UNCAUGHT.search(line):
                    self._crashed_at = time.monotonic()


def _has_printed(process: Process, shown: str) -> bool:
    """As many lines as these, with one that starts like the last. Numbers may differ."""
    spare_lines = process.printed.count(b"\n") - shown.count("\n")
    last_words = re.split(r"\d|\.\.\.", shown.splitlines()[-1])[0].strip()
    is_quiet = time.monotonic() - process.last_printed > _QUIET_IF_CALLED
    return (spare_lines > 0 or (spare_lines == 0 and is_quiet)) and last_words.encode() in process.printed


def _moments() -> Iterator[float]:
    """Most statements end at once, so the first looks come quickly."""
    pause = 0.0001
    while True:
        yield time.monotonic()
        time.sleep(pause)
        pause = min(pause * 1.2, 0.01)


def _until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for now in _moments():
        if condition() or now > deadline:
            return
