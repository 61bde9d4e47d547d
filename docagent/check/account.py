"""Turns the records of a run into outcomes, following what each failure means for the code after it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from docagent.check import claims, output
from docagent.check.blame import Blame, doubted, is_example
from docagent.check.claims import Claim
from docagent.check.excuses import LEANS, excuse
from docagent.check.troubles import command_problem, hidden_problems, obstacle
from docagent.languages.api import Manifest
from docagent.languages.events import Called, Chance, Error, Fate, Trouble, Value
from docagent.languages.facts import Comment, Statement, Syntax
from docagent.page import console
from docagent.page.document import Mark
from docagent.run.installs import is_setup
from docagent.run.outcomes import CERTAIN, Cause, Exchange, Outcome, Problem, Reason, Skip, Status
from docagent.run.parts import Kind, Part
from docagent.run.plan import is_remote
from docagent.run.reader import actions
from docagent.run.reader.actions import Code, Command, Save
from docagent.run.session import Record

_FAILED = "failed"
_NO_ARGUMENTS = Error("", ("error",), "the program reads arguments, and got none", trouble=Trouble.EXIT)
_NAMES_FILE = re.compile(r"""["'][\w/-]+\.\w{2,7}["']""")
_SKETCH = "it may be a sketch"


class Account:
    """Reads the parts of one page, in order."""

    def __init__(
        self, manifest: Manifest, syntax: Syntax, blame: Blame, claimed: Mapping[int, Sequence[Claim]]
    ) -> None:
        self._manifest, self._syntax, self._blame, self._claims = manifest, syntax, blame, claimed
        self._spoiled: dict[str, Reason | str] = {}  # Names that lack their intended value: `_FAILED`, or why.
        self._touched_by_failure: set[str] = set()
        self._random: set[str] = set()  # Names whose values were drawn by lot.
        self._drawn: set[str] = set()  # Names that may hold what the library drew.
        self._files: dict[str, set[str]] = {}  # What each saved file defines.
        self._rewritten: set[str] = set()  # Files of which a later block, with no name, seems a new version.
        self._habits = Counter[object]()  # How many unquoted comments of each kind have been true results.
        self._unsure: list[tuple[Claim, Exchange]] = []  # Those of this block that differ from their values.
        self._is_seeded = False
        self._has_failure = False
        self._has_gaps = False  # Some code did not do its work, so files and data may be missing.
        self._something_not_run = False

    def outcome(self, part: Part, records: Sequence[Record]) -> Outcome:
        if Mark.FRESH in part.block.marks:
            self._spoiled, self._touched_by_failure, self._random, self._is_seeded = {}, set(), set(), False
        self._follow_names(part)
        outcome = Outcome(Status.RAN if records else Status.IGNORED)
        used = {name for each in part.statements for name in each.uses}
        is_apart = part.kind is Kind.FILE or any(entry.is_command for entry in part.entries)
        outcome.leans_on_failure = self._has_failure and (is_apart or not used.isdisjoint(self._touched_by_failure))
        comments = self._syntax.comments(part.source.text) if part.source else []
        printed: dict[int, Exchange] = {}
        for record in records:
            outcome.pictures = record.pictures or outcome.pictures
            if isinstance(record.task.action, Save):
                self._saved(part, record, outcome)
            elif isinstance(record.task.action, Code | Command):
                printed[record.task.lines.start] = self._ran(part, record, records, comments, outcome)
        self._settle_unsure(outcome)
        self._finish(part, printed, outcome)
        return outcome

    def _follow_names(self, part: Part) -> None:
        defined = {name for each in part.statements if not each.imports for name in each.defines}
        if part.kind is Kind.FILE:
            self._files[part.filename] = defined
            self._rewritten.discard(part.filename)
        elif part.kind is Kind.CODE and part.is_persons:
            self._rewritten |= {file for file, names in self._files.items() if names & defined}

    def _saved(self, part: Part, record: Record, outcome: Outcome) -> None:
        if not record.reply.status:
            return
        if self._something_not_run and part.how != "replace":
            outcome.reason = Reason.DEPENDS
            return
        verb = "saved" if part.how == "replace" else "changed"
        is_readers = part.is_persons and (self._has_gaps or "no such file" in record.reply.why)
        message = f"`{part.filename}` cannot be {verb}: {record.reply.why}"
        outcome.problems.append(Problem(1, message, Cause.INCOMPLETE if is_readers else Cause.ERROR))

    def _ran(
        self, part: Part, record: Record, records: Sequence[Record], comments: list[Comment], outcome: Outcome
    ) -> Exchange:
        task, reply = record.task, record.reply
        is_command = bool(task.entry and task.entry.is_command)
        statements = [] if is_command else [each for each in part.statements if each.line in task.lines]
        exchange = Exchange(task.lines.start, "", "", None, is_command)
        doubt = self._doubt(part, statements, is_command)
        if task.entry and is_command and part.is_persons and any(file in task.entry.text for file in self._rewritten):
            doubt = _FAILED
        error = _uncaught(record)
        wants_arguments = part.is_persons and any(each.reads_arguments for each in statements)
        if wants_arguments and reply.status and not (error and error.is_compilers):
            error = _NO_ARGUMENTS
        problem = error and self._blame.problem(error, _line_of(error, part, task.lines.start))
        if reply.ending == actions.PASSED_OVER:
            self._note(statements, outcome.reason or _FAILED)
            return exchange
        if reason := self._why_not_run(part, record, error, problem, doubt, is_command):
            self._note(statements, reason)
            outcome.reason, self._something_not_run = outcome.reason or reason, True
            return exchange
        problems = list(self._problems(part, record, comments, error, problem, doubt))
        problems += hidden_problems(
            part, record, records, self._blame, lambda error: _line_of(error, part, task.lines.start)
        )
        outcome.problems += problems
        outcome.output += reply.output
        outcome.called |= {(e.file, e.line, e.name) for e in record.events if isinstance(e, Called)}
        if Chance() in record.events or any(not each.uses.isdisjoint(self._drawn) for each in statements):
            outcome.drew_lots = True
            self._drawn.update(*(each.defines | each.changes for each in statements if not each.is_import))
        shows_chance = self._is_by_lot(statements) and bool(reply.output.strip())
        outcome.shows_chance |= shows_chance
        if error or (reply.status and problems) or reply.ending in (actions.STOPPED, actions.CRASHED):
            outcome.status = Status.RAISED
        # What could not run was perhaps to download the file that this opens.
        opens_file = part.is_persons and any(_NAMES_FILE.search(each.source) for each in statements)
        self._note(statements, doubt or (outcome.reason if opens_file else "") or "")
        if problems and outcome.status is Status.RAISED:
            # An interpreter keeps what the statements before the failing one made.
            is_partial = isinstance(task.action, Code) and error and error.trouble is not Trouble.SYNTAX
            reached = problem.line if is_partial and problem else 0
            self._note([each for each in statements if each.lines[-1] >= reached], _FAILED)
        leans = LEANS if doubt and part.is_persons else ""
        outcome.doubt = outcome.doubt or leans
        if not (problems or error):
            claimed = self._compared_claims(part, record, statements, outcome, bool(leans))
            outcome.claims += [each._replace(doubt=leans or each.doubt) for each in claimed]
            outcome.problems += claims.missing_errors(statements, comments) if part.is_persons and not leans else []
        goes_on = reply.ending in (actions.SERVING, actions.AT_PROMPT)
        lifelong = (reply.text or reply.output) if goes_on else None
        outcome.lifelong = lifelong and outcome.output.removesuffix(reply.output) + lifelong
        return exchange._replace(printed=reply.output, lifelong=lifelong, doubt=leans, shows_chance=shows_chance)

    def _problems(
        self,
        part: Part,
        record: Record,
        comments: list[Comment],
        error: Error | None,
        problem: Problem | None,
        doubt: str,
    ) -> Iterator[Problem]:
        task, reply = record.task, record.reply
        if reply.ending in (actions.STOPPED, actions.CRASHED):
            yield Problem(task.lines.start, f"the example was stopped: {reply.why}", Cause.LIMIT)
        elif error and problem and not (error.trouble is Trouble.EXIT and isinstance(task.action, Command)):
            shown = task.entry.shown if task.entry else part.block.shown.text if part.block.shown else ""
            # In docagent's text a block needs the `raises` mark too, since the gate itself fills in what is shown.
            is_shown = (task.entry or part.is_persons) and re.search(rf"\b{re.escape(error.kinds[0])}\b", shown)
            if is_shown and (part.is_persons or problem.by_design or problem.cause not in (Cause.API, Cause.LIBRARY)):
                return
            if error.trouble is Trouble.EXIT:  # What it printed is the only explanation.
                problem = replace(problem, traceback=reply.output)
            why = LEANS if doubt and problem.cause is not Cause.LIBRARY else ""
            if part.is_persons and (why := why or excuse(part, comments, task.lines, error, problem, self._blame)):
                yield doubted(problem, why)
            else:
                yield replace(problem, message=f"{problem.message} ({why})") if why else problem
        elif reply.status and isinstance(task.action, Command):
            yield from command_problem(part, record, self._manifest, has_gaps=self._has_gaps)

    def _why_not_run(
        self, part: Part, record: Record, error: Error | None, problem: Problem | None, doubt: str, is_command: bool
    ) -> Reason | None:
        if reason := obstacle(record, error, is_persons=part.is_persons):
            return reason
        if not (error or record.reply.status) or (problem and problem.cause in CERTAIN):
            return None
        lacks_file = error is not None and error.trouble is Trouble.NO_FILE
        needs_earlier = self._something_not_run and (lacks_file or (is_command and not error and _lacks_input(record)))
        return Reason.DEPENDS if isinstance(doubt, Reason) or needs_earlier else None

    def _doubt(self, part: Part, statements: Sequence[Statement], is_command: bool) -> Reason | str:
        """Why the code may not behave as its author meant."""
        causes, own = list[Reason | str](), set[str]()
        for each in statements:
            causes += [self._spoiled[name] for name in sorted(each.uses - own) if name in self._spoiled]
            own |= each.defines
        if causes:
            return next((cause for cause in causes if isinstance(cause, Reason)), _FAILED)
        is_sketch = any(each.is_elided or not each.is_readable for each in statements)
        return _FAILED if part.is_persons and is_sketch and not is_command else ""

    def _note(self, statements: Sequence[Statement], spoiled_by: Reason | str) -> None:
        for statement in statements:
            for name in statement.defines:
                self._spoiled.pop(name, None)
            if spoiled_by:
                self._spoiled |= dict.fromkeys(
                    statement.defines | (statement.changes & self._blame.own_names), spoiled_by
                )

    def _is_by_lot(self, statements: Sequence[Statement]) -> bool:
        self._is_seeded |= any(each.is_seeding for each in statements)
        by_lot = False
        for each in statements:
            if (each.is_random and not self._is_seeded) or not each.uses.isdisjoint(self._random):
                self._random |= each.defines | (each.changes & self._blame.own_names)
                by_lot = True
            else:
                self._random -= each.defines
        return by_lot

    def _compared_claims(
        self, part: Part, record: Record, statements: Sequence[Statement], outcome: Outcome, is_doubtful: bool
    ) -> Iterator[Exchange]:
        for claim in self._claims.get(part.index, ()):
            statement = claim.statement
            if statement not in statements:
                continue
            is_whole = (statement.is_expression or statement.is_binding) and len(statement.prints) <= 1
            actual, is_exact = self._actual(claim, is_whole, statements, record)
            outcome.remarks += claims.remarks(claim, actual, self._syntax) if is_exact and not is_doubtful else []
            if claim.is_words:
                continue
            exchange = None
            if actual is not None and (actual or is_whole):  # A function's body may print only later.
                exchange = claims.compared(claim, actual, self._syntax, is_exact=is_exact, is_persons=part.is_persons)
            if exchange:
                self._habits[claim.habit] += exchange.shown == exchange.printed
                yield exchange
            elif claim.is_sentence:
                yield from _against_sentence(part, claim, actual or "")
            elif claim.habit and actual and is_exact and not is_doubtful:
                self._unsure.append((claim, Exchange(claim.line, "", claim.text, actual)))
            elif not claim.may_be_a_remark and actual:
                why = "a notebook may spell the value in its own way" if "cell" in part.block.options else _SKETCH
                yield Exchange(claim.line, "", claim.text, actual, doubt=why)
            elif not claim.may_be_a_remark:
                outcome.skips.append(Skip(claim.line, f"this result was not compared: {_SKETCH}"))

    def _actual(
        self, claim: Claim, is_whole: bool, statements: Sequence[Statement], record: Record
    ) -> tuple[str | None, bool]:
        """What a comment speaks of, and whether that is all of the text."""
        values = {event.line: event.text for event in record.events if isinstance(event, Value)}
        actual = values.get(claim.statement.line) if is_whole else None
        is_exact = actual is not None or (is_whole and len(statements) == 1)
        if actual is None and claim.is_printed:
            own_line = _line_printed(claim, statements, record.reply.output)
            actual, is_exact = own_line or record.reply.output, is_exact or bool(own_line)
        elif is_whole and len(statements) == 1 and claims.says(claim, record.reply.output, self._syntax):
            actual = record.reply.output  # The call prints it, and returns something else.
        return actual, is_exact

    def _settle_unsure(self, outcome: Outcome) -> None:
        """An unquoted comment is a result where several others that are written like it are."""
        for claim, exchange in self._unsure:
            if self._habits[claim.habit] > 1 and "://" not in claim.text:
                outcome.claims.append(exchange)
            elif not claim.may_be_a_remark:
                outcome.claims.append(exchange._replace(doubt=_SKETCH))
        self._unsure.clear()

    def _finish(self, part: Part, printed: dict[int, Exchange], outcome: Outcome) -> None:
        for entry in part.entries:
            if entry.is_command and is_remote(entry.text):
                outcome.reason, self._something_not_run = outcome.reason or Reason.NETWORK, True
            has_prompt = not entry.is_command or console.has_prompts(part.block)
            if has_prompt and not (entry.is_command and is_setup(entry.text)):
                ran = printed.get(entry.line, Exchange(entry.line, "", "", None, entry.is_command))
                outcome.exchanges.append(ran._replace(source=entry.source, shown=entry.shown))
        if outcome.reason:
            outcome.status = Status.NOT_RUN
        elif not printed and part.kind is not Kind.FILE:
            outcome.status = Status.IGNORED
            outcome.skips += [Skip(1, "not run: it is marked to be skipped")] if part.statements else []
        is_meant = Mark.RAISES in part.block.marks and all(problem.raised for problem in outcome.problems)
        if (outcome.problems and not is_meant) or outcome.reason:
            self._has_gaps = True
        if not is_meant and any(
            problem.cause is not Cause.INCOMPLETE or not part.is_persons for problem in outcome.problems
        ):
            self._has_failure = True
            self._touched_by_failure.update(
                *((each.defines | each.uses) & self._blame.own_names for each in part.statements)
            )


def _against_sentence(part: Part, claim: Claim, printed: str) -> Iterator[Exchange]:
    """It is surely a result if only its numbers differ, and surely a remark if no number is printed."""
    if part.is_persons and re.search(r"\d", printed):
        is_alike = output.shape(claim.text) == output.shape(printed.strip())
        yield Exchange(claim.line, "", claim.text, printed, doubt="" if is_alike else _SKETCH)


def _line_printed(claim: Claim, statements: Sequence[Statement], printed: str) -> str:
    """In a whole program whose every print gave one line, the line that a comment speaks of. Otherwise ""."""
    prints, lines = sorted(line for each in statements for line in each.prints), printed.splitlines()
    position = sum(line <= claim.line for line in prints) - 1
    is_in_order = sum(bool(each.prints) and not each.is_expression for each in statements) <= 1  # Not two functions.
    return lines[position] if len(prints) == len(lines) and is_in_order and "\n" not in claim.text else ""


def _uncaught(record: Record) -> Error | None:
    """The runtime's own report comes before one that was read from the output."""
    last = {event.id: event for event in record.events if isinstance(event, Error)}
    has_failed = record.reply.status or isinstance(record.task.action, Code)
    return next((error for error in last.values() if error.fate is Fate.UNCAUGHT and has_failed), None)


def _line_of(error: Error, part: Part, default: int) -> int:
    lines = [
        frame.line for frame in error.frames if is_example(frame) and part.source and frame.file == part.source.name
    ]
    return lines[-1] if lines else default


def _lacks_input(record: Record) -> bool:
    return bool(re.search(r"(?i)no such file|not found|does not exist|cannot (?:open|find)", record.reply.output))
