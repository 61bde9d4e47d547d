"""Bytes into text, within stated limits."""

import hashlib
import os
import stat
import tokenize
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from docagent import cache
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
    if name.lower().endswith((".py", ".pyi")) and (source := _python_source(data)):
        return source
    # Loading chardet takes as long as an idle hook does, so its answers are kept, in 4,096 places.
    key = hashlib.sha256(data).hexdigest()
    encoding = cache.remember(Path(__file__), key[:3], key, lambda: _detected_encoding(data))
    if not encoding or "\0" in (text := data.decode(encoding, "replace")):
        raise RefusedError(f"{name} is binary, not text. If it is text, save it as UTF-8 with no control characters.")
    return Decoded(text, encoding)


def _detected_encoding(data: bytes) -> str:
    from chardet import EncodingEra, detect

    found = detect(data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES, compat_names=False)
    return found["encoding"] or ""


def _python_source(data: bytes) -> Decoded | None:
    """By Python's own rule. What Python would not accept is no more than a text file."""
    with suppress(SyntaxError, LookupError, UnicodeError):
        encoding, _ = tokenize.detect_encoding(BytesIO(data).readline)
        return None if b"\0" in data else Decoded(data.decode(encoding), encoding)
    return None


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path | str, name: str) -> str:
    text = unix_newlines(decode(read_bytes(path, name), name).text)
    if len(text) > MAX_LINE and max(map(len, text.split("\n"))) > MAX_LINE:
        raise RefusedError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is data, not source.")
    return text
