"""Fits a reading of the repository to a token budget. No model is involved."""

from docagent import cache
from docagent.plan.reading import Part, Reading
from docagent.repo import Repo
from docagent.settings import Options

__all__ = ["Part", "Reading", "plan"]


def plan(repo: Repo, options: Options, budget: int | None = None) -> Reading:
    tokens = options.budget if budget is None else budget
    key = (repo.state(), tokens, options.teach, options.avoid, options.topic)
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
