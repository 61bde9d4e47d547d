"""What sections are made with. Each part starts at its first use, since most runs need no sandbox and no model."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from docagent.errors import InputError
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey, survey

if TYPE_CHECKING:
    from docagent.check import Gate, Verdict
    from docagent.write.desk import Desk
    from docagent.write.meter import Meter, Spend


class CannotRunError(Exception):
    """A section's examples cannot run here, so it stays as it is."""


class Workshop(ExitStack):
    def __init__(self, repo: Repo, options: Options, *, may_call_model: bool) -> None:
        super().__init__()
        self.repo = repo
        self.options = options
        self.why_not_run = "" if options.run else "--no-run was given."
        self._may_call_model = may_call_model

    @cached_property
    def survey(self) -> Survey:
        surveyed = survey(self.repo, self.options)
        surveyed.require_intact()
        return surveyed

    @cached_property
    def gate(self) -> "Gate":
        """Where nothing may be downloaded and the library does not import, a gate that checks without running."""
        from docagent.check import Gate

        try:
            return self.enter_context(Gate(self.repo, self.survey, self.options))
        except InputError as error:
            if self.options.install or not self.options.run:
                raise
            self.why_not_run = " ".join(str(error).split())
            return self.enter_context(Gate(self.repo, self.survey, replace(self.options, run=False)))

    def judge(self, text: str, page: str) -> "Verdict":
        """Raises CannotRunError for a failure that a download might mend, which is no reason to replace an example."""
        [verdict] = self.gate.judge([text], page=page)
        failed = not (verdict.passed or verdict.output_only)
        if failed and not self.options.install and self.gate.judge([text], page=page, lenient={0})[0].passed:
            raise CannotRunError
        return verdict

    @cached_property
    def desk(self) -> "Desk":
        from docagent.write.desk import Desk
        from docagent.write.transcript import Transcript

        return Desk(self.repo, self.survey, self.gate, self.options, Transcript(self.options.root))

    @cached_property
    def meter(self) -> "Meter | None":
        from docagent.model import connect

        model = connect(self.options) if self._may_call_model else None
        if model is None:
            return None
        from docagent.write.meter import Meter

        self.desk.transcript.record("start", root=self.options.root, output="README sections")
        return Meter(model, self.options, self.desk.transcript)

    @property
    def spends(self) -> list["Spend"]:
        meter = vars(self).get("meter")
        return [meter.spend] if meter else []
