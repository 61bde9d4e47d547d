"""Console blocks, and what else every language's runner shares.

A runner asks `commands` what a block holds, runs `shell_argv` for each one that is `runnable`, and hands the results
to `outcome`.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from docagent.languages.api import Manifest
from docagent.languages.installs import install_problem, is_setup
from docagent.languages.protocol import Cause, Exchange, Outcome, Problem, Reason, Status
from docagent.page.document import Block

PROJECT_FOLDER = "/path/to/project"  # Stands for the scratch folder in output.

_SCRIPT_TAGS = {"bash", "sh", "shell", "zsh"}
_SESSION_TAGS = {"console", "shell-session", "sh-session", "shellsession", "terminal"}
_PLAIN_TAGS = {"", "text", "none"}
_PROMPT = re.compile(r"(?:\([\w.-]+\) )?\$(?: |$)")
_HEREDOC = re.compile(r"(?<!<)<<-?\s*['\"]?(\w+)")
_NEEDS_NETWORK = re.compile(r"(?:^|[|;&(])\s*(?:curl|wget|https?|ssh|scp|docker|git (?:clone|fetch|pull|push))(?:\s|$)")
_UNKNOWN_OPTION = re.compile(r"(?i)no such option|unrecognized arguments|unknown option|invalid choice")
# Such a command is wrong, whatever the commands before it would have done.
_NOT_UNDERSTOOD = re.compile(rf"{_UNKNOWN_OPTION.pattern}|(?:no such|unknown) command")
_NOT_FOUND = 127


@dataclass(frozen=True)
class Command:
    line: int
    source: str  # As the page has it, with its prompts.
    text: str  # As the shell gets it.
    shown: str

    @property
    def runnable(self) -> bool:
        return bool(self.text.strip()) and not is_setup(self.text) and not self.obstacle

    @property
    def obstacle(self) -> str:
        """The `Reason`, for a command that is not worth trying."""
        if re.search(r"(?<!&)&\s*$", self.text):
            return Reason.SERVER
        return Reason.NETWORK if _NEEDS_NETWORK.search(self.text) else ""


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str
    stopped: str = ""  # Why a limit ended it.
    reason: str = ""  # A `Reason`, if it failed because it cannot run here.


def is_console(block: Block) -> bool:
    if block.filename:
        return False
    return block.tag in _SCRIPT_TAGS | _SESSION_TAGS or (block.tag in _PLAIN_TAGS and bool(commands(block)))


def commands(block: Block) -> list[Command]:
    """The commands of a `$ ` session, or of a script with no prompts."""
    lines, session = block.code.splitlines(), _is_session(block)
    if not (session or block.tag in _SCRIPT_TAGS or is_setup(block.code)):
        return []
    found, start = [], 0
    while start < len(lines):
        end = start + 1
        if _PROMPT.match(lines[start]) or not session:
            while end < len(lines) and _is_unfinished(_typed(lines[start:end], session)):
                end += 1
            after = end
            while session and after < len(lines) and not _PROMPT.match(lines[after]):
                after += 1
            source, shown = "\n".join(lines[start:end]), "\n".join(lines[end:after])
            found.append(Command(start + 1, source, _typed(lines[start:end], session), shown))
            end = after
        start = end
    return [command for command in found if session or command.text.strip()[:1] not in ("", "#")]


def runnable(block: Block) -> list[Command]:
    return [command for command in commands(block) if command.runnable]


def shell_argv(command: Command, state: Path) -> list[str]:
    """Runs one command. The folder and exported variables that it leaves are kept in the file `state` for the next."""
    file = shlex.quote(state.as_posix())
    save = f"{{ unset ${{!DOCAGENT_*}}; export -p; printf 'cd %q\\n' \"$PWD\"; }} > {file}"
    return ["bash", "-c", f"[ -f {file} ] && . {file} 2>/dev/null; trap {shlex.quote(save)} EXIT; {command.text}"]


def outcome(block: Block, manifest: Manifest, results: Mapping[int, Finished], reason: str = "") -> Outcome:
    """What a console block came to. `results` go by `Command.line`; `reason` says why nothing at all was run."""
    exchanges, problems, why = [], [], ""
    for command in commands(block):
        result = results.get(command.line)
        if problem := install_problem(command.text, manifest):
            problems.append(Problem(command.line, problem, Cause.API))
        if not is_setup(command.text) and command.text.strip():
            why = why or (result.reason if result else reason or command.obstacle)
        printed = None if why or not result else last_lines(result.output) if result.exit_code else result.output
        if result and not why and (result.stopped or (result.exit_code and not _shows_error(command, result))):
            problems.append(_failure(command, result, manifest))
        elif result and result.exit_code and not result.reason and _NOT_UNDERSTOOD.search(result.output):
            problems += [] if _shows_error(command, result) else [_failure(command, result, manifest)]
        exchanges.append(Exchange(command.line, command.source, command.shown, printed))
    if why:
        status = Status.NOT_RUN
    elif not results:
        status = Status.IGNORED
    else:
        status = Status.RAISED if any(problem.raised for problem in problems) else Status.RAN
    output = "".join(exchange.printed or "" for exchange in exchanges)
    return Outcome(status, output, tuple(problems), tuple(exchanges) if _is_session(block) else (), why)


def last_lines(output: str) -> str:
    """Output without the frames of the traceback that ends it."""
    before, traceback, _ = output.partition("Traceback (most recent call last):\n")
    return before + re.split(r"(?m)^  File .*\n(?:    .*\n)*", output)[-1] if traceback else output


def safe_filename(name: str) -> bool:
    """Whether a named block stays inside the reader's folder."""
    path = PurePosixPath(name)
    return bool(path.name) and not path.is_absolute() and ".." not in path.parts and not re.search(r"[\\:\0]|^~", name)


def hide_paths(text: str, stand_ins: Mapping[Path, str]) -> str:
    """Replaces this machine's folders, the innermost first."""
    spellings = {str(form): name for path, name in stand_ins.items() for form in (path, path.resolve()) if form.name}
    for folder in sorted(spellings, key=len, reverse=True):
        text = text.replace(folder, spellings[folder])
    return text


def _shows_error(command: Command, result: Finished) -> bool:
    last = result.output.strip().rpartition("\n")[2]
    return bool(last) and last in command.shown and result.exit_code != _NOT_FOUND


def _failure(command: Command, result: Finished, manifest: Manifest) -> Problem:
    if result.stopped:
        return Problem(command.line, f"the command was stopped: {result.stopped}", Cause.LIMIT)
    last = result.output.strip().rpartition("\n")[2]
    message = f"`{command.text.splitlines()[0]}` exited with status {result.exit_code}: {last}".removesuffix(": ")
    if result.exit_code == _NOT_FOUND:
        return Problem(command.line, message, Cause.INCOMPLETE)
    unknown = _UNKNOWN_OPTION.search(result.output)
    cause = Cause.ARGUMENT if unknown and command.text.split()[0] in manifest.commands else Cause.INCOMPLETE
    return Problem(command.line, message, cause, traceback=result.output, raised=True)


def _is_session(block: Block) -> bool:
    lines = [line for line in block.code.splitlines() if line.strip() and not line.startswith("#")]
    return any(map(_PROMPT.match, lines[:1] if block.tag in _PLAIN_TAGS else lines))


def _typed(lines: Sequence[str], session: bool) -> str:
    if not session:
        return "\n".join(lines)
    return "\n".join([_PROMPT.sub("", lines[0], count=1), *(line.removeprefix("> ") for line in lines[1:])])


def _is_unfinished(text: str) -> bool:
    if heredoc := _HEREDOC.search(text.partition("\n")[0]):
        return heredoc[1] not in map(str.strip, text.splitlines()[1:])
    try:
        words = shlex.split(text.replace(";", " ; "), comments=True)
    except ValueError:  # An open quote, or a backslash at the end.
        return True
    opened = words.count("do") + words.count("then") - words.count("elif")
    compound = words[:1] in (["for"], ["while"], ["if"]) and max(opened, 1) > words.count("done") + words.count("fi")
    return compound or words[-1:] in (["|"], ["&&"], ["||"])
