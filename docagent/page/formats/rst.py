"""reStructuredText pages."""

import re
from collections.abc import Iterator

from docagent.page.collector import Collector
from docagent.page.edits import lines_of
from docagent.page.formats import fences, read_rst, rst_to_markdown, write_rst
from docagent.page.formats.read_rst import ADORNMENT
from docagent.page.markers import HEADING, MARKER, MarkedByComments, Marker

_MARKER = re.compile(rf"\.\. +{MARKER.pattern}(.*)", re.IGNORECASE)


class Rst(MarkedByComments):
    def read(self, text: str, page: Collector) -> None:
        read_rst.read(text, page)

    def comment(self, text: str) -> str:
        return f".. {text}"

    def markers(self, text: str, file: str) -> Iterator[Marker]:
        """An indented one is in code or in a directive, where it is only text."""
        lines = [line.rstrip() for line in lines_of(text)]
        for at, line in enumerate(lines):
            above = lines[at - 1] if at else ""
            if marker := _MARKER.match(line):
                end = next((index for index in range(at + 1, len(lines)) if lines[index][:1] != " "), len(lines))
                rest = " ".join(" ".join([marker[2], *lines[at + 1 : end]]).split())
                in_paragraph = above[:1].strip() and not above.startswith("..") and not ADORNMENT.fullmatch(above)
                yield Marker(marker[1].lower(), rest, range(at, end), not in_paragraph)
            elif not above and rst_to_markdown.heading_level(lines[at : at + 2]) == 2:
                yield Marker(HEADING, "", range(at, at + 2), True)

    def to_markdown(self, saved: str) -> str:
        return fences.with_marks("\n\n".join(markdown for markdown, _ in rst_to_markdown.pieces(saved)))

    def from_markdown(self, markdown: str, old: str = "") -> str:
        return write_rst.write(fences.bare(markdown), dict(rst_to_markdown.pieces(old)))
