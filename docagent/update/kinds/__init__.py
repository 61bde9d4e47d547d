"""The sections that need no model. Each is worked out anew and compared with what the page holds."""

from collections.abc import Callable
from typing import NamedTuple

from docagent.page.markdown import escape, fence
from docagent.page.sections import Section
from docagent.repo.secrets import mask
from docagent.update.context import RunContext
from docagent.update.kinds.api_table import api_table
from docagent.update.kinds.examples import command_help, quickstart
from docagent.update.kinds.structure import structure


class Kind(NamedTuple):
    write: Callable[[RunContext, Section, str], str]  # Takes the page's path from the root last, for links.
    when_empty: str
    runs: bool = False
    takes_argument: bool = False


def install(context: RunContext, section: Section, page: str) -> str:
    manifest = context.survey.library.manifest
    if not manifest.install:
        return ""
    requirement = f"Requires {escape(manifest.runtime)}.\n\n" if manifest.runtime else ""
    return requirement + fence(mask(manifest.install), "sh")


COMPUTED = {
    "install": Kind(install, "no manifest names a package"),
    "quickstart": Kind(quickstart, "no example in the README, docs or tests runs and prints something", runs=True),
    "api": Kind(api_table, "no public names were found", takes_argument=True),
    "cli": Kind(command_help, "the manifest declares no command", runs=True, takes_argument=True),
    "structure": Kind(structure, "no source files were found"),
}
