"""Fills or updates a draft from the offline writer's proposals."""

import logging

from docagent.errors import InputError
from docagent.languages.api import Definition
from docagent.update.draft import Draft
from docagent.update.phrases import stock_finish, stock_intro
from docagent.update.step import Step
from docagent.update.writers import offline
from docagent.update.writers.offline.commands import help_step, program_step

log = logging.getLogger(__name__)

_MOST_SEARCHED = 20  # A step's example may have moved down its page since the step was written.


def write_offline(draft: Draft) -> None:
    context = draft.context
    log.warning("No model is in use, so the page comes from the project's own examples and docstrings.")
    if draft.updating:
        _update(draft)
    else:
        steps = offline.whole_page(context.repo, context.survey, context.gate)
        page = "\n\n".join([stock_intro(context, offline=True), *steps, stock_finish(context)])
        draft.withdraw(draft.propose(page, append=False))
    if not draft.examples:
        raise InputError(
            "The README, docs and docstrings hold no example that runs and shows a result, so nothing was written.\n"
            "Add a short one to the README: import the library, call it, and print what it returns.\n"
            "Or set OPENAI_API_KEY or --base-url, and a model will write the tutorial."
        )


def _update(draft: Draft) -> None:
    current = _current_steps(draft) if draft.outstanding else []
    for step in draft.outstanding:
        # Mending an earlier step may have mended this one.
        if step.outstanding and (text := _replacement(step, draft, current)):
            draft.propose(text, append=True, instead_of=step)
    if steps := _steps_for(draft.wanted, draft):
        draft.withdraw(draft.propose("\n\n".join(steps), append=True))


def _replacement(step: Step, draft: Draft, current: list[str]) -> str:
    """The step as today's sources give it. Its old words are never kept: nothing here can tell if they still hold."""
    if (stock := draft.stock_text(step, offline=True)) is not None:
        return stock
    namesakes = [text for text in current if Step(text).title == step.title]
    if found := namesakes or _steps_for(draft.introduced_by(step), draft):
        return found[0]
    if step.broken:  # The fault may be the library's, so it is left to be reported.
        return ""
    log.warning('Removed the step "%s": what it showed has changed, and its example is gone.', step.title)
    return f"## {step.title}"  # A heading alone deletes its step.


def _current_steps(draft: Draft) -> list[str]:
    repo, survey, gate = draft.context.repo, draft.context.survey, draft.context.gate
    examples = offline.propose(repo, survey, gate, draft.context.options, count=_MOST_SEARCHED)
    return [*program_step(repo, survey, gate), *examples, *help_step(survey, gate)]


def _steps_for(names: list[Definition], draft: Draft) -> list[str]:
    context = draft.context
    steps = offline.propose(context.repo, context.survey, context.gate, context.options, wanted=names) if names else []
    on_page = {step.title for step in draft.steps}
    return [text for text in steps if Step(text).title not in on_page]
