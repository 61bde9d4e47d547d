"""The gate: it runs a page's examples, and checks its output, names and links."""

from typing import TYPE_CHECKING

from docagent.check.findings import Finding, Verdict

if TYPE_CHECKING:
    from docagent.check.gate import Gate

__all__ = ["Finding", "Gate", "Verdict"]


def __getattr__(name: str) -> object:
    """The gate loads at its first use, since a remembered pass needs none of it."""
    if name != "Gate":
        raise AttributeError(name)
    from docagent.check.gate import Gate

    return Gate
