"""Runs untrusted programs over a copy of the repository, with no network and nothing to change but a scratch folder."""

from docagent.sandbox.client import available, start, why_unavailable
from docagent.sandbox.jobs import Limits, Result
from docagent.sandbox.workspace import Sandbox

__all__ = ["Limits", "Result", "Sandbox", "available", "start", "why_unavailable"]
