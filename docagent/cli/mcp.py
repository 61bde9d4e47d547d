from importlib.util import find_spec
from pathlib import Path

from docagent.cli import flags
from docagent.errors import InputError


def command(
    path: flags.Root = Path(),
    output: flags.Output = None,
    budget: flags.Budget = None,
    language: flags.Language = None,
    instructions: flags.Instructions = None,
    no_review: flags.NoReview = False,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    force: flags.Force = False,
) -> None:
    """Serve the brief, the reading and the two tools to a coding agent. It speaks MCP over stdio."""
    if not find_spec("mcp"):
        raise InputError(
            'The MCP server is an extra. In docagent\'s checkout, run: uv tool install ".[mcp]" (or pip install)'
        )
    from docagent.settings import load_options
    from docagent.update.writers.coding_agent import serve

    serve(
        load_options(
            path,
            output=output,
            budget=budget,
            language=language,
            instructions=instructions,
            review=False if no_review else None,
            python=python,
            install=not no_install,
            run=not no_run,
            unsandboxed=unsandboxed,
            force=force,
        )
    )
