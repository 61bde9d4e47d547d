"""What a page's examples did a month ago, which decides the failures that are in doubt.

A line that passed then and fails now is a finding, whatever the doubt. One that has failed all that time, with nobody
minding, is only listed. For a line with no past, the doubt must be slight.
"""

import logging
import posixpath
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from docagent import cache
from docagent.check.findings import Finding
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


class Base(NamedTuple):
    top: Path
    commit: str
    is_old: bool  # Otherwise the history is too short, and this is its first commit.
    changed: set[str]  # The files that differ now, by their paths from the top.


class Past:
    """Several threads may ask. `open_judge` makes a gate for an earlier checkout, which lasts as long as the stack."""

    def __init__(
        self, options: Options, runtime: str, stack: ExitStack, open_judge: Callable[[Options, ExitStack], Judge]
    ) -> None:
        self._options, self._runtime, self._stack, self._open_judge = options, runtime, stack, open_judge
        self._lock = threading.Lock()
        self._records: dict[str, Record] = {}

    def passed(self, page: str, finding: Finding, block: Block | None, *, is_edited: bool) -> bool | None:
        """False only if it has long failed in this way. `is_edited` says that the text is not the one on disk."""
        if not (base := self._base):
            return None
        folder = self._options.root.relative_to(base.top).as_posix()
        own = {posixpath.normpath(f"{folder}/{file}") for file in (page, finding.file or page)}
        if not (is_edited or own & base.changed or any(map(_may_be_run, base.changed))):
            return False if base.is_old else None
        troubles = self._record(page, base).get(_key(block, finding.line) if block else _PROSE)
        if block and troubles == set():
            return True
        return False if base.is_old and _gist(finding) in (troubles or ()) else None

    def _record(self, page: str, base: Base) -> Record:
        if page not in self._records:
            key = (base.commit, self._options, self._runtime, date.today())
            name = f"past-{cache.digest(page)}"
            self._records[page] = cache.remember(self._options.root, name, key, lambda: self._run(page))
        return self._records[page]

    def _run(self, page: str) -> Record:
        with self._lock:
            judge = self._judge
        try:
            found = judge(page) if judge else Findings([])
        except InputError:  # The page was not there.
            return {}
        record: Record = {_PROSE: set(map(_gist, found.in_prose))}
        for each in found.judgements:
            for offset in range(each.block.code.count("\n") + 2):
                record.setdefault(_key(each.block, each.block.line + offset), set())
            for finding in (*each.faults, *each.wrong_output, *each.unchecked, *(one[0] for one in each.suspicions)):
                record.setdefault(_key(each.block, finding.line), set()).add(_gist(finding))
        return record

    @cached_property
    def _judge(self) -> Judge | None:
        base, options = self._base, self._options
        assert base
        log.info("Comparing with commit %s", base.commit[:7])
        try:
            copy = self._stack.enter_context(checked_out(base.top, base.commit, purpose=f"past of {options.root}"))
            root = copy / options.root.relative_to(base.top)
            users = options.copy_of[1] if options.copy_of else base.top
            earlier = replace(options, root=root, copy_of=(copy, users))
            return self._open_judge(earlier, self._stack) if root.is_dir() else None
        except InputError:  # That version does not start.
            return None

    @cached_property
    def _base(self) -> Base | None:
        if not (top := work_tree(self._options.root)):
            return None

        def listed(*args: str) -> list[str]:
            return run_git(top, *args).decode(errors="replace").replace("\0", "\n").splitlines()

        try:
            old = listed("rev-list", "--first-parent", "-1", f"--before={date.today() - LONG_STANDING} 00:00", "HEAD")
            [commit] = old or listed("rev-list", "--first-parent", "--max-parents=0", "HEAD")
            changed = listed("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--")
            return Base(top, commit, bool(old), {*changed, *listed("ls-files", "-zo", "--exclude-standard")})
        except InputError:  # There is no commit yet.
            return None


def _may_be_run(file: str) -> bool:
    return role_of(file) == "source" and not file.lower().endswith(PAGES)


def _gist(finding: Finding) -> str:
    """Without line numbers and addresses."""
    return re.sub(r"0x\w+|\d+", "", finding.message)


def _key(block: Block, line: int) -> tuple[str, ...]:
    """A line is known by what leads up to it, so it stays the same one when it moves or its result is edited."""
    return block.before, *block.code.split("\n")[: max(line - block.line, 1)]
