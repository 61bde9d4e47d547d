"""What IPython adds to Python, in notebooks and in MyST's code cells."""

import re
from collections.abc import Iterable

from docagent.page.document import Mark

_TIMED = re.compile(r"^( *)%time +", re.MULTILINE)
_MAGIC = re.compile(r"^( *)((?:%%?[A-Za-z]|![^=\n]).*|\?{1,2}[\w.*]+|[\w.*]+\?{1,2})$", re.MULTILINE)
_MARK_OF_TAG = {
    "raises-exception": Mark.RAISES,
    "nbval-raises-exception": Mark.RAISES,
    "skip-execution": Mark.SKIP,
    "nbval-skip": Mark.SKIP,
}


def plain_python(code: str) -> str:
    """Line for line, with magics, shell commands and requests for help left as comments."""
    return _MAGIC.sub(r"\1pass  # \2", _TIMED.sub(r"\1", code))


def marks_of(tags: Iterable[str]) -> set[Mark]:
    return {_MARK_OF_TAG[tag] for tag in tags if tag in _MARK_OF_TAG}
