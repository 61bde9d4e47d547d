"""The one way in which a page is brought up to date: assess, propose, judge, save."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from docagent.errors import InputError
from docagent.page.sections import Section
from docagent.update.assess import OFFLINE
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.kinds import COMPUTED, compute
from docagent.update.report import Report, reasons, report_on
from docagent.update.resume import SavedDraft
from docagent.update.save import Edition, Page
from docagent.update.translation import copy_code

if TYPE_CHECKING:
    from docagent.update.writers.meter import Meter

log = logging.getLogger(__name__)

AGENT = "agent"


class Confirm(Protocol):
    """Asks the user. A method that returns at all means yes."""

    def spending(self, context: RunContext, model: str, work: list[str]) -> None: ...

    def writing(self, diff: str) -> None: ...


@dataclass
class Update:
    """One page's. With `check`, nobody is asked for text that costs or could vary."""

    page: Page
    context: RunContext
    check: bool = False
    confirm: Confirm | None = None
    writer: str = OFFLINE
    drafts: list[Draft] = field(default_factory=list)  # Once it is prepared, these are proven.
    edition: Edition = field(default_factory=Edition)
    diff: str = ""
    _paid_for: list[SavedDraft] = field(default_factory=list)

    def prepare(self, *, convert: bool, unsaved: Mapping[str, str] | None = None) -> Report:
        """Does all but save. `convert` makes an old stamp format reason enough to write."""
        page = self.page
        by_model = page.is_tutorial and bool(self.context.meter)
        self.writer = AGENT if by_model else OFFLINE
        proposed = page.drafts(self.context, by_model=by_model, unsaved=unsaved)
        for draft in proposed:
            self._propose(draft)
        # A tutorial that is to be written whole, and has not been, stays as it is.
        self.drafts = [draft.proven() for draft in proposed if draft.updating or draft.touched]
        by_model = by_model or (page.by_a_model and not any(draft.touched for draft in proposed))
        self.edition = page.edition(self.drafts, by_model=by_model, convert=convert and bool(self.drafts))
        self.diff = page.diff(self.edition)
        return report_on(page, proposed, self.drafts, self.edition)

    def save(self) -> list[Path]:
        if self.diff and self.confirm:
            self.confirm.writing(self.diff)
        files = self.page.save(self.edition) if self.diff else []
        for saved in self._paid_for:
            saved.discard()
        return files

    def _propose(self, draft: Draft) -> None:
        """Only who proposes differs between a tutorial, a translation and the kinds of section."""
        options, page = self.context.options, self.page
        section = None if page.is_tutorial else draft.steps[0].origin
        if isinstance(section, Section) and section.kind in COMPUTED:
            try:
                compute(section, draft)
            except InputError as error:
                raise section.refusal(str(error)) from error
            return
        copy_code(draft)
        if self.check or (draft.updating and not (draft.due or draft.wanted or options.revise)):
            return
        meter = self.context.meter
        needs_a_model = bool(section or options.topic or options.translates)
        if not meter and (needs_a_model or (page.by_a_model and not (options.offline and options.force))):
            if not section:
                # A hook ignores the key, so the remedy is a command as well.
                log.warning("%s needs a model. Run `docagent refresh --all` with a key or --base-url.", page.name)
            return
        if not options.dry_run:
            page.file.require_writable()
        self.context.start_log(page.path)
        if meter:
            self._ask(meter, draft)
        else:
            from docagent.update.writers.offline_writer import write_offline

            write_offline(draft)
            draft.confirm()  # Its prose is the library's authors', and says nothing of this run.
        draft.touched = True

    def _ask(self, meter: "Meter", draft: Draft) -> None:
        from docagent.update.writers.model_writer import write_with_model
        from docagent.update.writers.revising import require_revised
        from docagent.update.writers.section import write_section
        from docagent.update.writers.translator import translate

        saved = SavedDraft(draft, self.page.file.text, meter.model.name)
        self._paid_for.append(saved)
        if writer := saved.restore():
            self.writer = writer
            return
        if self.confirm:
            work = [*filter(None, [draft.options.revise]), *reasons(draft)]
            self.confirm.spending(self.context, meter.model.name, work if draft.updating else [])
        if self.page.is_tutorial and not draft.options.translates:
            self.writer = write_with_model(draft, meter, saved)
        else:
            (translate if self.page.is_tutorial else write_section)(draft, meter)
            saved.save(finished_by=AGENT)
        if draft.options.revise:
            require_revised(draft)
