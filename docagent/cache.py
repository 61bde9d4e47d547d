"""The user's cache folder, which holds everything that docagent keeps outside the repository."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from docagent.errors import InputError

T = TypeVar("T")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def folder(*names: str) -> Path:
    path = platformdirs.user_cache_path("docagent").joinpath(*names)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the cache folder {path}: {error.strerror}. Set XDG_CACHE_HOME to a folder that you can write."
        ) from error
    return path


def repo_folder(root: Path) -> Path:
    return folder("repos", digest(str(root)))


def load(root: Path, name: str, key: object = None) -> Any:
    """What `store` last saved for this repository under the same name and key, else None."""
    with suppress(OSError, EOFError, pickle.UnpicklingError), (repo_folder(root) / name).open("rb") as file:
        if pickle.load(file) == digest(_build(), key):
            return pickle.load(file)
    return None


def store(root: Path, name: str, value: object, key: object = None) -> None:
    partial = repo_folder(root) / f"{name}.{os.getpid()}"
    try:
        partial.write_bytes(pickle.dumps(digest(_build(), key)) + pickle.dumps(value))
        partial.replace(partial.with_name(name))
    except OSError:  # A full disk costs the next run time, nothing more.
        partial.unlink(missing_ok=True)


def remember(root: Path, name: str, key: object, compute: Callable[[], T]) -> T:
    value: T | None = load(root, name, key)
    if value is None:
        value = compute()
        store(root, name, value, key)
    return value


@cache
def _build() -> str:
    """Identifies this copy of docagent's code: an install from git changes it without changing the version."""
    return digest(sorted(_change_times(Path(__file__).parent)))


def _change_times(folder: str | Path) -> Iterator[int]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".jinja")):
            yield entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _change_times(entry.path)
