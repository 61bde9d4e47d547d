"""What a run of `docagent tutorial` did."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from docagent.check import Finding
from docagent.update.writers.meter import Spend
from docagent.wording import counted


@dataclass(frozen=True)
class TutorialSummary:
    path: Path
    writer: str
    written: bool = False
    diff: str = ""
    outdated: list[str] = field(default_factory=list)  # Why the page on disk is still not true.
    findings: list[Finding] = field(default_factory=list)  # In text that people wrote.
    left_out: list[str] = field(default_factory=list)
    steps_run: int = 0
    steps_not_run: int = 0
    repairs: int = 0
    review: str = ""
    noticed: list[str] = field(default_factory=list)  # Faults that the model reports in the README or the library.
    public_names: int = 0
    files_read: list[str] = field(default_factory=list)
    tokens_read: int = 0
    spend: Spend | None = None

    @property
    def stale(self) -> bool:
        return bool(self.outdated) or (bool(self.diff) and not self.written)

    def summary(self) -> list[str]:
        name = self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path
        if self.written:
            headline = f"Wrote {name} with the {self.writer} writer."
        elif self.diff:
            headline = f"Would write {name} with the {self.writer} writer."
        else:
            headline = f"{name} is {'out of date' if self.outdated else 'up to date'}."
        read = f"{counted(len(self.files_read), 'file')}, {self.tokens_read:,} tokens"
        not_run = f", {self.steps_not_run} checked but not run" if self.steps_not_run else ""
        rows = [
            ("Surveyed", counted(self.public_names, "public name")),
            ("Read", read if self.files_read else ""),
            ("Steps", f"{self.steps_run} run{not_run}, {counted(self.repairs, 'repair')}"),
            ("Review", self.review),
            ("Model", str(self.spend) if self.spend and self.spend.calls else "no calls, no cost"),
            *(("Noticed", note) for note in self.noticed),
            *(("Left out", step) for step in self.left_out),
            *(("Stale", reason) for reason in self.outdated),
        ]
        return [headline, *(f"  {label:<10}{text}" for label, text in rows if text)]

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"path": str(self.path), "stale": self.stale}
