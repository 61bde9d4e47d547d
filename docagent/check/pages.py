"""`docagent check`: reviews pages against the packages that they belong to."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from docagent.check.discovery import Packages, find_pages
from docagent.check.findings import Finding
from docagent.check.gate import Gate, Review
from docagent.errors import InputError
from docagent.languages.protocol import Cause, Reason, Status
from docagent.repo.userfile import UserFile
from docagent.settings import Options
from docagent.survey import survey
from docagent.wording import counted

log = logging.getLogger(__name__)

_WHY_NOT_RUN: dict[str, str] = {
    Reason.NETWORK: "it needs a network",
    Reason.SERVER: "it starts a server",
    Reason.SYSTEM: "it needs more than the sandbox allows",
    Reason.DEPENDS: "it builds on one that was not run",
    Reason.NO_SANDBOX: "there is no sandbox on this system",
    Reason.NO_RUN: "running is off",
    Reason.LANGUAGE: "docagent does not run this language",
}
_MOST_AT_ONCE = 4


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # Sentences on what could not be checked.
    pages: int = 0
    ran: int = 0  # Examples that ran to their end, or to an error.
    fragments: int = 0  # Examples that lean on code, files or packages that their page does not give.
    not_run: int = 0
    stopped: int = 0  # Examples that met a limit of the sandbox.


def check_pages(options: Options, files: Sequence[Path] = ()) -> Report:
    """Files may be folders. Findings name their pages relative to `options.root`."""
    packages, by_package = Packages(options.root), dict[Path, list[Path]]()
    for page in find_pages(options, files):
        by_package.setdefault(packages.root_of(page), []).append(page)
    report, reasons = Report(), Counter[str]()
    for root, pages in by_package.items():
        for page, review in zip(pages, _review(replace(options, root=root), pages, report), strict=True):
            name = (page.relative_to(options.root) if page.is_relative_to(options.root) else page).as_posix()
            report.findings += [replace(finding, file=name) for finding in review.findings]
            _count(name, review, report, reasons)
    report.skipped += [
        f"{counted(count, 'example')} checked but not run ({_WHY_NOT_RUN.get(reason, reason)})."
        for reason, count in reasons.most_common()
    ]
    return report


def _review(options: Options, pages: Sequence[Path], report: Report) -> list[Review]:
    texts = {page.relative_to(options.root).as_posix(): UserFile(page, options.root).text for page in pages}
    repo = options.open_repo()
    surveyed = survey(repo, options)
    with ExitStack() as stack:
        try:
            gate = stack.enter_context(Gate(repo, surveyed, options))
        except InputError as error:
            if options.install or not options.run:
                raise
            report.skipped.append(f"Examples were not run. {str(error).splitlines()[0]}")
            gate = stack.enter_context(Gate(repo, surveyed, replace(options, run=False)))

        def examine(path: str) -> Review:
            log.info("Checking %s", path)
            return gate.examine(path, texts[path])

        pool = ThreadPoolExecutor(min(_MOST_AT_ONCE, os.cpu_count() or 1))
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)  # Ctrl-C does not wait for the other pages.
        return list(pool.map(examine, texts))


def _count(name: str, review: Review, report: Report, reasons: Counter[str]) -> None:
    report.pages += 1
    for result in review.results:
        outcome = result.outcome
        if stops := [problem for problem in outcome.problems if problem.cause is Cause.LIMIT]:
            report.stopped += 1
            if not result.faults:  # A person's example may loop for ever on purpose.
                report.skipped.append(f"{name}:{result.block.line + stops[0].line - 1}: {stops[0].message}.")
        elif outcome.status is Status.NOT_RUN:
            report.not_run += 1
            reasons[outcome.reason] += 1
        elif not result.faults and any(problem.cause is Cause.INCOMPLETE for problem in outcome.problems):
            report.fragments += 1
        elif outcome.status is not Status.IGNORED:
            report.ran += 1
