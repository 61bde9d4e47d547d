"""The examples that a library's authors wrote for their readers: found, made into programs, tried and chosen."""

from docagent.examples.choice import Choice, choose

__all__ = ["Choice", "choose"]
