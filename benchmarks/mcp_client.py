"""Times docagent's MCP server through the official client, and prints JSON: python mcp_client.py PAGE COMMAND..."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main(page: str, command: str, *arguments: str) -> None:
    calls = {
        "get_file, a folder": ("get_file", {"path": "."}),
        "get_file, a file": ("get_file", {"path": next(Path().glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")).name}),
        "write_file, a whole page": ("write_file", {"path": "tutorial.md", "content": Path(page).read_text("utf-8")}),
    }
    server = StdioServerParameters(command=command, args=list(arguments), env=dict(os.environ))
    start = time.perf_counter()
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        seconds = {"start": time.perf_counter() - start}
        for what, (tool, given) in calls.items():
            start = time.perf_counter()
            result = await session.call_tool(tool, given)
            seconds[what] = time.perf_counter() - start
            if result.is_error:
                sys.exit(f"{what}: {result.content}")
    print(json.dumps(seconds))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
