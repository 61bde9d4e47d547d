"""Bytes into text, within stated limits."""

import math
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from docagent.errors import RefusedError

MAX_BYTES = 10_000_000
MAX_LINE = 500_000

# A few accented letters are valid in most code pages, so the others are offered only a run such as their scripts make.
_WESTERN = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_ANY_SCRIPT = [*_WESTERN, "cp932", "euc_jp", "gb18030", "cp949", "cp1251"]
_RUN_OF_HIGH_BYTES = re.compile(b"[\x80-\xff]{3}")
_SAMPLE = 8192
# What is valid UTF-8 is UTF-8. The other two accept nearly any pair of bytes, so a clean result says less.
_HANDICAP = {"utf_8": -math.inf, "gb18030": 0.01, "cp949": 0.02}
# A FIFO must not block, and Windows must not translate line endings.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Decoded(NamedTuple):
    text: str
    """With its own line endings, and no byte order mark."""
    encoding: str


def read_bytes(path: Path | str, name: str) -> bytes:
    try:
        with open(path, "rb", opener=lambda file, _: os.open(file, _OPEN_FLAGS)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise RefusedError(f"{name} is not a regular file.")
            if status.st_size > MAX_BYTES:
                raise RefusedError(f"{name} has {status.st_size:,} bytes; the limit is {MAX_BYTES:,}.")
            return file.read()
    except OSError as error:
        raise RefusedError(f"{name} cannot be read: {error.strerror}.") from error


def decode(data: bytes, name: str) -> Decoded:
    from charset_normalizer import from_bytes

    is_ascii = data.isascii()
    matches = from_bytes(
        data,
        cp_isolation=_WESTERN if is_ascii or not _RUN_OF_HIGH_BYTES.search(data) else _ANY_SCRIPT,
        steps=1,
        chunk_size=1 if is_ascii else _SAMPLE,
        threshold=math.inf,  # Source can look like noise. It is still text.
        preemptive_behaviour=False,  # A README that mentions `encoding=latin-1` is not in it.
    )
    match = min(
        matches, key=lambda it: it.chaos - it.multi_byte_usage / 4 + _HANDICAP.get(it.encoding, 0), default=None
    )
    if match is None or "\0" in str(match):
        raise RefusedError(f"{name} is binary, not text.")
    return Decoded(str(match), "utf_8" if is_ascii else match.encoding)


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path | str, name: str) -> str:
    text = unix_newlines(decode(read_bytes(path, name), name).text)
    if len(text) > MAX_LINE and max(map(len, text.split("\n"))) > MAX_LINE:
        raise RefusedError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is data, not source.")
    return text
