"""The writer that needs no model: it makes steps of the examples that the library's authors wrote."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from docagent.check import Gate, Verdict
from docagent.examples import Choice, choose, prose
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.markdown import fence, inline_code
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey
from docagent.update.writers.offline.commands import help_step, program_step

log = logging.getLogger(__name__)

_MOST_EXAMPLES = 6
_MAY_VARY = re.compile(r"\S*(?:\d{4}|\d:\d\d)\S*")  # A date, a time or a random number.
_OPENING_VERB = re.compile(r"^[A-Z][a-z]+[^s\W]s(?= (?:an?|the|one|all|each|whether|if)\b)")


def whole_page(repo: Repo, survey: Survey, gate: Gate) -> list[str]:
    """The steps of a new page, without their output."""
    log.info("Looking for examples in the README, docs and docstrings")
    opening = program_step(repo, survey, gate)
    choices = choose(repo, survey, gate.try_each, _MOST_EXAMPLES - len(opening))
    if not survey.library.manifest.running:  # The page is one session, so a step need not repeat those before it.
        choices = [_continuing(each, choices[:index]) for index, each in enumerate(choices)]
    verdicts = gate.judge([*opening, *(_markdown(each, survey) for each in choices)])[len(opening) :]
    sound = [each for each, verdict in zip(choices, verdicts, strict=True) if _is_sound(each, verdict)]
    steps = [*opening, *_steps(sound, survey, opens_page=not opening)]
    return [*steps, *help_step(survey, gate)] if steps else []


def propose(
    repo: Repo,
    survey: Survey,
    gate: Gate,
    options: Options,
    *,
    count: int = _MOST_EXAMPLES,
    wanted: Sequence[Definition] = (),
) -> list[str]:
    """Steps that each stand alone, without their output. With `wanted`, there are steps only for those names."""
    return _steps(choose(repo, survey, gate.try_each, count, wanted), survey, opens_page=not wanted)


def quickstart(repo: Repo, survey: Survey, gate: Gate, options: Options) -> str | None:
    """The best single example, as a code fence."""
    choices = choose(repo, survey, gate.try_each, 1)
    return fence(choices[0].program.code, survey.language.tags[0]) if choices else None


def _steps(choices: Sequence[Choice], survey: Survey, *, opens_page: bool) -> list[str]:
    """A step for each section, under the authors' heading if that says something, or else the name that it brings."""
    steps: dict[str, str] = {}
    met: set[Definition] = set()
    for _, group in groupby(choices, lambda each: (each.example.file, each.example.heading, each.example.subject)):
        section = list(group)
        example = section[0].example
        if subject := example.subject:
            stock = f"Use {inline_code('.'.join(subject.path.split('.')[-2:]) if subject.owner else subject.name)}"
        elif opens_page and not steps:
            stock = "A first example"
        else:
            stock = f"Use {inline_code(min(section[0].uses, key=met.__contains__).name)}"
        title = prose.title(example.heading, survey) or stock
        steps.setdefault(title, "\n\n".join([f"## {title}", *(_markdown(each, survey) for each in section)]))
        met.update(name for each in section for name in each.uses)
    return list(steps.values())


def _markdown(choice: Choice, survey: Survey) -> str:
    text = choice.text
    if subject := choice.example.subject:  # "Reads one line" has a subject only in its own doc comment.
        text = _OPENING_VERB.sub(lambda verb: f"{inline_code(subject.name)} {verb[0].lower()}", text)
    return f"{text}\n\n{fence(choice.program.code, survey.language.tags[0])}".lstrip()


def _continuing(choice: Choice, before: Sequence[Choice]) -> Choice:
    earlier = [each.program for each in before if each.example.file == choice.example.file]
    return replace(choice, program=choice.program.after(earlier))


def _is_sound(choice: Choice, verdict: Verdict) -> bool:
    """Whether it does on the page what it did alone: an earlier step may have changed a setting or a file."""
    shown = "".join(block.shown.text for block in parse(verdict.text, prose=False).blocks if block.shown)
    on_page, alone = (_MAY_VARY.sub("0", text).split() for text in (shown, choice.output))
    return verdict.passed and on_page == alone
