"""The parts of a page that show old or rejected code on purpose, and so are not held to today's API."""

import re

from docagent.page.document import Document, Mention

_OF_THE_API = r"(?:apis?|features?|syntax|forms?|names|functions|methods|options|ideas|alternatives|usage)"
# These words must speak of the library: "Item removal", "Rejected promises" and "Legacy databases" teach today's API.
_OLD_HEADING = re.compile(
    r"(?i)\b(?:deprecat(?:ed|ions?)|breaking changes?|change.?log|release notes|what.s new|migration guide)\b"
    rf"|\b(?:legacy|removed|rejected)(?: {_OF_THE_API}\b| in v?\d|\))|^(?:legacy|removed|upgrading|migrating)$"
    r"|\b(?:migrat|upgrad)(?:e|ing|ion) (?:from |to .*\d)"
)
_OLD_CAPTION = re.compile(
    r"(?i)^\W*(?:before|previously|old(?: \w+)?|bad|wrong|incorrect|don.t(?: do this)?)\W*$"
    r"|❌|\binstead of(?: this)?\W*$"
)
_IS_GONE = re.compile(
    r"\b(?:(?:was|were|has been|have been) (?:removed|renamed|dropped|replaced)|no longer (?:exists?|works?)"
    r"|do(?:es)?(?: not|n.t) exist|(?:is|are) gone|(?<=` )removal)\b"
)
_THERE_IS_NO = re.compile(r"\b(?:[Tt]here(?: is|.s| are)|has|have) no\s+(`+[^`]+`)")
_END_OF_CLAUSE = re.compile(r"[.!?;:]\s|\n\n|\b(?:if|when|unless|whether|that|which|once|after)\b")
_LONGEST_CLAUSE = 300


def current_names(document: Document) -> list[Mention]:
    """The names in the prose, less those that it says are not there."""
    text = document.text
    spans = [found.span(1) for found in _THERE_IS_NO.finditer(text)]
    for found in _IS_GONE.finditer(text):
        # Names after these words are what to use instead, and must exist.
        clause = _END_OF_CLAUSE.split(text[max(found.start() - _LONGEST_CLAUSE, 0) : found.start()])[-1]
        spans.append((found.start() - len(clause), found.start()))
    clauses = [(text.count("\n", 0, start) + 1, text[start:end]) for start, end in spans]
    gone_on = {(first + at, line) for first, clause in clauses for at, line in enumerate(clause.split("\n"))}
    return [
        name
        for name in document.names
        if not any(number == name.line and f"`{name.text}`" in line for number, line in gone_on)
    ]


def old_lines(document: Document) -> set[int]:
    lines: set[int] = set()
    end_of_page = document.text.count("\n") + 2
    for at, heading in enumerate(document.headings):
        if _OLD_HEADING.search(heading.text) or _OLD_CAPTION.search(heading.text):
            later = (each.line for each in document.headings[at + 1 :] if each.level <= heading.level)
            lines.update(range(heading.line, next(later, end_of_page)))
    for block in document.blocks:
        if _OLD_CAPTION.search(block.before):
            lines.update(block.span, block.shown.span if block.shown else ())
    return lines
