"""The outline for a small model: one name a step, with its signature and, where there is one, a use that runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.plan import plan
from docagent.write import offline
from docagent.write.desk import Desk

BRIEFING_TOKENS = 200
MOST_LESSONS = 10


@dataclass(frozen=True)
class Lesson:
    definition: Definition
    use: str = ""


def outline(desk: Desk, wanted: Sequence[Definition] = ()) -> Iterator[Lesson]:
    """Names with a use that runs come first: a small model adapts code far better than it reads a signature."""
    rank = {definition.path: place for place, definition in enumerate(desk.survey.ranked)}
    seen: list[Definition] = []
    for step in offline.propose(desk.repo, desk.survey, desk.gate, desk.options, count=MOST_LESSONS, wanted=wanted):
        blocks = [
            block for block in parse(step).blocks if block.tag in desk.survey.language.tags and not block.filename
        ]
        named = desk.named_in("\n\n".join(fence(block.code, block.tag) for block in blocks))
        new = [each for each in named if each not in seen and each.path in rank and (not wanted or each in wanted)]
        if new:
            seen.append(min(new, key=lambda definition: (definition.kind == "module", rank[definition.path])))
            yield Lesson(seen[-1], "\n".join(block.code.strip() for block in blocks))
    yield from (Lesson(each) for each in wanted or plan(desk.repo, desk.options).taught if each not in seen)
