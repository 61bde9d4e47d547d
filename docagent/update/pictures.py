"""The pictures beside a page. Its stamp lists those that docagent saved, and no other file is replaced or removed."""

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from docagent.errors import InputError
from docagent.page.checksum import short_hash
from docagent.repo.atomic import write_atomically, writing


def folder_of(page: Path) -> Path:
    return page.with_name(f"{page.stem}-images")


def digests(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(short_hash([posixpath.basename(path)]) for path in paths)


class Pictures:
    def __init__(self, page: Path, ours: Collection[str]) -> None:
        self._folder = folder_of(page)
        names = sorted(os.listdir(self._folder)) if self._folder.is_dir() else []  # noqa: PTH208
        self._ours = [name for name in names if digests([name]) <= set(ours)]

    def linked_from(self, text: str) -> list[str]:
        """The names of docagent's pictures that the text still links."""
        plain = unquote(text)
        return [name for name in self._ours if f"{self._folder.name}/{name}" in plain]

    def changes(self, made: Mapping[str, bytes], text: str, *, force: bool) -> dict[Path, bytes | None]:
        """What is to be written, and as None what is to be removed, for the page to be `text`."""
        changes: dict[Path, bytes | None] = {}
        for name, data in ((posixpath.basename(path), data) for path, data in made.items()):
            file = self._folder / name
            if file.is_symlink() or self._folder.is_symlink():
                raise InputError(f"{file} lies behind a link, so no picture is saved there. Remove the link.")
            if not file.exists() or file.read_bytes() != data:
                if file.exists() and name not in self._ours and not force:
                    raise InputError(f"{file} exists, and docagent did not save it. Move it, or use --force.")
                changes[file] = data
        if not self._folder.is_symlink():
            linked = self.linked_from(text)
            changes |= {self._folder / name: None for name in self._ours if name not in linked}
        return changes


def save(changes: Mapping[Path, bytes | None]) -> None:
    for file, data in changes.items():
        if data is None:
            file.unlink(missing_ok=True)
            with suppress(OSError):  # It holds other files.
                file.parent.rmdir()
        else:
            with writing(file):
                write_atomically(file, data)
