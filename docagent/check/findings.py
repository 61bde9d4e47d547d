"""What the gate reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    line: int
    message: str
    file: str = ""
    detail: str = ""  # A traceback, a difference in output, the real signature, or the nearest names.

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return "\n    ".join([f"{place}: {self.message}", *self.detail.splitlines()])


@dataclass(frozen=True)
class Verdict:
    text: str  # The step with its true output, and the labels that are due.
    findings: tuple[Finding, ...] = ()  # Their lines count within the step.
    ran: int = 0
    not_run: int = 0
    unchecked: int = 0  # Of those not run, the ones that nothing checked either.
    printed: bool = False
    output_only: bool = False  # Its only fault is shown output that differs, which `text` corrects.
    blocked: bool = False  # It fails, or prints something else, only because an earlier step failed.
    unseen: tuple[str, ...] = ()  # Output in `text` that the step did not show, or only as `...`.
    output_removed: bool = False  # It showed output for code that cannot run here, and `text` does not.
    omitted: tuple[str, ...] = ()  # The long output of commands, which `text` leaves out.
    skipped: tuple[Finding, ...] = ()  # Each block that was not run, and why.
    called: frozenset[str] = frozenset()  # Paths of the library's definitions that its code was seen to call.
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # By the path that `text` links, from the root.

    @property
    def passed(self) -> bool:
        return not self.findings
