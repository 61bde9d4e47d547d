"""One run of a page's blocks, and what it shows about each."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from docagent.check import output
from docagent.check.advice import nearest_to, signature_of
from docagent.check.findings import Finding
from docagent.languages import console
from docagent.languages.protocol import Cause, Exchange, Outcome, Problem, Status
from docagent.page.document import Block, Mark
from docagent.survey import Survey

_IN_PEOPLES_TEXT = {Cause.API, Cause.ARGUMENT, Cause.ERROR}
_NEVER_ON_PURPOSE = {Cause.API, Cause.CHEAT, Cause.LIMIT}


@dataclass
class Result:
    block: Block
    outcome: Outcome
    faults: list[Finding] = field(default_factory=list)
    wrong_output: list[Finding] = field(default_factory=list)
    # The true text, where the page lacks it or has other text: by an exchange's line, or 0 for the whole block.
    corrections: dict[int, str] = field(default_factory=dict)
    exact: bool = True  # The page already shows just what was printed.
    varies: bool = False


class Trial:
    def __init__(
        self, survey: Survey, blocks: Sequence[Block], lenient: Collection[int], run: Callable[[int], list[Outcome]]
    ) -> None:
        """`run` gives the blocks' outcomes for a seed. `lenient` holds the positions of people's blocks."""
        self._survey = survey
        self._blocks = blocks
        self._lenient = lenient
        self._run = run
        self._outcomes = run(0)
        manifest = survey.library.manifest
        self._programs = {*manifest.commands, *manifest.modules, *filter(None, (block.filename for block in blocks))}

    def result(self, index: int) -> Result:
        block, outcome, lenient = self._blocks[index], self._outcomes[index], index in self._lenient
        result = Result(block, outcome, list(self._faults(block, outcome, lenient)))
        if not result.faults:
            for key, line, shown, printed in self._outputs(block, outcome, lenient):
                self._compare(result, index, key, line, shown, printed)
        return result

    @cached_property
    def _second_outcomes(self) -> list[Outcome]:
        return self._run(1)

    def _faults(self, block: Block, outcome: Outcome, lenient: bool) -> Iterator[Finding]:
        on_purpose = Mark.RAISES in block.marks
        for problem in outcome.problems:
            # A type checker objects to the very argument that the block shows to be wrong.
            shown = problem.raised or (outcome.status is Status.RAISED and problem.cause is Cause.ARGUMENT)
            excused = on_purpose and shown and (lenient or problem.cause not in _NEVER_ON_PURPOSE)
            if not excused and (not lenient or problem.cause in _IN_PEOPLES_TEXT):
                yield Finding(block.line + problem.line - 1, _one_line(problem.message), detail=self._detail(problem))
        if on_purpose and outcome.status is Status.RAN and not (outcome.problems or outcome.exchanges):
            yield Finding(block.line, "this block is marked `raises`, but it ran without an error")

    def _detail(self, problem: Problem) -> str:
        if problem.cause is Cause.ARGUMENT:
            return signature_of(self._survey, problem.name)
        if problem.cause is Cause.API:
            return nearest_to(self._survey, problem.name) if problem.name else ""
        namesakes = self._survey.resolve(problem.name) if problem.name else []
        exported = [each for each in namesakes if not each.owner and (each.kind != "module" or each.exported)]
        advice = f"The library has `{exported[0].path}`." if exported else ""
        return (output.present(problem.traceback) + advice).rstrip()

    def _outputs(self, block: Block, outcome: Outcome, lenient: bool) -> Iterator[tuple[int, int, str, str | None]]:
        """Each place for output: its key, its line, what it shows, and what was printed if the code ran."""
        troubled = {problem.line for problem in outcome.problems if Mark.RAISES not in block.marks or lenient}
        for exchange in outcome.exchanges:
            lines = range(exchange.line, exchange.line + exchange.source.count("\n") + 1)
            if not lenient or (troubled.isdisjoint(lines) and self._is_about_library(block, exchange.source)):
                yield exchange.line, block.line + lines.stop - 1, exchange.shown, exchange.printed
        for claim in outcome.claims:
            yield claim.line, block.line + claim.line - 1, claim.shown, claim.printed
        if outcome.exchanges and not block.shown:
            return
        ran = outcome.status in (Status.RAN, Status.RAISED)
        if not lenient or (ran and not troubled and not block.filename and self._is_about_library(block, block.code)):
            printed = outcome.output if ran and not outcome.exchanges else None
            yield 0, block.shown.line if block.shown else block.line, block.shown.text if block.shown else "", printed

    def _is_about_library(self, block: Block, source: str) -> bool:
        """What `ls` or `python --version` prints on a person's machine is not for docagent to dispute."""
        return not console.is_console(block) or not self._programs.isdisjoint(source.split())

    def _compare(self, result: Result, index: int, key: int, line: int, shown: str, printed: str | None) -> None:
        lenient = index in self._lenient
        true = output.present(printed or "")
        if output.same(shown, true) or (lenient and (printed is None or not _says_something(shown))):
            return
        if lenient and printed is not None and output.fits(shown, printed, loose=True):
            return
        result.exact = False
        again = true and (output.present(self._printed_again(index, key)) or true)
        varies = not output.same(true, again)
        result.varies |= varies
        if varies and any(claim.line == key for claim in result.outcome.claims):
            return  # A comment is laid out freely, so its steady parts cannot be lined up with a run's.
        if shown.strip() and (varies or "0x" in true) and output.fits_what_is_steady(shown, true, again, lenient):
            if lenient or shown.count("...") <= true.count("..."):
                return
            shown = ""  # Its wildcards give way to real text, and that is no fault.
        result.corrections[key] = true
        if shown.strip() and not output.fits(shown, true, lenient):
            message = "the output shown is not what the example prints"
            if printed is None:
                message = "output is shown for an example that was not run"
            result.wrong_output.append(Finding(line, message, detail=output.difference(shown, true)))

    def _printed_again(self, index: int, key: int) -> str:
        outcome = self._second_outcomes[index]
        if outcome.status is not self._outcomes[index].status:
            return ""
        parts = (*outcome.exchanges, *outcome.claims)
        return next((each.printed or "" for each in parts if each.line == key), outcome.output)


def presentable(outcome: Outcome) -> Outcome:
    """With all of its text masked and capped."""
    exchanges: list[Exchange] = [
        replace(each, printed=each.printed and output.present(each.printed)) for each in outcome.exchanges
    ]
    problems = [
        replace(each, message=_one_line(each.message), traceback=output.present(each.traceback))
        for each in outcome.problems
    ]
    return replace(outcome, output=output.present(outcome.output), exchanges=tuple(exchanges), problems=tuple(problems))


def _says_something(shown: str) -> bool:
    """Comments and blank lines between prompts are not output."""
    return bool(re.search(r"(?m)^\s*[^#\s]", shown))


def _one_line(message: str) -> str:
    return " ".join(output.present(message).split())
