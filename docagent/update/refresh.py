"""`docagent refresh`: brings pages up to date. A hook runs this on every commit, so an idle run imports little."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from docagent import cache
from docagent.repo import Repo
from docagent.repo.surroundings import surroundings
from docagent.repo.userfile import UserFile
from docagent.settings import Options
from docagent.update.locate import open_page, readme_in
from docagent.update.summary import RefreshSummary, billed


def refresh(
    options: Options, files: Sequence[Path] = (), *, check: bool = False, tracked_only: bool = False
) -> RefreshSummary:
    """Bring pages of one library up to date; by default its README.

    `check` calls no model and writes nothing. `tracked_only` is for a hook: it leaves out files that a commit would not
    hold, and does not stop the commit only to convert old stamps.
    """
    repo = Repo(options.root, options.output, tracked_only=tracked_only)
    pages = [open_page(file, options.root) for file in files or [readme_in(options.root)]]
    saving = not (check or options.dry_run)
    convert = saving and not tracked_only
    memo = f"refresh-{cache.digest([page.path for page in pages], convert)}"
    seen = (surroundings(repo, options.python), repo.own_pages, Path.cwd(), [page.text for page in pages])
    key = (*seen, replace(options, dry_run=False))
    if (notes := cache.load(options.root, memo, key)) is not None:
        return RefreshSummary(notes=notes)
    summary, is_lasting = _update(pages, repo, options, check=check, saving=saving, convert=convert)
    if is_lasting and not (summary.diff or summary.outdated or summary.findings or summary.skipped):
        cache.store(options.root, memo, summary.notes, key)
    return summary


def _update(
    files: Sequence[UserFile], repo: Repo, options: Options, *, check: bool, saving: bool, convert: bool
) -> tuple[RefreshSummary, bool]:
    """Nothing is written until every page has its new text, so that a failure leaves them all as they were.

    Also returns whether the answer holds for as long as the surroundings do. A tutorial's depends on having a model.
    """
    from docagent.update.context import RunContext
    from docagent.update.save import Page
    from docagent.update.updater import Update

    pages = sorted((Page(file, options) for file in files), key=lambda page: bool(page.options.translates))
    unsaved: dict[str, str] = {}
    summary, updates = RefreshSummary(), []
    with ExitStack() as stack:
        shared = stack.enter_context(RunContext(repo, options, may_skip=True))
        contexts = [shared]
        for page in pages:
            if page.is_tutorial:  # It has its own language, topic and place.
                own = replace(page.options, max_tokens=options.max_tokens - billed(each.spend for each in contexts))
                contexts.append(stack.enter_context(RunContext(repo, own, may_skip=True)))
            update = Update(page, contexts[-1] if page.is_tutorial else shared, check)
            report = update.prepare(convert=convert, unsaved=unsaved)
            unsaved[page.path] = update.edition.text
            updates.append(update)
            summary.diff += update.diff
            summary.findings += report.findings
            summary.updated += report.updated
            summary.outdated += report.outdated
            summary.outdated_tutorials += [page.file.path] if page.is_tutorial and report.outdated else []
            summary.skipped += map(str, report.skipped)
            summary.notes += map(str, report.notes)
    summary.spends = [context.spend for context in contexts if context.spend]
    if saving:
        for update in updates:
            if update.diff:
                update.page.file.require_writable()
        for update in updates:
            summary.files += (changed := update.save())
            summary.written += [update.page.file.path] if changed else []
    return summary, not any(page.is_tutorial for page in pages)
