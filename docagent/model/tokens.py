"""Counts tokens as o200k_base does, from a copy of its vocabulary.

tiktoken gives the same counts, but building its table takes longer than all the counting that a run does.
"""

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path

VOCABULARY = Path(__file__).parent / "vocabulary" / "o200k_base.tiktoken"

_BEFORE, _UPPER, _LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PIECE = (
    rf"{_BEFORE}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_BEFORE}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# No token runs on into a line that starts with a word or with a mark other than "/", so lines can be counted apart.
_LINE = re.compile(r"(?:.*+\n(?![ \t]*[\w!-.:-~]))*+.*+\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_PIECE = 1024  # Bytes. Joining takes quadratic time, so a longer one is split, which may add a token.
_NO_TOKEN = 1 << 30


def count(text: str) -> int:
    return sum(map(_count_line, _LINE.findall(text)))


def cut(text: str, limit: int) -> str:
    """The start of `text` that fits in `limit` tokens."""
    tokens = list(islice(chain.from_iterable(map(_tokens, _LINE.findall(text))), max(limit, 0)))
    # Text that was cut inside a word can encode into more tokens than it was decoded from.
    while count(start := text[: len(b"".join(tokens).decode(errors="ignore"))]) > max(limit, 0):
        tokens.pop()
    return start


@lru_cache(maxsize=1 << 15)
def _count_line(line: str) -> int:
    """Fitting text to a budget counts the same lines many times."""
    return len(list(_tokens(line)))


def _tokens(line: str) -> Iterator[bytes]:
    ranks, pieces_of = _tables()
    for piece in map(str.encode, pieces_of(_SURROGATE.sub("\ufffd", line))):
        if piece in ranks:
            yield piece
        else:
            for start in range(0, len(piece), _LONGEST_PIECE):
                yield from _joined(piece[start : start + _LONGEST_PIECE])


@lru_cache(maxsize=1 << 15)
def _joined(piece: bytes) -> list[bytes]:
    """Byte-pair encoding: of the neighbours that together make a token, those with the lowest rank join first."""
    rank_of = _tables()[0].get
    parts = [piece[at : at + 1] for at in range(len(piece))]
    ranks = [rank_of(left + right, _NO_TOKEN) for left, right in pairwise(parts)]
    while (lowest := min(ranks, default=_NO_TOKEN)) != _NO_TOKEN:
        at = ranks.index(lowest)
        parts[at] += parts.pop(at + 1)
        del ranks[at]
        for pair in range(max(at - 1, 0), min(at + 1, len(ranks))):
            ranks[pair] = rank_of(parts[pair] + parts[pair + 1], _NO_TOKEN)
    return parts


@cache
def _tables() -> tuple[dict[bytes, int], Callable[[str], list[str]]]:
    """Each token's rank, which is its line number, and the way to split a line into pieces."""
    import regex  # type: ignore[import-untyped]

    tokens = VOCABULARY.read_bytes().split()[::2]
    return dict(zip(map(a2b_base64, tokens), range(len(tokens)), strict=True)), regex.compile(PIECE).findall
