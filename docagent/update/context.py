"""What a run works with. Each part starts at its first use, since most refreshes need no sandbox and no model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from docagent.errors import DocagentError, MissingDependencyError
from docagent.languages.api import Definition
from docagent.languages.background import in_background, without_collection
from docagent.model import connect, load_libraries, tokens
from docagent.page import parse
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey, survey
from docagent.update.transcript import Transcript

if TYPE_CHECKING:
    from docagent.check import Gate
    from docagent.plan import Reading
    from docagent.update.writers.meter import Meter, Spend


class ReadBudget:
    """Holds a run to its budget of repository text, counting each text once."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.spent = 0
        self.files: set[str] = set()
        self._paid: set[str] = set()

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def take(self, text: str, *, keep: int = 0) -> str:
        """The whole lines of `text` that the budget still covers, with `keep` tokens left over."""
        if text not in self._paid:
            fitting = tokens.cut(text, self.left - keep)
            text = text if fitting == text else fitting.rpartition("\n")[0]
            self.spent += tokens.count(text)
            self._paid.add(text)
        return text


class RunContext(ExitStack):
    def __init__(self, repo: Repo, options: Options, *, may_skip: bool = False) -> None:
        """With `may_skip`, a dependency that may not be downloaded keeps examples from running, and is no error."""
        super().__init__()
        self.repo = repo
        self.options = options
        self.read_budget = ReadBudget(options.budget)
        self.why_not_run = "" if options.run else "--no-run was given."
        self.is_logged = False  # A run that only refreshes leaves the log of the last one that wrote.
        self._may_skip = may_skip and not options.install

    @cached_property
    def survey(self) -> Survey:
        return survey(self.repo, self.options)

    @cached_property
    def gate(self) -> "Gate":
        from docagent.check import Gate

        try:
            return self.enter_context(Gate(self.repo, self.survey, self.options))
        except MissingDependencyError as error:
            if not (self._may_skip and self.options.run):
                raise
            self.why_not_run = " ".join(str(error).split())
            return self.enter_context(Gate(self.repo, self.survey, replace(self.options, run=False)))

    @property
    def can_run(self) -> bool:
        return bool(self.options.run and self.gate and not self.why_not_run)

    @property
    def runtime(self) -> str:
        return self.gate.runtime

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript(self.options.pages_root)

    @cached_property
    def meter(self) -> "Meter | None":
        """None when no model is configured."""
        from docagent.update.writers.meter import Meter

        model = connect(self.options)
        return Meter(model, self.options, self.transcript) if model else None

    @property
    def spend(self) -> "Spend | None":
        meter = vars(self).get("meter")  # Without connecting, if nothing has.
        return meter.spend if meter and meter.spend.calls else None

    def start_log(self, page: str) -> None:
        if not self.is_logged:
            self.is_logged = True
            self.transcript.record("start", root=self.options.root, output=page)

    def read(self, budget: int) -> "Reading":
        """The planner's reading. It opens a conversation, so it starts the budget anew."""
        from docagent.plan import plan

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


@contextmanager
def open_context(options: Options, *, will_ask: bool = False) -> Iterator[RunContext]:
    with RunContext(options.open_repo(), options) as context:
        if will_ask and context.meter:  # The reading goes into the cache while the model's libraries load.
            with without_collection(), in_background(lambda: context.read(options.budget)) as wait:
                load_libraries()
                wait()
        context.survey.require_source()
        _ = context.gate  # A library that does not import stops the run before anything is spent.
        context.start_log(options.output)
        try:
            yield context
        except DocagentError as error:
            context.transcript.record("error", message=str(error))
            raise
