"""Running git in a repository that may be a stranger's."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from docagent.errors import InputError

# Hooks inherit these, and they point at the repository being committed, whichever folder git then runs in.
_HOOK_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX")
)
_SAFE_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# A user's relative hooks folder would be the repository's own.
_RUN_NOTHING = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_TIMEOUT = 120


class GitError(InputError):
    """Git is missing or failed."""


def run_git(
    root: Path,
    *args: str | Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = _TIMEOUT,
    may_find_nothing: bool = False,
) -> bytes:
    """What git prints on stdout. A search that finds nothing ends with status 1, which `may_find_nothing` allows."""
    # Without this, Windows prefers a git.exe in the current folder.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", "-C", root, *_RUN_NOTHING, *args],
            env={**inherited, **_SAFE_VARIABLES, **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}. Install git, or put it on PATH.") from error
    except subprocess.TimeoutExpired as error:
        raise InputError(f"Git gave no answer in {root} within {timeout} s. Try `git status` there.") from error
    if done.returncode and not (may_find_nothing and done.returncode == 1):
        raise GitError(f"Git failed in {root}: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout


def git_text(root: Path, *args: str, env: Mapping[str, str] | None = None, timeout: float | None = _TIMEOUT) -> str:
    """The same as text, without its last line's end."""
    return run_git(root, *args, env=env, timeout=timeout).decode(errors="replace").removesuffix("\n")


def tracked_files(root: Path, *, ignored: bool = False) -> list[str]:
    """What the index holds under `root`: in a hook, the index being committed. Empty where git cannot say."""
    top = work_tree(root)
    if top is None:
        return []
    env = {"GIT_ALLOW_PROTOCOL": ""}  # A partial clone must not fetch.
    index = (top / os.environ.get("GIT_INDEX_FILE", "")).resolve()
    if index.is_file() and index.is_relative_to(git_folder(top).resolve()):
        env["GIT_INDEX_FILE"] = str(index)
    choice = ("--ignored", "--exclude-standard") if ignored else ("--recurse-submodules",)
    try:
        return git_text(root, "ls-files", "-zc", *choice, env=env).split("\0")[:-1]
    except GitError:
        return []


def work_tree(folder: Path) -> Path | None:
    """The top of the checkout that holds `folder`, found without running git."""
    return next((top for top in (folder, *folder.parents) if is_checkout(top)), None)


def is_checkout(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git" / "HEAD")  # noqa: PTH113 (never raises)


def git_folder(top: Path) -> Path:
    """Where `config` and `info` are: a submodule's or a linked worktree's `.git` is a file that names the place."""
    folder = top / ".git"
    for pointer in ("", "commondir"):
        with suppress(OSError, ValueError):
            if (folder / pointer).is_file():
                target = os.fsdecode((folder / pointer).read_bytes()).removeprefix("gitdir:").strip()
                folder = (folder / pointer).parent / target
    return folder
