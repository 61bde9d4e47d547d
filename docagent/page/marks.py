"""What a fence's info string, or a comment before a block, says about the block."""

import re
from dataclasses import dataclass, field

from docagent.page.document import Mark
from docagent.page.file_names import FILE_NAME

_WORD = re.compile(r"""([^\s,{}=]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s,}]*)))?""")
_OTHER_TOOLS_SKIP = {"notest", "no-test", "no_run", "no-run", "ignore"}
_ESCAPES = {"n": "\n", "t": "\t"}


@dataclass
class Marking:
    marks: set[Mark] = field(default_factory=set)
    filename: str | None = None
    stdin: str = ""
    output: bool = False
    caption: str = ""

    def read(self, words: str) -> list[str]:
        """Take in words such as `raises file=app.py`, and return those that mean nothing to docagent."""
        return [match[0] for match in _WORD.finditer(words) if not self._take(match[1].lower(), _value(match))]

    def title(self, text: str) -> None:
        """A title is a file name only if it looks like one."""
        name = text.strip().strip("`")
        if FILE_NAME.fullmatch(name):
            self.filename = self.filename or name

    def _take(self, key: str, value: str) -> bool:
        if key in tuple(Mark):
            self.marks.add(Mark(key))
        elif key in _OTHER_TOOLS_SKIP or (key == "test" and value.startswith("skip")):
            self.marks.add(Mark.SKIP)
        elif key in ("file", "filename") and value:
            self.filename = value
        elif key == "title":
            self.title(value)
        elif key == "stdin":
            self.stdin = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value)
        elif key == "output":
            self.output = True
        else:
            return False
        return True


def _value(word: re.Match[str]) -> str:
    return word[2] or word[3] or word[4] or ""
