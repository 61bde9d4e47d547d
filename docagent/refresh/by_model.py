"""Sections that a model writes: an overview, or what the marker's instruction asks for."""

from dataclasses import replace

from docagent import cache
from docagent.page.sections import Section
from docagent.page.stamps import Stamp
from docagent.refresh.workshop import Workshop
from docagent.settings import Options
from docagent.write.freshness import assess, stamp_for

OVERVIEW = "overview"
_WRITER = "agent"


class NoModelError(Exception):
    """A section is stale and no model may be called. The message says why it is stale."""


def revised(workshop: Workshop, section: Section, page: str) -> str | None:
    """The new text, or None while the old is still true."""
    changes = assess(section, workshop.survey, _recipe(workshop, section), _WRITER).changes
    reason = _why_stale(workshop, section, page)
    if not reason:
        return None
    meter = workshop.meter
    if meter is None:
        raise NoModelError(reason)
    from docagent.write.section import write_section

    desk, instruction = workshop.desk, _instruction(section)
    # Kept, so that a run after --dry-run or a failure writes the same text and does not pay again.
    return cache.remember(
        workshop.repo.root,
        f"section-{cache.digest(page, section.line)}",
        (workshop.repo.state(), str(section), meter.model.name, replace(workshop.options, dry_run=False)),
        lambda: write_section(desk, meter, instruction=instruction, old=section.body, changes=changes, page=page),
    )


def stamp(workshop: Workshop, section: Section, body: str) -> Stamp:
    return stamp_for(body, workshop.survey, _recipe(workshop, section), _WRITER)


def _why_stale(workshop: Workshop, section: Section, page: str) -> str:
    if not section.body:
        return "it is not written yet"
    freshness = assess(section, workshop.survey, _recipe(workshop, section), _WRITER)
    if freshness.changes:
        return f"{', '.join(freshness.changes)} changed"
    if freshness.recipe_changed:
        return "its language or instructions changed"
    [verdict] = workshop.gate.judge([section.body], page=page)
    return "" if verdict.passed else verdict.findings[0].message.partition("\n")[0]


def _instruction(section: Section) -> str:
    """The marker's words as they read, so that `explain the design` needs no `custom` before it."""
    words = f"{section.kind} {section.argument}".strip()
    return "" if words == OVERVIEW else words.removeprefix("custom ")


def _recipe(workshop: Workshop, section: Section) -> Options:
    """Changing the instruction in the marker makes a section stale, as changing --instructions does."""
    return replace(workshop.options, instructions=f"{workshop.options.instructions} {_instruction(section)}")
