"""Puts true output and the gate's labels into a step, and changes no other line."""

import re
from collections.abc import Iterator, Sequence

from docagent.check.labels import VARIES, find_labels, label
from docagent.check.trial import Result
from docagent.languages.protocol import Status
from docagent.page.markdown import fence

Edit = tuple[range, list[str]]  # Lines, and what replaces them.

_OPENING = re.compile(r"(?P<margin>.*?)(?:`{3,}|~{3,})(?P<info>.*)")


def rewritten(text: str, results: Sequence[Result], language: str) -> str:
    lines = text.split("\n")
    edits = [edit for result in results for edit in _output_edits(lines, result)]
    edits += _label_edits(text, lines, results, language)
    # From the end, so that lines keep their numbers. Of two insertions at one place, the later goes below.
    for span, new in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop))[::-1]:
        lines[span.start - 1 : span.stop - 1] = new
    return "\n".join(lines)


def _output_edits(lines: list[str], result: Result) -> Iterator[Edit]:
    block = result.block
    if result.corrections.keys() - {0}:
        opening = _OPENING.match(lines[block.span.start - 1])
        first, *rest = fence(_session(result), opening["info"] if opening else "").split("\n")
        yield block.span, [(opening["margin"] if opening else "") + first, *_indented(rest, lines, result)]
    if 0 in result.corrections:
        true = result.corrections[0]
        new = _indented(fence(true, "text output").split("\n"), lines, result) if true else []
        if block.shown:
            yield (block.shown.span, new) if new else _removal(lines, block.shown.span)
        else:
            yield _insertion(lines, block.span.stop, new)


def _session(result: Result) -> str:
    lines = result.block.code.rstrip("\n").split("\n")
    for exchange in reversed(result.outcome.exchanges):
        if exchange.line in result.corrections:
            start = exchange.line + exchange.source.count("\n")
            shown = exchange.shown.rstrip()
            lines[start : start + (shown.count("\n") + 1 if shown else 0)] = result.corrections[
                exchange.line
            ].splitlines()
    return "\n".join(lines)


def _label_edits(text: str, lines: list[str], results: Sequence[Result], language: str) -> Iterator[Edit]:
    """A step gets each label once, after the first block that it is true of."""
    due: dict[str, Result] = {}
    for result in results:
        if result.outcome.status is Status.NOT_RUN or result.varies:
            due.setdefault(result.outcome.reason or VARIES, result)
    # Output that is exactly as shown is not run a second time, so nothing new is known about whether it varies.
    unchanged = any(result.exact and result.outcome.output for result in results) and all(one.exact for one in results)
    for key, span in find_labels(text):
        if any(span.start in result.block.span for result in results):
            continue
        if due.pop(key, None) is None and not (key == VARIES and unchanged):
            yield _removal(lines, span)
    for key, result in due.items():
        end = (result.block.shown or result.block).span.stop
        yield _insertion(lines, end, _indented([label(key, language)], lines, result))


def _indented(new: list[str], lines: list[str], result: Result) -> list[str]:
    """Lines at the depth of the block, which may stand in a list or a quotation."""
    opening = _OPENING.match(lines[result.block.span.start - 1])
    margin = re.sub(r"[^>\s]", " ", opening["margin"]) if opening else ""
    return [(margin + line) if line else margin.rstrip() for line in new]


def _insertion(lines: list[str], before: int, new: list[str]) -> Edit:
    crowded = before <= len(lines) and lines[before - 1].strip()
    return range(before, before), ["", *new, *[""] * bool(crowded)]


def _removal(lines: list[str], span: range) -> Edit:
    blank_before = span.start > 1 and not lines[span.start - 2].strip()
    return range(span.start - blank_before, span.stop), []
