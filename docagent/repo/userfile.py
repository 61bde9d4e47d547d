"""A file of the user's that docagent updates: all of the change lands or none, and no other byte moves."""

import codecs
import errno
import os
import re
from pathlib import Path

from docagent import cache
from docagent.errors import InputError
from docagent.repo.atomic import write_atomically
from docagent.repo.scan import resolve_inside
from docagent.repo.text import decode, read_bytes, unix_newlines

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF32_LE: "utf_32_le",
    codecs.BOM_UTF32_BE: "utf_32_be",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
_LOCK_TIMEOUT = 30


class UserFile:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = root / path
        self._root = Path(os.path.realpath(root))
        self._target = self._resolve()
        self._take(self._on_disk())

    @property
    def exists(self) -> bool:
        return self._data is not None

    def replace(self, new_text: str) -> bool:
        """Writes the text, unless the file already holds it."""
        from filelock import FileLock, Timeout

        new_text = unix_newlines(new_text)
        if self.exists and new_text == self.text:
            return False
        data = self._encoded(new_text)
        try:
            with FileLock(cache.folder("locks") / cache.digest(str(self._target)), timeout=_LOCK_TIMEOUT):
                current = self._on_disk()
                if self._resolve() != self._target or current not in (self._data, data):
                    raise InputError(f"{self.path} changed during the run, so it was left as it is. Run again.")
                if current != data:  # Otherwise a run beside this one has just written the same.
                    write_atomically(self._target, data)
        except Timeout as error:
            raise InputError(f"Another docagent is writing {self.path}. Run again when it has ended.") from error
        except OSError as error:
            remedy = "Make room" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check its folder and permissions"
            raise InputError(f"Cannot write {self.path}: {error.strerror}. It is unchanged. {remedy}.") from error
        self._take(data)
        return True

    def _resolve(self) -> Path:
        real = resolve_inside(self._root, self.path.absolute())
        if real is None:
            raise InputError(f"{self.path} leads out of {self._root}. Name a file inside it.")
        return self._root / real

    def _on_disk(self) -> bytes | None:
        return read_bytes(self._target, str(self.path)) if os.path.lexists(self._target) else None

    def _take(self, data: bytes | None) -> None:
        self._data = data
        self._decoded = decode(data or b"", str(self.path))
        self.text = unix_newlines(self._decoded.text)

    def _encoded(self, new_text: str) -> bytes:
        return new_text.encode()
