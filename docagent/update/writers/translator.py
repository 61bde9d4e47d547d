"""Asks a model for a translation's prose, one step at a time. It needs no tools, so any model will do."""

import logging

from docagent.errors import ModelError
from docagent.model.protocol import Message
from docagent.page import parse
from docagent.page.markdown import split_steps
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.draft import Draft
from docagent.update.step import Step
from docagent.update.writers.meter import Meter

log = logging.getLogger(__name__)

MOST_TRIES = 3


def translate(draft: Draft, meter: Meter) -> None:
    meter.context = meter.model.abilities().context
    for index, step in enumerate(draft.steps):
        if step.outstanding:
            log.info("Waiting for %s (step %d of %d)", meter.model.name, index + 1, len(draft.steps))
            earlier = [each.text for each in draft.steps[:index] if each.original]
            _translate(step, earlier[-1] if earlier else "", draft, meter)


def _translate(step: Step, previous: str, draft: Draft, meter: Meter) -> None:
    texts = {"original": step.original, "old": step.text, "previous": previous}
    messages = [
        Message("system", render("translate/system", options=draft.options)),
        Message("user", render("translate/step", **{name: mask(text) for name, text in texts.items()})),
    ]
    for _ in range(MOST_TRIES):
        reply = meter.ask(messages)
        text = "\n\n".join(split_steps(reply.message.text))
        is_alike = bool(text) and not reply.cut_off and _shape(text) == _shape(step.original)
        if is_alike:
            draft.propose(text, append=True, instead_of=step)
            if not step.outstanding:
                return
        again = render("translate/again", step=step, is_alike=is_alike, quote=draft.context.read_budget.take)
        messages += [reply.message, Message("user", again)]
    problem = step.reason if is_alike else "it does not have the original's headings and code blocks"
    title = Step(step.original).title
    raise ModelError(f'The translation of "{title}" failed {MOST_TRIES} times: {problem}\nSee `docagent log`.')


def _shape(text: str) -> object:
    page = parse(text)
    return [heading.level for heading in page.headings], [bool(block.shown) for block in page.blocks]
