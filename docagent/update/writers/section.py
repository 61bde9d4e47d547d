"""Asks a model for one README section, behind the same gate and caps as a tutorial."""

from docagent.errors import ModelError
from docagent.model.protocol import Message
from docagent.page.sections import Section
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.draft import Draft
from docagent.update.kinds import instruction_of
from docagent.update.writers.meter import Meter

MOST_TRIES = 4
READING_TOKENS = 8_000


def write_section(draft: Draft, meter: Meter) -> None:
    """One meter serves all the sections of a run."""
    [step], context = draft.steps, draft.context
    assert isinstance(step.origin, Section)
    meter.context = meter.context or meter.model.abilities().context
    budget = min(context.options.budget, READING_TOKENS, (meter.context or 3 * READING_TOKENS) // 3)
    task = {"instruction": mask(instruction_of(step.origin)), "old": mask(step.text), "page": draft.page}
    shared = {"options": draft.options, "step": step, "quote": lambda text: context.read_budget.take(text)}
    messages = [
        Message("system", render("agent/section_system", tag=context.survey.language.tags[0], **shared)),
        Message("user", render("agent/section", reading=context.read(budget).text, **task, **shared)),
    ]
    shorter = Message("user", render("agent/section_shorter"))
    for _ in range(MOST_TRIES):
        reply = meter.ask(messages)
        text = reply.message.text.strip()
        shown = step.unseen_output() if draft.unseen else None
        is_done = text.rstrip(".!").casefold() == "done"
        if reply.cut_off or not text or (is_done and shown is None) or (text.startswith("#") and "\n" not in text):
            if shorter in messages:
                raise ModelError(f"The model's section for {draft.page} was cut off or empty twice. Ask for less.")
            messages.append(shorter)
            continue
        if not is_done:
            draft.propose(text, append=True, instead_of=step)
        if step.unseen_output() == shown:
            draft.confirm()
        if draft.settled:
            return
        messages += [reply.message, Message("user", render("agent/section_again", **shared))]
    problem = step.reason or "its prose never came to agree with its output"
    raise ModelError(f"The model's section for {draft.page} failed {MOST_TRIES} times: {problem}\nSee `docagent log`.")
