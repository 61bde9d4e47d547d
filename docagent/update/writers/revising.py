"""What a model is told when a tutorial exists, and only some of it is to change."""

import re

from docagent.errors import ModelError
from docagent.model.protocol import Message
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.assess import AGAIN, NAME_GONE, names_used
from docagent.update.draft import Draft

BRIEFING_TOKENS = 350
MOST_BRIEFINGS = 3
MOST_STAND_INS = 10


def revision_opening(draft: Draft, budget: int) -> list[Message]:
    context = draft.context
    whole = any(step.stale == AGAIN for step in draft.steps)  # The language or the audience changed.
    shared = {"options": context.options, "tag": context.survey.language.tags[0], "draft": draft, "whole": whole}
    system = Message("system", render("agent/revise_system", **shared))
    if request := context.options.revise:
        words = re.findall(r"[\w.]*\w", request)
        named = [each for word in words for each in context.survey.resolve(word)[:1]]
        briefings = [context.brief(each, BRIEFING_TOKENS) for each in list(dict.fromkeys(named))[:MOST_BRIEFINGS]]
        return [system, Message("user", render("agent/revise_request", briefings=briefings, quote=mask, **shared))]
    reading = context.read(budget).text if whole else ""
    changed = [each for step in draft.due for path in step.changes for each in context.survey.resolve(path)[:1]]
    task = render(
        "agent/revise",
        reading=reading,
        changes={each.path: context.brief(each, BRIEFING_TOKENS) for each in changed},
        stand_ins=_stand_ins(draft),
        briefings=[context.brief(each, BRIEFING_TOKENS * 2) for each in draft.wanted],
        earlier=_code_that_stays(draft),
        quote=context.read_budget.take,
        **shared,
    )
    return [system, Message("user", task)]


def require_revised(draft: Draft) -> None:
    """Half of a requested change would leave the page at odds with itself."""
    if failing := [*draft.outstanding, *draft.unseen]:
        problem = f'The revision left "{failing[0].title}" unfinished'
    elif not (draft.deleted or any(step.rewritten for step in draft.steps)):
        problem = "The model changed no section that it may change (--revise needs one that can call tools)"
    else:
        return
    raise ModelError(f"{problem}, so nothing was written.\nSee `docagent log`, or ask in other words.")


def _stand_ins(draft: Draft) -> str:
    """What may have taken the place of a name that is gone: those spelled like it, then untaught neighbours."""
    survey = draft.context.survey
    steps = [step for step in draft.due if step.broken or step.stale == NAME_GONE]
    faults = " ".join(finding.message for step in steps for finding in step.findings)
    spelled_alike = [each for name in re.findall(r"[`']([\w.]+)[`']", faults) for each in survey.nearest(name)[:2]]
    used = [each for step in draft.steps for each in names_used(step, draft)] if steps else []
    holders = {holder for each in used for holder in (each.path, each.path.rpartition(".")[0])}
    neighbours = [each for each in survey.ranked if each.path.rpartition(".")[0] in holders and each not in used]
    neighbours.sort(key=lambda each: each.path.split(".")[-2] not in faults)
    likeliest = list(dict.fromkeys([*spelled_alike, *neighbours]))[:MOST_STAND_INS]
    return draft.context.read_budget.take(mask("\n".join(f"{each.path}: {each.signature}" for each in likeliest)))


def _code_that_stays(draft: Draft) -> str:
    """The code that the outstanding steps can build on."""
    end = len(draft.steps) if draft.wanted else max(map(draft.steps.index, draft.due), default=0)
    steps = [step for step in draft.steps[:end] if step.has_example and not step.outstanding]
    code = [block.code.strip() for step in steps for block in parse(step.text).blocks]
    return draft.context.read_budget.take(fence(mask("\n".join(code)), "")) if code else ""
