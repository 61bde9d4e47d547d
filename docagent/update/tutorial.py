"""`docagent tutorial`: writes one page, or brings it up to date."""

from docagent.settings import Options
from docagent.update.context import open_context
from docagent.update.save import Page
from docagent.update.summary import TutorialSummary
from docagent.update.updater import Confirm, Update


def write_tutorial(options: Options, confirm: Confirm | None = None, *, check_only: bool = False) -> TutorialSummary:
    page = Page.tutorial(options)
    saving = not (options.dry_run or check_only)
    with open_context(page.options) as context:
        update = Update(page, context, check_only, confirm)
        report = update.prepare(convert=saving)
        files = update.save() if saving else []
        steps = [step for draft in update.drafts for step in draft.accepted if step.has_example]
        not_run = sum(bool(step.verdict and step.verdict.not_run) for step in steps)
        summary = TutorialSummary(
            page.file.path,
            "" if update.diff and not any(draft.touched for draft in update.drafts) else update.writer,
            written=bool(files),
            files=files,
            diff=update.diff,
            outdated=[remark.text for remark in report.outdated],
            findings=report.findings,
            notes=[remark.text for remark in (*report.notes, *report.skipped)],
            left_out=[f"{step.title}: {step.reason}" for draft in update.drafts for step in draft.left_out],
            steps_run=len(steps) - not_run,
            steps_not_run=not_run,
            repairs=sum(draft.repairs for draft in update.drafts),
            review="".join(draft.review for draft in update.drafts),
            noticed=[note for draft in update.drafts for note in draft.noticed],
            public_names=len(context.survey.ranked),
            files_read=sorted(context.read_budget.files),
            tokens_read=context.read_budget.spent,
            spend=context.spend,
        )
        context.transcript.record("end", summary=summary.summary())
        return summary
