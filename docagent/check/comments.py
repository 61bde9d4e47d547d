"""Output that a model predicts in a comment, as in `print(total)  # 9.00`, where no output fence would catch it."""

import re
from collections.abc import Iterator

from docagent.check import output
from docagent.check.findings import Finding
from docagent.check.trial import Result
from docagent.languages.protocol import Status

_COMMENT = re.compile(r"(?P<code>.*?)(?:^|\s)(?:#|//) ?(?P<marker>=>|->|→|(?i:output|prints):)? *(?P<text>.+)")
_VALUE = re.compile(r"-?\d[\d.]*|['\"].*['\"]|[\[{(<].*[\]})>]|[A-Z]\w*\(.*\)|(?i:true|false)|None|null")
_PRINTS = re.compile(r"\b(?:p?print|log|echo)\(.*\);?\s*$")


def predictions_in_comments(result: Result) -> Iterator[Finding]:
    if result.outcome.status is not Status.RAN or result.block.filename or result.outcome.exchanges:
        return
    lines = result.block.code.split("\n")
    for index, line in enumerate(lines):
        comment = _COMMENT.fullmatch(line.rstrip())
        if not comment or any(comment["code"].count(quote) % 2 for quote in "'\"`"):
            continue
        code = comment["code"].strip() or (lines[index - 1] if index else "")
        text = comment["text"]
        claims = comment["marker"] or (_PRINTS.search(code) and _VALUE.fullmatch(text))
        unquoted = text.strip("'\"")
        if claims and not output.fits(f"...{unquoted}...", result.outcome.output, loose=True):
            message = f"this comment shows `{text}`, which the example does not print: leave output to the output fence"
            yield Finding(result.block.line + index, message)
