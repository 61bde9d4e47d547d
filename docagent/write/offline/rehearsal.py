"""Runs the steps as one page, and mends what only shows then."""

import re
from collections.abc import Sequence
from dataclasses import replace

from docagent.check import Gate, Verdict
from docagent.page import parse
from docagent.page.document import Mark
from docagent.page.markdown import escape
from docagent.write.offline.step import Step

_NEW_PROGRAM = "Run this one as a new program, since the steps above change settings that it relies on."


def rehearsed(steps: Sequence[Step], gate: Gate) -> list[str]:
    """A step that an earlier one disturbs starts a new program. A name that the gate does not know becomes text."""
    verdicts = gate.judge([step.markdown for step in steps]) if steps else []
    mended = []
    for step, verdict in zip(steps, verdicts, strict=True):
        code_starts = parse(step.markdown).blocks[0].span.start
        if doubts := [each.message for each in verdict.findings if each.line < code_starts]:
            step = replace(step, title=_as_text(step.title, doubts), prose=_as_text(step.prose, doubts))
        if mended and step.output and _is_disturbed(step, verdict, code_starts):
            prose = f"{re.sub(r':$', '.', step.prose)} {_NEW_PROGRAM}".strip()
            step = replace(step, prose=prose, info=f"{step.info} {Mark.FRESH}")
        mended.append(step.markdown)
    return mended


def _as_text(markdown: str, doubts: Sequence[str]) -> str:
    def unless_doubted(code: re.Match[str]) -> str:
        return escape(code[2]) if any(code[2].strip("()") in each for each in doubts) else code[0]

    return re.sub(r"(?<!\\)(`+)(.+?)\1", unless_doubted, markdown)


def _is_disturbed(step: Step, verdict: Verdict, code_starts: int) -> bool:
    if any(each.line >= code_starts for each in verdict.findings):
        return True
    shown = parse(verdict.text).blocks[0].shown
    return verdict.passed and _shape(shown.text if shown else "") != _shape(step.output)


def _shape(output: str) -> list[str]:
    """The words of an output, without those that hold a time or a random number."""
    return [word for word in output.split() if not re.search(r"\d", word)]
