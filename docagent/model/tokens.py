"""Counts tokens as o200k_base does, from a copy in the package: tiktoken would download its own, with no timeout."""

import re
from binascii import a2b_base64
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY = Path(__file__).parent / "vocabulary" / "o200k_base.tiktoken"

_BEFORE, _UPPER, _LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PIECE = (
    rf"{_BEFORE}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_BEFORE}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# No token runs on into a line that starts with a word or with a mark other than "/", so lines can be counted apart.
_LINE = re.compile(r"(?:.*+\n(?![ \t]*[\w!-.:-~]))*+.*+\n?")
_LONGEST_RUN = 50_000  # tiktoken panics on a very long run of spaces.


def count(text: str) -> int:
    return sum(map(_count_line, _LINE.findall(text)))


def cut(text: str, limit: int) -> str:
    """The start of `text` that fits in `limit` tokens."""
    tokens = list(islice(chain.from_iterable(map(_encoded, _LINE.findall(text))), max(limit, 0)))
    # Text that was cut inside a word can encode into more tokens than it was decoded from.
    while count(start := text[: len(_encoding().decode(tokens, errors="ignore"))]) > max(limit, 0):
        tokens.pop()
    return start


@lru_cache(maxsize=1 << 15)
def _count_line(line: str) -> int:
    """Fitting text to a budget counts the same lines many times."""
    return len(list(_encoded(line)))


def _encoded(line: str) -> Iterator[int]:
    for start in range(0, len(line), _LONGEST_RUN):
        yield from _encoding().encode_ordinary(line[start : start + _LONGEST_RUN])


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    # A token's rank is its line number, and this is several times as quick as tiktoken's own loader.
    tokens = VOCABULARY.read_bytes().split()[::2]
    ranks = dict(zip(map(a2b_base64, tokens), range(len(tokens)), strict=True))
    encoding = Encoding("o200k_base", pat_str=PIECE, mergeable_ranks=ranks, special_tokens={})
    vars(encoding)["itself"] = encoding  # A cycle is not freed at exit, which would take a tenth of a cold `plan`.
    return encoding
