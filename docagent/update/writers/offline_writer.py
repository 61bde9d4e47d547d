"""Fills or updates a draft from the offline writer's proposals."""

import logging

from docagent.errors import InputError
from docagent.update.draft import Draft
from docagent.update.phrases import stock_finish, stock_intro
from docagent.update.step import Step
from docagent.update.writers import offline

log = logging.getLogger(__name__)


def write_offline(draft: Draft) -> None:
    context = draft.context
    log.warning("No model is in use, so the page comes from the project's own examples and docstrings.")
    if draft.updating:
        _update(draft)
    else:
        steps = offline.propose(context.repo, context.survey, context.gate, context.options)
        page = "\n\n".join([stock_intro(context, offline=True), *steps, stock_finish(context)])
        draft.withdraw(draft.propose(page, append=False))
    if not draft.examples:
        raise InputError(
            "No example in the README, docs, docstrings or tests could be made to run, so nothing was written.\n"
            "Add one to the README, or set OPENAI_API_KEY or --base-url to have a model write them."
        )


def _update(draft: Draft) -> None:
    context = draft.context
    for step in draft.outstanding:
        if step.outstanding:  # Mending an earlier step may have mended this one.
            draft.propose(_replacement(step, draft), append=True, instead_of=step)
    if draft.wanted:
        steps = offline.propose(context.repo, context.survey, context.gate, context.options, wanted=draft.wanted)
        draft.withdraw(draft.propose("\n\n".join(steps), append=True))


def _replacement(step: Step, draft: Draft) -> str:
    context = draft.context
    if (stock := draft.stock_text(step, offline=True)) is not None:
        return stock
    if step.verdict and step.verdict.output_only and not step.stale:
        return step.true_text
    own = draft.introduced_by(step)
    proposals = offline.propose(context.repo, context.survey, context.gate, context.options, wanted=own) if own else []
    namesakes = [text for text in proposals if Step(text).title == step.title]
    return next(iter(namesakes or proposals), step.true_text)
