"""Puts true output, pictures and the gate's labels into a step, and changes no other line."""

import re
from collections.abc import Iterator, Sequence

from docagent.check.labels import NOT_RUN, VARIES, find_labels, label
from docagent.check.pictures import Placed
from docagent.check.trial import WHOLE_BLOCK, Judgement
from docagent.page.document import Block
from docagent.page.markdown import escape, fence
from docagent.run.outcomes import Reason

Edit = tuple[range, list[str]]  # Lines, and what replaces them.

_OPENING = re.compile(r"(?P<margin>.*?)(?:`{3,}|~{3,})(?P<info>.*)")
# The gate's own label is a quotation, so this finds only the writer's words.
_SAYS_IT_VARIES = re.compile(r"(?im)^(?! *>).*\b(?:will|may|might|can)\s+(?:differ|vary|be\s+different)\b")


def rewritten(
    text: str, judgements: Sequence[Judgement], pictures: Sequence[Placed], language: str, said: set[str]
) -> str:
    """`said` holds the labels that earlier steps carry, and gains this one's."""
    lines = text.split("\n")
    edits = [edit for judgement in judgements for edit in _output_edits(lines, judgement)]
    for picture in pictures:
        if picture.written is None:
            image = f"![{escape(picture.caption)}]({picture.link})"
            edits.append(_insertion(lines, _end_of(picture.block), _indented([image], lines, picture.block)))
        else:
            at, target = picture.written.line - 1, re.escape(picture.written.text)
            lines[at] = re.sub(rf"(?<=[(\"<]){target}(?=[)\"> ])", picture.link, lines[at], count=1)
    edits += _label_edits(text, lines, judgements, language, said)
    # From the end, so that lines keep their numbers. Of two insertions at one place, the later goes below.
    for span, new in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop))[::-1]:
        lines[span.start - 1 : span.stop - 1] = new
    return "\n".join(lines)


def _output_edits(lines: list[str], judgement: Judgement) -> Iterator[Edit]:
    block = judgement.block
    if judgement.corrections.keys() - {WHOLE_BLOCK}:
        opening = _OPENING.match(lines[block.span.start - 1])
        first, *rest = fence(_session(judgement), opening["info"] if opening else "").split("\n")
        yield block.span, [(opening["margin"] if opening else "") + first, *_indented(rest, lines, block)]
    if WHOLE_BLOCK in judgement.corrections:
        true = judgement.corrections[WHOLE_BLOCK]
        new = _indented(fence(true, "text output").split("\n"), lines, block) if true else []
        if block.shown:
            yield (block.shown.span, new) if new else _removal(lines, block.shown.span)
        else:
            yield _insertion(lines, block.span.stop, new)


def _session(judgement: Judgement) -> str:
    lines = judgement.block.code.rstrip("\n").split("\n")
    for exchange in reversed(judgement.outcome.exchanges):
        if exchange.line in judgement.corrections:
            start = exchange.line + exchange.source.count("\n")
            shown = re.sub(r"(?m)^\^C[\s\S]*", "", exchange.shown).rstrip()
            end = start + shown.count("\n") + 1 if shown else start
            lines[start:end] = judgement.corrections[exchange.line].splitlines()
    return "\n".join(lines)


def _label_edits(
    text: str, lines: list[str], judgements: Sequence[Judgement], language: str, said: set[str]
) -> Iterator[Edit]:
    due: dict[str, Block] = {}
    for judgement in judgements:
        reason = judgement.outcome.reason
        if reason and reason not in (Reason.SHOWN, Reason.UNUSED):
            due.setdefault(reason, judgement.block)
        if judgement.varies and _SAYS_IT_VARIES.search(text):
            said.add(VARIES)
        elif judgement.varies:
            due.setdefault(VARIES, judgement.block)
    present = set()
    for kind, span in find_labels(text):
        if any(span.start in each.block.span for each in judgements):
            continue
        if any((key == VARIES) == (kind == VARIES) for key in due):
            present.add(kind)
        else:
            yield _removal(lines, span)
    for key, block in due.items():
        is_told = key in said or (VARIES if key == VARIES else NOT_RUN) in present
        if not is_told and key is not Reason.DEPENDS:  # The label of the step that it builds on covers it.
            yield _insertion(lines, _end_of(block), _indented([label(key, language)], lines, block))
        said.add(key)


def _end_of(block: Block) -> int:
    return (block.shown or block).span.stop


def _indented(new: list[str], lines: list[str], block: Block) -> list[str]:
    """Lines at the depth of the block, which may stand in a list or a quotation."""
    opening = _OPENING.match(lines[block.span.start - 1])
    margin = re.sub(r"[^>\s]", " ", opening["margin"]) if opening else ""
    return [(margin + line) if line else margin.rstrip() for line in new]


def _insertion(lines: list[str], before: int, new: list[str]) -> Edit:
    is_crowded = before <= len(lines) and lines[before - 1].strip()
    return range(before, before), ["", *new, ""] if is_crowded else ["", *new]


def _removal(lines: list[str], span: range) -> Edit:
    blank_before = span.start > 1 and not lines[span.start - 2].strip()
    return range(span.start - blank_before, span.stop), []
