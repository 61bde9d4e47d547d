"""The outline for a small model: one name a step, with its signature and, where there is one, a use that runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.plan import plan
from docagent.update.context import RunContext
from docagent.update.writers import offline

BRIEFING_TOKENS = 200
MOST_LESSONS = 10


@dataclass(frozen=True)
class Lesson:
    definition: Definition
    use: str = ""


def outline(context: RunContext, wanted: Sequence[Definition] = ()) -> Iterator[Lesson]:
    """Names with a use that runs come first: a small model adapts code far better than it reads a signature."""
    survey = context.survey
    used: list[Definition] = []
    seen: list[Definition] = []
    for step in offline.propose(context.repo, survey, context.gate, context.options, count=MOST_LESSONS, wanted=wanted):
        document = parse(step)
        code = [
            block.code.strip() for block in document.blocks if block.tag in survey.language.tags and not block.filename
        ]
        names = [each for each in survey.named_in(document, surely=True) if each in (wanted or survey.ranked)]
        if code and (open_names := [each for each in names if each not in seen]):
            seen.append(max(open_names, key=lambda each: (each not in used, survey.score(each))))
            used += names
            yield Lesson(seen[-1], "\n".join(code))
    yield from (Lesson(each) for each in wanted or plan(context.repo, context.options).taught if each not in seen)
