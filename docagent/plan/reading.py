"""What a model reads before its first turn."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from docagent import cache
from docagent.languages.api import Definition, Manifest
from docagent.repo import Repo
from docagent.settings import Options

PartKind = Literal["readme", "index", "source", "usage"]


class Part(NamedTuple):
    file: str  # "" for the index.
    start: int
    end: int
    kind: PartKind
    tokens: int
    why: str
    text: str  # Masked.


@dataclass(frozen=True)
class Reading:
    text: str  # Masked, exactly as the model gets it.
    tokens: int
    budget: int
    parts: tuple[Part, ...]
    taught: list[Definition]  # In teaching order.
    reasons: dict[str, str]  # Why each is taught, by path.
    manifest: Manifest
    whole: bool  # It holds all the source.
    hidden: int  # How many committed files an ignore rule hides.

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(part.file for part in self.parts if part.file))


def plan(repo: Repo, options: Options, budget: int | None = None) -> Reading:
    tokens = options.budget if budget is None else budget

    def compose() -> Reading:
        from docagent.plan.compose import compose
        from docagent.survey import survey

        return compose(repo, survey(repo, options), tokens)

    return cache.remember(repo.root, "reading", (repo.state(), tokens, options.teach, options.avoid), compose)
