"""One pass over a repository that sorts its paths into visible and hidden."""

import os
import re
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from docagent.cache import Stamp, stamp_of
from docagent.errors import InputError
from docagent.repo.git import work_tree
from docagent.repo.hidden import is_credential_file, why_folder_is_hidden
from docagent.repo.ignore import IgnoreFiles
from docagent.repo.text import decode_remembered, unix_newlines
from docagent.repo.unignored import MAX_DEPTH, prefix_of, require_usable_rules, unignored

MAX_FILES = 1_000_000

NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Scan:
    def __init__(self, root: Path) -> None:
        self.files: dict[str, Stamp] = {}
        """Regular files only."""
        self.links: dict[str, str] = {}
        """Each link that stays inside the root, and the path that it resolves to."""
        self._root = root
        top = work_tree(root) or root
        self._prefix = prefix_of(root, top)
        self._docagentignore = IgnoreFiles(top, ".docagentignore", to_utf8=_to_utf8)
        self._why_folder = cache(self._judge_folder)
        self._why_name = cache(_judge_name)
        base = f"{root}/"
        for count, path in enumerate(unignored(root)):
            if count == MAX_FILES:
                raise InputError(f"{root} has more than {MAX_FILES:,} files. Give the library's own folder.")
            if not self.why_hidden(path):
                self._add(path, base + path)
        require_usable_rules(root, _folders_above(self.files))

    def why_hidden(self, path: str) -> str:
        """Any reason but git's ignore rules."""
        cut = path.rfind("/") + 1
        if reason := self._why_folder(path[:cut]) or self._why_name(path[cut:]):
            return reason
        return "is listed in .docagentignore" if self._docagentignore.hides(self._prefix + path) else ""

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


def _folders_above(files: Iterable[str]) -> set[str]:
    """Each ends in a slash, but for the root, which is ""."""
    folders = {""}
    for file in files:
        folder = file[: file.rfind("/") + 1]
        while folder not in folders:
            folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folders


def _judge_name(name: str) -> str:
    if is_credential_file(name):
        return "is a credential file"
    return "has a name that is not text" if NOT_TEXT.search(name) else ""


def _to_utf8(data: bytes) -> bytes:
    return unix_newlines(decode_remembered(data, ".docagentignore").text).encode()
