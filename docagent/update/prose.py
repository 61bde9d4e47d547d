"""A step's prose and its code, taken apart: what the one says of the other, and the one put around the other."""

import re
from itertools import zip_longest
from textwrap import dedent, indent

from docagent.page import parse
from docagent.page.document import Block

_TOKEN = re.compile(r"\d+(?:\.\d+)*|[A-Za-z_]\w*", re.ASCII)
# A number, or a capitalized word that opens no sentence, such as a person in the example's data.
_QUOTED_BARE = re.compile(r"(?<![\w.])\d+(?:\.\d+)*|(?<=[a-z,] )[A-Z]\w+", re.ASCII)
_LOOKS_BACK = re.compile(r"(?i)\b(?:last|previous|preceding) (?:step|section|example)|前の(?:ステップ|節|例)")
_SPEAKS_OF_OUTPUT = re.compile(r"(?i)\bthe output\b|\boutput (?:above|below)|この出力|出力(?:は|の|を見)")


def lost_quotes(step: str, old: str, new: str) -> list[str]:
    """What the step's prose quotes from the code and output of `old`, and those of `new` lack."""
    prose = _prose_of(step)
    quoted = _TOKEN.findall(" ".join(mention.text for mention in parse(prose).names)) + _QUOTED_BARE.findall(prose)
    lost = set(_TOKEN.findall(_code_of(old))) - set(_TOKEN.findall(_code_of(new)))
    return [word for word in dict.fromkeys(quoted) if word in lost]


def looks_back(step: str) -> bool:
    return bool(_LOOKS_BACK.search(_prose_of(step)))


def speaks_of_output(step: str) -> bool:
    return bool(_SPEAKS_OF_OUTPUT.search(_prose_of(step)))


def with_code_of(text: str, other: str) -> str:
    """The text with the other's code and output in place of its own, block for block. No line of its prose changes."""
    lines, others = text.split("\n"), other.split("\n")
    old = parse(text, prose=False).blocks
    edits: list[tuple[range, list[str]]] = []
    end = _spans(old[-1])[-1].stop if old else len(lines) + 1
    for block, new in zip_longest(old, parse(other, prose=False).blocks):
        places = _spans(block) if block else []
        pieces = [dedent("\n".join(others[span.start - 1 : span.stop - 1])) for span in _spans(new)] if new else []
        margin = re.split(r"\S", lines[places[0].start - 1])[0] if places else ""
        after = places[-1].stop if places else end
        for place, piece in zip_longest(places, pieces):
            filling = indent(piece, margin).split("\n") if piece else []
            edits.append((place, filling) if place else (range(after, after), ["", *filling]))
    # From the end, so that lines keep their numbers. Of two insertions at one place, the later goes below.
    for span, filling in sorted(edits, key=lambda edit: edit[0].start)[::-1]:
        takes_blank_line = not filling and span.start > 1 and not lines[span.start - 2].strip()
        lines[span.start - 1 - takes_blank_line : span.stop - 1] = filling
    return "\n".join(lines)


def _spans(block: Block) -> list[range]:
    return [block.span, block.shown.span] if block.shown else [block.span]


def _code_of(text: str) -> str:
    blocks = parse(text, prose=False).blocks
    return "\n".join(f"{block.code}\n{block.shown.text if block.shown else ''}" for block in blocks)


def _prose_of(text: str) -> str:
    return re.sub(r"(?m)^ *\d+[.)] |\]\([^)]*\)", " ", with_code_of(text, ""))  # Less list numbers and addresses.
