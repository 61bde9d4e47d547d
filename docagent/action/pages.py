"""Updates or checks the job's pages, as `docagent tutorial`, `docagent refresh` and `docagent fix` do."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from docagent.action.job import Job
from docagent.check import Finding
from docagent.errors import DocagentError, ModelError
from docagent.update.fix import fix_pages
from docagent.update.refresh import refresh
from docagent.update.summary import billed
from docagent.update.tutorial import write_tutorial


@dataclass
class Work:
    written: list[Path] = field(default_factory=list)  # Pages, and the pictures that were saved or removed.
    stale: list[Finding] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Both name their files by absolute paths.
    summary: list[str] = field(default_factory=list)
    diff: str = ""
    errors: list[DocagentError] = field(default_factory=list)
    billed_tokens: int = 0


def work_on(job: Job, *, check: bool) -> Work:
    """A page that fails does not hold back another that has been paid for."""
    work = Work()
    for is_wanted, update in ((job.tutorial, _tutorial), (job.files, _sections), (job.fix, _repairs)):
        try:
            if is_wanted:
                update(job, work, check)
        except DocagentError as error:
            work.errors.append(error)
    return work


def _tutorial(job: Job, work: Work, check: bool) -> None:
    result = write_tutorial(job.options, check_only=check)
    work.written += result.files
    if result.stale:
        reasons = "; ".join(result.outdated) or "its examples print something new"
        work.stale.append(Finding(1, f"Out of date: {reasons}. Run `docagent tutorial`.", str(result.path)))
    work.findings += [replace(finding, file=str(result.path)) for finding in result.findings]
    work.summary += [line.replace(str(result.path), job.options.output) for line in result.summary()]
    work.diff += result.diff
    work.billed_tokens += billed([result.spend])


def _sections(job: Job, work: Work, check: bool) -> None:
    options = replace(job.options, max_tokens=job.options.max_tokens - work.billed_tokens)
    result = refresh(options, job.files, check=check)
    state = "is out of date" if check else "was updated"
    updated = [replace(section, message=f"{section.message} {state}.") for section in result.updated]
    stale = [*result.outdated, *updated] if check else result.outdated
    work.written += result.files
    work.stale += [_absolute(each, " Run `docagent refresh`.") for each in stale]
    work.findings += map(_absolute, result.findings)
    work.summary += map(str, [*updated, *result.outdated, *result.skipped, *result.notes, *result.spends])
    work.diff += result.diff
    work.billed_tokens += billed(result.spends)


def _repairs(job: Job, work: Work, check: bool) -> None:
    options = replace(job.options, max_tokens=job.options.max_tokens - work.billed_tokens)
    result = fix_pages(replace(options, offline=True, dry_run=True) if check else options)
    repairs, left = (
        [replace(each, file=str(options.root / each.file)) for each in found]
        for found in (result.repairs, result.findings)
    )
    if check:  # A model may yet mend what is left.
        work.stale += [replace(each, message=f"{each.message}. Run `docagent fix`.") for each in (*repairs, *left)]
        return
    work.written += result.written
    work.findings += left
    work.summary += [*map(str, result.repairs), *result.notes, *map(str, result.spends)]
    work.diff += result.diff
    work.errors += [ModelError(result.stopped)] if result.stopped else []


def _absolute(finding: Finding, remedy: str = "") -> Finding:
    return replace(finding, file=str(Path(finding.file).absolute()), message=finding.message + remedy)
