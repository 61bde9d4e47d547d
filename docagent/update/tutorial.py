"""`docagent tutorial`: writes one page, or brings it up to date."""

import os
from pathlib import Path

from docagent.errors import InputError
from docagent.settings import Options
from docagent.update import recipe
from docagent.update.context import RunContext, open_context
from docagent.update.draft import Draft
from docagent.update.links import Links
from docagent.update.save import Page
from docagent.update.step import Step
from docagent.update.summary import TutorialSummary
from docagent.update.updater import Confirm, Update


def write_tutorial(options: Options, confirm: Confirm | None = None, *, check_only: bool = False) -> TutorialSummary:
    page = Page.tutorial(options)
    saving = not (options.dry_run or check_only)
    is_new = not page.sections
    with open_context(page.options, will_ask=is_new and not check_only) as context:
        _require_possible(page, context)
        update = Update(page, context, check_only, confirm)
        report = update.prepare(convert=saving)
        files = update.save() if saving else []
        [draft] = update.drafts or [Draft(context)]  # There is none while all of the page is still to be written.
        advice = Links(page.path, context).navigation_advice(draft.steps[0].title) if is_new and files else []
        verdicts = [step.verdict for step in draft.accepted if step.verdict and step.has_example]
        summary = TutorialSummary(
            Path(os.path.normpath(page.file.path)),
            "" if update.diff and not draft.touched else update.writer,
            written=bool(files),
            files=files,
            diff=update.diff,
            outdated=[each.message for each in report.outdated],
            findings=report.findings,
            notes=[*(each.message for each in (*report.notes, *report.skipped)), *advice],
            left_out=[f"{step.title}: {step.reason}" for step in draft.left_out],
            not_run=_not_run(draft.accepted),
            steps_run=sum(not verdict.not_run for verdict in verdicts),
            steps_not_run=sum(bool(verdict.not_run) for verdict in verdicts),
            steps_unchecked=sum(bool(verdict.unchecked) for verdict in verdicts),
            repairs=draft.repairs,
            review=draft.review,
            noticed=draft.noticed,
            public_names=len(context.survey.ranked),
            files_read=sorted(context.read_budget.files),
            tokens_read=context.read_budget.spent,
            spend=context.spend,
        )
        context.transcript.record("end", summary=summary.summary())
        return summary


def _not_run(steps: list[Step]) -> list[str]:
    """One line for each reason, so that a page that cannot run at all is not listed step by step."""
    titles: dict[str, dict[str, None]] = {}
    for step in steps:
        if step.verdict:
            for skip in step.verdict.skipped:
                titles.setdefault(skip.message, {})[step.title] = None
    return [f"{'; '.join(names)}: {reason}" for reason, names in titles.items()]


def _require_possible(page: Page, context: RunContext) -> None:
    options = page.options
    if options.revise and not page.sections:
        raise InputError(f"{page.name} is no tutorial of docagent's yet. Write it first, without --revise.")
    if options.revise and options.translates:
        raise InputError(f"{page.name} follows {options.translates}. Revise that page, or edit this one's prose.")
    if options.revise and (options.force or recipe.has_changed(options, page.record)):
        raise InputError("--revise makes one change. Give --force, or a new language or instructions, in another run.")
    if (options.revise or (not page.sections and (options.topic or options.translates))) and not context.meter:
        raise InputError("--topic, --revise and --translate need a model. Set OPENAI_API_KEY or --base-url.")
