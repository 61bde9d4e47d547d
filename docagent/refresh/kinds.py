"""The sections that need no model. Each is worked out anew and compared with what the page holds."""

from collections.abc import Callable
from typing import NamedTuple

from docagent.page.markdown import escape, fence
from docagent.page.sections import Section
from docagent.refresh.api_table import api_table
from docagent.refresh.examples import command_help, quickstart
from docagent.refresh.structure import structure
from docagent.refresh.workshop import Workshop
from docagent.repo.secrets import mask


class Kind(NamedTuple):
    write: Callable[[Workshop, Section, str], str]  # Takes the page's path from the root last, for links.
    when_empty: str
    runs: bool = False
    takes_argument: bool = False


def install(workshop: Workshop, section: Section, page: str) -> str:
    manifest = workshop.survey.library.manifest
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
