"""The paths that git would not ignore: git's own answer in a checkout, and the same rules anywhere else."""

import functools
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from docagent import cache
from docagent.errors import InputError, RefusedError
from docagent.repo.git import GitError, finished_git, git_folder, is_checkout, run_git, work_tree
from docagent.repo.hidden import why_folder_is_hidden
from docagent.repo.ignore import IgnoreFiles, Rules, read_rules
from docagent.repo.text import read_bytes

MAX_DEPTH = 100

_warn_once = functools.cache(logging.getLogger(__name__).warning)


def unignored(root: Path) -> Iterator[str]:
    """Files and links under `root`, relative to it. Links are not followed."""
    top = work_tree(root)
    # Git lists nothing inside an ignored folder, which the walk then treats as a project of its own.
    for path in (top and _ask_git(root, top)) or _walk(root, top):
        if not path.endswith("/"):
            yield path
        elif not why_folder_is_hidden(str(root), path):
            yield from _nested(root, top or root, path)


def require_usable_rules(root: Path, folders: Iterable[str]) -> None:
    """Stops where git would get nothing out of an ignore file that covers these folders, and so would hide nothing."""
    top = work_tree(root) or root
    shared = git_folder(top)
    above = (folder / ".gitignore" for folder in root.parents if folder.is_relative_to(top))
    outer = [*above, shared / "info" / "exclude", top / _excludes_file(shared / "config")]
    for file in (*map(str, outer), *(f"{root}/{folder}.gitignore" for folder in folders)):
        with suppress(RefusedError):
            data = read_bytes(file, file) if os.access(file, os.F_OK) else b""
            if b"\0" in data:
                fault = "is wholly or partly saved as UTF-16"
            elif data.strip().count(b"\r") and b"\n" not in data:
                fault = "ends its lines with a lone carriage return"
            else:
                continue
            raise InputError(
                f"{file} {fault}, which git cannot read, so the files that it lists would not be hidden.\n"
                "Save it as UTF-8 with ordinary line endings. In Windows PowerShell, `>` and `>>` write UTF-16."
            )


def prefix_of(root: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in root.relative_to(top).parts)


def _nested(root: Path, top: Path, folder: str) -> Iterator[str]:
    """A submodule or nested repository obeys its own rules, and those around it too."""
    if len(Path(root, folder).parts) > MAX_DEPTH:
        return
    around, prefix = _gitignores(top), prefix_of(root, top)
    if around.hides(prefix):
        around, prefix = _gitignores(root), ""
    yield from (folder + path for path in unignored(root / folder) if not around.hides(prefix + folder + path))


def _ask_git(root: Path, top: Path) -> list[str]:
    # With an empty index every file is untracked, so one listing leaves out tracked files that are now ignored, and
    # holds no deleted file and nothing beyond a link. --work-tree overrules a `core.worktree` that points elsewhere.
    no_index = {"GIT_INDEX_FILE": str(cache.folder() / "no-index")}
    try:
        done = finished_git(root, f"--work-tree={top}", "ls-files", "-zo", "--exclude-standard", env=no_index)
    except GitError as error:
        if not isinstance(error.__cause__, OSError):
            _warn_once(f"{error}\nIts ignore rules still apply: they are read without git.")
        return []
    if b"unable to access" in done.stderr:  # Git goes on without an ignore file that is a link or is unreadable.
        return []
    return os.fsdecode(done.stdout).split("\0")[:-1]


def _walk(root: Path, top: Path | None) -> Iterator[str]:
    """As git does, gives a nested repository as one entry that ends in a slash."""
    rules, prefix = _gitignores(top or root), prefix_of(root, top or root)
    if prefix and rules.hides(prefix):
        rules, prefix = _gitignores(root), ""
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root / folder):
            is_folder = entry.is_dir(follow_symlinks=False)
            path = f"{folder}{entry.name}/" if is_folder else folder + entry.name
            if entry.name == ".git" or rules.hides(prefix + path):
                continue
            if not is_folder or is_checkout(Path(entry.path)):
                yield path
            elif not why_folder_is_hidden(str(root), path):
                folders.append(path)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):  # Git, too, passes over a folder that it cannot open.
        return list(os.scandir(folder))
    return []


def _gitignores(top: Path) -> IgnoreFiles:
    shared = git_folder(top)
    if os.access(shared, os.F_OK) and not os.access(shared, os.R_OK):
        raise InputError(f"{shared} is closed to you, and may hold ignore rules. Run as its owner, or on a clone.")
    outer: Rules = read_rules(shared / "info" / "exclude") + read_rules(top / _excludes_file(shared / "config"))
    return IgnoreFiles(top, ".gitignore", outer)


def _excludes_file(own_config: Path) -> str:
    home = Path(os.environ.get("HOME") or Path.home())
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git"
    users = (
        [Path(name)] if (name := os.environ.get("GIT_CONFIG_GLOBAL")) else [home / ".gitconfig", settings / "config"]
    )
    for config in (own_config, *users, Path("/etc/gitconfig")):
        if os.path.isfile(config) and (file := _configured_excludes(config)):  # noqa: PTH113 (never raises)
            return os.path.expanduser(file)  # noqa: PTH111 (never raises)
    return str(settings / "ignore")


def _configured_excludes(config: Path) -> str:
    try:
        arguments = ("config", "--file", str(config), "--includes", "--default=", "core.excludesFile")
        return os.fsdecode(run_git(Path(config.anchor), *arguments)).strip()
    except GitError:
        return _parsed_excludes(config)


def _parsed_excludes(config: Path) -> str:
    """For a machine without git."""
    from configparser import Error

    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    from git import GitConfigParser

    try:
        with GitConfigParser(config) as parser:
            core = [
                item for section in parser.sections() if section.lower() == "core" for item in parser.items(section)
            ]
    except (Error, ValueError) as error:
        raise InputError(f"{config} is not a valid git configuration, and may name ignore rules. Mend it.") from error
    return {key.lower(): str(value) for key, value in core}.get("excludesfile", "")
