"""A fault in a saved file stops every later build. It is reported once: in the file, or else at the first command."""

from collections.abc import Sequence
from dataclasses import replace

from docagent.page.document import Mark
from docagent.run.outcomes import Cause, Outcome
from docagent.run.parts import Kind, Part


def mark_repeats(parts: Sequence[Part], outcomes: Sequence[Outcome]) -> None:
    # By author too: a person's broken step stays on the page, so docagent's must not pass on the strength of it.
    reported: set[tuple[bool, str]] = set()
    for part, outcome in zip(parts, outcomes, strict=True):
        for position, problem in enumerate(outcome.problems):
            fault = part.is_persons, problem.name or problem.message
            is_from_build = problem.is_compilers and not part.source
            is_excused = Mark.RAISES in part.block.marks or (part.is_persons and problem.cause is Cause.INCOMPLETE)
            if is_from_build and fault in reported:
                outcome.problems[position] = replace(problem, is_repeat=True)
            elif (is_from_build or part.kind is Kind.FILE) and not is_excused:
                reported.add(fault)
