"""Copies of a git repository, which last for one run. Git runs nothing that the repository holds or names."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docagent import cache
from docagent.errors import InputError
from docagent.repo.git import GitError, run_git

_URL = re.compile(r"(?:git\+)?((?:https?|ssh|git|file)://.+|\w[\w.-]*@\w[\w.-]*:.+)", re.IGNORECASE)
_NO_DOWNLOADS = {"GIT_LFS_SKIP_SMUDGE": "1"}  # Git LFS takes its server from the clone.


def git_url(text: str) -> str | None:
    found = _URL.fullmatch(text)
    return found[1] if found else None


def without_password(text: str) -> str:
    return re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", text)


@contextmanager
def shallow_clone(url: str) -> Iterator[Path]:
    shown = without_password(url)
    name = re.sub(r"[^\w.-]|^\.", "-", re.split(r"[/:]", shown.rstrip("/"))[-1].removesuffix(".git"))[:100]
    with _empty_folder(shown) as folder:
        clone = folder / (name or "library")  # A library with no manifest is named after its folder.
        try:
            run_git(folder, "clone", "--quiet", "--depth=1", "--", url, clone, env=_NO_DOWNLOADS, timeout=None)
        except GitError as error:
            raise InputError(
                f"Cannot clone {shown}: {without_password(str(error)).split('fatal: ')[:2][-1].strip()}\n"
                "Give the address that `git clone` takes, or clone it yourself and give the folder."
            ) from None
        yield clone


@contextmanager
def checked_out(top: Path, commit: str, purpose: str = "") -> Iterator[Path]:
    """A checkout's files as they were at a commit, while it stays untouched. There is one copy for each purpose."""
    with _empty_folder(f"{top}{purpose}") as folder:
        clone = folder / top.name
        run_git(folder, "clone", "--quiet", "--shared", "--no-checkout", "--", top, clone)
        switch_to(clone, commit)
        yield clone


def switch_to(clone: Path, commit: str) -> None:
    run_git(clone, "checkout", "--quiet", "--force", "--detach", commit, env=_NO_DOWNLOADS)


@contextmanager
def _empty_folder(source: str) -> Iterator[Path]:
    """The same one each time, since a draft that was paid for is remembered by its library's folder."""
    from filelock import FileLock

    folder = cache.folder("clones").resolve() / cache.digest(source)
    with FileLock(cache.folder("locks") / f"clone-{folder.name}"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
