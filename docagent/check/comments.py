"""Output that a model predicts in a comment, as in `print(total)  # 9.00`, where no output fence would catch it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from docagent.check import output
from docagent.check.findings import Finding
from docagent.check.trial import Result
from docagent.languages.protocol import Status

_COMMENT = re.compile(r"(?P<code>.*?)(?:^|\s)(?:#|//) ?(?P<marker>=>|->|→|(?i:output|prints):)? *(?P<text>.*)")
_VALUE = re.compile(r"-?\d[\d.,:/+TZ -]*|['\"].*['\"]|[\[{(<].*[\]})>]|[A-Z]\w*\(.*\)|(?i:true|false)|None|null")
_PRINTS = re.compile(r"\b(?:p?print|log|echo)\(.*\);?\s*$")


def predictions_in_comments(result: Result) -> Iterator[Finding]:
    if result.outcome.status not in (Status.RAN, Status.NOT_RUN) or result.block.filename or result.outcome.exchanges:
        return
    disputed = {finding.line for finding in result.faults}
    for index, text in _predictions(result.block.code.split("\n")):
        unquoted, line = text.strip("'\""), result.block.line + index
        if line not in disputed and not output.fits(f"...{unquoted}...", result.outcome.output, loose=True):
            message = f"this comment shows `{text}`, which the example does not print: leave output to the output fence"
            yield Finding(line, message)


def without_comments(code: str) -> str:
    return "\n".join(comment["code"] if (comment := _comment(line)) else line for line in code.split("\n"))


def _predictions(lines: list[str]) -> Iterator[tuple[int, str]]:
    comments = list(map(_comment, lines))
    for index, comment in enumerate(comments):
        if not comment:
            continue
        code = comment["code"].strip() or (lines[index - 1] if index else "")
        if comment["marker"] and not comment["text"]:
            below = takewhile(lambda one: one and not one["code"].strip(), comments[index + 1 :])
            yield from ((at, one["text"]) for at, one in enumerate(below, index + 1) if one and one["text"])
        elif comment["marker"] or (_PRINTS.search(code) and _VALUE.fullmatch(comment["text"])):
            yield index, comment["text"]


def _comment(line: str) -> re.Match[str] | None:
    found = _COMMENT.fullmatch(line.rstrip())
    return found if found and not any(found["code"].count(quote) % 2 for quote in "'\"`") else None
