"""Code as words and signs, in any language. This is rough, so whatever rests on it must also pass the gate."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

WORD = re.compile(r"[^\W\d][\w$]*|\$[\w$]+")

_LONG_TEXT = r'"""[\s\S]*?"""|' + r"'''[\s\S]*?'''"
_TEXT = r'"(?:\\.|[^"\\\n])*"|' + r"(?<![&<])'(?:\\.|[^'\\\n])*'|`[^`]*`"  # `&'a` opens no string.
_HOLE = re.compile(r"\{[^{}\n]*\}")


class Token(NamedTuple):
    text: str
    start: int


def tokens(code: str, comment: str) -> Iterator[Token]:
    """Without comments and docstrings. A string is one token."""
    return (Token(found[0], found.start()) for found in _pattern(comment).finditer(code) if not found["aside"])


def with_holes(code: str, comment: str) -> Iterator[Token]:
    """The same, with the code that a string interpolates after that string."""
    for token in tokens(code, comment):
        yield token
        if token.text[0] == "`" or code[: token.start].endswith(("f", "fr")):
            for hole in _HOLE.finditer(token.text):
                start = token.start + hole.start()
                yield from (Token(each.text, start + each.start) for each in tokens(hole[0], comment))


def words_in(text: str) -> set[str]:
    return set(WORD.findall(text))


def whole(word: str) -> str:
    """A pattern for the word, where it is not part of a longer one."""
    return rf"(?<![\w$]){re.escape(word)}(?![\w$])"


@cache
def _pattern(comment: str) -> re.Pattern[str]:
    blocks = r"|/\*[\s\S]*?\*/" if comment == "//" else ""
    return re.compile(rf"(?P<aside>{re.escape(comment)}.*{blocks}|{_LONG_TEXT})|{_TEXT}|[\w$]+|::|[=!<>]=+|=>|\.\.+|\S")
