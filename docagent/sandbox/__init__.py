"""Runs untrusted programs over a copy of the repository, with a loopback of their own and one folder to write in."""

from docagent.sandbox.client import available, start, why_unavailable
from docagent.sandbox.jobs import Limits, Result
from docagent.sandbox.system import reader_python
from docagent.sandbox.workspace import Sandbox

__all__ = ["Limits", "Result", "Sandbox", "available", "reader_python", "start", "why_unavailable"]
