import logging
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docagent.cli import flags, terminal

if TYPE_CHECKING:
    from docagent.update.summary import RefreshSummary

log = logging.getLogger(__name__)

# Set by pre-commit, and by git for any commit hook.
HOOK_VARIABLES = ("PRE_COMMIT", "GIT_INDEX_FILE")


def command(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Pages, or folders.  [default: README.md]")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every tutorial and marked page, here or in the folders named.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Show the diff, call no model, and exit 1 if stale.")] = False,
    dry_run: flags.DryRun = False,
    force: flags.Force = False,
    hook: Annotated[
        bool, typer.Option("--hook", help="Download nothing, and call a model only if --model names one.")
    ] = False,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    wire: flags.Wire = None,
    offline: flags.Offline = False,
    budget: flags.Budget = None,
    max_tokens: flags.MaxTokens = None,
    language: flags.Language = None,
    instructions: flags.Instructions = None,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    as_json: flags.Json = False,
) -> None:
    """Fill and update the marked sections of a README, or all of docagent's pages."""
    from docagent.settings import load_options
    from docagent.update.last_commit import without_old_faults
    from docagent.update.locate import by_package, kept_pages
    from docagent.update.refresh import refresh
    from docagent.update.summary import RefreshSummary, billed

    hook = hook or any(os.environ.get(name) for name in HOOK_VARIABLES)
    result = RefreshSummary()
    paths = files or [Path()]
    if everything:
        paths = [page for path in paths for page in (kept_pages(path, tracked_only=hook) if path.is_dir() else [path])]
        if not paths:
            result.notes.append("docagent keeps no page here. Run `docagent tutorial` or `docagent init`.")
    for root, pages in by_package(paths).items():
        options = load_options(
            root,
            model=model,
            base_url=base_url,
            wire=wire,
            offline=offline or (hook and not model),
            budget=budget,
            max_tokens=max_tokens,
            language=language,
            instructions=instructions,
            python=python,
            install=not (no_install or hook),
            run=not no_run,
            unsandboxed=unsandboxed,
            force=force,
            dry_run=dry_run,
        )
        options = replace(options, max_tokens=options.max_tokens - billed(result.spends))
        result += without_old_faults(partial(refresh, check=check, tracked_only=hook), options, pages, RefreshSummary())
    if as_json:
        terminal.show_json(result.as_json())
    else:
        _show(result, wrote=not (check or dry_run), hook=hook)
    # A hook has no model, and leaves a step that really fails to `docagent check`.
    has_failed = result.findings or (check and result.stale) or (result.outdated_tutorials and not hook)
    raise typer.Exit(1 if has_failed else 0)


def _show(result: "RefreshSummary", *, wrote: bool, hook: bool) -> None:
    for note in (*result.notes, *result.skipped):
        log.warning("%s", note)
    lines = [
        *([result.diff] if result.diff and not wrote else []),
        *(f"{section} {'was updated' if wrote else 'is out of date'}." for section in result.updated),
        *map(str, [*result.outdated, *result.findings, *result.spends]),
    ]
    if lines or not hook:
        terminal.show("\n".join(lines) or "Nothing to update.")
