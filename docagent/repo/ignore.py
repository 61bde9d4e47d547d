"""Git's ignore rules, for the places where git cannot be asked.

pathspec translates each glob. Precedence is applied here, a folder at a time as git does, since pathspec alone lets a
negation reach into an ignored folder.
"""

import codecs
import os
import re
import string
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from docagent.errors import InputError, RefusedError
from docagent.repo.text import read_bytes

_FOLD_CASE = re.IGNORECASE | re.ASCII if sys.platform in ("darwin", "win32") else re.NOFLAG
_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "digit": string.digits,
    "graph": string.ascii_letters + string.digits + string.punctuation,
    "lower": string.ascii_lowercase,
    "print": string.ascii_letters + string.digits + string.punctuation + " ",
    "punct": string.punctuation,
    "space": " \t\n\r",
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}
_UNTIL_TRAILING_SPACES = re.compile(r"(?: *+(?:\\.?|[^ ]))*+")
_ESCAPE_OR_BRACKET = re.compile(r"\\.?|\[([!^]?+)(\]?+(?:\[:[a-z]*:\]|\\.|[^\]])*+)(\]?)")
_BRACKET_MEMBER = re.compile(r"\[:([a-z]*):\]|\\?(.)(?:-\\?(.))?")


class Rule(NamedTuple):
    folder: str
    pattern: re.Pattern[str]
    negated: bool
    folders_only: bool


Rules = tuple[Rule, ...]
"""The rule that takes precedence comes first."""


class IgnoreFiles:
    """Every ignore file of one name under `top`. Paths are relative to `top`, and those of folders end in a slash."""

    def __init__(self, top: Path, name: str, outer: Rules = (), to_utf8: Callable[[bytes], bytes] = bytes) -> None:
        self._top = os.path.join(top, "")  # noqa: PTH118 (pathlib is too slow for every folder)
        self._name = name
        self._to_utf8 = to_utf8
        self._inside: dict[str, Rules | None] = {"": self._own_rules("") + outer}

    def hides(self, path: str) -> bool:
        rules = self._rules_inside(_parent(path))
        return rules is None or (bool(rules) and _ignored(rules, path))

    def _rules_inside(self, folder: str) -> Rules | None:
        """None if the folder is itself ignored."""
        if folder not in self._inside:
            outer = None if self.hides(folder) else self._inside[_parent(folder)]
            self._inside[folder] = None if outer is None else self._own_rules(folder) + outer
        return self._inside[folder]

    def _own_rules(self, folder: str) -> Rules:
        return read_rules(self._top + folder + self._name, folder, self._to_utf8)


def read_rules(file: Path | str, folder: str = "", to_utf8: Callable[[bytes], bytes] = bytes) -> Rules:
    if not os.access(file, os.F_OK) or not Path(file).is_file():
        return ()
    try:
        data = to_utf8(read_bytes(file, str(file)))
    except RefusedError as error:
        raise InputError(f"{error} Mend it: without its rules, hidden files would be read.") from error
    # Git matches bytes, so patterns and paths both hold one character for each byte.
    lines = data.removeprefix(codecs.BOM_UTF8).decode("latin-1").split("\n")
    return tuple(rule for line in reversed(lines) if (rule := _rule(line.removesuffix("\r"), folder)))


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def _ignored(rules: Rules, path: str) -> bool:
    is_folder = path.endswith("/")
    folder, subject = None, ""
    for rule in rules:
        if rule.folder != folder:
            folder = rule.folder
            subject = _framed(os.fsencode(path[len(folder) :].removesuffix("/")).decode("latin-1"))
        if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(subject):
            return not rule.negated
    return False


def _framed(path: str) -> str:
    """A fixed first and last segment make pathspec match the path itself, not all that lies below it."""
    return f"^/{path}/$"


def _rule(line: str, folder: str) -> Rule | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = _UNTIL_TRAILING_SPACES.findall(line)[0]
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#"):
        return None
    glob = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
    try:
        glob = re.sub(r"(?<![^/])\*{3,}(?![^/])", "**", _ESCAPE_OR_BRACKET.sub(_plain, glob))
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(_framed(re.sub(r"(?<![^/])\*\*\Z", "**/*", glob)))
    except ValueError:  # In git, a malformed pattern matches nothing.
        return None
    return Rule(folder, re.compile(str(regex), re.DOTALL | _FOLD_CASE), line.startswith("!"), line.endswith("/"))


def _plain(match: re.Match[str]) -> str:
    """Spells out a bracket expression: pathspec knows no classes, escapes or backward ranges inside one."""
    negated, body, closed = match.groups()
    if body is None:
        return match[0].replace("\\/", "/")
    members: set[str] = set()
    for name, first, last in _BRACKET_MEMBER.findall(body):
        members.update([first, *map(chr, range(ord(first), ord(last or first) + 1))] if first else _class(name))
    members = (set(map(chr, range(256))) - members if negated else members) - {"/"}
    if not closed or not members:
        raise ValueError(match[0])
    return "[" + "".join(sorted(members | {"\0"}, key=lambda member: (member != "]", member == "-", member))) + "]"


def _class(name: str) -> str:
    if name not in _CLASSES:
        raise ValueError(name)
    return _CLASSES[name]
