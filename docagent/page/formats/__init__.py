"""The kinds of page. Writers and the gate work in Markdown, and a format stands between that and the file."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from docagent.page.collector import Collector
from docagent.page.edits import Line, NewLines
from docagent.page.markers import Marked


class Format(Protocol):
    def read(self, text: str, page: Collector) -> None:
        """Report what the page holds, at its own lines."""

    def cut(self, text: str, file: str) -> list[str | Marked]:
        """People's text and docagent's sections, as the page spells them."""

    def join(self, parts: Sequence[str | Marked], old_text: str) -> str:
        """The inverse of `cut`."""

    def filled(self, section: Marked, saved: str, stamp: str) -> Marked:
        """The section with another body and stamp."""

    def to_markdown(self, saved: str) -> str:
        """Markdown whose fences carry their marks, as in `python raises` and `text output`."""

    def from_markdown(self, markdown: str, old: str = "") -> str:
        """Prose that `old`, the body so far, already holds keeps its spelling, since a person may have written it."""

    def lines(self, text: str) -> Iterator[Line]:
        """As their author typed them, with the numbers that `read` reports."""

    def with_lines(self, text: str, new: NewLines) -> str:
        """No other line changes."""


def format_of(file: str) -> Format:
    """By the name's ending. Any other is Markdown."""
    name = file.lower()
    if name.endswith(".ipynb"):
        from docagent.page.formats.notebook import Notebook

        return Notebook()
    if name.endswith((".rst", ".rest", ".txt")):
        from docagent.page.formats.rst import Rst

        return Rst()
    from docagent.page.formats.markdown import Markdown, Mdx

    return Mdx() if name.endswith(".mdx") else Markdown()
