"""`docagent fix`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from docagent.cli import flags, terminal
from docagent.cli.check import Files
from docagent.cli.questions import Questions
from docagent.cli.refresh import HOOK_VARIABLES
from docagent.errors import InputError, ModelError
from docagent.wording import counted

if TYPE_CHECKING:
    from docagent.update.fix import FixSummary

Outputs = Annotated[
    bool, Option("--outputs", help="Also write output that has changed. It may be a bug: read the diff.")
]


def command(
    files: Files = None,
    outputs: Outputs = False,
    dry_run: flags.DryRun = False,
    confirm: flags.Confirm = False,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    wire: flags.Wire = None,
    offline: flags.Offline = False,
    budget: flags.Budget = None,
    max_tokens: flags.MaxTokens = None,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    json: flags.Json = False,
) -> None:
    """Repair what `check` finds: renames and moved pages from git's history, and the rest with a model."""
    if any(os.environ.get(name) for name in HOOK_VARIABLES):
        raise InputError("A hook never repairs people's pages. Let it run `docagent check`, and run this yourself.")
    from docagent.settings import load_options
    from docagent.update.fix import fix_pages

    options = load_options(
        Path(),
        model=model,
        base_url=base_url,
        wire=wire,
        offline=offline,
        budget=budget,
        max_tokens=max_tokens,
        python=python,
        install=not no_install,
        run=not no_run,
        unsandboxed=unsandboxed,
        dry_run=dry_run,
    )
    result = fix_pages(options, files or [], outputs=outputs, confirm=Questions() if confirm else None)
    if json:
        terminal.show_json(result.as_json())
    else:
        terminal.show("\n".join(_lines(result, dry_run)))
    if result.stopped:
        raise ModelError(result.stopped)
    raise Exit(1 if result.findings else 0)


def _lines(result: "FixSummary", dry_run: bool) -> list[str]:
    lines = [result.diff] if dry_run and result.diff else []
    if result.repairs:
        lines += ["Would repair:" if dry_run else "Repaired:", *(f"  {each}" for each in result.repairs)]
    if result.findings:
        lines += [f"{counted(len(result.findings), 'finding')} left:", *(f"  {each}" for each in result.findings)]
    return [*(lines or ["Nothing to repair."]), *result.notes, *map(str, result.spends)]
