"""Replacing a file in one step, leaving nothing beside it even if the process is killed."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from docagent import cache
from docagent.errors import InputError
from docagent.repo.git import git_folder, work_tree

_LOCK_TIMEOUT = 30


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Holds the file's lock, and explains a failure."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(cache.folder("locks") / cache.digest(str(target)), timeout=_LOCK_TIMEOUT):
            yield
    except Timeout as error:
        raise InputError(f"Another docagent is writing {target}. Run again when it has ended.") from error
    except OSError as error:
        remedy = "Make room" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check its path and permissions"
        raise InputError(f"Cannot write {target}: {error.strerror}. It is unchanged. {remedy}.") from error


def write_atomically(target: Path, data: bytes) -> None:
    """Only while `writing` it. A killed run's draft has the name of the next run's, which removes it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    name = f".docagent-{cache.digest(str(target))}"
    for folder in _folders_out_of_sight(target):
        with suppress(OSError):  # A rename cannot cross file systems.
            return _write_through(folder / name, target, data)
    return _write_through(target.with_name(name), target, data)


def _folders_out_of_sight(target: Path) -> list[Path]:
    top = work_tree(target.parent)
    # On Windows a moved file keeps the access list of the folder that it was made in, and the cache's is private.
    return ([] if sys.platform == "win32" else [cache.folder("locks")]) + ([git_folder(top)] if top else [])


def _write_through(draft: Path, target: Path, data: bytes) -> None:
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():
                _copy_permissions(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.utime(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(source: Path, copy: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # Only root may give a file away.
            os.chown(copy, source.stat().st_uid, source.stat().st_gid)
    with suppress(PermissionError):  # Some file systems have no modes.
        shutil.copystat(source, copy)
