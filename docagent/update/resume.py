"""Keeps a model's draft in the cache until its page is saved, so that the next run does not pay for it again."""

import logging
from dataclasses import replace

from docagent import cache
from docagent.page.sections import Section
from docagent.page.stamps import REMEMBERED
from docagent.update.draft import Draft
from docagent.update.names import fingerprint

log = logging.getLogger(__name__)


class SavedDraft:
    def __init__(self, draft: Draft, old_page: str, model: str) -> None:
        options = draft.options
        asked = [getattr(options, name) for name in (*REMEMBERED, "revise", "teach", "avoid", "force", "run")]
        api = sorted(map(fingerprint, draft.context.survey.library.definitions))
        lines = [step.origin.line for step in draft.steps[:1] if isinstance(step.origin, Section)]
        self._draft = draft
        self._where = (options.root, f"draft-{cache.digest(draft.page, lines)}")
        self._key = (old_page, model, asked, api, [step.original for step in draft.steps])
        draft.on_change = self.save

    def save(self, *, finished_by: str = "") -> None:
        steps = [
            replace(step, verdict=None) for step in self._draft.steps if step.passed or step.origin or step.original
        ]
        cache.store(*self._where, (steps, finished_by), self._key)

    def restore(self) -> str:
        """Put the saved steps in the draft. Returns their writer's name if it had finished and they all still pass."""
        steps, finished_by = cache.load(*self._where, self._key) or ([], "")
        if not any(step.rewritten for step in steps):
            return ""
        draft = self._draft
        draft.steps, draft.touched = steps, True
        draft.judge()
        log.warning("Resuming with %d sections from the last run.", sum(step.rewritten for step in draft.accepted))
        return "" if draft.outstanding else finished_by

    def discard(self) -> None:
        cache.store(*self._where, None)
