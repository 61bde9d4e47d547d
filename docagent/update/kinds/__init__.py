"""The kinds of README section. Those that need no model are worked out anew, and proposed if the page differs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.markdown import escape, fence
from docagent.page.sections import TUTORIAL_KINDS, Section
from docagent.repo.secrets import mask
from docagent.update.draft import Draft
from docagent.update.kinds.api_table import api_table, wrong_rows
from docagent.update.kinds.examples import command_help, quickstart
from docagent.update.kinds.structure import structure
from docagent.update.step import Hold

OVERVIEW = "overview"


class Kind(NamedTuple):
    write: Callable[[Section, Draft], str]
    when_empty: str
    runs: bool = False
    takes_argument: bool = False
    paragraphs: int = 0  # Of docagent's own prose.
    faults: Callable[[Section, Draft], Iterable[tuple[int, str]]] = lambda *_: ()  # In a section that was edited.


def install(section: Section, draft: Draft) -> str:
    manifest = draft.context.survey.library.manifest
    if not manifest.install:
        return ""
    requirement = f"Requires {escape(manifest.runtime)}.\n\n" if manifest.runtime else ""
    return requirement + fence(mask(manifest.install), "sh")


def wrong_runtime(section: Section, draft: Draft) -> Iterable[tuple[int, str]]:
    runtime = draft.context.survey.library.manifest.runtime
    if needed := re.match(r"(\S+) (\d[\d.]*\d|\d)", runtime):
        for line, text in enumerate(section.body.split("\n"), 1):
            versions = re.findall(rf"{re.escape(needed[1])} (\d[\d.]*\d|\d)", text)
            if versions and needed[2] not in section.body:
                yield line, f"the manifest asks for {runtime}"


COMPUTED = {
    "install": Kind(install, "no manifest names a package", paragraphs=1, faults=wrong_runtime),
    "quickstart": Kind(quickstart, "no example in the README, docs or tests runs and prints something", runs=True),
    "api": Kind(api_table, "no public names were found", takes_argument=True, faults=wrong_rows),
    "cli": Kind(command_help, "the manifest declares no command", runs=True, takes_argument=True),
    "structure": Kind(structure, "no source files were found", paragraphs=1),
}


def compute(section: Section, draft: Draft) -> None:
    """Proposes a section that needs no model."""
    [step], kind = draft.steps, COMPUTED[section.kind]
    if step.hold or (step.theirs and (kind.runs or not section.stamp)):
        return
    text = kind.write(replace(section, body=step.text), draft)
    is_same = text == step.text or checksums(section.settled(text)) == checksums(step.text)
    if is_same and step.author is not Author.DOCAGENT and not kind.runs:
        step.author = Author.DOCAGENT  # A merge leaves one side's stamp under both sides' text, which is no edit.
    elif step.theirs or (is_same and not step.stale) or (not text and (step.broken or not section.body)):
        return
    draft.propose(text, append=True, instead_of=step)
    draft.confirm()
    if kind.runs and step.verdict and step.verdict.not_run:
        step.hold = Hold.CANNOT_RUN


def is_of_a_tutorial(section: Section) -> bool:
    """`step` can also be the first word of an instruction."""
    return section.kind in TUTORIAL_KINDS and not section.argument


def instruction_of(section: Section) -> str:
    """The marker's words as they read, so that `explain the design` needs no `custom` before it."""
    words = f"{section.kind} {section.argument}".strip()
    return "" if words == OVERVIEW or is_of_a_tutorial(section) else words.removeprefix("custom ")


def require_known(section: Section) -> None:
    kinds = [*COMPUTED, OVERVIEW]
    if is_of_a_tutorial(section):
        raise section.refusal("this is part of a tutorial, but has no stamp. Write the page with `docagent tutorial`.")
    if section.argument and section.kind in COMPUTED and not COMPUTED[section.kind].takes_argument:
        raise section.refusal(f"`{section.kind}` takes no instruction. To ask a model, put `custom` before it.")
    if section.kind not in kinds and not section.argument:
        near = ", ".join(get_close_matches(section.kind, kinds) or kinds)
        raise section.refusal(f"`{section.kind}` is no kind of section. Use {near}, or add an instruction.")
