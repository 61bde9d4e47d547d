"""What a page's examples used to do, which decides the failures that are in doubt.

A line that passed a month ago, or when its page was last written, is a finding whatever the doubt. One that has failed
for that month, with nobody minding, is only listed. For a line with no past, the doubt must be slight.
"""

import logging
import posixpath
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, timedelta
from functools import cache as once

from docagent import cache
from docagent.check.findings import Doubt, Finding
from docagent.check.inspection import Findings
from docagent.errors import InputError
from docagent.languages.layout import role_of
from docagent.page.document import Block
from docagent.repo.clones import checked_out
from docagent.repo.git import run_git, work_tree
from docagent.repo.names import PAGES
from docagent.settings import Options

log = logging.getLogger(__name__)

LONG_STANDING = timedelta(days=30)

Judge = Callable[[str], Findings]  # Of a page, by its path.
Record = dict[tuple[str, ...], set[str]]  # What was wrong at each line of a page's blocks, and in its prose.

_PROSE = ()


class Past:
    """Several threads may ask. `open_judge` makes a gate for an earlier checkout, which lasts as long as the stack."""

    def __init__(
        self, options: Options, runtime: str, stack: ExitStack, open_judge: Callable[[Options, ExitStack], Judge]
    ) -> None:
        self._options, self._runtime, self._stack, self._open_judge = options, runtime, stack, open_judge
        self._top = work_tree(options.root) or options.root
        self._lock = threading.Lock()
        self.fell_short = False  # Some version did not start, and may do so the next time.
        self._judge = once(self._new_judge)
        self._record = once(self._kept_record)
        self._git = once(self._lines_from_git)

    def passed(self, page: str, finding: Finding, doubt: Doubt, block: Block | None, *, is_edited: bool) -> bool | None:
        """False only if it has long failed in this way. `is_edited` says that the text is not the one on disk."""
        files = self._paths(page, finding.file or page)
        for commit in self._month_ago():
            if not (is_edited or self._has_changed(commit, files)):
                return False
            troubles = self._troubles(commit, page, finding, block)
            if troubles is not None and (not troubles or _gist(finding, exactly=doubt.is_steady) in troubles):
                return not troubles
        if doubt.is_grave:  # Otherwise it is a finding anyway.
            for commit in self._last_written(files):
                if (is_edited or self._has_changed(commit, files)) and self._troubles(
                    commit, page, finding, block
                ) == set():
                    return True
        return None

    def was_result(self, page: str, block: Block, line: int) -> bool:
        """Whether the comment on this line of the block, as it now stands, once gave the result to the letter."""
        files = self._paths(page, block.file or page)
        commits = (each for each in (*self._month_ago(), *self._last_written(files)) if self._has_changed(each, files))
        return any(_result_key(block, line) in self._record(commit, page) for commit in commits)

    def _paths(self, *files: str) -> list[str]:
        folder = self._options.root.relative_to(self._top).as_posix()
        return [posixpath.normpath(f"{folder}/{file}") for file in files]

    def _month_ago(self) -> list[str]:
        return self._git("rev-list", "--first-parent", "-1", f"--before={date.today() - LONG_STANDING} 00:00", "HEAD")

    def _last_written(self, files: Sequence[str]) -> list[str]:
        """The commit that last changed one of these, if it is more recent than a month ago."""
        return self._git("rev-list", "-1", "HEAD", *(f"^{each}" for each in self._month_ago()), "--", *files)

    def _has_changed(self, commit: str, files: Sequence[str]) -> bool:
        changed = self._git("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--")
        untracked = self._git("ls-files", "-zo", "--exclude-standard")
        return any(each in files or _may_be_run(each) for each in (*changed, *untracked))

    def _troubles(self, commit: str, page: str, finding: Finding, block: Block | None) -> set[str] | None:
        """None if the line was not there."""
        record = self._record(commit, page)
        keys = _keys(block, finding.line) if block else [_PROSE]
        return next((record[key] for key in keys if key in record), None)

    def _kept_record(self, commit: str, page: str) -> Record:
        name, key = f"past-{cache.digest(commit, page)}", (self._options, self._runtime, date.today())
        record: Record = cache.load(self._options.root, name, key) or {}
        if not record and (record := self._new_record(commit, page)):  # One that did not start may do so next time.
            cache.store(self._options.root, name, record, key)
        return record

    def _new_record(self, commit: str, page: str) -> Record:
        with self._lock:
            judge = self._judge(commit)
        try:
            found = judge(page) if judge else Findings([])
        except InputError:  # The page was not there.
            return {}
        record: Record = {_PROSE: {_gist(each) for each in found.in_prose}} if found.in_prose else {}
        for each in found.judgements:
            for offset in range(each.block.code.count("\n") + 2):
                record |= {key: set() for key in _keys(each.block, each.block.line + offset) if key not in record}
            record |= {_result_key(each.block, one.line): set() for one in each.outcome.remarks if one.is_exact}
            for finding in (*each.faults, *each.wrong_output, *each.unchecked, *(one[0] for one in each.suspicions)):
                for key in _keys(each.block, finding.line):
                    record.setdefault(key, set()).update((_gist(finding), _gist(finding, exactly=True)))
        return record

    def _new_judge(self, commit: str) -> Judge | None:
        options = self._options
        log.info("Comparing with commit %s", commit[:7])
        try:
            copy = self._stack.enter_context(checked_out(self._top, commit, purpose=f"{options.root} at {commit}"))
            root = copy / options.root.relative_to(self._top)
            users = options.copy_of[1] if options.copy_of else self._top
            earlier = replace(options, root=root, copy_of=(copy, users))
            return self._open_judge(earlier, self._stack) if root.is_dir() else None
        except InputError:
            self.fell_short = True
            return None

    def _lines_from_git(self, *args: str) -> list[str]:
        try:
            return run_git(self._top, *args).decode(errors="replace").replace("\0", "\n").splitlines()
        except InputError:  # There is no checkout, or no commit yet.
            return []


def _may_be_run(file: str) -> bool:
    """An example may also read a file that lies beside its page."""
    return role_of(file) in ("source", "doc", "example") and not file.lower().endswith(PAGES)


def _gist(finding: Finding, *, exactly: bool = False) -> str:
    """Without line numbers and addresses. `exactly` adds the difference in output, which the message does not give."""
    difference = finding.detail if exactly and finding.detail.startswith("---") else ""
    return re.sub(r"0x\w+|\d+", "", finding.message) + re.sub(r"0x\w+", "", difference)


def _keys(block: Block, line: int) -> list[tuple[str, ...]]:
    """A line is known by the code up to it, wherever that moves. If it was edited, it is known by what leads to it."""
    lines, offset = block.code.split("\n"), line - block.line
    return [
        ("code", *lines[: offset + 1], *[""] * (offset >= len(lines))),
        ("place", block.before, *lines[: max(offset, 1)]),
    ]


def _result_key(block: Block, line: int) -> tuple[str, ...]:
    return "result", *block.code.split("\n")[:line]
