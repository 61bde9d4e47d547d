"""What every writer works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from docagent.check import Gate
from docagent.errors import DocagentError
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.plan import Reading, plan
from docagent.plan.brief import brief
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey, survey
from docagent.write.allowance import Allowance
from docagent.write.transcript import Transcript


@dataclass
class Desk:
    repo: Repo
    survey: Survey
    gate: Gate
    options: Options
    transcript: Transcript

    def __post_init__(self) -> None:
        self.allowance = Allowance(self.options.budget)

    def read(self, budget: int) -> Reading:
        """The planner's reading. It opens a conversation, so it starts the allowance anew."""
        reading = plan(self.repo, self.options, budget)
        self.allowance = Allowance(budget)
        self.allowance.take(reading.text)
        self.allowance.files.update(reading.files)
        return reading

    def brief(self, definition: Definition, limit: int, *, with_use: bool = True) -> str:
        text = self.allowance.take(brief(self.survey, definition, limit, with_use=with_use))
        if text:
            self.allowance.files.add(definition.file)
        return text

    def named_in(self, markdown: str) -> list[Definition]:
        return self.survey.named_in(parse(markdown))


@contextmanager
def open_desk(options: Options) -> Iterator[Desk]:
    repo = options.open_repo()
    surveyed = survey(repo, options)
    surveyed.require_source()
    transcript = Transcript(options.root)
    with Gate(repo, surveyed, options) as gate:
        transcript.record("start", root=options.root, output=options.output)
        try:
            yield Desk(repo, surveyed, gate, options, transcript)
        except DocagentError as error:
            transcript.record("error", message=str(error))
            raise
