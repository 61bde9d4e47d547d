import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters, stdio_client

from docagent.model import tokens
from tests.pages import BALANCES, SHORT, page_of, run, step
from tests.support import write_files

INVENTED = step("See who owes", "print(trip.debts())")


class Client:
    def __init__(self, session):
        self.session = session

    async def call(self, name, **arguments):
        return (await self.session.call_tool(name, arguments)).content[0].text

    async def write(self, *steps, path="tutorial.md", **arguments):
        return await self.call("write_file", path=path, content="\n\n".join(steps), **arguments)

    async def parts(self, first):
        parts = [first]
        while more := re.search(r'path="(.*)", start_line=(\d+)\)\.\]$', parts[-1]):
            parts.append(await self.call("get_file", path=more[1], start_line=int(more[2])))
        return parts


@asynccontextmanager
async def connected(root, *flags):
    arguments = ["-m", "docagent", "mcp", str(root), *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield Client(session)


def test_a_client_tries_writes_and_revises_behind_the_jail_and_the_gate(splitbill):
    write_files(splitbill, {".gitignore": "private.txt\n", "private.txt": "canary"})

    async def converse():
        async with connected(splitbill) as client:
            assert [tool.name for tool in (await client.session.list_tools()).tools] == ["get_file", "write_file"]
            listing = "".join(await client.parts(await client.call("get_file", path=".")))
            assert "private.txt\n" not in listing
            assert "def balances" in listing
            assert (await client.call("get_file", path="private.txt")).startswith("Refused")
            assert "90.00" in await client.write(*SHORT, path="scratch.md")
            assert not (splitbill / "tutorial.md").exists()

            assert "FAILED: See who owes" in await client.write(*SHORT, INVENTED)
            repaired = await client.write(BALANCES, append=True, notes="The README is wrong.")
            assert all(said in repaired for said in ("saved in tutorial.md", "docagent://review", "README is wrong"))
            review = await client.call("get_file", path="docagent://review")
            assert "```text\n-45.00" in review
            assert "def balances" not in review

            assert "keeps the last page" in await client.write(*SHORT, INVENTED)
            assert "-45.00" in page_of(splitbill)
            assert "docagent://review" not in await client.write(BALANCES.replace("Notice", "Observe"), append=True)

    asyncio.run(converse())
    assert "Observe" in page_of(splitbill)
    result, requests = run(splitbill, [])
    assert (result.stale, requests) == (False, [])


def test_long_answers_come_in_parts_that_clients_accept(splitbill):
    rates = "".join(f'def rate_{n}(amount):\n    """Apply rate {n}."""\n    return amount * {n}\n' for n in range(900))
    write_files(splitbill, {"splitbill/rates.py": rates})
    prints = [
        f"```python\nfor row in range({n}000, {n}900, 20):\n    print(*range(row, row + 20))\n```" for n in range(1, 6)
    ]

    async def converse():
        async with connected(splitbill, "--budget", "40000", "--no-review") as client:
            brief = await client.parts(await client.call("get_file", path="docagent://reading"))
            whole = (await client.session.get_prompt("tutorial")).messages[0].content.text
            assert "\n".join(part.partition("\n\n[There is more")[0] for part in brief) == whole
            trial = await client.parts(await client.write(*prints, path="scratch.md"))
            assert "5899" in trial[-1]
            assert "docagent://review" not in await client.write(*SHORT)
            return brief, trial

    for parts in asyncio.run(converse()):
        assert len(parts) > 1
        assert all(tokens.count(part) < 10_000 and len(part.encode()) < 40_000 for part in parts)


def test_the_handshake_does_not_wait_for_the_survey_whose_error_is_the_first_answer(tmp_path):
    async def converse():
        async with connected(write_files(tmp_path, {"README.md": "Nothing yet.\n"})) as client:
            return await client.call("get_file", path=".")

    assert "no source" in asyncio.run(converse())
