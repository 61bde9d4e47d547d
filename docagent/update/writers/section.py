"""One README section from a model, behind the same gate and caps as a tutorial."""

from docagent.errors import ModelError
from docagent.model.protocol import Message
from docagent.page.markdown import defuse, split_steps
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.context import RunContext
from docagent.update.step import Step
from docagent.update.writers.meter import Meter

MOST_TRIES = 3
READING_TOKENS = 8_000


def write_section(
    context: RunContext, meter: Meter, *, instruction: str, old: str, changes: list[str], page: str
) -> str:
    """An empty instruction asks for an overview. One meter serves all the sections of a run."""
    meter.context = meter.context or meter.model.abilities().context
    budget = min(context.options.budget, READING_TOKENS, (meter.context or 3 * READING_TOKENS) // 3)
    task = {"instruction": instruction, "old": mask(old), "changes": changes, "page": page}
    messages = [
        Message("system", render("agent/section_system", options=context.options, tag=context.survey.language.tags[0])),
        Message("user", render("agent/section", reading=context.read(budget).text, **task)),
    ]
    problem = ""
    for _ in range(MOST_TRIES):
        reply = meter.ask(messages)
        step = Step(defuse("\n\n".join(split_steps(reply.message.text))))
        if reply.cut_off or not step.text:
            problem = "its reply was cut off or empty"
            continue
        [step.verdict] = context.gate.judge([step.text], page=page)
        if step.passed:
            return step.true_text
        problem = step.findings[0].message
        messages += [
            reply.message,
            Message("user", render("agent/section_failed", step=step, quote=context.read_budget.take)),
        ]
    raise ModelError(f"The model's section for {page} failed {MOST_TRIES} times: {problem}\nSee `docagent log`.")
