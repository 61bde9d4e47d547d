"""What a run works with. Each part starts at its first use, since most refreshes need no sandbox and no model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from docagent.errors import DocagentError, InputError
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.document import Author
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey, survey

if TYPE_CHECKING:
    from docagent.check import Gate, Verdict
    from docagent.plan import Reading
    from docagent.update.read_budget import ReadBudget
    from docagent.update.transcript import Transcript
    from docagent.update.writers.meter import Meter, Spend


class CannotRunError(Exception):
    """A section's examples cannot run here, so it stays as it is."""


class RunContext(ExitStack):
    def __init__(self, repo: Repo, options: Options, *, may_call_model: bool = True, may_skip: bool = False) -> None:
        super().__init__()
        self.repo = repo
        self.options = options
        self.why_not_run = "" if options.run else "--no-run was given."
        self._may_call_model = may_call_model
        self._may_skip = may_skip

    @cached_property
    def survey(self) -> Survey:
        surveyed = survey(self.repo, self.options)
        if self._may_skip:
            surveyed.require_intact()
        return surveyed

    @cached_property
    def gate(self) -> "Gate":
        """Where nothing may be downloaded and the library does not import, a gate that checks without running."""
        from docagent.check import Gate

        try:
            return self.enter_context(Gate(self.repo, self.survey, self.options))
        except InputError as error:
            if self.options.install or not self.options.run or not self._may_skip:
                raise
            self.why_not_run = " ".join(str(error).split())
            return self.enter_context(Gate(self.repo, self.survey, replace(self.options, run=False)))

    @cached_property
    def transcript(self) -> "Transcript":
        from docagent.update.transcript import Transcript

        return Transcript(self.options.root)

    @cached_property
    def read_budget(self) -> "ReadBudget":
        from docagent.update.read_budget import ReadBudget

        return ReadBudget(self.options.budget)

    @cached_property
    def meter(self) -> "Meter | None":
        from docagent.model import connect

        model = connect(self.options) if self._may_call_model else None
        if model is None:
            return None
        from docagent.update.writers.meter import Meter

        self.transcript.record("start", root=self.options.root, output="README sections")
        return Meter(model, self.options, self.transcript)

    @property
    def spends(self) -> list["Spend"]:
        meter = vars(self).get("meter")
        return [meter.spend] if meter else []

    def read(self, budget: int) -> "Reading":
        """The planner's reading. It opens a conversation, so it starts the budget anew."""
        from docagent.plan import plan
        from docagent.update.read_budget import ReadBudget

        reading = plan(self.repo, self.options, budget)
        self.read_budget = ReadBudget(budget)
        self.read_budget.take(reading.text)
        self.read_budget.files.update(reading.files)
        return reading

    def brief(self, definition: Definition, limit: int, *, with_use: bool = True) -> str:
        from docagent.plan.brief import brief

        text = self.read_budget.take(brief(self.survey, definition, limit, with_use=with_use))
        if text:
            self.read_budget.files.add(definition.file)
        return text

    def named_in(self, markdown: str) -> list[Definition]:
        return self.survey.named_in(parse(markdown))

    def judge(self, text: str, page: str) -> "Verdict":
        """Raises CannotRunError for a failure that a download might mend, which is no reason to replace an example."""
        [verdict] = self.gate.judge([text], page=page)
        failed = not (verdict.passed or verdict.output_only)
        if failed and not self.options.install and self.gate.judge([text], page=page, authors=[Author.PERSON])[0].passed:
            raise CannotRunError
        return verdict


@contextmanager
def open_context(options: Options) -> Iterator[RunContext]:
    with RunContext(options.open_repo(), options) as context:
        context.survey.require_source()
        _ = context.gate  # A library that does not import stops the run before anything is spent.
        context.transcript.record("start", root=options.root, output=options.output)
        try:
            yield context
        except DocagentError as error:
            context.transcript.record("error", message=str(error))
            raise
