"""One section of a page in progress, with the gate's last verdict on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from docagent.check import Finding, Verdict
from docagent.check.labels import VARIES, find_labels
from docagent.page import parse
from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.sections import Section
from docagent.page.stamps import Stamp


class Hold(Enum):
    """Why a step of the old page stays as it is, whatever the gate says of it."""

    CANNOT_RUN = auto()  # Real output is never traded for an example that was not run.
    OTHER_RUNTIME = auto()  # Its output differs only because another runtime made it.
    AFTER_A_PERSONS_FAULT = auto()


@dataclass(eq=False)
class Step:
    text: str
    origin: Section | str | None = None  # What stood here on the old page.
    author: Author = Author.DOCAGENT
    stamp: Stamp = field(default_factory=Stamp)  # The origin's, in today's format.
    computed: bool = False  # Its code comes from the survey, and is nothing to run.
    original: str = ""  # In a translation, the step whose code and output it must have.
    stale: str = ""  # Why it is to be written again, even if it passes.
    doubt: str = ""  # In place of `stale`, where the prose is a person's.
    changes: list[str] = field(default_factory=list)  # Names that it uses, whose signature or docstring changed.
    hold: Hold | None = None
    never_ran: bool = False  # The page says so, and its prose was written for code with no output.
    rewritten: bool = False
    before: "Step | None" = None  # What is put back if the rewritten step never passes.
    predicted: bool = True  # Its writer gave its output without having seen it run.
    verdict: Verdict | None = None  # None until the gate has seen it.
    blocked: bool = False  # It may fail, or print something else, only because an earlier step failed.

    @property
    def title(self) -> str:
        return next((heading.text for heading in parse(self.text or self.original).headings), "")

    @property
    def theirs(self) -> bool:
        """A person's text runs and is reported on, and is never changed."""
        return self.author is Author.PERSON

    @property
    def is_intro(self) -> bool:
        return not self.theirs and not any(heading.level == 2 for heading in parse(self.text).headings[:1])

    @property
    def true_text(self) -> str:
        return self.verdict.text if self.verdict else self.text

    @property
    def has_example(self) -> bool:
        return bool(self.verdict and self.verdict.ran + self.verdict.not_run)

    @property
    def ran(self) -> bool:
        return bool(self.verdict and self.verdict.ran)

    @property
    def findings(self) -> list[Finding]:
        """Those that a writer can mend."""
        theirs = self.persons_findings
        return [each for each in self.verdict.findings if each not in theirs] if self.verdict else []

    @property
    def persons_findings(self) -> list[Finding]:
        findings = list(self.verdict.findings) if self.verdict else []
        if self.author is Author.DOCAGENT:
            # A translation's code is its original's to answer for.
            return [each for each in findings if self.original and self.is_code(each.line)]
        if self.theirs or self.computed or self.original:
            return findings
        return [each for each in findings if not self.is_code(each.line)]

    @property
    def output_changed(self) -> bool:
        """Whether the gate put in, corrected or removed output."""
        return checksums(self.true_text).code != checksums(self.text).code

    @property
    def output_removed(self) -> bool:
        return bool(self.verdict and self.verdict.output_removed)

    @property
    def broken(self) -> bool:
        """Its code failed, so later steps may fail for want of it."""
        if not self.verdict or self.verdict.output_only:
            return False
        if not self.theirs:
            return bool(self.findings)
        blocks = parse(self.text, prose=False).blocks
        return any(finding.line in block.span for finding in self.verdict.findings for block in blocks)

    @property
    def passed(self) -> bool:
        if not self.verdict:
            return self.computed
        if self.broken:
            return False
        if self.author is Author.BOTH or self.output_removed or self.computed or self.original:
            return True
        prints_more = bool(self.origin) and not self.rewritten and self.output_changed and not self.never_ran
        only_redrawn = self.verdict.output_only and not self.output_changed  # No writer sees a picture.
        return (self.verdict.passed or only_redrawn) and not prints_more

    @property
    def outstanding(self) -> bool:
        return not (self.theirs or self.hold) and (bool(self.stale) or not self.passed)

    @property
    def is_current(self) -> bool:
        """Whether what the gate made of the step is what the page is to show."""
        return not (self.theirs or self.hold or self.outstanding or (self.blocked and not self.rewritten))

    @property
    def pictures(self) -> Mapping[str, bytes]:
        """Those to keep beside the page. A translation links its original's."""
        return self.verdict.pictures if self.verdict and self.is_current and not self.original else {}

    @property
    def reason(self) -> str:
        """Why it is outstanding."""
        if self.stale or self.passed:
            return self.stale
        return self.findings[0].message.splitlines()[0] if self.findings else "it prints something new"

    def is_code(self, line: int) -> bool:
        blocks = parse(self.text, prose=False).blocks
        return any(line in block.span or (block.shown and line in block.shown.span) for block in blocks)

    @property
    def added_note(self) -> str:
        """The note that output varies, if the gate put it in."""
        lines = self.true_text.split("\n")
        notes = (lines[span.start - 1].strip() for kind, span in find_labels(self.true_text) if kind == VARIES)
        return next((note for note in notes if note not in self.text), "")

    def unseen_output(self) -> list[str]:
        """Output that the gate put in, and that the step's writer has not seen."""
        proposed = {(block.code, block.shown and block.shown.text) for block in parse(self.text).blocks}
        return [
            block.shown.text if block.shown else block.code
            for block in parse(self.true_text).blocks
            if (block.code, block.shown and block.shown.text) not in proposed
        ]
