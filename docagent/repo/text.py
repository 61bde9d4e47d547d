"""Bytes into text, within stated limits."""

import os
import stat
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from docagent import cache
from docagent.errors import RefusedError

MAX_BYTES = 10_000_000
MAX_LINE = 500_000

# A FIFO must not block, and Windows must not translate line endings.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "ascii"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_READ_ON_EVERY_CHANGE = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod")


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
    import chardet

    guess = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    encoding = guess["encoding"] or "utf-8"  # It names none for text that has many control characters.
    text = data.decode(encoding, "replace")
    if "\0" in text:
        raise RefusedError(f"{name} is binary, not text. If it is meant to be text, save it as UTF-8.")
    return Decoded(text, encoding)


def decode_remembered(data: bytes, name: str) -> Decoded:
    """For the few files that even an idle run reads, as loading chardet would make it half as long again."""
    key = cache.digest(data)
    return cache.remember(
        Path(__file__), f"text-{cache.digest(Path(name).name)[:4]}-{key[0]}", key, lambda: decode(data, name)
    )


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path | str, name: str) -> str:
    text = _source_text(read_bytes(path, name), name)
    if len(text) > MAX_LINE and max(map(len, text.split("\n"))) > MAX_LINE:
        raise RefusedError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is data, not source.")
    return text


def _source_text(data: bytes, name: str) -> str:
    """Python source is read by Python's own rule. What Python would not accept is no more than a text file."""
    if name.lower().endswith((".py", ".pyi")) and b"\0" not in data:
        with suppress(SyntaxError, UnicodeError, LookupError):
            return unix_newlines(decode_source(data))
    return unix_newlines((decode_remembered if name in _READ_ON_EVERY_CHANGE else decode)(data, name).text)
