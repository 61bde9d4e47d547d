"""Finds declarations by pattern, and their extent by indentation, which holds for conventionally formatted code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docagent.languages.api import Definition, Kind, excerpt_start
from docagent.languages.general.ecosystems import Ecosystem

_COMMENT = re.compile(r"\s*(?://+|/\*+|\*/|\*(?= |$)|#(?![\[a-z])|--+)\s?")
_ATTRIBUTE = re.compile(r"\s*(?:#\[|@\w|\[[A-Z]|template\b)")
_CONTINUES = re.compile(r"[{)>\]]|where\b|public:|private:|protected:|rescue\b|ensure\b|else\b|#|private$|protected$")
_CLOSES = re.compile(r"\}|end\b")
_LONGEST_LINE = 400


class _Scope(NamedTuple):
    name: str
    end: int


def declarations(text: str, ecosystem: Ecosystem) -> Iterator[Definition]:
    """Their paths lack the library's name, and they have no file yet."""
    lines = text.split("\n")
    types, functions, opens = map(re.compile, (ecosystem.type, ecosystem.function, ecosystem.scope or "(?!)"))
    scopes: list[_Scope] = []
    resume = 0
    for row, whole in enumerate(lines):
        line = whole.strip()
        if row < resume or not line or len(line) > _LONGEST_LINE:
            continue
        scopes = [scope for scope in scopes if scope.end >= row]
        if line in ("private", "protected") and scopes:
            resume = scopes[-1].end
        elif found := types.match(line):
            outer = scopes[-1].name if scopes else ""
            scopes.append(_Scope(f"{outer}.{found['name']}".lstrip("."), last_row(lines, row)))
            yield _declaration(lines, row, scopes[-1].end, found["name"], "class", outer)
        elif found := opens.match(line):
            scopes.append(_Scope(found["name"], last_row(lines, row)))
        elif found := functions.match(line):
            resume = last_row(lines, row) + 1
            owner = scopes[-1].name if scopes else ""
            yield _declaration(lines, row, resume - 1, found["name"], "method" if owner else "function", owner)


def last_row(lines: list[str], row: int) -> int:
    """Where the block that opens on this row ends."""
    depth, last = _indent(lines[row]), row
    for following in range(row + 1, len(lines)):
        line = lines[following].strip()
        if not line:
            continue
        if _indent(lines[following]) > depth:
            last = following
        elif _indent(lines[following]) == depth and _CLOSES.match(line):
            return following
        elif not _CONTINUES.match(line):
            break
        elif line[0] != "#":
            last = following
    return last


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _declaration(lines: list[str], row: int, last: int, name: str, kind: Kind, owner: str) -> Definition:
    first = row
    while first and (_COMMENT.match(lines[first - 1]) or _ATTRIBUTE.match(lines[first - 1])):
        first -= 1
    comments = (line[found.end() :] for line in lines[first:row] if (found := _COMMENT.match(line)))
    doc = "\n".join(line.removesuffix("*/").rstrip() for line in comments).strip()
    header = ""
    for line in lines[row : last + 1]:
        header += f" {line.strip()}"
        if header.count("(") <= header.count(")"):
            break
    signature = re.sub(r"(?<=\() |,? (?=\))", "", re.split(r" \{(?: |$|\})|;$", header.strip())[0])
    path, start = f"{owner}.{name}".lstrip("."), excerpt_start(first, row) + 1
    return Definition(name, path, kind, "", start, last + 1, signature, doc, owner if kind == "method" else "")
