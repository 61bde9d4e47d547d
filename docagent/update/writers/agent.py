"""The writer for models that call tools."""

import logging
import re

from docagent.model.protocol import ContextOverflowError, Message, Reply
from docagent.page import parse
from docagent.templates import render
from docagent.update.draft import Draft
from docagent.update.writers.briefs import opening
from docagent.update.writers.meter import CapReachedError, Meter
from docagent.update.writers.tools import FEWEST_STEPS, Tools

log = logging.getLogger(__name__)

MOST_TURNS = 20
MOST_NUDGES = 2
SMALLEST_READING = 1_500
ROOM_TO_WRITE = 6_000  # The rules, the page and one repair.
_SIGN_OFF = re.compile(r"(?i)\n\n(?:---\n+)?(?:I hope|Hope th|Let me know|Would you like me|If you.d like, I).*\Z")


def reading_budget(budget: int, context: int | None) -> int:
    return min(budget, context * 4 // 5 - ROOM_TO_WRITE) if context else budget


class AgentWriter:
    name = "agent"

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._turns = 0

    def write(self, draft: Draft) -> None:
        options = draft.context.options
        # The reading is billed again on every turn, and a page takes at least three.
        affordable = max(options.max_tokens // 4, SMALLEST_READING)
        budget = reading_budget(min(options.budget, affordable), self._meter.context)
        if budget < options.budget:
            log.warning("Reading %s tokens, to fit the server's context and --max-tokens.", f"{budget:,}")
        while True:
            try:
                return self._converse(draft, opening(draft, budget))
            except ContextOverflowError as overflow:
                self._meter.context = overflow.context or self._meter.context
                budget = reading_budget(min(budget, draft.context.read_budget.spent) * 3 // 5, self._meter.context)
                if budget < SMALLEST_READING:
                    raise
                log.warning(
                    "The prompt overflowed the model's context. Cutting the reading to %s tokens.", f"{budget:,}"
                )

    def _converse(self, draft: Draft, messages: list[Message]) -> None:
        tools = Tools(draft)
        nudges = 0
        while not (draft.updating and draft.settled):
            if self._turns == MOST_TURNS:
                raise CapReachedError(f"The model was stopped after {MOST_TURNS} turns.")
            log.info("Waiting for %s (turn %d)", self._meter.model.name, self._turns + 1)
            reply = self._meter.ask(messages, tools.declared)
            self._turns += 1
            answers = _answers(reply, tools)
            if not answers:
                if draft.touched and not reply.cut_off:
                    return
                if nudges == MOST_NUDGES:
                    raise CapReachedError("The model answered without writing the page.")
                nudges += 1
                nudge = render("agent/cut_off" if reply.cut_off else "agent/no_page", output=tools.output)
                answers = [Message("user", nudge)]
            messages += [reply.message, *answers]


def _answers(reply: Reply, tools: Tools) -> list[Message]:
    """What to tell the model about its calls, or about a page that it sent as text."""
    message = reply.message
    if message.calls:
        return [Message("tool", tools.answer(call), call_id=call.id) for call in message.calls]
    draft = tools.draft
    if not reply.cut_off and (draft.examples < FEWEST_STEPS or not draft.settled) and (page := page_in(message.text)):
        return [Message("user", tools.write_file(tools.output, page, append=True))]
    return []


def page_in(text: str) -> str:
    """A page that the model sent as its reply, less any chat around it."""
    lines = text.split("\n")
    opener = next((index for index, line in enumerate(lines) if line.startswith(("#", "```", "~~~"))), None)
    if opener is None:
        return ""
    if lines[opener].startswith(("```", "~~~")):
        closer = max(index for index, line in enumerate(lines) if line.startswith(lines[opener][:3]))
        lines, opener = lines[opener + 1 : closer], 0
    page = _SIGN_OFF.sub("", "\n".join(lines[opener:]).strip())
    return page if page.startswith("#") and parse(page).blocks else ""
