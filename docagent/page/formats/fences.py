"""Moves a block's marks between its fence, where writers put them, and a comment above it, where pages keep them.

Python-Markdown takes a fence with more than a language for no fence at all.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from markdown_it.token import Token

from docagent.page.collector import Collector
from docagent.page.edits import continued, lines_of
from docagent.page.formats import read_markdown
from docagent.page.markdown import fence
from docagent.page.markers import MARKER
from docagent.page.marks import Marking
from docagent.page.syntax import block_tokens, lines_at

_MARKS = re.compile(r"\s*<!--\s*docagent\s*:([^\n]*?)-->\s*", re.IGNORECASE)
# Pygments has no lexer of these names, which stops `sphinx-build -W`.
_NEAREST_LEXER = {
    **dict.fromkeys(("csv", "tsv", "env", "dotenv", "gitignore", "log", "txt", "plain", "plaintext"), "text"),
    **dict.fromkeys(("mjs", "cjs"), "js"),
    **dict.fromkeys(("mts", "cts"), "ts"),
    "jsonc": "json",
    "jinja2": "jinja",
}


class _Fence(NamedTuple):
    lines: range  # Its opening line, and the comments just above that hold its marks. Counted from 0.
    margin: str
    ticks: str
    tag: str
    marking: Marking
    is_plain_output: bool  # It would be taken for output with no mark.


def with_marks(text: str) -> str:
    lines = lines_of(text)
    for each in reversed(list(_fences(text))):
        if words := each.marking.words():
            opening = f"{each.margin}{each.ticks}{each.tag or 'text'} {words}\n"
            if each.tag or each.marking.output:
                lines[each.lines.start : each.lines.stop] = [opening]
        elif len(each.lines) > 1:
            lines[each.lines.start : each.lines.stop] = [f"{each.margin}{each.ticks}{each.tag}\n"]
    return "".join(lines)


def bare(text: str) -> str:
    text = _without_indented_code(text)
    lines = lines_of(text)
    for each in reversed(list(_fences(text))):
        tag = _NEAREST_LEXER.get(each.tag, each.tag)
        output = each.marking.output and not each.is_plain_output
        words = replace(each.marking, output=output, language=each.tag if tag != each.tag else "").words()
        new, margin = [], each.margin
        if words:
            new, margin = (
                [f"{margin}<!-- docagent: {words} -->\n", continued(margin).rstrip() + "\n"],
                continued(margin),
            )
        lines[each.lines.start : each.lines.stop] = [*new, f"{margin}{each.ticks}{tag}\n"]
    return "".join(lines)


def _fences(text: str) -> Iterator[_Fence]:
    if "```" not in text and "~~~" not in text:
        return
    page = Collector("The page", wants_prose=False, ours=True)
    read_markdown.read(text, page)
    outputs = {block.shown.span.start - 1: block.shown for block in page.blocks if block.shown}
    lines, tokens = lines_of(text), block_tokens(text)
    for index, token in enumerate(tokens):
        if token.type != "fence" or read_markdown.is_directive(token.info):
            continue
        start = opening = lines_at(token).start
        marking = Marking()
        margin = lines[opening].partition(token.markup)[0]
        if index and (words := _marks_in(tokens[index - 1])) is not None:
            marking.read(words)
            start = lines_at(tokens[index - 1]).start
            margin = lines[start].partition("<!--")[0]
        tag = marking.read_info(token.info)
        tag, output = marking.language or tag, outputs.get(opening)
        if output or tag == "output":
            tag, marking = "text", Marking(output=True)
        is_plain = bool(output and output.needs_no_mark)
        yield _Fence(range(start, opening + 1), margin, token.markup, tag, replace(marking, language=""), is_plain)


def _marks_in(token: Token) -> str | None:
    """A comment with a word that is no mark stays, for the gate to report."""
    found = _MARKS.fullmatch(token.content) if token.type == "html_block" else None
    return found[1] if found and not MARKER.search(token.content) and not Marking().read(found[1]) else None


def _without_indented_code(text: str) -> str:
    """MDX has none."""
    lines = lines_of(text)
    for token in reversed(block_tokens(text)):
        if token.type == "code_block" and token.level == 0:
            lines[lines_at(token).start : lines_at(token).stop] = [fence(token.content) + "\n"]
    return "".join(lines) if text.endswith("\n") else "".join(lines).removesuffix("\n")
