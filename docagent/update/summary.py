"""What a run of `docagent tutorial` or `docagent refresh` did."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from docagent.check import Finding
from docagent.wording import counted

if TYPE_CHECKING:
    from docagent.update.writers.meter import Spend

_USE_A_MODEL = "For a tutorial that builds one project step by step, set OPENAI_API_KEY or --base-url and run again."


def billed(spends: Iterable["Spend | None"]) -> int:
    return sum(spend.usage.input + spend.usage.output for spend in spends if spend)


@dataclass(frozen=True)
class TutorialSummary:
    path: Path
    writer: str  # Empty if the page changed without one.
    written: bool = False
    files: list[Path] = field(default_factory=list)  # Written or removed: the page, and its pictures.
    diff: str = ""
    outdated: list[str] = field(default_factory=list)  # Why the page on disk is still not true.
    findings: list[Finding] = field(default_factory=list)  # In text that people wrote.
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # Each step with an example that was not run, and why.
    steps_run: int = 0
    steps_not_run: int = 0
    steps_unchecked: int = 0  # Of those not run.
    repairs: int = 0
    review: str = ""  # What came of it.
    noticed: list[str] = field(default_factory=list)  # By the writer, for the maintainer.
    public_names: int = 0
    files_read: list[str] = field(default_factory=list)
    tokens_read: int = 0
    spend: "Spend | None" = None

    @property
    def stale(self) -> bool:
        return bool(self.outdated) or (bool(self.diff) and not self.written)

    def summary(self) -> list[str]:
        name = self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path
        by = f" with the {self.writer} writer" if self.writer else ""
        if self.diff:
            headline = f"{'Wrote' if self.written else 'Would write'} {name}{by}."
        else:
            headline = f"{name} is {'out of date' if self.outdated else 'up to date'}."
        read = f"{counted(len(self.files_read), 'file')}, {self.tokens_read:,} tokens"
        others = {"checked but not run": self.steps_not_run - self.steps_unchecked, "not checked": self.steps_unchecked}
        not_run = "".join(f", {count} {state}" for state, count in others.items() if count)
        rows = [
            ("Surveyed", counted(self.public_names, "public name")),
            ("Read", read if self.files_read else ""),
            ("Steps", f"{self.steps_run} run{not_run}, {counted(self.repairs, 'repair')}"),
            *(("Not run", step) for step in self.not_run),
            ("Review", self.review),
            ("Model", str(self.spend) if self.spend else "no calls, no cost"),
            *(("Noticed", note) for note in self.noticed),
            *(("Left out", step) for step in self.left_out),
            *(("Note", note) for note in self.notes),
            *(("Stale", reason) for reason in self.outdated),
        ]
        lines = [headline, *(f"  {label:<10}{text}" for label, text in rows if text)]
        return [*lines, _USE_A_MODEL] if self.writer == "offline" and self.diff and not self.outdated else lines

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"path": str(self.path), "stale": self.stale}


@dataclass
class RefreshSummary:
    written: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # Written or removed: pages, and their pictures.
    diff: str = ""
    updated: list[Finding] = field(default_factory=list)  # The sections in the diff.
    outdated: list[Finding] = field(default_factory=list)  # Stale sections that wait for a model.
    outdated_tutorials: list[Path] = field(default_factory=list)  # Those with a step among them.
    skipped: list[str] = field(default_factory=list)  # Sections whose examples cannot run here.
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Faults in text that docagent cannot or may not mend.
    spends: list["Spend"] = field(default_factory=list)

    @property
    def stale(self) -> bool:
        """Whether a page on disk is still out of date."""
        return bool(self.outdated) or (bool(self.diff) and not self.written)

    def __add__(self, other: "RefreshSummary") -> "RefreshSummary":
        return RefreshSummary(**{name: value + vars(other)[name] for name, value in vars(self).items()})

    def as_json(self) -> dict[str, object]:
        sections = {"updated": list(map(str, self.updated)), "outdated": list(map(str, self.outdated))}
        return asdict(self) | sections | {"stale": self.stale, "model_calls": sum(spend.calls for spend in self.spends)}
