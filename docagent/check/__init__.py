"""The gate: it runs a page's examples, and checks its output, names and links."""

from docagent.check.findings import Finding, Verdict
from docagent.check.gate import Gate

__all__ = ["Finding", "Gate", "Verdict"]
