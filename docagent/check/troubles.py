"""What a record shows besides an uncaught error: what was withheld, hidden errors and failed commands."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from docagent.check import output
from docagent.check.blame import Blame, is_example
from docagent.languages.api import Manifest
from docagent.languages.events import Error, Fate, Needs, Trouble
from docagent.page.document import Mark
from docagent.run.outcomes import CERTAIN, Cause, Problem, Reason
from docagent.run.parts import Part
from docagent.run.reader import actions
from docagent.run.reader.actions import Command
from docagent.run.session import Record

_NEEDS = {"network": Reason.NETWORK, "server": Reason.SERVER, "system": Reason.SYSTEM}
# PostgreSQL, MySQL, Redis, MongoDB, RabbitMQ, Elasticsearch, memcached, Kafka, Ollama and mail.
_SERVICE_PORTS = {5432, 3306, 6379, 27017, 5672, 9200, 11211, 9092, 11434, 25, 1025}
_DEVELOPMENT_PORTS = range(3000, 10_000)
_NOT_FOUND = 127
_USUAL_TOOLS = re.compile(r"\b(?:curl|wget|jq|tree|sqlite3|git|make|open|xdg-open): (?:command )?not found")
_UNKNOWN_OPTION = re.compile(
    r"(?i)no such (?:option|command)|unrecognized arguments|unknown (?:option|command|flag)|invalid choice"
    r"|unexpected argument"
)
_PLACEHOLDER = re.compile(r"<\w[\w -]*>|\[[\w-]+(?: [\w.-]+)*\]|\.\.\.|path/to|\b[A-Z]{3,}(?:_[A-Z]+)*\b(?!=)|\{\w+\}")
_IF_MEANT = ". If that is meant, show the error in the output, or mark the block `raises`"
_SERVER_ERROR = re.compile(r'HTTP/[\d.]+"? (5\d\d)\b')


def obstacle(record: Record, error: Error | None, *, is_persons: bool) -> Reason | None:
    """Why the code cannot run here. It is decided from what the code tried to do, so no text can claim it."""
    reply = record.reply
    if reply.ending == actions.IMPOSSIBLE:
        return _NEEDS[reply.why]
    if needs := next((event.what for event in record.events if isinstance(event, Needs)), ""):
        return _NEEDS.get(needs, Reason.SYSTEM)
    if not (error or reply.status or reply.ending in (actions.STOPPED, actions.CRASHED)):
        return None
    is_slip = error is not None and error.trouble not in (Trouble.OTHER, Trouble.EXIT, Trouble.WITHHELD)
    # A closed port is the page's own mistake if it has a server, or if docagent's text calls one that it never starts.
    is_elsewhere = [
        not reply.had_server and (is_persons or port not in _DEVELOPMENT_PORTS) for port in reply.closed_ports
    ]
    wants_service = any(is_elsewhere) or not _SERVICE_PORTS.isdisjoint(reply.closed_ports)
    if (reply.went_outside or wants_service) and not is_slip:
        return Reason.NETWORK
    lacks_tool = reply.status == _NOT_FOUND and _USUAL_TOOLS.search(reply.output)
    return Reason.SYSTEM if lacks_tool or (error and error.trouble is Trouble.WITHHELD) else None


def hidden_problems(
    part: Part, record: Record, records: Sequence[Record], blame: Blame, line_of: Callable[[Error], int]
) -> Iterator[Problem]:
    """Errors that did not end the run. A callback may raise on purpose, and a library may have it raise.

    `records` are those of the whole block, since a later statement may print what became of an error.
    """
    reply, line = record.reply, record.task.lines.start
    errors = list({event.id: event for event in record.events if isinstance(event, Error)}.values())
    ended = {error.text for error in errors if error.fate is Fate.UNCAUGHT}
    logged = [error for error in errors if not error.id]  # Read from the output, and so the least exact.
    statuses = {*map(str, reply.http_statuses), *_SERVER_ERROR.findall(reply.server_log)}
    statuses |= {
        status for error in errors for status in _SERVER_ERROR.findall(error.text) if error.fate is Fate.HIDDEN
    }
    shown = _shown_for(part, record)
    is_marked = Mark.RAISES in part.block.marks
    problems: list[Problem] = []
    for error in errors:
        if error.text in ended or (not error.id and (problems or ended)):
            continue
        problem = blame.problem(error, line_of(error))
        is_hidden = error.fate is Fate.HIDDEN
        is_failure = bool(logged) or not error.deliberate or is_marked
        may_be_meant = problem.raised and problem.cause not in CERTAIN and "500" not in statuses
        if may_be_meant and not is_marked and any(_puts_on_page(part, each, error, errors) for each in records):
            is_failure = False
        is_failure |= "AssertionError" in error.kinds
        is_certain = problem.cause is Cause.LIBRARY or (problem.cause in CERTAIN and (is_hidden or not part.is_persons))
        if not is_hidden and (problem.cause is Cause.ARGUMENT or (problem.cause is Cause.API and problem.by_design)):
            # A `try` shows the mistake on purpose.
            continue
        # A server tries what an application supports, and takes an error for a no.
        is_failed_test = is_hidden and "AssertionError" in error.kinds and reply.ending != actions.SERVING
        if is_certain or is_failed_test or (is_hidden and is_failure and not part.is_persons):
            how = "the code that called it hid the error" if is_hidden else "the error was caught"
            how = how if error.id else "an error was logged, and the example went on"
            hint = _IF_MEANT if may_be_meant and not is_failed_test else ""
            problems.append(replace(problem, message=f"{problem.message} ({how}){hint}"))
    # A crash gives 500. Any other status that the page's own code spells out is one that it means to answer with.
    statuses = {status for status in statuses if status == "500" or not blame.is_in_code(status)}
    for status in sorted(status for status in statuses if status >= "500" and status not in shown)[: not problems]:
        cause = (
            Cause.ERROR
            if all(blame.problem(e, line).cause is not Cause.INCOMPLETE for e in errors)
            else Cause.INCOMPLETE
        )
        problems.append(Problem(line, f"the server answered with status {status}", cause, "", reply.server_log, True))
    yield from problems[:3]


def _shown_for(part: Part, record: Record) -> str:
    entry = record.task.entry
    return entry.shown if entry and entry.shown else part.block.shown.text if part.block.shown else ""


def _puts_on_page(part: Part, record: Record, error: Error, errors: Sequence[Error]) -> bool:
    """Whether readers will see the error in what this record printed."""
    kind, _, message = error.text.strip().partition("\n")[0].partition(": ")
    signs = [kind.rpartition(".")[2], *([message] if " " in message else [])]  # A lone word could be any data.
    printed, shown = record.reply.output, _shown_for(part, record)
    same = [each for each in errors if each.text == error.text]
    is_own = any(
        each.fate is Fate.CAUGHT or (each.deliberate and each.frames and is_example(each.frames[-1])) for each in same
    )
    # The gate fills in output, but only the writer can say that a library's report of a crash belongs there.
    is_surprise = not is_own and any(not each.id for each in same)
    if shown.strip():
        is_filled_in = output.GAP in shown and output.GAP not in map(str.strip, shown.split("\n"))
    else:
        is_long = isinstance(record.task.action, Command) and printed.count("\n") > output.LONGEST_UNASKED
        is_filled_in = record.reply.ending == actions.FINISHED and not is_long
    on_page = output.present(printed) if is_filled_in and not is_surprise else shown
    return all(any(sign in text for sign in signs) for text in (printed, on_page))


def command_problem(part: Part, record: Record, manifest: Manifest, *, has_gaps: bool) -> Iterator[Problem]:
    """For a command that exited with an error status, unless the page shows that."""
    action, reply, entry = record.task.action, record.reply, record.task.entry
    assert isinstance(action, Command)
    shown = _shown_for(part, record)
    last = reply.output.strip().rpartition("\n")[2]
    if _shows(shown, last) and reply.status != _NOT_FOUND and not reply.closed_ports:
        return
    what = f"`{entry.text.splitlines()[0]}`" if entry else "the program"
    message = f"{what} exited with status {reply.status}: {last}".removesuffix(": ")
    program, *arguments = re.sub(r"^(?:npx|python[\d.]* -m) ", "", action.text.strip()).split()
    is_ours = program in manifest.commands or program in manifest.modules or not entry
    cause = Cause.INCOMPLETE
    if reply.status != _NOT_FOUND and not _PLACEHOLDER.search(action.text):
        names_input = any(word.strip("'\"") in reply.output for word in arguments if not word.startswith("-"))
        if is_ours and _UNKNOWN_OPTION.search(reply.output):
            cause = Cause.ARGUMENT
        elif (is_ours or reply.closed_ports) and shown.strip() and not (has_gaps or (is_ours and names_input)):
            cause = Cause.ERROR
    yield Problem(record.task.lines.start, message, cause, "", reply.output, raised=reply.status != _NOT_FOUND)


def _shows(shown: str, last_line: str) -> bool:
    """A test runner's last line has a duration in it."""
    return bool(last_line) and re.sub(r"[\d.=\s]+", "", last_line) in re.sub(r"[\d.=\s]+", "", shown)
