"""Picks the writer that suits a model, and sees its draft through to a page or a clear failure."""

import logging

from docagent.errors import ModelError
from docagent.model.protocol import Abilities, ContextOverflowError, ToolsUnsupportedError
from docagent.update.draft import Draft
from docagent.update.resume import SavedDraft
from docagent.update.writers.agent import SMALLEST_READING, AgentWriter, reading_budget
from docagent.update.writers.guided import GuidedWriter
from docagent.update.writers.meter import CapReachedError, Meter
from docagent.update.writers.tools import FEWEST_STEPS

log = logging.getLogger(__name__)


def write_with_model(draft: Draft, meter: Meter, saved: SavedDraft) -> str:
    """Returns the name of the writer that did the work."""
    chosen = draft.context.options.writer
    abilities = meter.model.abilities()
    meter.context = abilities.context
    writer = chosen or _suited_to(abilities)
    stopped = ""
    try:
        if writer == AgentWriter.name:
            try:
                AgentWriter(meter).write(draft)
            except (ToolsUnsupportedError, ContextOverflowError) as error:
                if draft.touched and not _shortfall(draft):  # Another writer would only spoil the page that there is.
                    raise CapReachedError(str(error).splitlines()[0]) from error
                if chosen:
                    raise
                log.warning("%s Switching to the guided writer.", str(error).splitlines()[0])
                writer = GuidedWriter.name
        if writer == GuidedWriter.name:
            GuidedWriter(meter).write(draft)
    except CapReachedError as cap:
        stopped = str(cap)
    if problem := _shortfall(draft.proven()):
        cause = f"{stopped} {problem}, so nothing was written.".strip()
        raise ModelError(f"{cause}\nSee `docagent log` ({meter.spend}), or try another model.")
    if stopped:
        log.warning("%s Keeping the steps that passed.", stopped)
    saved.save(finished_by="" if stopped else writer)
    return writer


def _suited_to(abilities: Abilities) -> str:
    if not abilities.tools:
        log.warning("Using the guided writer: the server says that this model cannot call tools.")
    elif reading_budget(SMALLEST_READING, abilities.context) < SMALLEST_READING:
        log.warning("Using the guided writer: the server's context is only %s tokens.", f"{abilities.context:,}")
    else:
        return AgentWriter.name
    return GuidedWriter.name


def _shortfall(draft: Draft) -> str:
    if draft.updating and draft.outstanding and not any(step.rewritten for step in draft.accepted):
        return "No revised step passed"
    if draft.examples < FEWEST_STEPS and (draft.outstanding or not draft.updating):
        return f"Only {draft.examples} of the {FEWEST_STEPS} steps that a page needs passed"
    return ""
