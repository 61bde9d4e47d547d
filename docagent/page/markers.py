"""Finds docagent's begin, stamp and end comments. In code, whether fenced, indented or inline, they are only text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.token import Token

from docagent.page.syntax import COMMENT, inline_tokens, lines_at

_MARKER_START = re.compile(r"<!--+\s*docagent\s*:\s*(begin|end|stamp)\b", re.IGNORECASE)
_VERBATIM_HTML = re.compile(r"\s*<(?:(?:pre|script|style|textarea)\b|\?|![\[A-Z])", re.IGNORECASE)


class Marker(NamedTuple):
    word: str  # "begin", "stamp" or "end"
    rest: str
    lines: range  # Counted from 0.
    alone: bool  # It is closed, has its lines to itself, and is in no list, quote or table.


def find_markers(tokens: list[Token]) -> Iterator[Marker]:
    for token in tokens:
        if not _MARKER_START.search(token.content):
            continue
        if token.type == "html_block" and not _VERBATIM_HTML.match(token.content):
            yield from _in_html(token.content, lines_at(token).start, top_level=token.level == 0)
        elif token.type == "inline":
            for child in inline_tokens(token.content):
                if child.type == "html_inline":
                    yield from _in_html(child.content, lines_at(token).start + child.meta["line"], top_level=False)


def _in_html(html: str, line: int, *, top_level: bool) -> Iterator[Marker]:
    html_lines, counted = html.split("\n"), 0
    first_line = line
    for comment in COMMENT.finditer(html):
        if start := _MARKER_START.match(comment[0]):
            line += html.count("\n", counted, comment.start())
            counted = comment.start()
            lines = range(line, line + comment[0].count("\n") + 1)
            whole_lines = "\n".join(html_lines[lines.start - first_line : lines.stop - first_line])
            rest = comment[0][start.end() :].removesuffix("-->")
            # A marker that lacks its own `-->` would borrow the next comment's, and swallow the text between.
            alone = top_level and bool(comment[2]) and "<!--" not in rest and whole_lines.strip() == comment[0]
            yield Marker(start[1].lower(), " ".join(rest.rstrip("-").split()), lines, alone)
