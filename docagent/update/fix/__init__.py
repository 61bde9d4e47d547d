"""`docagent fix`: repairs people's pages. History proposes first, then a model, and the gate judges both."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from docagent.check import Finding
from docagent.check.pages import PackagePages, pages_by_package
from docagent.errors import ModelError
from docagent.repo.userfile import UserFile, replace_all
from docagent.settings import Options
from docagent.update.context import RunContext
from docagent.update.fix import prose
from docagent.update.fix.by_model import faults_in, repair_by_model
from docagent.update.fix.history import History, is_shallow
from docagent.update.fix.links import follow_links
from docagent.update.fix.outputs import accept_outputs
from docagent.update.fix.renames import follow_renames
from docagent.update.fix.repair import Files, Repair
from docagent.update.summary import billed
from docagent.update.updater import Confirm
from docagent.update.writers.meter import Spend


@dataclass
class FixSummary:
    """Files are named from the folder that the run started in."""

    repairs: list[Finding] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Those that are left.
    notes: list[str] = field(default_factory=list)
    diff: str = ""
    written: list[Path] = field(default_factory=list)
    spends: list[Spend] = field(default_factory=list)
    stopped: str = ""  # Why the model could not go on. What had passed by then still counts.

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"model_calls": sum(spend.calls for spend in self.spends)}


def fix_pages(
    options: Options, files: Sequence[Path] = (), *, outputs: bool = False, confirm: Confirm | None = None
) -> FixSummary:
    """Nothing is written until every page has its new text. `outputs` also accepts what examples print now."""
    summary, texts = FixSummary(), dict[Path, tuple[UserFile, str]]()
    for package in pages_by_package(options, files):
        own = replace(package.options, max_tokens=options.max_tokens - billed(summary.spends))
        with RunContext(own.open_repo(), own, may_skip=True) as context:
            changed = Files(package.open)
            repairs = _from_history(package, context, changed)
            summary.stopped = summary.stopped or _by_model(repairs, context, outputs, confirm)
            if outputs:
                for repair in repairs:
                    accept_outputs(repair.up_to_date())
            for repair in repairs:
                _report(repair.up_to_date(), package, summary, outputs)
            summary.spends += filter(None, [context.spend])
            summary.notes += [f"Examples were not run. {context.why_not_run}"] if context.why_not_run else []
            texts |= {changed.saved[file].path: (changed.saved[file], text) for file, text in changed.unsaved.items()}
    # Several pages may include one file.
    summary.repairs, summary.findings = list(dict.fromkeys(summary.repairs)), list(dict.fromkeys(summary.findings))
    summary.notes = list(dict.fromkeys(summary.notes))
    for path, (file, text) in texts.items():
        summary.diff += file.diff(text, Path(os.path.relpath(path, options.root)).as_posix())
    if summary.diff and not options.dry_run:
        if confirm:
            confirm.writing(summary.diff)
        summary.written = replace_all(texts.values())
    return summary


def _from_history(package: PackagePages, context: RunContext, files: Files) -> list[Repair]:
    """A repair for each page that has a finding."""
    context.survey.require_intact()
    reviews = package.reviews(context.repo, context.survey, context.gate)
    repairs = [Repair(page, review, files, context) for page, review in reviews.items() if review.findings]
    with History(context.repo, context.survey) as history:
        for repair in repairs:
            follow_renames(repair.up_to_date(), history)
            follow_links(repair, history)
    return repairs


def _by_model(repairs: Sequence[Repair], context: RunContext, outputs: bool, confirm: Confirm | None) -> str:
    """Returns why it stopped early, if it did."""
    faults = [fault for repair in repairs for fault in faults_in(repair.up_to_date().state)]
    if not (faults and (meter := context.meter)):
        return ""
    if confirm:
        confirm.spending(context, meter.model.name, [str(replace(each.findings[0], detail="")) for each in faults])
    try:
        for repair in repairs:
            repair_by_model(repair.up_to_date(), meter, outputs=outputs)
    except ModelError as error:
        return str(error)
    return ""


def _report(repair: Repair, package: PackagePages, summary: FixSummary, outputs: bool) -> None:
    state, context = repair.state, repair.context
    made: dict[tuple[str, str], int] = {}
    for edit in sorted(repair.made, key=lambda edit: edit.place.line.number):
        made.setdefault((edit.place.file, edit.what), edit.place.line.number)
    summary.repairs += [Finding(line, what, package.name_of(file)) for (file, what), line in made.items()]
    summary.findings += [replace(each, file=package.name_of(each.file)) for each in state.review.findings]
    notes = [*repair.notes, *prose.left(repair)]
    summary.notes += [str(replace(each, file=package.name_of(each.file))) for each in notes]
    if not outputs and any(state.reported(each.wrong_output) for each in state.judgements):
        summary.notes.append("Changed output may be a bug in the library. If it is right, `--outputs` writes it.")
    if any(each.file == state.page and each.line in state.kept_lines for each in state.review.findings):
        summary.notes.append("docagent's own sections are mended by `docagent refresh --all`.")
    if faults_in(state) and is_shallow(context.repo.root):
        summary.notes.append("This clone lacks the older commits that show renames: run `git fetch --unshallow`.")
    if faults_in(state) and not context.meter:
        summary.notes.append("A model may repair more. Set OPENAI_API_KEY or --base-url.")
