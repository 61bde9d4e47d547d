"""The writer for small models: one short example at a time, which the model sees run and then explains."""

import logging
import re
from itertools import islice

from docagent.languages.api import Definition
from docagent.model.protocol import Message
from docagent.page import parse
from docagent.page.markdown import fence, inline_code
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.draft import Draft
from docagent.update.phrases import phrase, stock_finish
from docagent.update.step import Step
from docagent.update.writers.lessons import BRIEFING_TOKENS, Lesson, outline
from docagent.update.writers.meter import Meter

log = logging.getLogger(__name__)

STEPS = 6
MOST_LESSONS_TRIED = 12
TEMPERATURES = (0.0, 0.7)  # One for each try: a cold model repeats its mistake.
EXAMPLE_TOKENS = 260
PROSE_TOKENS = 90
_SENTENCE = re.compile(r"\S(?:`[^`]*`|[^`])*?(?:[.!?](?=\s)|。)")


class GuidedWriter:
    name = "guided"

    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    def write(self, draft: Draft) -> None:
        if draft.updating:
            self._update(draft)
            return
        resumed = {step.title for step in draft.accepted}
        for lesson in islice(outline(draft.context), MOST_LESSONS_TRIED):
            if draft.examples < STEPS and Step(_heading(lesson, draft)).title not in resumed:
                self._teach(lesson, draft)
        draft.withdraw(draft.propose(stock_finish(draft.context), append=True))

    def _update(self, draft: Draft) -> None:
        context = draft.context
        for step in draft.outstanding:
            if (stock := draft.stock_text(step)) is not None:
                draft.propose(stock, append=True, instead_of=step)
            elif step.outstanding and (names := draft.introduced_by(step)):
                self._teach(next(outline(context, names)), draft, instead_of=step)
        for definition in draft.wanted:
            if definition in draft.wanted:  # The step for another may have taught it.
                self._teach(next(outline(context, [definition])), draft)

    def _teach(self, lesson: Lesson, draft: Draft, instead_of: Step | None = None) -> None:
        context = draft.context
        tag = context.survey.language.tags[0]
        facts = {
            "name": short_name(lesson.definition),
            "briefing": context.brief(lesson.definition, BRIEFING_TOKENS, with_use=not lesson.use),
            "use": context.read_budget.take(mask(lesson.use)),
        }
        # Each step is a conversation of its own after one fixed prefix, and only ever grows, so servers reuse it.
        messages = [
            Message("system", render("guided/system", library=context.survey.library, tag=tag)),
            Message("user", render("guided/example", tag=tag, **facts)),
        ]
        for repairs, temperature in enumerate(TEMPERATURES):
            log.info("Asking %s for an example of %s", self._meter.model.name, facts["name"])
            reply = self._meter.ask(messages, max_output=EXAMPLE_TOKENS, temperature=temperature, stop=["```\n\n"])
            example = fence(_code_in(reply.message.text), tag)
            step = Step(f"{_heading(lesson, draft)}\n\n{example}")
            fault = "long" if reply.cut_off else _fault(step, lesson, draft)
            messages.append(Message("assistant", example))
            if not fault:
                draft.repairs += repairs
                self._explain(step, messages, draft, instead_of)
                return
            messages.append(Message("user", render("guided/retry", fault=fault, step=step, name=facts["name"])))
        log.info("No example of %s passed", facts["name"])

    def _explain(self, step: Step, messages: list[Message], draft: Draft, instead_of: Step | None) -> None:
        question = render("guided/explain", output="".join(step.unseen_output()), options=draft.context.options)
        reply = self._meter.ask(
            [*messages, Message("user", question)], max_output=PROSE_TOKENS, temperature=0.0, stop=["\n\n"]
        )
        prose = " ".join(_SENTENCE.findall(reply.message.text.strip().partition("\n")[0] + " ")[:2])
        # An example that runs is kept even if its explanation names something false.
        for text in (f"{step.true_text}\n\n{prose}", step.true_text):
            placed = draft.propose(text, append=True, instead_of=instead_of)
            draft.withdraw(placed)
            if all(each.passed for each in placed):
                return


def _heading(lesson: Lesson, draft: Draft) -> str:
    return f"## {phrase('use', draft.context.options.language, name=inline_code(short_name(lesson.definition)))}"


def short_name(definition: Definition) -> str:
    return f"{definition.owner.rpartition('.')[2]}.{definition.name}".lstrip(".")


def _code_in(reply: str) -> str:
    """The first code block. The stop sequence has usually taken its closing fence."""
    return next((block.code for block in parse(reply).blocks), reply).strip()


def _fault(step: Step, lesson: Lesson, draft: Draft) -> str:
    """Judges the example alone, and names what is wrong with it."""
    [step.verdict] = draft.context.gate.judge([step.text])
    if not step.passed:
        return "failed"
    if lesson.definition not in draft.context.named_in(step.text.partition("\n")[2]):
        return "off_topic"
    return "" if step.verdict.printed or step.verdict.not_run else "silent"
