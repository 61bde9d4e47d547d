"""`docagent check`."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from docagent.cli import flags, terminal
from docagent.wording import counted

if TYPE_CHECKING:
    from docagent.check.pages import Report

Files = Annotated[
    list[Path] | None,
    Argument(metavar="[FILE]...", help="Pages, or folders of them.  [default: the README, the tutorial and docs]"),
]
Annotate = Annotated[bool, Option("--annotate", help="Also print GitHub annotations. On by itself in GitHub Actions.")]


def command(
    files: Files = None,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    annotate: Annotate = False,
    json: flags.Json = False,
) -> None:
    """Check the examples, output, names and links of any page. Calls no model and writes nothing."""
    from docagent.check.pages import check_pages
    from docagent.settings import load_options

    options = load_options(Path(), python=python, install=not no_install, run=not no_run, unsandboxed=unsandboxed)
    report = check_pages(options, files or [])
    if json:
        terminal.show_json(asdict(report))
    else:
        terminal.show("\n".join([*map(str, report.findings), *report.skipped, _summary(report)]))
        if annotate or os.environ.get("GITHUB_ACTIONS") == "true":
            _annotate(report)
    raise Exit(1 if report.findings else 0)


def _summary(report: "Report") -> str:
    findings = counted(len(report.findings), "finding") if report.findings else "No findings"
    examples = f"{report.ran} ran"
    examples += f", {report.fragments} incomplete" * bool(report.fragments)
    examples += f", {report.not_run} not run" * bool(report.not_run)
    examples += f", {report.stopped} stopped" * bool(report.stopped)
    return f"{findings} in {counted(report.pages, 'page')}. Examples: {examples}."


def _annotate(report: "Report") -> None:
    from docagent.check.annotations import annotation

    checkout = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    for finding in report.findings:
        file = Path(os.path.relpath(finding.file, checkout)).as_posix()
        inert = replace(
            finding, file=file, message=terminal.inert(finding.message), detail=terminal.inert(finding.detail)
        )
        print(annotation(inert))
