"""A file of the user's that docagent updates: all of the change lands or none, and no other byte moves."""

import os
import posixpath
from collections.abc import Collection
from io import StringIO
from pathlib import Path

from docagent.errors import InputError
from docagent.repo.atomic import write_atomically, writing
from docagent.repo.jail import Repo
from docagent.repo.saved import SavedText
from docagent.repo.scan import resolve_inside
from docagent.repo.text import read_bytes


class UserFile:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = root / path
        self._root = Path(os.path.realpath(root))
        self._target = self._resolve()
        self._take(self._on_disk())

    @property
    def exists(self) -> bool:
        return self._data is not None

    def escaped(self, text: str) -> str:
        """The text with `&#N;` for each character that the file's encoding lacks, which `replace` would refuse."""
        return "".join(character if self._saved.can_hold(character) else f"&#{ord(character)};" for character in text)

    def diff(self, new_text: str, name: str) -> str:
        """What `replace` would change, as a patch."""
        from difflib import unified_diff

        old, new = (StringIO(text).readlines() for text in (self.text, new_text))
        lines = unified_diff(old, new, f"a/{name}", f"b/{name}")
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def require_writable(self, new_text: str = "") -> None:
        """For finding out before work is paid for, or before the first of several files is written."""
        if new_text:
            self._saved.with_text(new_text)  # Its encoding may lack a character.
        folder = next(folder for folder in self._target.parents if os.path.lexists(folder))
        if not folder.is_dir():
            raise InputError(f"Cannot write {self.path}: {folder} is not a folder. Name another place.")
        for path in (self._target, folder) if self.exists else (folder,):
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only, so nothing was written. Make it writable, and run again.")

    def replace(self, new_text: str) -> bool:
        """Writes the text, unless the file already holds it."""
        data = self._saved.with_text(new_text)
        if data == self._data:
            return False
        self.require_writable()
        with writing(self._target):
            current = self._on_disk()
            if self._resolve() != self._target or current not in (self._data, data):
                raise InputError(f"{self.path} changed during the run, so it was left as it is. Run again.")
            if current != data:  # Otherwise a run beside this one has just written the same.
                write_atomically(self._target, data)
        self._take(data)
        return True

    def _resolve(self) -> Path:
        """The user may name any place, but a link in the repository may only lead to what is visible there."""
        real = Path(os.path.realpath(self.path))
        named = Path(os.path.normpath(self.path.absolute()))
        entered = next((up for up in reversed(named.parents) if resolve_inside(self._root, up) is not None), None)
        if entered is None or real == Path(os.path.realpath(entered), named.relative_to(entered)):
            return real
        inside = resolve_inside(self._root, real)
        if inside is None:
            raise InputError(f"{self.path} is a link that leads out of the repository. Name the file itself.")
        is_new = not os.path.lexists(named)
        if not Repo(self._root).exists(posixpath.dirname(inside) if is_new else inside):
            raise InputError(f"{self.path} is a link to a hidden or missing file. Remove it, or name another.")
        return real

    def _on_disk(self) -> bytes | None:
        return read_bytes(self._target, str(self.path)) if os.path.lexists(self._target) else None

    def _take(self, data: bytes | None) -> None:
        self._data = data
        self._saved = SavedText(data or b"", str(self.path))
        self.text = self._saved.text


def replace_all(changes: Collection[tuple[UserFile, str]]) -> list[Path]:
    """Writes none of the files if it can tell that one would fail. Returns those that changed."""
    for file, text in changes:
        file.require_writable(text)
    return [file.path for file, text in changes if file.replace(text)]
