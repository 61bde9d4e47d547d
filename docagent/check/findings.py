"""What the gate reports."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple


@dataclass(frozen=True)
class Finding:
    line: int
    message: str
    file: str = ""
    detail: str = ""  # A traceback, a difference in output, the real signature, or the nearest names.

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return "\n    ".join([f"{place}: {self.message}", *self.detail.splitlines()])


class Doubt(NamedTuple):
    """Why something may be no fault of a person's page."""

    why: str
    is_grave: bool = False  # It is more likely meant, or the reader's to avoid, than a fault.
    name: str = ""  # The doubt ends if the library had this name when the line was written.
    is_steady: bool = True  # Another run would give the same output.

    def spares(self, finding: Finding, passed: bool | None) -> Finding | None:
        """What to list in place of the finding, or None if that stands. `passed` is what its line used to do."""
        if passed or (passed is None and not self.is_grave):
            return None
        why = self.why if self.is_grave else f"it has long been so, and {self.why}"
        return replace(finding, message=f"{why} ({finding.message})") if why else finding


def by_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Those that say the same of one name, or of one line in the library, become the first, which lists the rest."""
    causes: dict[object, list[Finding]] = {}
    for each in findings:
        causes.setdefault(each.message if re.search(r"[`']|in the library", each.message) else each, []).append(each)
    merged = []
    for first, *rest in causes.values():
        others = "Also at " + ", ".join(f"{each.file}:{each.line}" for each in rest)
        merged.append(replace(first, detail=f"{first.detail}\n{others}".lstrip("\n")) if rest else first)
    return merged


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
    omitted: tuple[tuple[str, str], ...] = ()  # Commands with their long output, which `text` leaves out.
    skipped: tuple[Finding, ...] = ()  # Each block that was not run, and why.
    called: frozenset[str] = frozenset()  # Paths of the library's definitions that its code was seen to call.
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # By the path that `text` links, from the root.

    @property
    def passed(self) -> bool:
        return not self.findings
