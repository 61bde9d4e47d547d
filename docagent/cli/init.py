from pathlib import Path
from typing import Annotated

from typer import Option

from docagent.cli import flags, terminal


def command(
    path: flags.Root = Path(),
    source: Annotated[
        str | None, Option(help="docagent's git URL, for the hooks and workflow.  [default: where it came from]")
    ] = None,
    revision: Annotated[str | None, Option(help="The commit or tag of docagent to pin.")] = None,
    no_hook: Annotated[bool, Option("--no-hook", help="Add no pre-commit hooks.")] = False,
    no_workflow: Annotated[bool, Option("--no-workflow", help="Add no GitHub workflow.")] = False,
    offline: Annotated[bool, Option("--offline", help="Make the workflow use no model.")] = False,
    build: Annotated[
        str | None,
        Option(help="What the workflow runs first.  [default: pip install ., for compiled Python]"),
    ] = None,
    python: Annotated[str | None, Option(help="The Python version that the workflow runs examples on.")] = None,
    dry_run: flags.DryRun = False,
    as_json: flags.Json = False,
) -> None:
    """Add README sections, the pre-commit hooks and a GitHub workflow."""
    from docagent.adopt import Choices, adopt
    from docagent.settings import load_options

    root = load_options(path).root
    adoption = adopt(root, Choices(not no_hook, not no_workflow, offline, source, revision, build, python))
    if adoption.changes and not dry_run:
        adoption.apply()
        adoption.fill(root)
    if as_json:
        terminal.show_json(
            {"written": [] if dry_run else adoption.files, "diff": adoption.diff, "notes": adoption.notes}
        )
        return
    done = [adoption.diff] if dry_run else [f"Wrote {file}." for file in adoption.files]
    terminal.show("\n".join([*(done if adoption.changes else ["Nothing to add."]), *adoption.notes]))
