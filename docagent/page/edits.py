"""Changing some lines of a text, and no others."""

import io
import re


def lines_of(text: str) -> list[str]:
    """Lines with their ends, as Markdown counts them: `str.splitlines` also breaks at form feeds and the like."""
    return io.StringIO(text, newline="").readlines()


def trim(text: str) -> str:
    return re.sub(r"\A\s*\n", "", text.rstrip())


def continued(margin: str) -> str:
    """What the lines below start with, when one starts with `margin`: a quote goes on, and a bullet does not."""
    return re.sub(r"[^>\s]", " ", margin)


def replace_lines(lines: list[str], start: int, old: str, new: str) -> list[str]:
    """`old` stands at index `start`, behind whatever margin a list, quote or directive gives it."""
    from difflib import SequenceMatcher

    before, after = ([line.rstrip("\r\n") for line in lines_of(text)] for text in (old, new))
    there = lines[start : start + len(before)]
    pairs = zip(there, before, strict=False)
    margins = [line.rstrip().removesuffix(code.rstrip()) for line, code in pairs if _holds(line, code)]
    if not margins or len(there) < len(before):
        raise ValueError(f"The text to replace is not at line {start + 1}.")
    ending = "\r\n" if there[0].endswith("\r\n") else "\n"
    edited: list[str] = []
    for change, low, high, new_low, new_high in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            edited += [line if line.endswith(("\n", "\r")) else line + ending for line in there[low:high]]
            continue
        for code in after[new_low:new_high]:
            margin = continued(margins[0]) if edited else margins[0]
            edited.append((margin + code if code else margin.rstrip()) + ending)
    if edited and not there[-1].endswith(("\n", "\r")):
        edited[-1] = edited[-1].rstrip("\r\n")
    return [*lines[:start], *edited, *lines[start + len(there) :]]


def _holds(line: str, code: str) -> bool:
    return bool(code.strip()) and line.rstrip().endswith(code.rstrip())
