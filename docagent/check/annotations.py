"""Findings as GitHub Actions workflow commands."""

from docagent.check.findings import Finding

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def annotation(finding: Finding, level: str = "error") -> str:
    """One line, whatever the finding holds. Its file must be relative to the checkout."""
    message = f"{finding.message}\n{finding.detail}".rstrip().translate(str.maketrans(_IN_MESSAGE))
    place = f" file={finding.file.translate(str.maketrans(_IN_PROPERTY))},line={finding.line}" if finding.file else ""
    return f"::{level}{place}::{message}"
