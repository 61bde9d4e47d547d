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
    name: str = ""  # The definition that it is the source of.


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
    key = (repo.state(), tokens, options.teach, options.avoid)
    return cache.remember(repo.root, "reading", key, lambda: _plan_afresh(repo, options, tokens))


def _plan_afresh(repo: Repo, options: Options, budget: int) -> Reading:
    from docagent.languages.background import in_background, without_collection

    with without_collection():
        from docagent.survey import prepare, survey

        with in_background(lambda: prepare(repo)) as wait:
            from docagent.plan.compose import compose, load_tables

            load_tables()
            wait()
            return compose(repo, survey(repo, options), budget)
