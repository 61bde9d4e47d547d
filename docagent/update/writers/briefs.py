"""The messages that open a conversation with a model that calls tools."""

from docagent.check.output import MOST_LINES
from docagent.model.protocol import Message
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.writers.scratch import scratch_name
from docagent.update.writers.tools import kept_for_findings

SECONDS = 10  # What the gate allows a block or a command.
MOST_EXTRAS = 20
BRIEFING_TOKENS = 350
MOST_STAND_INS = 10


def opening(draft: Draft, budget: int, *, turns: int | None = None) -> list[Message]:
    context = draft.context
    shared = {"options": context.options, "tag": context.survey.language.tags[0], "draft": draft}
    if not draft.updating:
        task = render("agent/task", reading=context.read(budget), accepted=draft.accepted, **shared)
        system = render("agent/system", turns=turns, **_limits(context), **shared)
    else:
        whole = any(step.stale and not step.changes for step in draft.steps)  # The language or the audience changed.
        system = render("agent/revise_system", whole=whole, **shared)
        task = render("agent/revise", reading=context.read(budget).text if whole else "", **_changes(draft), **shared)
    return [Message("system", system), Message("user", task)]


def _limits(context: RunContext) -> dict[str, object]:
    options, manifest = context.options, context.survey.library.manifest
    return {
        "scratch": scratch_name(options),
        "lines": MOST_LINES,
        "seconds": SECONDS,
        "tokens_left": max(context.read_budget.left - kept_for_findings(context), 0) // 100 * 100,
        "installed": [*(f"{manifest.name}[{extra}]" for extra in options.extras), *options.packages],
        "extras": list(manifest.extras)[:MOST_EXTRAS],
    }


def _changes(draft: Draft) -> dict[str, object]:
    context = draft.context
    changes = dict.fromkeys((path for step in draft.due for path in step.changes), "")
    for path in changes:
        for definition in context.survey.resolve(path)[:1]:
            changes[path] = context.brief(definition, BRIEFING_TOKENS)
    return {
        "changes": changes,
        "nearest": {path: _stand_ins(path, draft) for path, now in changes.items() if not now},
        "briefings": [context.brief(definition, BRIEFING_TOKENS * 2) for definition in draft.wanted],
        "earlier": _code_that_stays(draft),
        "quote": context.read_budget.take,
    }


def _stand_ins(path: str, draft: Draft) -> str:
    """What may have taken the place of a name that is gone: those spelled like it, then its neighbours."""
    survey, holder = draft.context.survey, path.rpartition(".")[0]
    neighbours = [each for each in survey.ranked if each.path.rpartition(".")[0] == holder]
    likeliest = list(dict.fromkeys([*survey.nearest(path), *neighbours]))[:MOST_STAND_INS]
    return draft.context.read_budget.take(mask("\n".join(each.signature for each in likeliest)))


def _code_that_stays(draft: Draft) -> str:
    """The code that the outstanding steps can build on."""
    end = len(draft.steps) if draft.wanted else max(map(draft.steps.index, draft.due), default=0)
    steps = [step for step in draft.steps[:end] if step.has_example and not step.outstanding]
    code = [block.code.strip() for step in steps for block in parse(step.text).blocks]
    return draft.context.read_budget.take(fence(mask("\n".join(code)), "")) if code else ""
