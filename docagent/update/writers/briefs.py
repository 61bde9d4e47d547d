"""The messages that open a conversation with a model that calls tools."""

from docagent.check.output import MOST_LINES
from docagent.model.protocol import Message
from docagent.run.plan import STATEMENT_SECONDS
from docagent.templates import render
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.writers.revising import revision_opening
from docagent.update.writers.scratch import scratch_name
from docagent.update.writers.tools import kept_for_findings

MOST_EXTRAS = 20


def opening(draft: Draft, budget: int, *, turns: int | None = None) -> list[Message]:
    if draft.updating:
        return revision_opening(draft, budget)
    context = draft.context
    shared = {"options": context.options, "tag": context.survey.language.tags[0], "draft": draft}
    task = render("agent/task", reading=context.read(budget), accepted=draft.accepted, **shared)
    system = render("agent/system", turns=turns, **_limits(context), **shared)
    return [Message("system", system), Message("user", task)]


def _limits(context: RunContext) -> dict[str, object]:
    options, manifest = context.options, context.survey.library.manifest
    return {
        "scratch": scratch_name(options),
        "lines": MOST_LINES,
        "seconds": round(STATEMENT_SECONDS),
        "tokens_left": max(context.read_budget.left - kept_for_findings(context), 0) // 100 * 100,
        "installed": [*(f"{manifest.name}[{extra}]" for extra in options.extras), *options.packages],
        "extras": list(manifest.extras)[:MOST_EXTRAS],
    }
