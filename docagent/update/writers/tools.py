"""The model's two tools. Whatever it sends, the answer is text that tells it what to do next."""

import logging
import posixpath
from typing import Any

from docagent.errors import RefusedError
from docagent.model import tokens
from docagent.model.calls import BadCall, arguments_of
from docagent.model.protocol import Call, Tool
from docagent.repo.secrets import mask
from docagent.templates import render
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.step import Step
from docagent.update.writers.scratch import Scratch

log = logging.getLogger(__name__)

PART_TOKENS = 1_600
FEWEST_STEPS = 3
LONGEST_CONTENT = 200_000
MOST_NOTES = 10
LONGEST_NOTE = 500


def _tool(name: str, required: list[str], **types: str) -> Tool:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    return Tool(name, render(f"tools/{name}"), {"type": "object", "properties": properties, "required": required})


def kept_for_findings(context: RunContext) -> int:
    """The gate's findings quote the repository too, and a repair needs them more than it needs another file."""
    return context.read_budget.budget // 20


class Tools:
    def __init__(self, draft: Draft, *, whole: bool = False, asks_for_done: bool = True) -> None:
        self.draft = draft
        self.output = draft.context.options.output
        self.declared = (
            _tool("get_file", ["path"], path="string", start_line="integer"),
            _tool(
                "write_file",
                ["path"],
                path="string",
                content="string",
                isdir="boolean",
                append="boolean",
                notes="string",
            ),
        )
        self.writes = 0  # To the page, not to the scratch page.
        self.in_parts = False  # A reply was cut off, so only the model knows which part is the last.
        self._whole = whole  # The draft is all of the page, as far as the model has said.
        self._asks_for_done = asks_for_done
        self._scratch = Scratch(draft.context)
        self._reported: list[Step] = []

    @property
    def fit(self) -> bool:
        """All of the draft passes, with output that its writer has seen."""
        draft = self.draft
        is_a_page = draft.updating or (draft.examples >= FEWEST_STEPS and not self._lacks_opening)
        return is_a_page and draft.settled

    @property
    def finished(self) -> bool:
        """There is nothing left to ask the model."""
        return self.fit and (self.draft.updating or (self._whole and not self.in_parts))

    @property
    def _lacks_opening(self) -> bool:
        return not self.draft.updating and not any(step.is_intro for step in self.draft.steps)

    def verdicts_were_read(self) -> list[Step]:
        """The output that they showed is now as good as the model's own. Returns the steps that did not repeat it."""
        already_due = self.draft.outstanding
        for step in self._reported:
            step.text = step.true_text
        if self._reported:
            self.draft.judge()
        self._reported = []
        return [step for step in self.draft.outstanding if step not in already_due]

    def answer(self, call: Call) -> str:
        tool = next((tool for tool in self.declared if tool.name == call.name), None)
        if tool is None:
            return render("tools/bad_call", problem="unknown_tool", tool=call.name[:80], detail="")
        try:
            arguments: dict[str, Any] = arguments_of(call, tool)
        except BadCall as bad:
            if bad.problem == "cut_off":
                self.in_parts = True
            return render("tools/bad_call", problem=bad.problem, tool=tool.name, detail=bad.detail)
        return self.get_file(**arguments) if tool.name == "get_file" else self.write_file(**arguments)

    def get_file(self, path: str, start_line: int = 1) -> str:
        log.info("The model reads %s", path[:200])
        repo, read_budget = self.draft.context.repo, self.draft.context.read_budget
        try:
            is_folder = repo.is_dir(path)
            lines = repo.listing(path) if is_folder else mask(repo.read(path)).removesuffix("\n").split("\n")
        except RefusedError as refusal:
            return render("tools/refused", reason=str(refusal))
        start = max(start_line, 1)
        rest = "\n".join(lines[start - 1 :])
        part = tokens.cut(rest, PART_TOKENS)
        if part != rest:
            part = part.rpartition("\n")[0] or part
        text = read_budget.take(part, keep=kept_for_findings(self.draft.context))
        if text and not is_folder:
            read_budget.files.add(posixpath.normpath(path))
        end = start + text.count("\n")
        return render(
            "tools/part", path=path, text=text, start=start, end=end, total=len(lines), spent=part and not text
        )

    def write_file(
        self, path: str, content: str = "", isdir: bool = False, append: bool = False, notes: str = ""
    ) -> str:
        self._note(notes)
        target = posixpath.normpath(path.replace("\\", "/"))
        if isdir and f"./{self.output}".startswith(f"{posixpath.join('.', target).removesuffix('/.')}/"):
            return render("tools/folder_made", output=self.output)  # For real when the page is saved.
        # Beside a page in docs/, a model may well put its scratch page there too.
        is_scratch = target != self.output and posixpath.basename(target) == self._scratch.name
        if isdir or not (is_scratch or target == self.output):
            return render("tools/wrong_target", output=self.output, scratch=self._scratch.name)
        if not content.strip() or len(content) > LONGEST_CONTENT:
            return render("tools/wrong_size", empty=not content.strip(), limit=LONGEST_CONTENT, noted=notes.strip())
        if is_scratch:
            log.info("The model tries the library")
            return self._scratch.write(content, append=append)
        self.writes += 1
        self._whole = self._whole or not append
        failing = {step.title for step in self.draft.outstanding}
        placed = self.draft.propose(content, append=append)
        recovered = [step for step in self.draft.steps if step.passed and step.title in failing]
        return self.report([*placed, *recovered])

    def _note(self, notes: str) -> None:
        lines = (line.strip().removeprefix("- ")[:LONGEST_NOTE] for line in mask(notes).splitlines())
        self.draft.noticed[:] = list(dict.fromkeys([*self.draft.noticed, *filter(None, lines)]))[:MOST_NOTES]

    def report(self, placed: list[Step]) -> str:
        """The verdicts on those steps, and on any other that is at fault or whose output has changed."""
        draft = self.draft
        self._reported = draft.unseen
        return render(
            "tools/verdicts",
            draft=draft,
            placed=placed,
            unseen=self._reported,
            quote=draft.context.read_budget.take,
            fewest=0 if draft.updating else FEWEST_STEPS,
            lacks_opening=self._lacks_opening,
            finished=self.finished,
            asks_for_done=self._asks_for_done,
        )
