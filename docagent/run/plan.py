"""Turns a page's parts into the reader's actions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docagent.languages.toolchain import Launch, Piece
from docagent.page.console import Entry
from docagent.run.installs import PROJECT_FILE, without_setup
from docagent.run.parts import Kind, Part, is_safe
from docagent.run.reader.actions import Action, Code, Command, Look, Save, Stop, Typing, Visit

STATEMENT_SECONDS = 20.0
IMPORT_SECONDS = 60.0  # Big libraries load slowly.

LOCAL_ADDRESS = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+|\b)|(?<= ):\d{4}\b")
_CLIENT = re.compile(r"(?:^|[|;&(])\s*(?:curl|wget|https?)\s")
_REMOTE = re.compile(r"(?:^|[|;&(])\s*(?:ssh|scp|docker|podman|kubectl|git (?:clone|fetch|pull|push))(?:\s|$)")
_REMOTE_ADDRESS = re.compile(r"""(?<![=:"'])["']?\bhttps?://(?!localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])[\w-]""")
_RUNS_TESTS = re.compile(
    r"(?:^|-m |npx |run )(?:pytest|unittest|jest|mocha|vitest run)(?![\w.:-])"
    r"|\b(?:npm(?: run)?|go|cargo|manage\.py) test\b|\b(?:node|tsx) --test\b"
)
_STOPS = re.compile(r"\s*(?:\^C|p?kill\s.*)\s*")
_TOLD_TO_STOP = re.compile(
    r"(?im)(?:^|[.:] )(?:now,? |then,? |first,? )?(?:stop|quit) (?:the (?:\w+ )?server|it)\b[^.]*"
)
_TOLD_TO_RESTART = re.compile(r"(?i)[^.:;]*\brestart (?:the (?:\w+ )?(?:server|app)|it)\b[^.:;]*")
_IS_NO_ORDER = re.compile(r"(?i)\b(?:when(?:ever)?|if|unless|until|later|not?|never|you|will|would|to restart)\b|n't")
_NOT_YET = re.compile(r"(?i)\b(?:when|later|once|after|if|any ?time)\b")


class Address(NamedTuple):
    """A local address that the prose tells the reader to open."""

    url: str
    after: int  # The position of the block before it, or -1.


@dataclass(frozen=True)
class Task:
    action: Action
    index: int  # Of its part. For a visit, of its address.
    lines: range = range(1, 2)
    entry: Entry | None = None


def is_remote(command: str) -> bool:
    """Such a command is not worth trying."""
    calls_out = _CLIENT.search(command) and _REMOTE_ADDRESS.search(command) and not LOCAL_ADDRESS.search(command)
    return bool(calls_out or _REMOTE.search(command))


def plan(parts: Sequence[Part], addresses: Sequence[Address], launch: Launch, command_seconds: float) -> list[Task]:
    tasks: list[Task] = []
    for position, part in enumerate(parts):
        if not part.is_shown_only:
            later = [each.block.code for each in parts[position:]] + [each.url for each in addresses]
            following = next((each for each in parts[position + 1 :] if each.kind is not Kind.OTHER), None)
            is_called_later = any(map(LOCAL_ADDRESS.search, later[1:])) or bool(
                _CLIENT.search(later[0].replace("$", ";"))
            )
            has_project = any(
                each.filename.endswith(PROJECT_FILE) and "[project]" in each.block.code for each in parts[:position]
            )
            tasks += _Planner(part, following, launch, command_seconds, is_called_later, has_project).tasks()
        for number, address in enumerate(addresses):
            # Prose may name an address just before the block that makes it answer, or in the page's opening.
            if part.index in (address.after, address.after + 1) or (part is parts[-1] and address.after < 1):
                earlier = [
                    at for at, task in enumerate(tasks) if isinstance(task.action, Visit) and task.index == number
                ]
                tasks.append(Task(Visit(address.url, earlier), number))
    return tasks


@dataclass
class _Planner:
    part: Part
    following: Part | None
    launch: Launch
    command_seconds: float
    is_called_later: bool
    has_project: bool

    def tasks(self) -> Iterator[Task]:
        part = self.part
        told = _TOLD_TO_STOP.search(part.block.before)
        if told and not _NOT_YET.search(told[0]):
            yield Task(Stop(), part.index)
        if part.kind is Kind.FILE and is_safe(part.filename):
            yield Task(Save(part.filename, part.block.code, part.how), part.index)
        pieces = self.launch.pieces.get(part.index, ())
        for position, entry in enumerate(part.entries):
            if entry.is_command:
                yield from self._command(entry, part.entries[position + 1 :])
            else:
                yield from self._code([piece for piece in pieces if piece.lines.start == entry.line], entry)
        if not part.entries:
            yield from self._code(pieces, None)
        if pieces or part.entries:
            yield Task(Look(), part.index)

    def _typing(self, entry: Entry | None) -> Typing:
        block = self.part.block
        return Typing(block.stdin, (entry.shown if entry else "") or (block.shown.text if block.shown else ""))

    def _command(self, entry: Entry, rest: Sequence[Entry]) -> Iterator[Task]:
        text = without_setup(entry.text, has_project=self.has_project).strip()
        if _STOPS.fullmatch(text):
            yield Task(Stop(), self.part.index, entry.lines, entry)
        elif text and not is_remote(text):
            upcoming = rest or (self.following.entries if self.following else ())
            in_background = bool(re.search(r"(?<![&>])&$", text))
            interrupt = re.search(r"(?m)^\^C", entry.shown)
            command = Command(
                text.removesuffix("&") if in_background else text,
                self.command_seconds,
                self._typing(entry),
                in_background,
                opens_prompt=bool(upcoming) and not upcoming[0].is_command,
                is_called_later=self.is_called_later,
                needs_loopback=bool(_CLIENT.search(text)),
                runs_tests=bool(_RUNS_TESTS.search(text)),
                stopped_after=entry.shown[: interrupt.start()] if interrupt else None,
                after_restart=self._is_told_to_restart(entry),
            )
            yield Task(command, self.part.index, entry.lines, entry)
            if interrupt:
                yield Task(Stop(), self.part.index)

    def _is_told_to_restart(self, entry: Entry) -> bool:
        """Only before a block that opens with a call. Any other may give the server's command itself."""
        is_first_call = entry is self.part.entries[0] and _CLIENT.search(entry.text)
        clauses = _TOLD_TO_RESTART.findall(self.part.block.before) if is_first_call else []
        return any(not _IS_NO_ORDER.search(clause) for clause in clauses)

    def _code(self, pieces: Sequence[Piece], entry: Entry | None) -> Iterator[Task]:
        part, index = self.part, self.part.index
        defined = frozenset[str]().union(*(each.defines for each in part.statements))
        for number, piece in enumerate(pieces):
            yield from (Task(Save(name, text, in_home=True), index) for name, text in piece.files.items())
            typing, is_called_later = self._typing(entry), self.is_called_later
            seconds = STATEMENT_SECONDS if piece.is_compiled else self.command_seconds
            action: Action = Command(piece.command, seconds, typing, is_called_later=is_called_later)
            if piece.request is not None and part.source:
                imports = any(each.imports for each in part.statements if each.line in piece.lines)
                action = Code(
                    piece.request,
                    IMPORT_SECONDS if imports else STATEMENT_SECONDS,
                    part.source.program or 0,
                    entry.text.split("\n") if entry else (),
                    typing,
                    stands_alone=all(each.uses <= defined for each in part.statements),
                    # After a person's statement fails, the rest may still show something.
                    after_success=bool(number) and not part.is_persons,
                    is_called_later=is_called_later,
                )
            yield Task(action, index, piece.lines, entry)
