import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.pages import BALANCES, SHORT, page_of, run, step
from tests.support import write_files


async def converse(root, calls):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "docagent", "mcp", str(root)], env=dict(os.environ)
    )
    async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = [tool.name for tool in (await session.list_tools()).tools]
        answers = [(await session.call_tool(name, arguments)).content[0].text for name, arguments in calls]
        return tools, answers, (await session.get_prompt("tutorial")).messages[0].content.text


def test_a_client_writes_a_tutorial_behind_the_jail_and_the_gate(splitbill):
    write_files(splitbill, {".gitignore": "private.txt\n", "private.txt": "canary"})
    invented = step("See who owes", "print(trip.debts())")
    calls = [
        ("get_file", {"path": "."}),
        ("get_file", {"path": "private.txt"}),
        ("write_file", {"path": "tutorial.md", "content": "\n\n".join([*SHORT, invented])}),
        ("write_file", {"path": "tutorial.md", "content": BALANCES, "append": True}),
    ]
    tools, (listing, ignored, first, repaired), prompt = asyncio.run(converse(splitbill, calls))
    assert tools == ["get_file", "write_file"]
    assert "private.txt\n" not in listing
    assert "def balances" in listing
    assert "def balances" in prompt
    assert ignored.startswith("Refused")
    assert "FAILED: See who owes" in first
    assert "saved in tutorial.md" in repaired
    assert "-45.00" in page_of(splitbill)
    assert "debts" not in page_of(splitbill)
    result, requests = run(splitbill, [])
    assert (result.stale, requests) == (False, [])
