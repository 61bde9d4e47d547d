"""Faults in code that no run proved right. A run outranks static analysis, but only where it went."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from docagent.check.blame import Blame, library_frames
from docagent.check.excuses import is_counterexample
from docagent.check.words import LibraryWords
from docagent.languages.events import Diagnostic, Error, Fate, Progress, Trouble
from docagent.languages.facts import Syntax, Use
from docagent.languages.toolchain import Toolchain
from docagent.run.outcomes import Cause, Outcome, Problem, Skip, Status
from docagent.run.parts import Kind, Part
from docagent.run.reader import actions
from docagent.run.reader.actions import Code, Command, Save, Visit
from docagent.run.session import Record

_NAMES = (Trouble.NO_MODULE, Trouble.NO_MEMBER)
_MISFITS = (Trouble.WRONG_TYPE, Trouble.WRONG_KEY, Trouble.BAD_CALL)
_HANDLES_FILES = re.compile(r"\s*(?:cd|ls|tree|cat|head|tail|wc|echo|mkdir|touch|chmod|cp|mv|rm|git)\b")
_FILE_AND_LINE = re.compile(r"([\w./-]+)[:(](\d+)[:,]")


class Coverage:
    """Which code ran to its end."""

    def __init__(self, syntax: Syntax, parts: Sequence[Part], records: Sequence[Record]) -> None:
        self._syntax = syntax
        self._started: set[tuple[int, str, int]] = set()
        self._failed: set[tuple[int, str, int]] = set()
        self._ended: dict[int, set[int]] = {part.index: set() for part in parts}  # Lines of pieces that ended well.
        self._refused: set[tuple[int, int]] = set()  # Lines whose call the library turned down on purpose.
        self._reported: set[tuple[int, int]] = set()  # Lines that a command of the page complained of.
        self._at_prompt: set[tuple[int, int]] = set()  # Lines that were typed into a program that the page started.
        self._last_success = -1
        has_prompt = False
        sources = {f"<block {part.index}>": [part.index] for part in parts}
        for record in records:
            task, reply = record.task, record.reply
            if isinstance(task.action, Save):  # An edit leaves the lines of earlier versions where they were.
                sources[f"project/{reply.folder}"] = [task.index]
            elif isinstance(task.action, Command) and task.entry and reply.status:
                for file, number in _FILE_AND_LINE.findall(reply.output):
                    named = (index for name, each in sources.items() if name.endswith(f"/{file}") for index in each)
                    self._reported |= {(index, int(number)) for index in named}
            for event in record.events:
                if isinstance(event, Progress):
                    places = {(index, event.function, event.line) for index in sources.get(event.file, ())}
                    (self._failed if event.failed else self._started).update(places)
                elif isinstance(event, Error) and event.deliberate and library_frames(event):
                    self._refused |= {(index, line) for file, line in event.frames for index in sources.get(file, ())}
            has_prompt |= isinstance(task.action, Command) and reply.ending == actions.AT_PROMPT
            if has_prompt and isinstance(task.action, Code) and task.action.typed and reply.ending == actions.FINISHED:
                self._at_prompt |= {(task.index, line) for line in task.lines}
            is_uncaught = any(isinstance(event, Error) and event.fate is Fate.UNCAUGHT for event in record.events)
            went_well = reply.ending in (actions.FINISHED, actions.SERVING) and not (reply.status or is_uncaught)
            if isinstance(task.action, Code | Command) and went_well:
                self._ended[task.index].update(task.lines)
                self._last_success = task.index

    def completed(self, part: Part, line: int, column: int) -> bool:
        statement = next((each for each in part.statements if line in each.lines), None)
        place = self._syntax.place(statement, line, column) if statement else None
        if statement and not statement.is_readable and part.kind is Kind.FILE:
            return False
        is_typed = part.kind is Kind.TYPED and not any(index == part.index for index, _, _ in self._started)
        if place is None or is_typed:
            return line in self._ended[part.index] or (part.kind is Kind.FILE and self._last_success > part.index)
        places = {(part.index, place.function, at) for at in place.lines}
        return not places.isdisjoint(self._started) and places.isdisjoint(self._failed)

    def reached_library(self, part: Part, line: int) -> bool:
        """Whether the line's one method was called and raised, which shows that it exists."""
        members = [use for each in part.statements for use in each.mentions if use.line == line and use.parts[1:]]
        return (part.index, line) in self._refused and len(members) == 1 and members[0].called

    def is_reported(self, part: Part, line: int) -> bool:
        """Whether the page has the reader run a checker that objects to the line. That command is judged for it."""
        return (part.index, line) in self._reported

    def is_at_prompt(self, part: Part, line: int) -> bool:
        """Such a program, as `python -i app.py` is, has names that no checker knows."""
        return (part.index, line) in self._at_prompt

    def unproven(self, part: Part) -> list[Use]:
        uses = [use for each in part.statements for use in each.mentions]
        uses += [Use(one.line, -1, (one.name,)) for each in part.statements for one in each.imports]
        uses += [Use(each.line, -1, ("",)) for each in part.statements if not each.is_readable]
        return [use for use in uses if part.own_line(use.line) and not self.completed(part, use.line, use.column)]


def is_unused(part: Part, records: Sequence[Record], syntax: Syntax) -> bool:
    """Whether a file of code was only saved."""
    saves = (
        at for at, each in enumerate(records) if isinstance(each.task.action, Save) and each.task.index == part.index
    )
    if part.kind is not Kind.FILE or not part.statements or (at := next(saves, None)) is None:
        return False
    saved, later, first = records[at].reply, records[at:], part.statements[0]
    if syntax.place(first, first.line, 0) is None:  # The run does not tell which files it loaded.
        return not any(isinstance(each.task.action, Code | Command | Visit) for each in later)
    loaded = {event.file for each in later for event in each.events if isinstance(event, Progress)}
    return f"project/{saved.folder}" not in loaded and not any(_is_given(saved.folder, each) for each in later)


def _is_given(file: str, record: Record) -> bool:
    """Whether a command that runs none of the page's code, such as a type checker, takes the file or its folder."""
    action, path = record.task.action, PurePosixPath(file)
    if not isinstance(action, Command) or any(isinstance(event, Progress) for event in record.events):
        return False
    commands = (each for each in re.split(r"[;&|]", action.text) if not _HANDLES_FILES.match(each))
    given = {PurePosixPath(word).name for each in commands for word in each.split()[1:]}  # That of `.` is "".
    return not given.isdisjoint(["", *path.parts]) or f"{path.name}:" in record.reply.output


def diagnosed(
    part: Part, outcome: Outcome, found: Sequence[Diagnostic], coverage: Coverage, syntax: Syntax, reused: set[str]
) -> Iterator[Problem]:
    """`reused` holds the names that several blocks define, each in its own way."""
    if not part.source:
        return
    is_loose = part.source.is_persons
    comments = syntax.comments(part.source.text) if is_loose else []
    borrowed = reused.difference(*(each.defines for each in part.statements))
    # The vaguest comes last. A misspelt key is also a missing one.
    for each in sorted(found, key=lambda each: (each.trouble is Trouble.WRONG_TYPE, "Missing" in each.message)):
        line = part.own_line(each.line) if each.index == part.index else None
        if line is None or (not each.is_silent and coverage.completed(part, each.line, each.column)):
            continue
        if each.trouble is Trouble.NO_MEMBER and coverage.reached_library(part, each.line):
            continue
        if each.trouble is Trouble.UNDEFINED and coverage.is_at_prompt(part, each.line):
            continue
        if each.trouble in _MISFITS and coverage.is_reported(part, each.line):
            continue
        is_elided = any(one.is_elided and each.line in one.lines for one in part.statements)
        if is_loose and (is_counterexample(comments, each.line) or (is_elided and each.trouble not in _NAMES)):
            continue
        cause = _cause(each, is_loose=is_loose or each.needs_context, is_strict=outcome.status is Status.NOT_RUN)
        guessed = sorted(name for one in part.statements if each.line in one.lines for name in one.uses & borrowed)
        if is_loose and cause and each.is_silent and guessed:
            outcome.skips.append(Skip(line, f"it may mean another `{guessed[0]}` than the last one ({each.message})"))
        elif cause:
            yield Problem(line, each.message, cause, each.name)


def gives_keywords(part: Part) -> bool:
    """A call may run and still ignore a keyword that the library no longer has."""
    return part.is_persons and any(re.search(r"[(,]\s*\w+=", each.source) for each in part.statements)


def reused_names(parts: Sequence[Part]) -> set[str]:
    defined = ({name for each in part.statements if not each.imports for name in each.defines} for part in parts)
    return {name for name, count in Counter(name for names in defined for name in names).items() if count > 1}


def _cause(found: Diagnostic, *, is_loose: bool, is_strict: bool) -> Cause | None:
    """`is_strict` is for code that cannot run here, where the type checker is the only witness."""
    if found.is_librarys and found.trouble in _NAMES:
        return Cause.API
    if found.is_librarys and found.trouble in (Trouble.BAD_CALL, Trouble.WRONG_KEY):
        return Cause.ARGUMENT
    if is_loose:
        return None
    if found.trouble in (Trouble.WRONG_TYPE, Trouble.OTHER):
        return Cause.ARGUMENT if found.is_librarys else Cause.ERROR if is_strict else None
    return Cause.INCOMPLETE


def invented(
    parts: Sequence[Part], coverage: Coverage, blame: Blame, words: LibraryWords, toolchain: Toolchain
) -> Iterator[tuple[int, Problem]]:
    """Members that nothing has a word for, in docagent's code that never ran. A type checker misses untyped ones."""
    own = {word.lower() for part in parts for each in part.statements for word in each.words}
    suspects = [
        (part, use.line, name)
        for part in parts
        if not part.is_persons
        for use in coverage.unproven(part)
        if not coverage.reached_library(part, use.line)
        for name in use.parts[1:]
        # Frameworks make names such as `choice_set` and `get_size_display` from the page's own.
        if own.isdisjoint([name.lower(), *name.split("_")[:1], *name.split("_")[1:-1]]) and not words.has(name)
    ]
    modules = {*blame.modules, *blame.imports.values()}
    modules |= {one.module for part in parts for each in part.statements for one in each.imports}
    unknown = toolchain.unheard_of({name for *_, name in suspects}, modules) if suspects else set()
    for part, line, name in suspects:
        if name in unknown:
            message = f"nothing in the library, or in what this page imports, has `{name}`"
            yield part.index, Problem(part.own_line(line) or 1, message, Cause.API, name)


def merge(outcome: Outcome, new: Problem) -> None:
    """Adds what the run has not already said. On one line, a sharper cause replaces a vaguer one."""
    for position, known in enumerate(outcome.problems):
        same_name = known.raised and known.name and known.name.rpartition(".")[2] == new.name.rpartition(".")[2]
        if known.line != new.line and not same_name:
            continue
        if known.cause is Cause.ERROR and new.cause in (Cause.API, Cause.ARGUMENT):
            outcome.problems[position] = replace(new, raised=known.raised)
            return
        if known.cause is not Cause.INCOMPLETE or new.cause is Cause.INCOMPLETE:
            return
    outcome.problems.append(new)
