"""A hook stops a commit only for what that commit breaks. To learn that, it looks at the last commit as well."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from docagent.check import Finding
from docagent.errors import BrokenLibraryError, InputError
from docagent.repo.git import GitError, git_text, tracked_files, work_tree
from docagent.repo.names import PAGES
from docagent.repo.userfile import UserFile
from docagent.settings import Options
from docagent.wording import counted


class Checked(Protocol):
    """Of `check` or `refresh`."""

    findings: list[Finding]
    skipped: list[str]


R = TypeVar("R", bound=Checked)


def without_old_faults(
    look: Callable[[Options, Sequence[Path]], R], options: Options, pages: Sequence[Path], nothing: R
) -> R:
    """What `look` finds. While git commits or pushes, that leaves out the faults that were there before."""
    # `pre-commit run` sets neither, so in CI every fault counts.
    base = os.environ.get("PRE_COMMIT_FROM_REF") or ("HEAD" if os.environ.get("GIT_INDEX_FILE") else "")
    if not (base and (top := work_tree(options.root))):
        return look(options, pages)
    try:
        result = look(options, pages)
    except BrokenLibraryError as error:
        try:
            with _earlier(top, base, options) as (before, copy):
                look(before, _copies(pages, top, copy))
        except BrokenLibraryError as earlier:
            if _without_lines(str(earlier)) == _without_lines(str(error)):
                nothing.skipped.append(f"Nothing was checked. As before this commit, {str(error).splitlines()[0]}")
                return nothing
        except InputError:
            pass
        raise
    if not result.findings:
        return result
    # A page that git has not been given is no part of the commit.
    tracked = {top / name for name in tracked_files(top)}
    new = [each for each in result.findings if not tracked or Path(each.file).resolve() in tracked]
    if new:
        with suppress(InputError), _earlier(top, base, options) as (before, copy):
            faulty = list(dict.fromkeys(Path(each.file) for each in new))
            copies = _copies(faulty, top, copy)
            if len(copies) < len(faulty) or not all(file.suffix.lower() in PAGES for file in copies):
                copies = _copies(pages, top, copy)  # A page was renamed, or the fault is in a file that one includes.
            new = _not_among(new, look(before, copies).findings, before.root, top, copy)
    if old := len(result.findings) - len(new):
        result.skipped.append(
            f"Let through {counted(old, 'finding')} that this commit did not cause. See `docagent check`."
        )
    result.findings = new
    return result


@contextmanager
def _earlier(top: Path, base: str, options: Options) -> Iterator[tuple[Options, Path]]:
    from docagent.repo.clones import checked_out

    commit = git_text(top, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}")
    with checked_out(top, commit) as copy:
        root = copy / options.root.relative_to(top)
        if not root.is_dir():
            raise GitError(f"{options.root} is new.")
        yield replace(options, root=root, copy_of=(copy, top), offline=True, dry_run=False), copy


def _copies(paths: Sequence[Path], top: Path, copy: Path) -> list[Path]:
    inside = (path for each in paths if (path := each.parent.resolve() / each.name).is_relative_to(top))
    return [there for path in inside if (there := copy / path.relative_to(top)).exists()]


def _not_among(found: list[Finding], earlier: list[Finding], root: Path, top: Path, copy: Path) -> list[Finding]:
    old = Counter(_identity(each, root / each.file, copy) for each in earlier)
    new = []
    for finding in found:
        identity = _identity(finding, Path(finding.file).absolute(), top)
        old[identity] -= 1
        if old[identity] < 0:
            new.append(finding)
    return new


def _identity(finding: Finding, file: Path, top: Path) -> tuple[str, ...]:
    """A fault is the same one after its line has moved, or its page has."""
    return _without_lines(finding.message), *UserFile(file, top).text.split("\n")[finding.line - 1 : finding.line]


def _without_lines(message: str) -> str:
    return re.sub(r"(?<=\w):\d+|\bline \d+", "", message)
