"""One section of a page in progress, with the gate's last verdict on it."""

from dataclasses import dataclass, field

from docagent.check import Finding, Verdict
from docagent.page import parse
from docagent.page.sections import Section


@dataclass(eq=False)
class Step:
    text: str
    origin: Section | str | None = None  # What stood here on the old page.
    theirs: bool = False  # A person's text: it runs and is reported on, and is never changed.
    stale: bool = False
    changes: list[str] = field(default_factory=list)
    rewritten: bool = False
    verdict: Verdict | None = None  # None until the gate has seen it.

    @property
    def title(self) -> str:
        return next((heading.text for heading in parse(self.text).headings), "")

    @property
    def is_intro(self) -> bool:
        return not self.theirs and not any(heading.level == 2 for heading in parse(self.text).headings[:1])

    @property
    def findings(self) -> list[Finding]:
        return list(self.verdict.findings) if self.verdict else []

    @property
    def passed(self) -> bool:
        """Output shown for code that cannot run here is no fault: the gate takes it out of a new step."""
        verdict = self.verdict
        return bool(verdict and (verdict.passed or (verdict.output_only and not verdict.ran)))

    @property
    def has_example(self) -> bool:
        return bool(self.verdict and self.verdict.ran + self.verdict.not_run)

    @property
    def true_text(self) -> str:
        return self.verdict.text if self.verdict else self.text

    @property
    def outstanding(self) -> bool:
        return not self.theirs and (self.stale or not self.passed)

    @property
    def broken(self) -> bool:
        """Its code failed, so later steps may fail for want of it."""
        return not (self.theirs or self.passed or (self.verdict and self.verdict.output_only))

    def unseen_output(self) -> list[str]:
        """Output that the gate put in, and that the step's writer has not seen."""
        proposed = {(block.code, block.shown and block.shown.text) for block in parse(self.text).blocks}
        return [
            block.shown.text if block.shown else block.code
            for block in parse(self.true_text).blocks
            if (block.code, block.shown and block.shown.text) not in proposed
        ]
