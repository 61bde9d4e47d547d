"""What `docagent check` found. With nothing changed, the last report is given again, so this imports little."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from docagent import cache
from docagent.check.findings import Finding
from docagent.errors import InputError
from docagent.repo import Repo
from docagent.repo.git import run_git
from docagent.repo.surroundings import checkout_folders, surroundings
from docagent.settings import Options


@dataclass(frozen=True)
class Example:
    file: str
    line: int
    last_line: int
    state: str  # "ran", "in doubt", "incomplete", "not run", "stopped", "skipped" or "unread".


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # Sentences on what could not be checked.
    unchecked: list[Finding] = field(default_factory=list)  # Each thing that was not run or not compared, and why.
    pages: int = 0
    checked: int = 0  # Examples, links and names that anything looked at.
    ran: int = 0  # Examples that ran to their end, or to an error.
    in_doubt: int = 0  # Examples that failed in a way which proves too little.
    fragments: int = 0  # Examples that lean on code, files or packages that their page does not give.
    not_run: int = 0
    stopped: int = 0  # Examples that met a limit of the sandbox.
    unread: int = 0
    marked_skip: int = 0  # Examples that their page says to skip.
    examples: list[Example] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)  # Tutorials with a finding in a step that docagent keeps.
    lacks_setup: bool = False  # Examples were to run, but what the library needs could not be had.


def check_pages(options: Options, files: Sequence[Path] = ()) -> Report:
    """Findings name their pages relative to `options.root`."""
    memo, key = f"check-{cache.digest(files)}", (options, Path.cwd())
    state_of = functools.cache(functools.partial(_state_of, options))  # A miss does not list the files again.
    with suppress(InputError, OSError):
        if last := cache.load(options.root, memo, key):
            roots, pages, seen, report = last
            if _all_that_counts(roots, pages, state_of) == seen:
                return report  # type: ignore[no-any-return]

    from docagent import sandbox

    sandbox.start()

    from docagent.check.pages import check_packages, left_out, pages_by_package

    packages = pages_by_package(options, files)
    roots = [
        options.root,
        *(each.options.root for each in packages),
        *(each.resolve() for each in files if each.is_dir()),
    ]
    pages = [page for package in packages for page in package.pages]
    seen = _all_that_counts(roots, pages, state_of)  # Taken first, since a file may be saved during the run.
    report, is_settled = check_packages(packages)
    report.unchecked += left_out(options, files)
    if is_settled:
        cache.store(options.root, memo, (roots, pages, seen, report), key)
    return report


def _all_that_counts(roots: Sequence[Path], pages: Sequence[Path], state_of: Callable[[Path], object]) -> str:
    """Links and includes reach the whole checkout, and its history tells which names have left the library."""
    tops = {checkout_folders(root)[-1] for root in roots}
    seen: list[object] = [cache.stamp_of(page.stat()) for page in pages]
    seen += map(state_of, sorted({*roots, *tops}))
    for top in sorted(tops):
        with suppress(InputError):
            seen.append(run_git(top, "rev-parse", "HEAD"))
    return cache.digest(seen)


def _state_of(options: Options, folder: Path) -> object:
    repo = Repo(folder, options.output)
    return surroundings(repo, options.python), [cache.stamp_of((folder / page).stat()) for page in repo.own_pages]
