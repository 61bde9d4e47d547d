"""The scratch page, where a model tries the library. It goes through the gate like a page, and is never saved."""

from typing import NamedTuple

from docagent.check import Verdict
from docagent.model import tokens
from docagent.page import parse
from docagent.page.edits import lines_of
from docagent.page.markdown import defuse, split_steps
from docagent.settings import Options
from docagent.templates import render
from docagent.update.context import RunContext
from docagent.update.step import Step

LONGEST_OUTPUT = 4_000  # In tokens. Every later turn pays for it again.
_PROMPTS = ("$ ", ">>> ", "> ")


class Output(NamedTuple):
    start: str  # The first line of the block that printed it, unless it is a session and shows its own commands.
    text: str
    cut: bool


def scratch_name(options: Options) -> str:
    return "scratch-2.md" if options.output == "scratch.md" else "scratch.md"


class Scratch:
    def __init__(self, context: RunContext) -> None:
        self.name = scratch_name(context.options)
        self._context = context
        self._steps: list[Step] = []

    def write(self, markdown: str, *, append: bool) -> str:
        """Runs the text, after the earlier experiments if `append`, and says what it printed."""
        new = [Step(_without_outputs(defuse(text))) for text in split_steps(markdown) if parse(text).blocks]
        self._steps = [*self._steps, *new] if append else new
        verdicts = self._context.gate.judge([step.text for step in self._steps], once=True)
        for step, verdict in zip(self._steps, verdicts, strict=True):
            step.verdict = verdict
        sections = {step: _outputs(step.verdict) for step in new if step.verdict}
        return render("tools/scratch", sections=sections, scratch=self.name, quote=self._context.read_budget.take)


def _without_outputs(markdown: str) -> str:
    """A guess at the output could fail an experiment, and a line of `...` would shorten the real one."""
    guessed = {line for block in parse(markdown).blocks if block.shown for line in block.shown.span}
    return "".join(line for number, line in enumerate(lines_of(markdown), 1) if number not in guessed)


def _outputs(verdict: Verdict) -> list[Output]:
    outputs = []
    for block in parse(verdict.text).blocks:
        if block.shown:
            outputs.append(_output(block.code.strip().partition("\n")[0], block.shown.text))
        elif block.code.lstrip().startswith(_PROMPTS):
            outputs.append(_output("", block.code))
    return [*outputs, *(_output("", text) for text in verdict.omitted)]


def _output(start: str, text: str) -> Output:
    fitting = tokens.cut(text, LONGEST_OUTPUT)
    return Output(start, fitting, cut=fitting != text)
