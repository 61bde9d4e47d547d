"""Sections that a model writes: an overview, or what the marker's instruction asks for."""

from dataclasses import replace
from typing import TYPE_CHECKING

from docagent import cache
from docagent.page import parse
from docagent.page.sections import Section
from docagent.page.stamps import Stamp, checksum
from docagent.repo.secrets import mask
from docagent.settings import Options
from docagent.update.assess import assess, stamp_for
from docagent.update.context import CannotRunError, RunContext

if TYPE_CHECKING:
    from docagent.check import Verdict

OVERVIEW = "overview"
_WRITER = "agent"


class NoModelError(Exception):
    """A section is stale and no model may be called. The message says why it is stale."""


def revised(context: RunContext, section: Section, page: str) -> str | None:
    """The new text, or None while the old is still true."""
    freshness = assess(section, context.survey, _recipe(context, section), _WRITER)
    if not section.body:
        return _written(context, section, page, "it is not written yet", [])
    if freshness.stale:
        reason = f"{', '.join(freshness.changes) or 'its language or instructions'} changed"
        return _written(context, section, page, reason, freshness.changes)
    verdict = _judge(context, section, page)
    if not verdict.passed:
        return _written(context, section, page, verdict.findings[0].message.partition("\n")[0], [])
    # An example that could not run when it was written gets its output now, with no model.
    return verdict.text if verdict.ran and checksum(verdict.text) != checksum(section.body) else None


def stamp(context: RunContext, section: Section, body: str) -> Stamp:
    return stamp_for(body, context.survey, _recipe(context, section), _WRITER)


def _judge(context: RunContext, section: Section, page: str) -> "Verdict":
    verdict = context.judge(section.body, page)
    if verdict.not_run and not verdict.ran and any(block.shown for block in parse(section.body).blocks):
        raise CannotRunError
    return verdict


def _written(context: RunContext, section: Section, page: str, reason: str, changes: list[str]) -> str:
    meter = context.meter
    if meter is None:
        raise NoModelError(reason)
    from docagent.update.writers.section import write_section

    _judge(context, section, page)  # Real output is never traded for an example that was not run.
    instruction = mask(_instruction(section))
    # Kept, so that a run after --dry-run or a failure writes the same text and does not pay again.
    return cache.remember(
        context.repo.root,
        f"section-{cache.digest(page, section.line)}",
        (context.repo.state(), str(section), meter.model.name, replace(context.options, dry_run=False)),
        lambda: write_section(context, meter, instruction=instruction, old=section.body, changes=changes, page=page),
    )


def _instruction(section: Section) -> str:
    """The marker's words as they read, so that `explain the design` needs no `custom` before it."""
    words = f"{section.kind} {section.argument}".strip()
    return "" if words == OVERVIEW else words.removeprefix("custom ")


def _recipe(context: RunContext, section: Section) -> Options:
    """Changing the instruction in the marker makes a section stale, as changing --instructions does."""
    return replace(context.options, instructions=f"{context.options.instructions} {_instruction(section)}")
