"""The writer that needs no model: it teaches from the repository's own README, docs, docstrings and tests."""

import logging
from collections.abc import Collection, Sequence

from docagent.check import Gate
from docagent.languages.api import Definition
from docagent.page.markdown import fence
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey
from docagent.update.writers.offline.candidates import Material
from docagent.update.writers.offline.choice import Chooser
from docagent.update.writers.offline.commands import help_step, program_steps
from docagent.update.writers.offline.rehearsal import rehearsed
from docagent.update.writers.offline.wording import Wording

log = logging.getLogger(__name__)


def propose(
    repo: Repo,
    survey: Survey,
    gate: Gate,
    options: Options,
    *,
    count: int = 8,
    covered: Collection[str] = (),
    wanted: Sequence[Definition] = (),
) -> list[str]:
    """Markdown steps in teaching order, tried but without their output.

    `covered` holds the paths of names that other steps teach. With `wanted`, there are steps only for those names.
    """
    log.info("Looking for examples in the README, docs, docstrings and tests")
    material = Material(repo, survey, wanted)
    is_new_page = not covered and not wanted
    wording = Wording(material, opens_page=is_new_page)
    programs = program_steps(material, wording, gate) if is_new_page else []
    closing = help_step(survey, gate) if is_new_page else []
    chooser = Chooser(
        [each for each in material.candidates() if each.place not in {step.place for step in programs}],
        gate,
        shown=[each for step in programs for each in step.uses],
        covered=[each for each in material.ranked if each.path in covered],
        wanted=wanted,
    )
    steps = [*programs, *wording.steps(chooser.choose(count - len(programs) - len(closing)))]
    return rehearsed([*sorted(steps, key=lambda step: step.position), *closing][:count], gate)


def quickstart(repo: Repo, survey: Survey, gate: Gate, options: Options) -> str | None:
    """The best single example, as a code fence."""
    choices = Chooser(Material(repo, survey).candidates(), gate).choose(1)
    return fence(choices[0].candidate.snippet.code, choices[0].candidate.tag) if choices else None
