"""The parts of a page that show old or rejected code on purpose, and so are not held to today's API."""

import re

from docagent.page.document import Document

_OLD_HEADING = re.compile(
    r"(?i)\b(?:deprecat(?:ed|ions?)|legacy|breaking changes?|change.?log|release notes|what.s new|removed"
    r"|rejected|migration guide|(?:migrat|upgrad)(?:e|ing|ion) (?:from|to) )|^(?:upgrading|migrating)$"
)
_OLD_CAPTION = re.compile(
    r"(?i)^\W*(?:before|previously|old(?: \w+)?|bad|wrong|incorrect|don.t(?: do this)?)\W*$"
    r"|❌|\binstead of(?: this)?\W*$"
)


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
