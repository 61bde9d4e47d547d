"""Finds the pictures that a run saved or showed, and copies each before a later step can change it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_MOST_AT_ONCE = 6  # More than that are a site's assets or a data set, and nothing to look at.
_LARGEST = 20_000_000


class Album:
    def __init__(self, project: Path, files: Path) -> None:
        self.shown = files / "shown"
        self.shown.mkdir()
        self._project = project
        self._files = files
        self._seen: dict[Path, int] = {}
        self._count = 0

    def new_pictures(self) -> list[tuple[str, str]]:
        """A step that saves a picture and shows it too has only the one."""
        saved = [(path.name, path) for path in self._changed(self._project)]
        shown = [("", path) for path in self._changed(self.shown)]
        found = saved or shown
        return [] if len(found) > _MOST_AT_ONCE else [(name, self._keep(path)) for name, path in found]

    def _changed(self, top: Path) -> list[Path]:
        times = dict(_pictures_in(top))
        changed = [path for path, time in times.items() if self._seen.get(path) != time]
        self._seen |= times
        return sorted(changed, key=lambda path: (times[path], path))

    def _keep(self, path: Path) -> str:
        self._count += 1
        copy = self._files / f"picture-{self._count}{path.suffix.lower()}"
        with suppress(OSError), path.open("rb") as original:
            copy.write_bytes(original.read(_LARGEST))
        return copy.name


def _pictures_in(top: Path) -> Iterator[tuple[Path, int]]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and name not in ("node_modules", "target")]
        for path in (Path(folder, name) for name in names if name.lower().endswith(SUFFIXES)):
            if path.is_file():
                yield path, path.stat().st_mtime_ns
