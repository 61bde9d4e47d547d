"""Blocks in which a reader types: shell scripts, and sessions with prompts and output."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from docagent.page.document import Block

SCRIPT_TAGS = {"bash", "sh", "shell", "zsh"}
SESSION_TAGS = {"console", "shell-session", "sh-session", "shellsession", "terminal"}
PLAIN_TAGS = {"", "text", "none"}

_SHELL_PROMPT = re.compile(r"(?:\([\w.-]+\) )?\$(?: |$)")
_HEREDOC = re.compile(r"(?<!<)<<-?\s*['\"]?(\w+)")
_MOST_LINES_JOINED = 60


class Entry(NamedTuple):
    """What is typed at one prompt, and what the page shows after it."""

    line: int
    source: str  # As the page has it, with its prompts.
    text: str
    shown: str
    is_command: bool = True  # Otherwise it is code, for an interpreter's prompt.

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.source.count("\n") + 1)


def is_console(block: Block) -> bool:
    if block.filename:
        return False
    return block.tag in SCRIPT_TAGS | SESSION_TAGS or (block.tag in PLAIN_TAGS and has_prompts(block))


def has_prompts(block: Block) -> bool:
    lines = [line for line in block.code.splitlines() if line.strip() and not line.startswith("#")]
    return any(map(_SHELL_PROMPT.match, lines[:1] if block.tag in PLAIN_TAGS else lines))


def starts_at_prompt(code: str, prompt: str) -> bool:
    first = next((line for line in code.split("\n") if line.strip() and not line.lstrip().startswith(("#", "//"))), "")
    return f"{first.strip()} ".startswith(prompt)


def script_entries(code: str) -> Iterator[Entry]:
    lines, start = code.splitlines(), 0
    while start < len(lines):
        end = _end_of_command(lines, start, "\n".join)
        if (text := "\n".join(lines[start:end])).strip()[:1] not in ("", "#"):
            yield Entry(start + 1, text, text, "")
        start = end


def shell_entries(code: str) -> Iterator[Entry]:
    lines, start = code.splitlines(), 0
    while start < len(lines):
        end = start + 1
        if _SHELL_PROMPT.match(lines[start]):
            typed = end = _end_of_command(lines, start, _without_prompts)
            while end < len(lines) and not _SHELL_PROMPT.match(lines[end]):
                end += 1
            source, shown = "\n".join(lines[start:typed]), "\n".join(lines[typed:end])
            yield Entry(start + 1, source, _without_prompts(lines[start:typed]), shown)
        start = end


def code_entries(
    code: str, prompts: tuple[str, str], is_whole: Callable[[str], bool], first_line: int = 1
) -> Iterator[Entry]:
    opening, going_on = (re.escape(prompt.strip()) for prompt in prompts)
    # People also put the first prompt before the indented lines of a statement.
    first, more = re.compile(rf" *{opening}(?: |$)"), re.compile(rf" *(?:{going_on}(?: |$)|{opening} (?=  +\S))")
    lines = code.rstrip("\n").split("\n")
    starts = [index for index, line in enumerate(lines) if first.match(line)]
    starts = [index for index in starts if not (more.match(lines[index]) and index - 1 in starts)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        typed = _typed([first.sub("", lines[start], count=1), *lines[start + 1 : end]], more, is_whole)
        margin = " " * (len(lines[start]) - len(lines[start].lstrip()))
        shown = "\n".join(line.removeprefix(margin) for line in lines[start + len(typed) : end])
        source = "\n".join(lines[start : start + len(typed)])
        yield Entry(first_line + start, source, "\n".join(typed), shown, is_command=False)


def _typed(lines: list[str], more: re.Pattern[str], is_whole: Callable[[str], bool]) -> list[str]:
    """The lines that are input. A lone `...` after a whole statement is output, and people leave out second prompts."""
    typed = lines[:1]
    for line in lines[1:]:
        if not more.match(line) or (len(typed) == 1 and line.strip() == "..." and is_whole(typed[0])):
            break
        typed.append(more.sub("", line, count=1))
    for count in range(len(typed), min(len(lines), _MOST_LINES_JOINED) + 1):
        if is_whole("\n".join(candidate := typed + lines[len(typed) : count])):
            return candidate
    return typed[:1] if is_whole(typed[0]) else typed  # Output too may start with `...`, in place of a time.


def _without_prompts(lines: Sequence[str]) -> str:
    return "\n".join([_SHELL_PROMPT.sub("", lines[0], count=1), *(line.removeprefix("> ") for line in lines[1:])])


def _end_of_command(lines: list[str], start: int, joined: Callable[[Sequence[str]], str]) -> int:
    end = start + 1
    while end < len(lines) and _is_unfinished(joined(lines[start:end])):
        end += 1
    return end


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
