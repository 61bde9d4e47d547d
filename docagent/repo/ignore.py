"""What ignore files hide. Git reads them all, in a checkout or outside one, so the answer is always its own."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from docagent import cache
from docagent.errors import InputError, RefusedError
from docagent.repo.git import git_folder, run_git, work_tree
from docagent.repo.hidden import MAX_DEPTH, NOT_SOURCE, why_folder_is_hidden
from docagent.repo.text import decode, read_bytes, unix_newlines

Git = Callable[..., bytes]

# What `git init` sets on the usual file systems.
_CONFIG = f"[core]\nignoreCase = {sys.platform in ('darwin', 'win32')}\nprecomposeUnicode = true\n".encode()


def unignored(root: Path, top: Path) -> list[str]:
    """The files and links under `root` that git would not ignore, even if it tracks them. Links are not followed."""
    prefix = _prefix(root, top)
    with _git_with_rules_of(top) as git:
        skipped = (f"--exclude={name}/" for name in NOT_SOURCE)
        listed = _paths(git("-C", root, "ls-files", "-zo", "--exclude-standard", *skipped))
        if prefix and not listed and _ignored(git, [prefix]):
            return unignored(root, root)  # An ignored folder is a project of its own.
        # A submodule or nested repository is listed as a folder. It obeys its own rules, and those around it too.
        nested = [
            folder + path
            for folder in listed
            if folder.endswith("/") and not why_folder_is_hidden(str(root), folder)
            if len((root / folder).parts) <= MAX_DEPTH
            for path in unignored(root / folder, root / folder)
        ]
        hidden = _ignored(git, [prefix + path for path in nested])
    return [path for path in (*listed, *nested) if not path.endswith("/") and prefix + path not in hidden]


def in_docagentignore(root: Path, paths: Collection[str]) -> set[str]:
    return _listed_in(".docagentignore", _own_rules, root, paths)


def missed_by_git(root: Path, paths: Collection[str]) -> set[str]:
    """Those that a .gitignore lists which is a link. Stops at one that git gets nothing out of for another reason."""
    return _listed_in(".gitignore", _rules_behind_a_link, root, paths)


def _listed_in(name: str, read: Callable[[str], bytes], root: Path, paths: Collection[str]) -> set[str]:
    """Git is shown the rules as the .gitignore files of an empty tree."""
    top = work_tree(root) or root
    prefix = _prefix(root, top)
    from_the_top = [prefix + path for path in paths]
    folders = _folders_above(from_the_top)
    rules = {f"{folder}.gitignore": data for folder in folders if (data := read(f"{top}/{folder}{name}"))}
    if not rules:
        return set()
    with _scratch(rules) as tree, _git_over(tree, excludes_file=os.devnull) as git:
        return {path.removeprefix(prefix) for path in _ignored(git, from_the_top)}


@contextmanager
def _git_with_rules_of(top: Path) -> Iterator[Git]:
    shared = git_folder(top)
    if os.access(shared, os.F_OK) and not os.access(shared, os.R_OK):
        raise InputError(f"{shared} is closed to you, and may hold ignore rules. Run as its owner, or on a clone.")
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
    named = run_git(top, f"--git-dir={shared}", "config", "--type=path", f"--default={default}", "core.excludesFile")
    excludes_file = top / os.fsdecode(named).strip()
    _gits_rules(str(excludes_file))
    with _git_over(top, str(excludes_file) if excludes_file.is_file() else os.devnull, shared) as git:
        yield git


@contextmanager
def _git_over(tree: Path, excludes_file: str, shared: Path | None = None) -> Iterator[Git]:
    """Git with a new, empty repository. So no file is tracked, and the tree's own settings can change nothing."""
    exclude = _gits_rules(f"{shared}/info/exclude") if shared else b""
    files = {"HEAD": b"ref: refs/heads/main", "objects/.keep": b"", "refs/.keep": b"", "info/exclude": exclude}
    with _scratch(files | {"config": _CONFIG}) as empty:
        yield partial(
            run_git, tree, f"--git-dir={empty}", f"--work-tree={tree}", "-c", f"core.excludesFile={excludes_file}"
        )


@contextmanager
def _scratch(files: Mapping[str, bytes]) -> Iterator[Path]:
    with TemporaryDirectory(dir=cache.folder("ignore")) as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        yield Path(folder)


def _ignored(git: Git, paths: Collection[str]) -> set[str]:
    asked = os.fsencode(
        "".join(f"./{path}\0" for path in paths)
    )  # After `./`, a name such as `:(glob)` is only a name.
    found = git("check-ignore", "-z", "--stdin", stdin=asked, may_find_nothing=True) if paths else b""
    return {path.removeprefix("./") for path in _paths(found)}


def _own_rules(file: str) -> bytes:
    data = _rules(file)
    return data and unix_newlines(decode(data, file).text).encode()


def _rules_behind_a_link(file: str) -> bytes:
    data = _gits_rules(file)
    return data if data and Path(file).is_symlink() else b""


def _gits_rules(file: str) -> bytes:
    data = _rules(file)
    if b"\0" in data:
        fault = "is wholly or partly saved as UTF-16"
    elif b"\r" in data.strip() and b"\n" not in data:
        fault = "ends its lines with a lone carriage return"
    else:
        return data
    raise InputError(
        f"{file} {fault}, which git cannot read, so the files that it lists would not be hidden.\n"
        "Save it as UTF-8 with ordinary line endings. In Windows PowerShell, `>` and `>>` write UTF-16."
    )


def _rules(file: str) -> bytes:
    try:
        return read_bytes(file, file) if os.access(file, os.F_OK) and Path(file).is_file() else b""
    except RefusedError as error:
        raise InputError(f"{error} Mend it: without its rules, hidden files would be read.") from error


def _paths(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def _prefix(root: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in root.relative_to(top).parts)


def _folders_above(files: Iterable[str]) -> set[str]:
    """Each ends in a slash, but for the top, which is ""."""
    folders = {""}
    for file in files:
        folder = file[: file.rfind("/") + 1]
        while folder not in folders:
            folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folders
