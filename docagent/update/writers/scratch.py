"""The scratch page, where a model tries the library. It goes through the gate like a page, and is never saved."""

from dataclasses import replace
from typing import NamedTuple

from docagent.check import Finding, Verdict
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
    number: int  # Of the block that printed it. 0 for a session, which shows its own commands.
    text: str
    cut: bool


def scratch_name(options: Options) -> str:
    return "scratch-2.md" if options.output == "scratch.md" else "scratch.md"


class Scratch:
    def __init__(self, context: RunContext) -> None:
        self.name = scratch_name(context.options)
        self._context = context
        self._earlier = ""
        self._told: list[Output | Finding] = []

    def write(self, markdown: str, *, append: bool) -> str:
        """Runs the text, after the earlier experiments if `append`, and says what is new."""
        if not parse(markdown).blocks:
            return render("tools/no_experiment", scratch=self.name)
        if not append:
            self._earlier, self._told = "", []
        # All of it is one step, since the gate would leave out a step that fails, and then those that need it.
        step = Step(self._earlier + _without_outputs(defuse("\n\n".join(split_steps(markdown)))))
        [verdict] = self._context.gate.judge([step.text], once=True)
        outputs = [output for output in _outputs(verdict) if output not in self._told]
        faults = [] if verdict.output_only else [each for each in verdict.findings if each not in self._told]
        faults = [each for each in faults if not each.message.startswith("readers cannot see")]  # It has no readers.
        step.verdict = replace(verdict, findings=tuple(faults))
        self._earlier = f"{step.text}\n\n"
        self._told += [*outputs, *faults]
        return render("tools/scratch", step=step, outputs=outputs, quote=self._context.read_budget.take)


def _without_outputs(markdown: str) -> str:
    """A guess at the output could fail an experiment, and a line of `...` would shorten the real one."""
    guessed = {line for block in parse(markdown).blocks if block.shown for line in block.shown.span}
    return "".join(line for number, line in enumerate(lines_of(markdown), 1) if number not in guessed)


def _outputs(verdict: Verdict) -> list[Output]:
    outputs, omitted = [], list(verdict.omitted)
    for number, block in enumerate(parse(verdict.text).blocks, 1):
        if block.shown:
            outputs.append(_output(number, block.shown.text))
        elif block.code.lstrip().startswith(_PROMPTS):
            outputs.append(_output(0, block.code))
        while omitted and omitted[0][0] in block.code:
            command, text = omitted.pop(0)
            outputs.append(_output(0, f"{command}\n{text}"))
    return outputs


def _output(number: int, text: str) -> Output:
    fitting = tokens.cut(text, LONGEST_OUTPUT)
    return Output(number, fitting, cut=fitting != text)
