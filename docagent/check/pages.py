"""`docagent check`: reviews pages against the packages that they belong to."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from docagent.check.discovery import Packages, find_pages, is_excluded, pages_of_other_versions
from docagent.check.findings import Finding
from docagent.check.gate import Gate, Review
from docagent.check.report import Example, Report
from docagent.check.trial import Judgement
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.files import text_of
from docagent.repo import Repo
from docagent.repo.userfile import UserFile
from docagent.run.outcomes import Cause, Reason, Status
from docagent.settings import Options
from docagent.survey import Survey, survey
from docagent.wording import counted

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 16  # The sandbox runs fewer, but pages that wait together share a type check.


@dataclass(frozen=True)
class PackagePages:
    """Its files are named by their paths from its root."""

    options: Options
    pages: Sequence[Path]
    folders: Sequence[Path]  # The doc comments of its source files count where they lie in one of these.
    base: Path  # Where the run started.

    def open(self, file: str) -> UserFile:
        path = Path(os.path.normpath(self.options.root / file))
        return UserFile(path, Path(os.path.commonpath([path, self.options.root])))  # A page may lie above its package.

    def name_of(self, file: str) -> str:
        path = Path(os.path.normpath(self.options.root / file))
        return (path.relative_to(self.base) if path.is_relative_to(self.base) else path).as_posix()

    def reviews(self, repo: Repo, surveyed: Survey, gate: Gate) -> dict[str, Review]:
        files = (Path(os.path.relpath(page, self.options.root)).as_posix() for page in self.pages)
        texts = {file: self.open(file).text for file in files}
        for file in surveyed.library.sources:
            path = self.options.root / file
            if any(map(path.is_relative_to, self.folders)) and not is_excluded(path, self.options):
                text = text_of(repo, file)
                texts |= {file: text} if gate.reader.doc_comments(file, text).blocks else {}

        started = count(1)

        def examine(path: str) -> Review:
            log.info("Checking %s (%d of %d)", path, next(started), len(texts))
            return gate.examine(path, texts[path])

        pool = ThreadPoolExecutor(_MOST_AT_ONCE)
        try:
            longest_first = sorted(texts, key=lambda path: -len(texts[path]))
            begun = {path: pool.submit(examine, path) for path in longest_first}
            return {path: begun[path].result() for path in texts}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the other pages.


def pages_by_package(options: Options, files: Sequence[Path] = ()) -> list[PackagePages]:
    """Files may be folders."""
    packages, by_package = Packages(options.root), dict[Path, list[Path]]()
    for page in find_pages(options, files):
        by_package.setdefault(packages.root_of(page), []).append(page)
    folders = [each.resolve() for each in files if each.is_dir()] if files else [options.root]
    return [
        PackagePages(replace(options, root=root), pages, folders, options.root) for root, pages in by_package.items()
    ]


def left_out(options: Options, files: Sequence[Path]) -> list[Finding]:
    why = "not read: the page seems to be about another version. Name it to check it"
    pages = pages_of_other_versions(options, files)
    return [Finding(1, why, Path(os.path.relpath(page, options.root)).as_posix()) for page in pages]


def check_packages(packages: Sequence[PackagePages]) -> tuple[Report, bool]:
    """With whether another try would give the same report."""
    report, reasons, is_settled = Report(), Counter[Reason](), True
    for package in packages:
        reviews, lacked_something = _review(package, report)
        is_settled &= not lacked_something and all(each.is_settled for each in reviews.values())
        for page, review in reviews.items():
            report.findings += [replace(each, file=package.name_of(each.file)) for each in review.findings]
            report.unchecked += [replace(each, file=package.name_of(each.file)) for each in review.unchecked]
            _count(package.name_of(page), review, report, reasons)
    states = Counter(each.state for each in report.examples)
    report.ran, report.fragments, report.not_run = states["ran"], states["incomplete"], states["not run"]
    report.stopped, report.unread, report.marked_skip = states["stopped"], states["unread"], states["skipped"]
    report.in_doubt = states["in doubt"]
    # Several pages may include one file.
    report.findings, report.unchecked = list(dict.fromkeys(report.findings)), list(dict.fromkeys(report.unchecked))
    for reason, number in reasons.most_common():
        what = "not checked" if reason is Reason.LANGUAGE else "checked but not run"
        report.skipped.append(f"{counted(number, 'example')} {what} ({reason}).")
    stopped = [each for each in report.unchecked if each.message.startswith("the example was stopped")]
    report.skipped += [f"{each}." for each in stopped]  # A person's example may loop for ever on purpose.
    return report, is_settled and not reasons[Reason.NO_SANDBOX]


def _review(package: PackagePages, report: Report) -> tuple[dict[str, Review], bool]:
    options = package.options
    repo = options.open_repo()
    surveyed = survey(repo, options)
    obstacle: InputError | None = None
    with ExitStack() as stack:
        try:
            gate = stack.enter_context(Gate(repo, surveyed, options))
        except (MissingDependencyError, BrokenLibraryError) as error:
            if not options.run:
                raise
            obstacle = error
            gate = stack.enter_context(Gate(repo, surveyed, replace(options, run=False), Reason.NO_LIBRARY))
        reviews = package.reviews(repo, surveyed, gate)
    if obstacle:
        reviews = _after_obstacle(obstacle, package, surveyed, reviews, report)
    reasons = {each.outcome.reason for review in reviews.values() for each in review.judgements}
    if Reason.LANGUAGE in reasons and not (surveyed.library.sources or surveyed.library.manifest.file):
        raise InputError(
            f"{options.root} holds no library, so the examples on its pages cannot be checked.\n"
            "Run docagent in the library's checkout, with the pages inside it."
        )
    return reviews, bool(obstacle) or gate.fell_short


def _after_obstacle(
    obstacle: InputError, package: PackagePages, surveyed: Survey, reviews: dict[str, Review], report: Report
) -> dict[str, Review]:
    """Reports why the library cannot run. It is a finding if a reader would meet it too."""
    if surveyed.library.damage:
        report.skipped.append("Names and links were not checked, since the library's source cannot be read.")
        reviews = {page: replace(each, findings=[]) for page, each in reviews.items()}
        if not isinstance(obstacle, BrokenLibraryError):
            obstacle = BrokenLibraryError(f"{surveyed.library.damage[0]}.")
    cause, _, remedy = str(obstacle).partition("\n")
    if isinstance(obstacle, BrokenLibraryError):
        file = obstacle.file or surveyed.library.manifest.file or next(iter(reviews))
        report.findings.append(Finding(obstacle.line or 1, cause, package.name_of(file), remedy))
    elif package.options.install:
        report.skipped.append(f"Examples were not run. {cause}\n{remedy}".strip())
        report.lacks_setup = True
    else:  # A hook must not stop a commit for what its machine lacks.
        report.skipped.append(f"Examples were not run. {cause}")
    return reviews


def _count(page: str, review: Review, report: Report, reasons: Counter[Reason]) -> None:
    report.pages += 1
    report.stale += [page] if review.is_stale else []
    report.checked += review.mentions
    report.examples += [Example(page, span.start, span.stop - 1, state) for span, state in review.left_out]
    for judgement in review.judgements:
        outcome = judgement.outcome
        report.checked += outcome.status is not Status.IGNORED and outcome.reason is not Reason.LANGUAGE
        if state := _state(judgement):
            span = judgement.block.span
            report.examples.append(Example(page, span.start, span.stop - 1, state))
        if state == "not run" and outcome.reason:
            reasons[outcome.reason] += 1


def _state(judgement: Judgement) -> str:
    outcome = judgement.outcome
    causes = {problem.cause for problem in outcome.problems}
    if Cause.LIMIT in causes:
        return "stopped"
    if outcome.reason:
        return "not run"
    if Cause.INCOMPLETE in causes and not judgement.faults:
        return "incomplete"
    if judgement.is_in_doubt and not (judgement.faults or judgement.wrong_output):
        return "in doubt"
    if outcome.status is Status.IGNORED:
        return "skipped" if outcome.skips else ""
    return "ran"
