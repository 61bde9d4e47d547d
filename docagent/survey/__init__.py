"""Finds a library's public API, and how its README, examples and tests use it, without running anything."""

from docagent.survey.findings import Survey, prepare, survey
from docagent.survey.usages import Usage

__all__ = ["Survey", "Usage", "prepare", "survey"]
