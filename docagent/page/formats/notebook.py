"""Jupyter notebooks. docagent's cells carry `metadata.docagent`, and a section's first holds its marker there."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from docagent.page.collector import Collector
from docagent.page.document import Mark
from docagent.page.edits import Line, NewLines, numbered, with_lines
from docagent.page.formats import cells, fences, ipython, read_markdown
from docagent.page.formats.notebook_json import Node, nodes, open_notebook
from docagent.page.markers import Marked

_CELL_MAGIC = re.compile(r"%%(\w+)(.*)\n?")
_WRAPPING_MAGICS = {"time", "timeit", "capture", "prun"}  # The rest of the cell is Python.
_WRITES_A_FILE = {"writefile", "file"}
_BETWEEN_CELLS = ",\n  "
_NEW_NOTEBOOK = {
    "cells": [],
    "metadata": {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    },
    "nbformat": 4,
    "nbformat_minor": 5,
}


class Notebook:
    def read(self, text: str, page: Collector) -> None:
        notebook = open_notebook(text, page.file)
        metadata = notebook.get("metadata")
        language = metadata.get("kernelspec").get("language").text or metadata.get("language_info").get("name").text
        for marker, run in _runs(notebook.get("cells").children):
            page.comment("docagent:step" if marker else "docagent:end", run[0].line)
            for group in cells.groups(run):
                if marker and group[0].get("cell_type").text == "code" and cells.note(group[0]).value is not None:
                    page.marking.caption = group[-1].get("source").text.partition("\n")[0]  # It may name a file.
                    read_markdown.read(cells.markdown_of(group), page, cells.fence_line(group))
                else:
                    for cell in group:
                        _read_cell(cell, language.lower() or "python", page)

    def cut(self, text: str, file: str) -> list[str | Marked]:
        if not text.strip():
            return []
        parts: list[str | Marked] = []
        for marker, run in _runs(open_notebook(text, file).get("cells").children):
            spelled, line = text[run[0].start : run[-1].stop], run[0].line
            kind, _, stamp = marker.partition(" ")
            parts.append(Marked(kind, "", spelled, stamp, line, line, line, inside=spelled) if marker else spelled)
        return parts

    def join(self, parts: Sequence[str | Marked], old_text: str) -> str:
        spelled = [text for part in parts if (text := part if isinstance(part, str) else part.inside).strip()]
        keeps_frame = '"docagent"' in old_text or any(isinstance(part, str) for part in parts)
        frame = old_text if keeps_frame and old_text.strip() else _dumped(_NEW_NOTEBOOK) + "\n"
        there = open_notebook(frame, "The notebook").get("cells")
        if not there.children:
            listed = f"[\n  {_BETWEEN_CELLS.join(spelled)}\n ]" if spelled else there.spelled
            return frame[: there.start] + listed + frame[there.stop :]
        first, *others = there.children
        between = frame[first.stop : others[0].start] if others else _BETWEEN_CELLS
        return frame[: first.start] + between.join(spelled) + frame[there.children[-1].stop :]

    def filled(self, section: Marked, saved: str, stamp: str) -> Marked:
        first = next(nodes(saved))
        cell, marker = first.value, f"{section.kind} {stamp}"
        if cells.note(first).get("marker").text != marker:
            cell["metadata"] = {**cell["metadata"], "docagent": {**(cells.note(first).value or {}), "marker": marker}}
            saved = _cell(cell) + saved[first.stop :]
        return replace(section, saved=saved, stamp=stamp, inside=saved)

    def to_markdown(self, saved: str) -> str:
        return fences.with_marks("\n\n".join(filter(None, map(cells.markdown_of, cells.groups(list(nodes(saved)))))))

    def from_markdown(self, markdown: str, old: str = "") -> str:
        """Cells that say the same as before stay as they are, with whatever Jupyter added to them."""
        kept: dict[str, list[str]] = {}
        for group in cells.groups(list(nodes(old))):
            spelled = old[group[0].start : group[-1].stop]
            is_first = bool(cells.note(group[0]).get("marker").text)
            kept.setdefault(f"{is_first} {self.to_markdown(spelled)}", []).append(spelled)
        written: list[str] = []
        for index, made in enumerate(cells.from_markdown(markdown)):
            for number, cell in enumerate(made):
                cell["id"] = hashlib.sha256(f"{index} {number} {markdown}".encode(errors="replace")).hexdigest()[:8]
            spelled = _BETWEEN_CELLS.join(map(_cell, made))
            same = kept.get(f"{not index} {self.to_markdown(spelled)}")
            written.append(same.pop(0) if same else spelled)
        return _BETWEEN_CELLS.join(written)

    def lines(self, text: str) -> Iterator[Line]:
        return (line for node in _texts(text) for line in numbered(node.text, node.text_line))

    def with_lines(self, text: str, new: NewLines) -> str:
        for node in sorted(_texts(text), key=lambda node: -node.start):
            if (edited := with_lines(node.text, new, node.text_line)) != node.text:
                text = text[: node.start] + node.spelling_of(edited) + text[node.stop :]
        return text


def _read_cell(cell: Node, language: str, page: Collector) -> None:
    source, kind = cell.get("source"), cell.get("cell_type").text
    if kind == "markdown":
        read_markdown.read(source.text, page, source.text_line)
    elif kind == "code" and source.text.strip():
        _read_code(cell, language, page)


def _read_code(cell: Node, language: str, page: Collector) -> None:
    """As the Python that IPython would run."""
    source = cell.get("source")
    code, line, outputs = source.text.rstrip() + "\n", source.text_line, cell.get("outputs").children
    span = range(line, line + code.count("\n"))
    tags = [tag.text for tag in cell.get("metadata").get("tags").children]
    page.marking.marks |= ipython.marks_of(tags)
    if any(output.get("output_type").text == "error" for output in outputs):
        page.marking.marks.add(Mark.RAISES)
    if magic := _CELL_MAGIC.match(code):
        name, arguments, code, line = magic[1], magic[2].split(), code[magic.end() :], line + 1
        if name in _WRITES_A_FILE and arguments:
            page.marking.filename = page.marking.caption = arguments[-1]
            page.marking.marks.update([Mark.APPEND] if {"-a", "--append"} & set(arguments) else [])
            page.code(code, "python" if arguments[-1].endswith(".py") else "text", line, span)
            return
        if name not in _WRAPPING_MAGICS:
            page.cannot_read(span.start, f"it needs IPython's %%{name}")
            return
    as_written = code
    if language == "python":
        code = ipython.plain_python(code)
    page.marking.options.append("cell")
    if any(output.get("name").text == "stderr" for output in outputs):
        page.marking.options.append("stderr")
    page.code(code, language, line, span)
    if code == as_written and not magic and "nbval-ignore-output" not in tags:  # A magic prints things of its own.
        results = [each.get("data").get("text/plain") for each in outputs if each.get("execution_count").value]
        page.outputs(cells.printed(cell), cells.as_shown(results))


def _texts(text: str) -> Iterator[Node]:
    for cell in open_notebook(text, "The notebook").get("cells").children:
        yield cell.get("source")
        for output in cell.get("outputs").children:
            yield from (output.get("text"), output.get("data").get("text/plain"))


def _runs(all_cells: Sequence[Node]) -> Iterator[tuple[str, Sequence[Node]]]:
    """Sections with their markers, and people's cells with none. A section ends at the last cell that is docagent's."""
    markers = [cells.note(cell).get("marker").text for cell in all_cells]
    starts = [at for at, marker in enumerate(markers) if marker or not at]
    for start, stop in pairwise([*starts, len(all_cells)]):
        ours = [at for at in range(start, stop) if cells.note(all_cells[at]).value is not None]
        end = ours[-1] + 1 if markers[start] else start
        if start < end:
            yield markers[start], all_cells[start:end]
        if end < stop:
            yield "", all_cells[end:stop]


def _dumped(value: Any) -> str:
    """As Jupyter saves it."""
    return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)


def _cell(cell: Any) -> str:
    return _dumped(cell).replace("\n", "\n  ")
