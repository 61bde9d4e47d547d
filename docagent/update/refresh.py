"""Fills and updates a page's marked sections. A hook runs this on every commit, so an idle run imports little."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from docagent import cache
from docagent.repo import Repo
from docagent.settings import Options
from docagent.update.locate import open_page, readme_in
from docagent.update.refresh_result import RefreshSummary

__all__ = ["RefreshSummary", "refresh"]


def refresh(
    options: Options, files: Sequence[Path] = (), *, check: bool = False, tracked_only: bool = False
) -> RefreshSummary:
    """Bring pages of one library up to date; by default its README.

    `check` calls no model and writes nothing. `tracked_only` leaves out files that a commit would not hold.
    """
    repo = Repo(options.root, options.output, tracked_only=tracked_only)
    pages = [open_page(file, options.root) for file in files or [readme_in(options.root)]]
    memo = f"refresh-{cache.digest([page.path for page in pages])}"
    key = (repo.state(), [page.text for page in pages], replace(options, dry_run=False))
    if (notes := cache.load(options.root, memo, key)) is not None:
        return RefreshSummary(notes=notes)

    from docagent.update.sections import update_pages

    result = update_pages(pages, repo, options, check=check)
    if not (result.diff or result.outdated or result.findings or result.skipped):
        cache.store(options.root, memo, result.notes, key)
    return result
