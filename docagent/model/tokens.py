"""Counts tokens as o200k_base does, from a copy in the package: tiktoken would download its own, with no timeout."""

import re
from binascii import a2b_base64
from collections.abc import Iterator
from functools import cache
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
# tiktoken panics on a very long run of spaces. No token spans a newline and the word after it, so chunks end there.
_CHUNK = re.compile(r".{1,50000}(?:\Z|\n(?=\w))|.{50000}", re.DOTALL)


def count(text: str) -> int:
    return sum(map(len, _chunks(text)))


def cut(text: str, limit: int) -> str:
    """The start of `text` that fits in `limit` tokens."""
    tokens = list(islice(chain.from_iterable(_chunks(text)), max(limit, 0)))
    # Text that was cut inside a word can encode into more tokens than it was decoded from.
    while count(start := text[: len(_encoding().decode(tokens, errors="ignore"))]) > max(limit, 0):
        tokens.pop()
    return start


def _chunks(text: str) -> Iterator[list[int]]:
    return (_encoding().encode_ordinary(chunk[0]) for chunk in _CHUNK.finditer(text))


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    # A token's rank is its line number, and this is several times as quick as tiktoken's own loader.
    tokens = VOCABULARY.read_bytes().split()[::2]
    ranks = dict(zip(map(a2b_base64, tokens), range(len(tokens)), strict=True))
    return Encoding("o200k_base", pat_str=PIECE, mergeable_ranks=ranks, special_tokens={})
