"""Bytes into text, within stated limits."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

import chardetng_py  # type: ignore[import-untyped]
import webencodings

from docagent.errors import RefusedError

MAX_BYTES = 10_000_000
MAX_LINE = 500_000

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
    """As Firefox reads a text file. The region settles close calls: in Shift-JIS, these two bytes start every kana."""
    region = b"jp" if b"\x82" in data or b"\x83" in data else b"uk"
    text, encoding = webencodings.decode(data, chardetng_py.detect(data, allow_utf8=True, tld=region))
    if "\0" in text:
        raise RefusedError(f"{name} is binary, not text. If it is meant to be text, save it as UTF-8.")
    return Decoded(text, encoding.codec_info.name)


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path | str, name: str) -> str:
    text = unix_newlines(decode(read_bytes(path, name), name).text)
    if len(text) > MAX_LINE and max(map(len, text.split("\n"))) > MAX_LINE:
        raise RefusedError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is data, not source.")
    return text
