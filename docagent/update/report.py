"""What there is to say about a page after its update, line by line."""

from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path

from docagent.check import Finding
from docagent.page import parse
from docagent.page.document import Author
from docagent.page.sections import Section, split
from docagent.update import prose
from docagent.update.draft import Draft
from docagent.update.kinds import COMPUTED, is_of_a_tutorial
from docagent.update.save import Edition, Page
from docagent.update.step import Hold, Step
from docagent.update.translation import ORIGINAL_CHANGED


@dataclass
class Report:
    updated: list[Finding] = field(default_factory=list)
    outdated: list[Finding] = field(default_factory=list)  # Why the page is still not true.
    skipped: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Faults that docagent cannot or may not mend.


def report_on(page: Page, proposed: list[Draft], proven: list[Draft], edition: Edition) -> Report:
    report = Report()
    if page.is_tutorial and not proven:
        report.outdated.append(Finding(1, "all of the page is to be written"))
    for attempt, draft in zip(proposed, proven, strict=False):
        for step in draft.steps:
            _report_step(report, step, draft, attempt, edition)
        if not draft.touched:
            report.outdated += [Finding(1, f"{definition.path} is new") for definition in draft.wanted]
        gone = [step for step in draft.deleted if isinstance(step.origin, Section)]
        report.notes += [Finding(1, f"{step.title}: its writer deleted it") for step in gone]
    if edition.text != page.file.text and not report.updated:  # It only lost a step, or a merge conflict.
        report.updated.append(Finding(1, "the page"))
    if not page.is_tutorial and not page.sections:
        report.notes.append(Finding(1, "this page has no marked sections. Add some with `docagent init`."))
    return Report(*([replace(each, file=page.name) for each in listed] for listed in vars(report).values()))


def reasons(draft: Draft) -> list[str]:
    stale = [f"{step.title}: {step.reason}" for step in draft.outstanding]
    return [*stale, *(f"{definition.path} is new" for definition in draft.wanted)]


def _report_step(report: Report, step: Step, draft: Draft, attempt: Draft, edition: Edition) -> None:
    section = step.origin if isinstance(step.origin, Section) else None
    in_readme = section is not None and not is_of_a_tutorial(section)
    line = section.line if section else 1
    label = f"the {section.kind} section" if section and in_readme else step.title
    subject = f"{label} " if in_readme else f"{label}: it "
    kind = COMPUTED.get(section.kind) if section else None
    saved = edition.sections.get(step)
    if saved != step.origin or any(file.name == Path(path).name for file in edition.pictures for path in step.pictures):
        report.updated.append(Finding(line, label))
    report.findings += [_on_page(finding, step, edition) for finding in _persons_faults(step, draft)]
    if step.theirs and in_readme:
        report.notes.append(Finding(line, f"{subject}holds a person's text, so it was left. --force rewrites it."))
    elif step.hold is Hold.CANNOT_RUN:
        why = draft.context.why_not_run or "its code cannot run here."
        report.skipped.append(Finding(line, f"{subject}was skipped: {why}"))
    elif step.hold is Hold.AFTER_A_PERSONS_FAULT:
        report.skipped.append(Finding(line, f"{subject}was left alone, as it follows a person's code that fails."))
    elif kind and step.broken:
        report.findings += [_on_page(finding, step, edition) for finding in step.findings]
    elif kind and attempt.steps[0].broken:
        report.findings += [replace(finding, line=line) for finding in attempt.steps[0].findings]
    elif kind and not step.text:
        report.notes.append(Finding(line, f"{subject}is empty: {kind.when_empty}."))
    elif step.outstanding:
        text = f"{subject}needs a model: {step.reason}." if in_readme else f"{label}: {step.reason}"
        report.outdated.append(Finding(line, text))
    elif section and step.author is Author.BOTH and isinstance(saved, Section) and (doubt := _doubt(step, saved)):
        report.notes.append(Finding(line, f"{subject}keeps your prose, which may no longer be true: {doubt}."))


def _doubt(step: Step, saved: Section) -> str:
    assert isinstance(step.origin, Section)
    if lost := prose.lost_quotes(saved.body, step.origin.body, saved.body):
        return f"it quotes {', '.join(lost)}, which the code and output no longer hold"
    if step.original and saved.stamp and saved.stamp.original != step.stamp.original:
        return ORIGINAL_CHANGED
    if step.doubt and saved != step.origin:
        return step.doubt
    return "the output changed" if _outputs(saved.body) != _outputs(step.origin.body) else ""


def _outputs(text: str) -> list[str]:
    blocks = parse(text, prose=False).blocks
    sessions = [block.code for block in blocks if block.code.startswith(("$ ", ">>> "))]
    return [*sessions, *(block.shown.text for block in blocks if block.shown)]


def _persons_faults(step: Step, draft: Draft) -> list[Finding]:
    if step.author is Author.DOCAGENT or not isinstance(step.origin, Section) or step.origin.kind not in COMPUTED:
        return step.persons_findings
    faults = COMPUTED[step.origin.kind].faults(step.origin, draft)
    return list({each.line: each for each in (*step.persons_findings, *starmap(Finding, faults))}.values())


def _on_page(finding: Finding, step: Step, edition: Edition) -> Finding:
    """With its line on the page as it is about to be saved."""
    saved = edition.sections[step]
    if isinstance(saved, str):
        return replace(finding, line=edition.text.count("\n", 0, max(edition.text.find(saved), 0)) + finding.line)
    parts = split(edition.text, saved.file)
    there = next((part for part in parts if isinstance(part, Section) and part.saved == saved.saved), saved)
    return replace(finding, line=there.page_line(finding.line))
