"""A step's Markdown as notebook cells, and back. Code becomes what IPython runs, and the rest stays prose."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from docagent.page import parse
from docagent.page.document import Block, Mark, ShownOutput
from docagent.page.edits import lines_of, trim
from docagent.page.formats import fences
from docagent.page.formats.notebook_json import Node
from docagent.page.markdown import fence
from docagent.page.marks import Marking

Cell = dict[str, Any]  # As nbformat defines it.

_PYTHON = ("python", "py", "python3")
_PROMPTS = {"pycon": (">>> ", "... "), "console": ("$ ", "")}
_LASTING = {"cd ": "%cd -q ", "export ": "%env "}  # `!` starts a shell of its own, which would forget these.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_WRITE = re.compile(r"\A%%writefile .*\n?")


def cannot_run(block: Block) -> str:
    """Why a notebook cannot do what the block asks of a reader, or "" if it can or need not."""
    if block.filename and (block.tag == "diff" or block.above or block.replacing):
        return "a notebook cannot apply a diff or an edit: save the whole file again"
    if block.stdin:
        return "a notebook runs with nobody to type: give the values in the code"
    return ""


def from_markdown(markdown: str) -> Iterator[list[Cell]]:
    """The cells for each stretch of prose, and for each block."""
    markdown = fences.with_marks(markdown)
    lines, done = lines_of(markdown), 0
    for block in parse(markdown, prose=False, ours=True).blocks:
        output = block.shown
        is_attached = output is not None and not "".join(lines[block.span.stop - 1 : output.span.start - 1]).strip()
        if not (made := _code_cells(block, output.text if output and is_attached else "")):
            continue
        yield from _prose("".join(lines[done : block.span.start - 1]))
        yield made
        done = (output if output and is_attached else block).span.stop - 1
    yield from _prose("".join(lines[done:])) if markdown.strip() else [[_cell("markdown", "", {})]]


def note(cell: Node) -> Node:
    return cell.get("metadata").get("docagent")


def groups(all_cells: Sequence[Node]) -> Iterator[list[Node]]:
    """The cells that `from_markdown` makes at one time, with any prose that people put beside its own."""
    group: list[Node] = []
    for cell in all_cells:
        is_prose = all(each.get("cell_type").text != "code" for each in (*group[-1:], cell))
        if group and not (is_prose or (note(cell).get("continues").value and note(group[0]).get("info").text)):
            yield group
            group = []
        group.append(cell)
    if group:
        yield group


def markdown_of(group: Sequence[Node]) -> str:
    if group[0].get("cell_type").text != "code":
        return "\n\n".join(text for cell in group if (text := trim(cell.get("source").text)))
    info, last = note(group[0]).get("info").text or "python", group[-1]
    if (tag := info.partition(" ")[0]) in _PROMPTS and not _WRITE.match(last.get("source").text):
        return fence("".join(_exchange(cell, tag) for cell in group), info)
    code, output = _WRITE.sub("", last.get("source").text), _output(last)
    return "\n\n".join([fence(code, info), *([fence(output, "text output")] if output else [])])


def fence_line(group: Sequence[Node]) -> int:
    """The line to count the group's Markdown from, so that its code has its true lines."""
    writes = [source for cell in group if _WRITE.match((source := cell.get("source")).text)]
    return writes[0].text_line if writes else group[0].get("source").text_line - 1


def printed(cell: Node) -> ShownOutput | None:
    streams = [each.get("text") for each in cell.get("outputs").children if each.get("name").text == "stdout"]
    return as_shown(streams)


def as_shown(parts: list[Node]) -> ShownOutput | None:
    text = _COLOUR.sub("", "".join(part.text for part in parts))
    if not text:
        return None
    line, text = parts[0].text_line, text.removesuffix("\n") + "\n"
    return ShownOutput(text, line, range(line, line + text.count("\n")))


def _prose(text: str) -> Iterator[list[Cell]]:
    if text.strip():
        yield [_cell("markdown", fences.bare(_unindented(trim(text))), {})]


def _unindented(text: str) -> str:
    """The rest of a list's item, after a block that became a cell, would otherwise read as code."""
    item = re.match(r"( +).*(?:\n(?:\1.*| *$))*", text, re.MULTILINE)
    return re.sub(rf"(?m)^{item[1]}", "", item[0]) + text[item.end() :] if item else text


def _code_cells(block: Block, output: str) -> list[Cell]:
    if (
        cannot_run(block)
        or block.marks & {Mark.SHOWN, Mark.SKIP, Mark.SETUP}
        or (output and (block.filename or block.tag in _PROMPTS))
    ):
        return []
    info = f"{block.tag} {Marking(set(block.marks), block.filename).words()}".strip()
    if block.filename:
        folder = posixpath.dirname(block.filename)
        sources = [f"import os\n\nos.makedirs({folder!r}, exist_ok=True)"] if folder else []
        option = "-a " if Mark.APPEND in block.marks else ""
        name = f'"{block.filename}"' if " " in block.filename else block.filename
        made = [
            _cell("code", text, {"quiet": True}) for text in (*sources, f"%%writefile {option}{name}\n{block.code}")
        ]
    elif block.tag in _PROMPTS and block.code.startswith(_PROMPTS[block.tag][0]):
        made = list(_session(block))
    elif block.tag in _PYTHON:
        is_quiet = block.shown and not output  # Its output stands further down, in the prose.
        made = [_cell("code", block.code, {"quiet": True} if is_quiet else {}, output, Mark.RAISES in block.marks)]
    else:
        return []
    for index, cell in enumerate(made):
        cell["metadata"]["docagent"] |= {"continues": True} if index else {"info": info} if info != "python" else {}
    return made


def _session(block: Block) -> Iterator[Cell]:
    prompt = _PROMPTS[block.tag][0]
    for exchange in re.split(rf"(?m)^{re.escape(prompt)}", block.code)[1:]:
        more = r"(?:\n\.\.\.(?: .*)?$)*" if block.tag == "pycon" else r"(?:(?<=\\)\n.*)*"
        _, source, output = re.split(rf"(?m)\A(.*{more})\n?", exchange, maxsplit=1)
        if block.tag == "pycon":
            source = re.sub(r"(?m)(?<=\n)\.\.\. ?", "", source)
        else:
            start = next((each for each in _LASTING if re.fullmatch(rf"{each}[\w./=:-]+", source)), "")
            source = _LASTING.get(start, "!") + source.removeprefix(start)
        raises = block.tag == "pycon" and (Mark.RAISES in block.marks or "Traceback (most recent call" in output)
        cell = _cell("code", "", {"quiet": True} if source.startswith("%") and not output else {}, output, raises)
        yield cell | {"source": lines_of(source)}


def _exchange(cell: Node, tag: str) -> str:
    source = cell.get("source").text
    if tag == "pycon":
        typed = ">>> " + "\n".join(line.rstrip() for line in source.replace("\n", "\n... ").split("\n"))
    else:
        command = next((each for each, magic in _LASTING.items() if source.startswith(magic)), "")
        typed = f"$ {command}{source.removeprefix(_LASTING.get(command, '!'))}"
    return f"{typed}\n{_output(cell, with_value=tag == 'pycon')}"


def _output(cell: Node, *, with_value: bool = False) -> str:
    """Running the notebook turns a prompt's value and an error, which docagent saves as text, into their own kinds."""
    if note(cell).get("quiet").value:
        return ""
    shown = printed(cell)
    text = shown.text.replace("\r\n", "\n") if shown else ""
    for output in cell.get("outputs").children:
        if output.get("output_type").text == "error":
            heading = "Traceback (most recent call last):\n  ...\n" if with_value else ""
            name, full_name = output.get("ename").text, note(cell).get("error").text
            name = full_name if full_name.endswith(f".{name}") else name
            text += f"{heading}{name}: {output.get('evalue').text}".removesuffix(": ") + "\n"
        elif with_value and output.get("output_type").text == "execute_result":
            text += output.get("data").get("text/plain").text + "\n"
    return text


def _cell(kind: str, source: str, ours: dict[str, object], output: str = "", raises: bool = False) -> Cell:
    if raises and (names := re.findall(r"(?m)^(\w+(?:\.\w+)+)(?::|$)", output)):
        ours = {**ours, "error": names[-1]}  # Jupyter saves an error's name without its module.
    metadata = {"docagent": ours, **({"tags": ["raises-exception"]} if raises else {})}
    cell: Cell = {"cell_type": kind, "metadata": metadata, "source": lines_of(source.removesuffix("\n"))}
    if kind == "code":
        stream = {"name": "stdout", "output_type": "stream", "text": lines_of(output)}
        cell |= {"execution_count": None, "outputs": [stream] if output else []}
    return cell
