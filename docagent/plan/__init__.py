"""Fits a reading of the repository to a token budget. No model is involved."""

from docagent.plan.reading import Part, Reading, plan

__all__ = ["Part", "Reading", "plan"]
