"""What a fence's info string, or a comment before a block, says about the block."""

import re
from dataclasses import dataclass, field

from docagent.page.document import Mark
from docagent.page.file_names import FILE_NAME

_WORD = re.compile(r"""([^\s,{}=]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s,}]*)))?""")
_INFO = re.compile(r"\{?\s*\.?([\w+#-]*)(?::(\S+))?(.*)", re.DOTALL)
_OTHER_TOOLS_MARKS = {
    **dict.fromkeys(("notest", "no-test", "no-run", "ignore"), Mark.SKIP),
    "no_run": Mark.SHOWN,
    "should_panic": Mark.RAISES,
    "compile_fail": Mark.RAISES,  # rustdoc's
}
_ESCAPES = {"n": "\n", "t": "\t"}
_SPELLINGS = {"\n": "\\n", "\t": "\\t"}
_UNSAFE = re.compile(r"""[\x00-\x1f"\\`>]|(?<=-)-|(?<=\*)/""")  # It would end a quote, a fence or a comment.


@dataclass
class Marking:
    marks: set[Mark] = field(default_factory=set)
    filename: str | None = None
    stdin: str = ""
    above: str = ""
    replacing: str = ""
    output: bool = False
    caption: str = ""
    group: str = ""
    options: list[str] = field(default_factory=list)
    language: str = ""  # The true one, where the fence gives the nearest that a site can colour.

    def read(self, words: str) -> list[str]:
        """Take in words such as `raises file=app.py`, and return those that mean nothing to docagent."""
        return [match[0] for match in _WORD.finditer(words) if not self._take(match[1].lower(), _value(match))]

    def read_info(self, info: str) -> str:
        """Take in all that follows a fence's ticks, and return the language."""
        parts = _INFO.match(info.strip())
        assert parts
        self.title(parts[2] or "")
        self.options += [word.replace('"', "").removeprefix(".") for word in self.read(parts[3])]
        if parts[1] in _OTHER_TOOLS_MARKS:  # rustdoc's fences need no language.
            self.read(parts[1])
            return ""
        return parts[1].lower()

    def words(self) -> str:
        """The inverse of `read`."""
        values = {"file": self.filename, "stdin": self.stdin, "group": self.group, "lang": self.language}
        values |= {"above": self.above, "replacing": self.replacing}
        words = [*sorted(self.marks), *(f"{key}={_quoted(value)}" for key, value in values.items() if value)]
        return " ".join([*words, "output"] if self.output else words)

    def title(self, text: str) -> None:
        """A title is a file name only if it looks like one."""
        name = text.strip().strip("`")
        if FILE_NAME.fullmatch(name):
            self.filename = self.filename or name

    def _take(self, key: str, value: str) -> bool:
        if key in (*Mark, *_OTHER_TOOLS_MARKS):
            self.marks.add(_OTHER_TOOLS_MARKS.get(key) or Mark(key))
        elif key == "test" and value.startswith("skip"):
            self.marks.add(Mark.SKIP)
        elif key == "test" and value.startswith("xfail"):  # pytest-examples
            self.marks.add(Mark.RAISES)
        elif key == "group" and value:
            self.group = value
        elif key in ("file", "filename") and value:
            self.filename = re.sub(r"\\(x[0-9a-f]{2})", _unescaped, value)
        elif key == "lang" and value:
            self.language = value.lower()
        elif key == "title":
            self.title(value)
        elif key in ("stdin", "above", "replacing"):
            setattr(self, key, re.sub(r"\\(x[0-9a-f]{2}|.)", _unescaped, value))
        elif key == "output":
            self.output = True
        else:
            return False
        return True


def _value(word: re.Match[str]) -> str:
    return word[2] or word[3] or word[4] or ""


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[1])


def _quoted(value: str) -> str:
    escaped = _UNSAFE.sub(lambda found: _SPELLINGS.get(found[0], f"\\x{ord(found[0]):02x}"), value)
    return escaped if re.fullmatch(r"[\w./-]+", escaped) else f'"{escaped}"'
