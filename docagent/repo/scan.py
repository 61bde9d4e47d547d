"""One pass over a repository that sorts its paths into visible and hidden."""

import os
import re
import stat
from functools import cache
from pathlib import Path

from docagent.cache import Stamp, stamp_of
from docagent.errors import InputError
from docagent.repo.git import work_tree
from docagent.repo.hidden import MAX_DEPTH, is_credential_file, why_folder_is_hidden
from docagent.repo.ignore import in_docagentignore, missed_by_git, unignored

MAX_FILES = 1_000_000

NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Scan:
    def __init__(self, root: Path) -> None:
        self.files: dict[str, Stamp] = {}
        """Regular files only."""
        self.links: dict[str, str] = {}
        """Each link that stays inside the root, and the path that it resolves to."""
        self._root = root
        self._why_folder = cache(self._judge_folder)
        self._why_name = cache(_judge_name)
        paths = [path for path in unignored(root, work_tree(root) or root) if not self._why_always_hidden(path)]
        if len(paths) > MAX_FILES:
            raise InputError(f"{root} has more than {MAX_FILES:,} files. Give the library's own folder.")
        listed, base = in_docagentignore(root, paths) | missed_by_git(root, paths), f"{root}/"
        for path in paths:
            if path not in listed:
                self._add(path, base + path)

    def why_hidden(self, path: str) -> str:
        """Any reason but git's ignore rules."""
        if reason := self._why_always_hidden(path):
            return reason
        return "is listed in .docagentignore" if in_docagentignore(self._root, [path]) else ""

    def _why_always_hidden(self, path: str) -> str:
        cut = path.rfind("/") + 1
        return self._why_folder(path[:cut]) or self._why_name(path[cut:])

    def _judge_folder(self, folder: str) -> str:
        if not folder:
            return ""
        if folder.count("/") > MAX_DEPTH:
            return f"is more than {MAX_DEPTH} folders deep"
        if NOT_TEXT.search(folder):
            return "has a name that is not text"
        parent = folder[: folder.rfind("/", 0, -1) + 1]
        return self._why_folder(parent) or why_folder_is_hidden(str(self._root), folder)

    def _add(self, path: str, full_path: str) -> None:
        try:
            status = os.lstat(full_path)
        except OSError:  # Deleted since it was listed.
            return
        if stat.S_ISREG(status.st_mode):
            self.files[path] = stamp_of(status)
        elif stat.S_ISLNK(status.st_mode) and (target := resolve_inside(self._root, path)) is not None:
            self.links[path] = target


def resolve_inside(root: Path, path: str | Path) -> str | None:
    """Where `path` really is, relative to the root; None if that is outside it."""
    real = Path(os.path.realpath(root / path))
    return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else None


def _judge_name(name: str) -> str:
    if is_credential_file(name):
        return "is a credential file"
    return "has a name that is not text" if NOT_TEXT.search(name) else ""
