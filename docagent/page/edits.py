"""Changing some lines of a text, and no others."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple


class Line(NamedTuple):
    number: int
    text: str  # Without its end. In a notebook, several lines may have one number.


NewLines = Mapping[Line, str | None]  # None removes the line.


def lines_of(text: str) -> list[str]:
    """Lines with their ends, as Markdown counts them: `str.splitlines` also breaks at form feeds and the like."""
    return io.StringIO(text, newline="").readlines()


def trim(text: str) -> str:
    return re.sub(r"\A\s*\n", "", text.rstrip())


def continued(margin: str) -> str:
    """What the lines below start with, when one starts with `margin`: a quote goes on, and a bullet does not."""
    return re.sub(r"[^>\s]", " ", margin)


def numbered(text: str, first: int = 1) -> Iterator[Line]:
    return (Line(number, line.rstrip("\r\n")) for number, line in enumerate(lines_of(text), first))


def with_lines(text: str, new: NewLines, first: int = 1) -> str:
    edited = []
    for line, whole in zip(numbered(text, first), lines_of(text), strict=True):
        if (replacement := new.get(line, line.text)) is not None:
            edited.append(replacement + whole.removeprefix(line.text))
    return "".join(edited)
