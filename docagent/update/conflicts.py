"""Merge conflicts inside docagent's sections. One is mended where the section can be worked out anew."""

import re
from contextlib import suppress
from pathlib import Path

from docagent.errors import InputError
from docagent.page.sections import Section, as_markdown, split
from docagent.page.stamps import Stamp
from docagent.page.syntax import block_tokens
from docagent.repo.git import run_git
from docagent.repo.text import decode, unix_newlines
from docagent.update.kinds import COMPUTED

_SIGN = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")
_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}\n(?P<theirs>.*?)^>{7}[^\n]*\n?")
_STAMP_LINE = re.compile(r"(?m)^.*docagent:stamp .*\n")


def split_without_conflicts(text: str, path: Path, name: str) -> list[Section | str]:
    try:
        parts = split(text, name)
    except InputError:
        parts = split(_CONFLICT.sub(_with_one_stamp, text), name)
    return [_mended(part, path) if isinstance(part, Section) and _is_conflicted(part) else part for part in parts]


def _with_one_stamp(conflict: re.Match[str]) -> str:
    """Blank lines keep the others' numbers."""
    first = _STAMP_LINE.search(conflict[0])
    end = first.end() if first else 0
    return conflict[0][:end] + _STAMP_LINE.sub("\n", conflict[0][end:])


def _is_conflicted(section: Section) -> bool:
    return bool(_SIGN.search(section.saved)) and section.edited


def _mended(section: Section, path: Path) -> Section:
    """Our side, as docagent's text, which the update then corrects."""
    kind, name = COMPUTED.get(section.kind), section.file
    sides = [as_markdown(_CONFLICT.sub(rf"\g<{side}>", section.saved), name) for side in ("ours", "theirs")]
    has_prose = not kind or any(_SIGN.search(side) or _paragraphs(side) > kind.paragraphs for side in sides)
    if has_prose or _was_edited_on_a_branch(section, path):
        raise section.refusal(
            "this section holds an unresolved merge conflict. "
            "Keep one side, or delete the section's text to have it written again."
        )
    return section.rewritten(sides[0], Stamp.of(section.settled(sides[0]), is_first=True))


def _was_edited_on_a_branch(section: Section, path: Path) -> bool:
    """The merged text fits neither side's stamp, but git's index holds both sides until the merge is staged."""
    for stage in (2, 3):
        with suppress(InputError):
            text = decode(run_git(path.parent, "cat-file", "blob", f":{stage}:./{path.name}"), path.name).text
            sections = (part for part in split(unix_newlines(text), section.file) if isinstance(part, Section))
            if any(each.edited and (each.kind, each.argument) == (section.kind, section.argument) for each in sections):
                return True
    return False


def _paragraphs(text: str) -> int:
    return sum(
        token.type.endswith("_open") and token.level == 0 and token.tag != "table" for token in block_tokens(text)
    )
