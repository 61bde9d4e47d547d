"""The user's cache folder, which holds everything that docagent keeps outside the repository.

Any part of it may be deleted or damaged between runs. What is not whole counts as absent, and is made again.
"""

import hashlib
import os
import pickle
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from docagent.errors import InputError

T = TypeVar("T")
Stamp = tuple[int, ...]

_CHECKSUM_BYTES = 32
_SECOND = 10**9


def stamp_of(status: os.stat_result) -> Stamp:
    """Differs if the file has changed."""
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    # Some file systems count whole seconds, and FAT pairs of them, so a file just saved can change again unseen.
    if status.st_mtime_ns % _SECOND == 0 and abs(time.time() - status.st_mtime) < 2:
        return *stamp, time.time_ns()
    return stamp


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
    return _read(repo_folder(root) / name, (_build(), key))


def store(root: Path, name: str, value: object, key: object = None) -> None:
    _write(repo_folder(root) / name, (_build(), key), value)


def remember(root: Path, name: str, key: object, compute: Callable[[], T]) -> T:
    value: T | None = load(root, name, key)
    if value is None:
        value = compute()
        store(root, name, value, key)
    return value


def fill(target: Path, write: Callable[[Path], None]) -> Path:
    """Has `write` make the folder's contents, unless this run or another has done so and they are still whole."""
    if is_whole(target):
        return target
    from tempfile import mkdtemp

    from filelock import FileLock

    with FileLock(target.with_suffix(".lock")):
        try:
            if not is_whole(target):
                partial = Path(mkdtemp(prefix=f"{target.name}-", dir=target.parent))
                write(partial)
                contents = {name: _file_record(f"{partial}/{name}") for name in _files_under(str(partial))}
                shutil.rmtree(target, ignore_errors=True)
                partial.rename(target)
                _write(target.with_suffix(".contents"), None, contents)
        except OSError as error:
            raise InputError(f"Cannot write to {target.parent}: {error.strerror}") from error
        finally:
            for unfinished in target.parent.glob(f"{target.name}-*"):  # This run's, or a killed one's.
                shutil.rmtree(unfinished, ignore_errors=True)
    return target


def fetch(name: Path, write: Callable[[Path], None], *, may_download: bool) -> Path:
    """As `fill`, for packages from a registry. A reader gets new releases, so they are fetched again each week.

    Each week has a folder of its own, since a run may be using the last one. That serves where no other can be had.
    """
    today = date.today()
    current = name.with_name(f"{name.name}_{today - timedelta(today.weekday()):%Y%m%d}")
    if is_whole(current):
        return current
    records = sorted(name.parent.glob(f"{name.name}*.contents"), reverse=True)
    earlier = [each.with_suffix("") for each in records if each.stem != current.name]
    last = next(filter(is_whole, earlier), None)
    if last and not may_download:
        return last
    try:
        fill(current, write)
    except InputError as error:
        if not last:
            raise
        import logging

        logging.getLogger(__name__).warning("Using packages fetched earlier: %s", str(error).partition("\n")[0])
        return last
    for each in earlier[1:]:
        shutil.rmtree(each, ignore_errors=True)
        each.with_suffix(".contents").unlink(missing_ok=True)
    return current


def is_whole(target: Path) -> bool:
    """Whether the folder still holds all that `fill` put there. Only a file whose stamp has changed is read."""
    contents: dict[str, tuple[Stamp, bytes]] | None = _read(target.with_suffix(".contents"), None)
    if contents is None or not target.is_dir():
        return False
    try:
        for name, (stamp, checksum) in contents.items():
            path = f"{target}/{name}"
            if stamp_of(os.lstat(path)) != stamp and _file_record(path)[1] != checksum:
                return False
    except OSError:
        return False
    return True


def _file_record(path: str) -> tuple[Stamp, bytes]:
    file = Path(path)
    data = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
    return stamp_of(file.lstat()), hashlib.sha256(data).digest()


def _files_under(top: str, inside: str = "") -> Iterator[str]:
    """Links count as files."""
    for entry in os.scandir(f"{top}/{inside}"):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(top, f"{inside}{entry.name}/")
        else:
            yield inside + entry.name


def _read(file: Path, key: object) -> Any:
    with suppress(OSError):
        data = file.read_bytes()
        checksum, pickled = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, pickled):
            return pickle.loads(pickled)
    return None


def _write(file: Path, key: object, value: object) -> None:
    partial = file.with_name(f"{file.name}.{os.getpid()}.{threading.get_ident()}")
    pickled = pickle.dumps(value)
    try:
        partial.write_bytes(_checksum(key, pickled) + pickled)
        partial.replace(file)
    except OSError:  # A full disk costs the next run time, nothing more.
        partial.unlink(missing_ok=True)


def _checksum(key: object, pickled: bytes) -> bytes:
    return hashlib.sha256(digest(key).encode() + pickled).digest()


@cache
def _build() -> str:
    """Identifies this copy of docagent, whose code, Python and packages can all change while its version does not."""
    sites = [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages") and path.is_dir()]
    packages = sorted(entry.name for site in sites for entry in os.scandir(site) if entry.name.endswith("-info"))
    return digest(sys.version, packages, sorted(_code_stamps(Path(__file__).parent)))


def _code_stamps(folder: str | Path) -> Iterator[tuple[int, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.name != "__pycache__":
            yield from _code_stamps(entry.path)
