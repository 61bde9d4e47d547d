"""People's blocks are often alternatives rather than steps, so one that fails may only be suffering from another."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from docagent.check import output
from docagent.check.excuses import LEANS
from docagent.check.trial import Judgement, Trial
from docagent.page.document import Block, Mark
from docagent.run.outcomes import CERTAIN, Status

_MOST_CONTEXT = 3


def without_false_alarms(
    results: Sequence[Judgement], persons: Collection[int], try_out: Callable[[Sequence[Block]], Trial]
) -> list[Judgement]:
    """Runs each doubtful block again: alone, then after more and more of the blocks before it."""
    cleared = list(results)
    suspects = [index for index in persons if _may_be_a_victim(results[index])]
    for before in range(_MOST_CONTEXT + 1):
        suspects = [index for index in suspects if index > before and (not before or _has_findings(results[index]))]
        blocks, positions = list[Block](), {}
        for index in suspects:
            blocks += _program(results, index - before, index)
            positions[index] = len(blocks) - 1
        trial = try_out(blocks)
        for index, position in positions.items():
            again = trial.judgement(position)
            if again.outcome.status not in (Status.RAN, Status.RAISED) or again.outcome.problems:
                continue
            affected = output.shape(again.outcome.output) != output.shape(results[index].outcome.output)
            if (
                affected and _is_incomplete(results[index - 1]) and not results[index - 1].faults
            ):  # It shows the effect of code that cannot run here.
                again = replace(again, wrong_output=[], suspicions=[])
            # Only the whole page shows all that there is to doubt, so a result that is no better does not count.
            if _troubles(again) < _troubles(cleared[index]) or cleared[index].outcome.problems:
                cleared[index] = min(again, cleared[index], key=_troubles)
            if not (affected and _troubles(again)):
                suspects.remove(index)
    return cleared


def _may_be_a_victim(result: Judgement) -> bool:
    # A library that makes its attributes as it goes raises on purpose for a missing one.
    certain = any(problem.cause in CERTAIN and not problem.by_design for problem in result.outcome.problems)
    is_excused = any(each.doubt.why == LEANS for each in result.suspicions)
    return (_has_findings(result) or is_excused) and not certain


def _has_findings(result: Judgement) -> bool:
    is_likely = any(not each.doubt.is_grave for each in result.suspicions)
    return bool(result.faults or result.wrong_output or is_likely)


def _troubles(result: Judgement) -> int:
    return len(result.faults) + len(result.wrong_output) + len(result.suspicions)


def _program(results: Sequence[Judgement], start: int, end: int) -> list[Block]:
    setup = [result.block for result in results[:start] if Mark.SETUP in result.block.marks]
    first, *rest = [*setup, *(result.block for result in results[start : end + 1])]
    return [replace(first, marks=first.marks | {Mark.FRESH}), *rest]


def _is_incomplete(result: Judgement) -> bool:
    return not result.outcome.exchanges and any(problem.raised for problem in result.outcome.problems)
