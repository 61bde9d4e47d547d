"""An MCP server that lends the reading and the two tools to the user's own coding agent."""

import json
from threading import Lock

from mcp.server.mcpserver import MCPServer

from docagent import __version__
from docagent.errors import DocagentError
from docagent.model.protocol import Call
from docagent.settings import Options
from docagent.templates import render
from docagent.update.context import RunContext, open_context
from docagent.update.save import TutorialPage, compose
from docagent.update.writers.briefs import opening
from docagent.update.writers.tools import FEWEST_STEPS, Tools

WRITER = "mcp"


class _Session:
    def __init__(self, page: TutorialPage, context: RunContext) -> None:
        self._page = page
        self._draft = page.draft(context, WRITER)
        self._tools = Tools(self._draft)
        self._lock = Lock()
        self._briefed = False
        if self._draft.updating and self._draft.settled:
            self._brief = render(
                "mcp/up_to_date", reading=context.read(context.options.budget), output=self._tools.output
            )
        else:
            self._brief = "\n\n".join(message.text for message in opening(self._draft, context.options.budget))

    def brief(self) -> str:
        self._briefed = True
        return self._brief

    def call(self, name: str, **arguments: object) -> str:
        with self._lock:
            call = Call("", name, json.dumps(arguments))
            answer = self._tools.answer(call)
            if name == "write_file":
                answer += f"\n\n{self._save()}"
            self._draft.context.transcript.record("tool", name=name, arguments=call.arguments, text=answer)
            # Many clients show their model nothing but tool results, so the first one carries the reading.
            return answer if self._briefed else f"{answer}\n\n{self.brief()}"

    def _save(self) -> str:
        """A client never says that it has finished, so every draft that is fit to be a page is saved."""
        draft = self._draft.proven()
        if not draft.touched or (draft.outstanding if draft.updating else draft.examples < FEWEST_STEPS):
            return render("mcp/saved", output="")
        try:
            self._page.file.replace(compose(draft, WRITER)[0])
        except DocagentError as error:
            return str(error)
        return render("mcp/saved", output=self._tools.output)


def serve(options: Options) -> None:
    page = TutorialPage(options)
    with open_context(options) as context:
        session = _Session(page, context)
        server = MCPServer("docagent", version=__version__, instructions=render("mcp/server", output=options.output))

        @server.tool(description=render("tools/get_file"), structured_output=False)
        def get_file(path: str, start_line: int = 1) -> str:
            return session.call("get_file", path=path, start_line=start_line)

        @server.tool(description=render("tools/write_file"), structured_output=False)
        def write_file(path: str, content: str = "", isdir: bool = False, append: bool = False) -> str:
            return session.call("write_file", path=path, content=content, isdir=isdir, append=append)

        server.prompt("tutorial", description=render("mcp/prompt"))(session.brief)
        server.resource("docagent://reading", name="reading", description=render("mcp/prompt"))(session.brief)
        server.run("stdio")
