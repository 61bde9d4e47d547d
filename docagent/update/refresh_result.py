"""What a run of `docagent refresh` did. Each message is one line that starts with `file:line:`."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docagent.check import Finding
    from docagent.update.writers.meter import Spend


@dataclass
class RefreshSummary:
    written: list[Path] = field(default_factory=list)
    diff: str = ""
    updated: list[str] = field(default_factory=list)  # The sections in the diff.
    outdated: list[str] = field(default_factory=list)  # Stale sections that wait for a model.
    skipped: list[str] = field(default_factory=list)  # Sections whose examples cannot run here.
    notes: list[str] = field(default_factory=list)
    findings: list["Finding"] = field(default_factory=list)  # Faults in text that docagent cannot or may not mend.
    spends: list["Spend"] = field(default_factory=list)

    @property
    def stale(self) -> bool:
        """Whether a page on disk is still out of date."""
        return bool(self.outdated) or (bool(self.diff) and not self.written)

    def __add__(self, other: "RefreshSummary") -> "RefreshSummary":
        return RefreshSummary(**{name: value + vars(other)[name] for name, value in vars(self).items()})

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"stale": self.stale, "model_calls": sum(spend.calls for spend in self.spends)}
