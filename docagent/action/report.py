"""Tells the runner what happened: a log, annotations, outputs and a job summary."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from docagent.action.delivery import Outcome
from docagent.check import Finding
from docagent.check.annotations import annotation
from docagent.model.endpoint import setting
from docagent.page.markdown import escape, fence
from docagent.repo.git import work_tree

_LONGEST_BLOCK = 100_000  # Characters. GitHub drops a summary of more than a megabyte.


@contextmanager
def commands_ignored() -> Iterator[None]:
    """The runner obeys `::command::` anywhere in a log, and this log quotes the repository and the model."""
    token = token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def report(outcome: Outcome, *, stale_fails: bool) -> None:
    work = outcome.work
    errors = [Finding(0, str(error)) for error in work.errors] + [*map(_in_repository, work.findings)]
    with commands_ignored():
        print(*work.summary, sep="\n")
    print(annotation(Finding(0, outcome.headline), "notice"))
    for finding in work.stale:
        print(annotation(_in_repository(finding), "error" if stale_fails else "warning"))
    for finding in errors:
        print(annotation(finding))
    _append("GITHUB_OUTPUT", _outputs(outcome))
    _append("GITHUB_STEP_SUMMARY", _summary(outcome, errors))


def _in_repository(finding: Finding) -> Finding:
    """GitHub wants a path from the repository's root, wherever that was checked out."""
    file = Path(os.path.normpath(finding.file))
    return replace(finding, file=file.relative_to(work_tree(file.parent) or file.parent).as_posix())


def _outputs(outcome: Outcome) -> str:
    values = {
        "mode": outcome.mode,
        "changed": json.dumps(bool(outcome.commit)),
        "stale": json.dumps(bool(outcome.work.stale)),
        "files": json.dumps(outcome.files),
        "commit": outcome.commit,
        "pull-request-url": outcome.pull_request,
    }
    return "".join(f"{name}={value}\n" for name, value in values.items())


def _summary(outcome: Outcome, errors: list[Finding]) -> str:
    lines = [f"{error.file}:{error.line}: {error.message}" if error.file else error.message for error in errors]
    blocks = {"text": "\n".join([*outcome.work.summary, *lines]), "diff": outcome.work.diff}
    fences = [fence(text[:_LONGEST_BLOCK], info) for info, text in blocks.items() if text]
    return "\n\n".join(["## docagent", f"{escape(outcome.headline)} {outcome.pull_request}", *fences]) + "\n"


def _append(variable: str, text: str) -> None:
    with Path(setting(variable) or os.devnull).open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)
