"""Merge conflicts inside docagent's sections. One is mended where the section can be worked out anew."""

import re

from docagent.errors import InputError
from docagent.page.sections import Section, as_markdown, split
from docagent.page.stamps import Stamp
from docagent.page.syntax import block_tokens
from docagent.update.kinds import COMPUTED

_SIGN = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")
_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}\n(?P<theirs>.*?)^>{7}[^\n]*\n?")
_STAMP_LINE = re.compile(r"(?m)^.*docagent:stamp .*\n")


def split_without_conflicts(text: str, name: str) -> list[Section | str]:
    try:
        parts = split(text, name)
    except InputError:
        parts = split(_CONFLICT.sub(_with_one_stamp, text), name)
    return [_mended(part, name) if isinstance(part, Section) and _is_conflicted(part) else part for part in parts]


def _with_one_stamp(conflict: re.Match[str]) -> str:
    """Blank lines keep the others' numbers."""
    first = _STAMP_LINE.search(conflict[0])
    end = first.end() if first else 0
    return conflict[0][:end] + _STAMP_LINE.sub("\n", conflict[0][end:])


def _is_conflicted(section: Section) -> bool:
    return bool(_SIGN.search(section.saved)) and section.edited


def _mended(section: Section, name: str) -> Section:
    """Our side, as docagent's text, which the update then corrects."""
    kind = COMPUTED.get(section.kind)
    sides = [as_markdown(_CONFLICT.sub(rf"\g<{side}>", section.saved), name) for side in ("ours", "theirs")]
    if not kind or any(_SIGN.search(side) or _paragraphs(side) > kind.paragraphs for side in sides):
        raise section.refusal(
            "this section holds an unresolved merge conflict. "
            "Keep one side, or delete the section's text to have it written again."
        )
    return section.rewritten(sides[0], Stamp.of(section.settled(sides[0]), is_first=True))


def _paragraphs(text: str) -> int:
    return sum(
        token.type.endswith("_open") and token.level == 0 and token.tag != "table" for token in block_tokens(text)
    )
