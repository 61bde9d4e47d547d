"""The writer for models that call tools. It writes the page, has it reviewed, and revises it once."""

import logging
import re

from docagent.check.labels import VARIES, find_labels
from docagent.errors import ModelError
from docagent.model import accounting
from docagent.model.protocol import ContextOverflowError, Message, Reply
from docagent.page import parse
from docagent.templates import render
from docagent.update.draft import Draft
from docagent.update.writers.briefs import opening
from docagent.update.writers.meter import CapReachedError, Meter
from docagent.update.writers.review import asks_for_changes, review_request
from docagent.update.writers.tools import FEWEST_STEPS, Tools

log = logging.getLogger(__name__)

MOST_TURNS = 20
MOST_REVISION_TURNS = 5
MOST_NUDGES = 2
SMALLEST_READING = 1_500
ROOM_TO_WRITE = 6_000  # The brief, the page and one repair.
_SIGN_OFF = re.compile(r"(?i)\n\n(?:---\n+)?(?:I hope|Hope th|Let me know|Would you like me|If you.d like, I).*\Z")


def reading_budget(budget: int, context: int | None) -> int:
    return min(budget, context * 4 // 5 - ROOM_TO_WRITE) if context else budget


class AgentWriter:
    name = "agent"

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._turns = 0
        self._last_turn = MOST_TURNS
        # It only ever grows, the revision included, so that a server's prefix cache covers all but its end.
        self._messages: list[Message] = []

    def write(self, draft: Draft) -> None:
        self._write(draft)
        if draft.context.options.review and not draft.updating:
            try:
                draft.review = self._review(draft)
            except ModelError as error:
                log.warning("%s Keeping the page that passed.", str(error).splitlines()[0])
                draft.review = "not finished, so the page that passed stands"

    def _write(self, draft: Draft) -> None:
        options = draft.context.options
        # The reading is billed again on every turn, and a page with its revision takes about six.
        affordable = max(options.max_tokens // 6, SMALLEST_READING)
        budget = reading_budget(min(options.budget, affordable), self._meter.context)
        if budget < options.budget:
            log.warning("Reading %s tokens, to fit the server's context and --max-tokens.", f"{budget:,}")
        while not (tools := Tools(draft)).finished:
            system, task = opening(draft, budget, turns=self._last_turn - self._turns)
            if draft.unseen:  # An earlier conversation ended before its last verdicts were read.
                task = Message("user", f"{task.text}\n\n{tools.report([])}")
            self._messages = [system, task]
            try:
                return self._converse(tools)
            except ContextOverflowError as overflow:
                self._meter.context = overflow.context or self._meter.context
                budget = reading_budget(min(budget, draft.context.read_budget.spent) * 3 // 5, self._meter.context)
                if budget < SMALLEST_READING:
                    raise
                log.warning(
                    "The prompt overflowed the model's context. Cutting the reading to %s tokens.", f"{budget:,}"
                )
        return None

    def _review(self, draft: Draft) -> str:
        """Returns what came of it, for the summary. The draft changes only if all of the revision passes."""
        revision = draft.proven()
        revision.steps, revision.on_change = revision.accepted, lambda: None
        if revision.examples < FEWEST_STEPS:
            return ""
        request = review_request(revision)
        # Advice is wasted unless the writer can then be sent its conversation, and write the page again.
        self._meter.require_room(self._messages, reply=accounting.size(request), before=2 * accounting.size(request))
        log.info("Waiting for a review of the page")
        review = self._meter.ask(request).message.text
        if not asks_for_changes(review):
            return "asked for no change"
        self._last_turn = self._turns + MOST_REVISION_TURNS
        has_stock_note = any(kind == VARIES for kind, _ in find_labels(request[-1].text))
        asked = render("review/revise", review=review, turns=MOST_REVISION_TURNS, has_stock_note=has_stock_note)
        self._messages.append(Message("user", asked))
        tools = Tools(revision, whole=True)
        self._converse(tools)
        if not tools.writes:
            return "the writer found nothing in it to change"
        if not tools.fit:
            return "the revision failed, so the page that passed stands"
        draft.steps, draft.repairs = revision.steps, revision.repairs
        return "the page was revised once"

    def _converse(self, tools: Tools) -> None:
        """Goes on until the model has sent a finished page, or stops calling tools."""
        nudges = 0
        while self._turns < self._last_turn:
            log.info("Waiting for %s (turn %d)", self._meter.model.name, self._turns + 1)
            reply = self._meter.ask(self._messages, tools.declared)
            self._turns += 1
            unsteady = tools.verdicts_were_read()
            writes = tools.writes
            answers = _answers(reply, tools)
            if unsteady and not answers:  # The model was told that they had passed.
                answers = [Message("user", tools.report(unsteady))]
            self._messages += [reply.message, *answers]
            if tools.writes > writes and tools.finished:
                return
            if not answers:
                if tools.draft.touched and not reply.cut_off:
                    return
                if nudges == MOST_NUDGES:
                    raise CapReachedError("The model answered without writing the page.")
                nudges += 1
                nudge = render("agent/cut_off" if reply.cut_off else "agent/no_page", output=tools.output)
                self._messages.append(Message("user", nudge))
        raise CapReachedError(f"The model was stopped after {self._turns} turns.")


def _answers(reply: Reply, tools: Tools) -> list[Message]:
    """What to tell the model about its calls, or about a page that it sent as text."""
    message = reply.message
    if reply.cut_off:
        tools.in_parts = True
    if message.calls:
        return [Message("tool", tools.answer(call), call_id=call.id) for call in message.calls]
    # Once a page of its own is fit, a model's last words often repeat a part of it.
    if reply.cut_off or (tools.writes and tools.fit) or not (page := page_in(message.text)):
        return []
    starts_afresh = not tools.writes and page.startswith("# ")
    return [Message("user", tools.write_file(tools.output, page, append=not starts_afresh))]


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
