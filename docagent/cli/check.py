"""`docagent check`."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from docagent.cli import flags, terminal
from docagent.wording import counted

if TYPE_CHECKING:
    from docagent.check.report import Report

Files = Annotated[
    list[Path] | None,
    Argument(metavar="[FILE]...", help="Pages, or folders of them.  [default: the README, the tutorial and docs]"),
]
Annotate = Annotated[bool, Option("--annotate", help="Also print GitHub annotations. On by itself in GitHub Actions.")]
ListUnchecked = Annotated[bool, Option("--list-unchecked", help="List what was not run or not compared, and why.")]


def command(
    files: Files = None,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    annotate: Annotate = False,
    list_unchecked: ListUnchecked = False,
    json: flags.Json = False,
) -> None:
    """Check the examples, output, names and links of any page. Calls no model and writes nothing."""
    from docagent.check.findings import by_cause
    from docagent.check.report import Report, check_pages
    from docagent.settings import load_options
    from docagent.update.last_commit import without_old_faults

    options = load_options(Path(), python=python, install=not no_install, run=not no_run, unsandboxed=unsandboxed)
    report = without_old_faults(check_pages, options, files or [], Report())
    if json:
        terminal.show_json(asdict(report))
    else:
        unchecked = [f"{each.file}:{each.line}: {each.message}" for each in report.unchecked] if list_unchecked else []
        causes = by_cause(report.findings)
        summary = _summary(report, len(causes), list_unchecked)
        terminal.show("\n".join([*map(str, causes), *unchecked, *report.skipped, summary]))
        if annotate or os.environ.get("GITHUB_ACTIONS") == "true":
            _annotate(report)
    raise Exit(1 if report.findings else 2 if report.lacks_setup else 0)


def _summary(report: "Report", causes: int, is_listed: bool) -> str:
    if report.findings:
        headline = counted(causes, "finding")
        headline += f" at {len(report.findings)} places" if len(report.findings) > causes else ""
    elif report.lacks_setup:
        headline = "Only names and links were checked"
    else:
        headline = "No findings" if report.checked else "Nothing was checked"
    others = {
        "in doubt": report.in_doubt,
        "incomplete": report.fragments,
        "not run": report.not_run,
        "stopped": report.stopped,
        "skipped": report.marked_skip,
        "unread": report.unread,
    }
    examples = ", ".join([f"{report.ran} ran", *(f"{count} {state}" for state, count in others.items() if count)])
    summary = f"{headline} in {counted(report.pages, 'page')}. Examples: {examples}."
    if report.unchecked and not is_listed:
        summary += f" {counted(len(report.unchecked), 'place')} not run or not compared: see --list-unchecked."
    return "\n".join([*_advice(report), summary])


def _advice(report: "Report") -> Iterator[str]:
    faulty = {each.file for each in report.findings}
    if faulty.intersection(report.stale):
        yield "`docagent refresh --all` mends the steps that docagent wrote."
    if faulty.difference(report.stale):
        yield "`docagent fix` may repair some of these."


def _annotate(report: "Report") -> None:
    from docagent.check.annotations import annotation

    checkout = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    for finding in report.findings:
        file = Path(os.path.relpath(finding.file, checkout)).as_posix()
        inert = replace(
            finding, file=file, message=terminal.inert(finding.message), detail=terminal.inert(finding.detail)
        )
        print(annotation(inert))
