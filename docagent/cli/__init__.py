"""The command line. It only parses and prints; commands import their work when they run, so that starting is quick."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from docagent import __version__
from docagent.cli import terminal
from docagent.errors import DocagentError, InputError

COMMANDS = ("tutorial", "plan", "check", "fix", "refresh", "init", "log", "mcp")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # At Python's 700, a fifth of the time that imports take goes on collecting.


def _print_version(asked: bool) -> None:
    if asked:
        print(f"docagent {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Write a library's tutorial, run every example in it, and keep it true."""
    from docagent.model.endpoint import KEY_VARIABLES, withhold

    if os.path.expanduser("~") == "~":  # noqa: PTH111 (pathlib raises)
        raise InputError("You have no home folder, where the cache goes. Set HOME to a folder that you can write.")
    withhold(*KEY_VARIABLES)


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        app.command(name)(import_module(f"docagent.cli.{name}").command)
    return app


def main() -> None:
    """The one boundary where expected failures become a message and an exit status."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    terminal.start()
    try:
        named = [word for word in sys.argv[1:2] if word in COMMANDS]  # Building the others would slow an idle hook.
        build_app(named or COMMANDS)(prog_name="docagent")
    except DocagentError as error:
        logging.getLogger("docagent").error("%s", error)
        sys.exit(error.exit_status)
    except OSError as error:
        logging.getLogger("docagent").error("%s. Check that path, its permissions and the disk's free space.", error)
        sys.exit(DocagentError.exit_status)
    finally:
        terminal.stop_progress()
        gc.freeze()  # Collecting at exit would add a tenth to a warm run.
