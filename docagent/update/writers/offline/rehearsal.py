"""Runs the steps as one page, and mends what only shows then."""

import re
from collections.abc import Sequence
from dataclasses import replace

from docagent.check import Gate, Verdict
from docagent.page import parse
from docagent.page.document import Mark
from docagent.page.markdown import escape
from docagent.update.writers.offline.step import Step

_NEW_PROGRAM = "Run this one as a new program."


def rehearsed(steps: Sequence[Step], gate: Gate) -> list[str]:
    """A name that the gate does not know becomes text. A step that an earlier one disturbs starts a new program."""
    steps, verdicts = list(steps), _judged(steps, gate)
    worded = list(map(_without_doubted_names, steps, verdicts))
    if worded != steps:  # The gate left the doubted steps out of its run.
        steps, verdicts = worded, _judged(worded, gate)
    disturbed = [index for index in range(1, len(steps)) if _is_disturbed(steps[index], verdicts[index])]
    trial = [_afresh(step) if index in disturbed else step for index, step in enumerate(steps)]
    verdicts = _judged(trial, gate) if disturbed else verdicts
    for index in disturbed:
        if not _is_disturbed(trial[index], verdicts[index]):  # Else its output is random, or comes from a saved file.
            steps[index] = trial[index]
    return [step.markdown for step in steps]


def _judged(steps: Sequence[Step], gate: Gate) -> list[Verdict]:
    return gate.judge([step.markdown for step in steps], once=True)


def _without_doubted_names(step: Step, verdict: Verdict) -> Step:
    code_starts = parse(step.markdown, prose=False).blocks[0].span.start
    doubts = [each.message for each in verdict.findings if each.line < code_starts]

    def unless_doubted(code: re.Match[str]) -> str:
        return escape(code[2]) if any(code[2].partition("(")[0].strip("@ ") in each for each in doubts) else code[0]

    title, prose = (re.sub(r"(?<!\\)(`+)(.+?)\1", unless_doubted, text) for text in (step.title, step.prose))
    return replace(step, title=title, prose=prose)


def _afresh(step: Step) -> Step:
    return replace(
        step, prose=f"{re.sub(r':$', '.', step.prose)} {_NEW_PROGRAM}".strip(), info=f"{step.info} {Mark.FRESH}"
    )


def _is_disturbed(step: Step, verdict: Verdict) -> bool:
    """Whether it does something else on the page than it did alone."""
    shown = parse(verdict.text, prose=False).blocks[0].shown
    return bool(step.output) and (not verdict.passed or _shape(shown.text if shown else "") != _shape(step.output))


def _shape(output: str) -> list[str]:
    """The words of an output, without those that hold a time or a random number."""
    return [word for word in output.split() if not re.search(r"\d", word)]
