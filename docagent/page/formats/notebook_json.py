"""Where things stand in a notebook's JSON, so that a finding has a line and an edit leaves the rest alone."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from docagent.errors import InputError
from docagent.page.edits import lines_of

_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Node:
    """A JSON value, and its place in the file."""

    file_text: str
    start: int
    stop: int
    line: int
    value: Any

    @property
    def spelled(self) -> str:
        return self.file_text[self.start : self.stop]

    @cached_property
    def children(self) -> list["Node"]:
        """A list's items, or an object's keys and values by turns."""
        return list(nodes(self.file_text, self.start + 1, self.line)) if isinstance(self.value, list | dict) else []

    def get(self, key: str) -> "Node":
        """What is missing is a node with no value."""
        pairs = zip(self.children[::2], self.children[1::2], strict=True) if isinstance(self.value, dict) else ()
        missing = Node(self.file_text, self.start, self.start, self.line, None)
        return next((value for name, value in pairs if name.value == key), missing)

    @property
    def text(self) -> str:
        """A notebook keeps text as one string, or as a list of lines."""
        parts = self.value if isinstance(self.value, list) else [self.value]
        return "".join(part for part in parts if isinstance(part, str))

    @property
    def text_line(self) -> int:
        return self.children[0].line if self.children else self.line

    def spelling_of(self, text: str) -> str:
        """Other text, in the same layout."""
        if not self.children:
            return json.dumps(text, ensure_ascii=False)
        first, last = self.children[0], self.children[-1]
        old = {child.text: child.spelled for child in self.children}
        lines = (old.get(line) or json.dumps(line, ensure_ascii=False) for line in lines_of(text))
        between = "," + self.file_text[self.start + 1 : first.start]
        return self.file_text[self.start : first.start] + between.join(lines) + self.file_text[last.stop : self.stop]


def nodes(text: str, at: int = 0, line: int = 1) -> Iterator[Node]:
    """The values that follow one another from `at`, which is on `line`."""
    counted = at
    while (gap := _BETWEEN.match(text, at)) and text[gap.end() : gap.end() + 1] not in ("", "]", "}"):
        value, at = _DECODER.raw_decode(text, gap.end())
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        yield Node(text, gap.end(), at, line, value)


def open_notebook(text: str, file: str) -> Node:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON, as a notebook must be: {error}. Mend or restore it.") from error
    notebook = next(nodes(text))
    if not isinstance(notebook.get("cells").value, list):
        raise InputError(f"{file} has no list of cells. Save it with Jupyter, in notebook format 4.")
    return notebook
