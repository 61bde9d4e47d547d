"""An MCP server that lends the brief, the reading and the two tools to the user's own coding agent."""

import json
from asyncio import wrap_future
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from mcp.server.mcpserver import MCPServer

from docagent import __version__
from docagent.errors import DocagentError
from docagent.model import tokens
from docagent.model.protocol import Call, Message
from docagent.settings import Options
from docagent.templates import render
from docagent.update.context import RunContext, open_context
from docagent.update.save import Page
from docagent.update.writers.briefs import opening
from docagent.update.writers.review import review_request
from docagent.update.writers.tools import FEWEST_STEPS, Tools

# Texts that get_file serves beside the repository's files.
BRIEF, REVIEW, ANSWER = "docagent://reading", "docagent://review", "docagent://answer"
# Codex cuts a result at 10,000 tokens, counting four bytes as one. Claude Code's limit is 50,000 characters.
PART_TOKENS, PART_BYTES = 8_000, 32_000
LONGEST_LINE = 2_000


class _Session:
    def __init__(self, page: Page, context: RunContext) -> None:
        self._page = page
        [self._draft] = page.drafts(context, by_model=True)
        self._tools = Tools(self._draft, asks_for_done=False)
        self._briefed = False
        self._has_passed = False  # A page has passed whole, and only another that does may replace it.
        self._review_due = context.options.review and not self._draft.updating
        if self._tools.finished:
            brief = render("mcp/up_to_date", reading=context.read(context.options.budget), output=self._tools.output)
        else:
            brief = _joined(opening(self._draft, context.options.budget))
        self._texts = {BRIEF: brief}

    def text(self, path: str) -> str:
        if path == BRIEF:
            self._briefed = True
        if path == REVIEW:
            self._review_due = False
            return _joined(review_request(self._draft.proven()))
        return self._texts.get(path, "")

    def get_file(self, path: str, start_line: int) -> str:
        if path in (BRIEF, REVIEW, ANSWER):
            return self._part(path, start_line)
        return self._call("get_file", path=path, start_line=start_line)

    def write_file(self, **arguments: object) -> str:
        return self._call("write_file", **arguments)

    def _call(self, name: str, **arguments: object) -> str:
        call, writes = Call("", name, json.dumps(arguments)), self._tools.writes
        answer = self._tools.answer(call)
        if self._tools.writes > writes:
            self._tools.verdicts_were_read()  # A client always shows its model the result.
            answer += f"\n\n{self._save()}"
        self._draft.context.transcript.record("tool", name=name, arguments=call.arguments, text=answer)
        self._texts[ANSWER] = answer
        if self._briefed or _start_of(answer, share=1 / 2) != answer:
            return self._part(ANSWER, 1)
        # Many clients show their model nothing but tool results, so the first one starts the brief.
        return f"{answer}\n\n{self._part(BRIEF, 1, share=1 / 2)}"

    def _part(self, path: str, start_line: int, share: float = 1) -> str:
        lines = [
            line[start : start + LONGEST_LINE]
            for line in self.text(path).split("\n")
            for start in range(0, len(line) or 1, LONGEST_LINE)
        ]
        first = max(start_line, 1)
        rest = "\n".join(lines[first - 1 :])
        if (part := _start_of(rest, share)) == rest:
            return rest
        part = part.rpartition("\n")[0]
        more = render("mcp/more", path=path, line=first + part.count("\n") + 1)
        return f"{part}\n\n{more}"

    def _save(self) -> str:
        """A client never says that it has finished, so every draft that is fit to be a page is saved."""
        draft, fit = self._draft.proven(), self._tools.fit
        if draft.updating:
            saving = not draft.outstanding
        else:
            saving = fit if self._has_passed else draft.examples >= FEWEST_STEPS
        if saving:
            self._page.save(self._page.edition([draft], by_model=True))
            self._has_passed = fit
        return render(
            "mcp/saved",
            output=self._tools.output,
            saved=saving,
            protected=self._has_passed,
            ask_for_review=fit and self._review_due,
            review=REVIEW,
            notes=self._draft.noticed if fit else [],
        )


def _joined(messages: list[Message]) -> str:
    return "\n\n".join(message.text for message in messages)


def _start_of(text: str, share: float) -> str:
    """As much of the text as fits that share of one result."""
    start = tokens.cut(text, int(PART_TOKENS * share))
    return start.encode(errors="replace")[: int(PART_BYTES * share)].decode(errors="ignore")


def serve(options: Options) -> None:
    page = Page.tutorial(options)
    # Clients wait only seconds for the handshake, so one thread surveys meanwhile, and then answers the calls in turn.
    with ExitStack() as stack, ThreadPoolExecutor(max_workers=1) as worker:
        session = worker.submit(lambda: _Session(page, stack.enter_context(open_context(page.options))))

        async def answer(request: Callable[[_Session], str]) -> str:
            try:
                return await wrap_future(worker.submit(lambda: request(session.result())))
            except DocagentError as error:
                return render("mcp/error", error=error, started=not session.exception())

        instructions = render("mcp/server", output=options.output, brief=BRIEF)
        server = MCPServer("docagent", version=__version__, instructions=instructions)

        @server.tool(description=render("tools/get_file"), structured_output=False)
        async def get_file(path: str, start_line: int = 1) -> str:
            return await answer(lambda session: session.get_file(path, start_line))

        @server.tool(description=render("tools/write_file"), structured_output=False)
        async def write_file(
            path: str, content: str = "", isdir: bool = False, append: bool = False, notes: str = ""
        ) -> str:
            arguments = {"path": path, "content": content, "isdir": isdir, "append": append, "notes": notes}
            return await answer(lambda session: session.write_file(**arguments))

        @server.prompt("tutorial", description=render("mcp/prompt"))
        @server.resource(BRIEF, name="reading", description=render("mcp/prompt"))
        async def brief() -> str:
            return await answer(lambda session: session.text(BRIEF))

        server.run("stdio")
