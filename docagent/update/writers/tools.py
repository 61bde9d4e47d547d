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
from docagent.update.draft import Draft
from docagent.update.step import Step

log = logging.getLogger(__name__)

PART_TOKENS = 1_600
FEWEST_STEPS = 3
LONGEST_CONTENT = 200_000


def _tool(name: str, required: list[str], **types: str) -> Tool:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    return Tool(name, render(f"tools/{name}"), {"type": "object", "properties": properties, "required": required})


class Tools:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.output = draft.context.options.output
        self.declared = (
            _tool("get_file", ["path"], path="string", start_line="integer"),
            _tool("write_file", ["path"], path="string", content="string", isdir="boolean", append="boolean"),
        )

    def answer(self, call: Call) -> str:
        tool = next((tool for tool in self.declared if tool.name == call.name), None)
        if tool is None:
            return render("tools/bad_call", problem="unknown_tool", tool=call.name[:80], detail="")
        try:
            arguments: dict[str, Any] = arguments_of(call, tool)
        except BadCall as bad:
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
        # The gate's findings quote the repository too, and a repair needs them more than it needs another file.
        text = read_budget.take(part, keep=read_budget.budget // 20)
        if text and not is_folder:
            read_budget.files.add(posixpath.normpath(path))
        end = start + text.count("\n")
        return render(
            "tools/part", path=path, text=text, start=start, end=end, total=len(lines), spent=part and not text
        )

    def write_file(self, path: str, content: str = "", isdir: bool = False, append: bool = False) -> str:
        target = posixpath.normpath(path.replace("\\", "/"))
        if isdir and f"./{self.output}".startswith(f"{posixpath.join('.', target).removesuffix('/.')}/"):
            return render("tools/folder_made", output=self.output)  # For real when the page is saved.
        if isdir or target != self.output:
            return render("tools/wrong_target", output=self.output)
        if not content.strip() or len(content) > LONGEST_CONTENT:
            return render("tools/wrong_size", empty=not content.strip(), limit=LONGEST_CONTENT)
        return self.report(self.draft.propose(content, append=append))

    def report(self, placed: list[Step]) -> str:
        draft = self.draft
        return render(
            "tools/verdicts",
            draft=draft,
            placed=placed,
            outputs={step: step.unseen_output() for step in placed if step.passed},
            quote=draft.context.read_budget.take,
            fewest=0 if draft.updating else FEWEST_STEPS,
        )
