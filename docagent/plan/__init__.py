"""Fits a reading of the repository to a token budget. No model is involved."""

from typing import TYPE_CHECKING

from docagent.plan.reading import Part, Reading, plan

if TYPE_CHECKING:
    from docagent.languages.api import Definition
    from docagent.repo import Repo
    from docagent.survey import Survey

__all__ = ["Part", "Reading", "briefing", "plan"]


def briefing(repo: "Repo", survey: "Survey", definition: "Definition", limit: int) -> str:
    """One name's signature, the opening of its docstring and one real use, masked, in at most `limit` tokens."""
    from docagent.plan.brief import brief

    return brief(survey, definition, limit)
