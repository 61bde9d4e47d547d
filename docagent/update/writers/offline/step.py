"""A step of the page, before it becomes Markdown."""

from dataclasses import dataclass

from docagent.languages.api import Definition
from docagent.page.markdown import fence
from docagent.update.writers.offline.candidates import Place


@dataclass(frozen=True)
class Step:
    title: str  # The title, prose and sequel are Markdown.
    prose: str
    code: str
    info: str  # What follows the fence's backticks.
    sequel: str = ""
    position: tuple[int, int] = (0, 0)  # Steps are taught in this order.
    output: str = ""  # What it prints when run alone.
    place: Place = ("", 0)
    uses: tuple[Definition, ...] = ()

    @property
    def markdown(self) -> str:
        parts = (f"## {self.title}", self.prose, fence(self.code, self.info), self.sequel)
        return "\n\n".join(part for part in parts if part) + "\n"
