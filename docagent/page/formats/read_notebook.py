"""Reads a notebook's cells as the Python that IPython would run."""

import re

from docagent.page.collector import Collector
from docagent.page.document import Mark, ShownOutput
from docagent.page.formats import ipython, read_markdown
from docagent.page.formats.notebook_json import Node

_CELL_MAGIC = re.compile(r"%%(\w+)(.*)\n?")
_WRAPPING_MAGICS = {"time", "timeit", "capture", "prun"}  # The rest of the cell is Python.
_WRITES_A_FILE = {"writefile", "file"}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_cell(cell: Node, language: str, page: Collector) -> None:
    source, kind = cell.get("source"), cell.get("cell_type").text
    if kind == "markdown":
        read_markdown.read(source.text, page, source.text_line)
    elif kind == "code" and source.text.strip():
        _read_code(cell, language, page)


def printed(cell: Node) -> ShownOutput | None:
    streams = [each.get("text") for each in cell.get("outputs").children if each.get("name").text == "stdout"]
    return _shown(streams)


def _read_code(cell: Node, language: str, page: Collector) -> None:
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
        page.outputs(printed(cell), _shown(results))


def _shown(parts: list[Node]) -> ShownOutput | None:
    text = _COLOUR.sub("", "".join(part.text for part in parts))
    if not text:
        return None
    line, text = parts[0].text_line, text.removesuffix("\n") + "\n"
    return ShownOutput(text, line, range(line, line + text.count("\n")))
