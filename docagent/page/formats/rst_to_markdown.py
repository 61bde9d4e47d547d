"""reStructuredText as Markdown. What Markdown has no way to say is carried whole, as MyST does, in `{eval-rst}`."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from docagent.page.edits import lines_of, trim
from docagent.page.formats.read_rst import ADORNMENT, KEEPS_INDENT
from docagent.page.formats.write_rst import UNDERLINES, listed
from docagent.page.limits import MAX_NESTING
from docagent.page.markdown import escape, fence, inline_code, table

_BULLET = re.compile(r"(?:[-*+]|(?P<number>\d{1,9}|#)\.)(?: +|$)")
_CODE = re.compile(rf"\.\. code-block:: ([\w+#-]+)(\n   :class: {KEEPS_INDENT})?(?:\n\n(.*))?", re.DOTALL)
_IMAGE = re.compile(r"\.\. image:: (.+)(?:\n   :alt: (.*))?")
_RUBRIC = re.compile(r"\.\. rubric:: (.+)\n   :class: h([1-6])")
_TABLE = re.compile(r"\.\. list-table::(?:\n   :header-rows: 1)?\n((?:\n   [* ] -.*)+)")
_MARKS = re.compile(r"\.\. +(docagent\s*:.*)", re.IGNORECASE)
_INLINE = re.compile(
    r"\\(?P<escaped>.)|``(?P<literal>.+?)``(?!`)|:(?P<role>[\w:+-]{1,40}):`(?P<content>(?:\\.|[^`\\])+)`"
    r"|`(?P<label>(?:\\.|[^`\\<])*)<(?P<target>[^`<>]+)>`__?"
    r"|(?P<stars>\*\*?)(?=[^\s*])(?P<stressed>(?:\\.|[^*\\])+)(?<! )(?P=stars)|[^\\`:*]+|."
)


def pieces(text: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each paragraph, list, directive and so on: its Markdown, and how the page spells it."""
    lines = [line.rstrip("\r\n") for line in lines_of(text)]
    for start, stop in pairwise([*_starts(lines), len(lines)]):
        spelled = trim("\n".join(lines[start:stop]))
        tidy = "\n".join(line.rstrip() for line in spelled.split("\n"))
        markdown = _markdown(tidy, depth) if depth < MAX_NESTING // 4 else ""
        yield markdown or fence(tidy, "{eval-rst}"), spelled


def heading_level(lines: Sequence[str]) -> int:
    """0 unless the lines are a title and its underline."""
    if len(lines) != 2 or not lines[0][:1].strip() or lines[0].startswith(".. ") or not ADORNMENT.fullmatch(lines[1]):
        return 0
    return UNDERLINES.find(lines[1][0]) + 1


def _starts(lines: Sequence[str]) -> Iterator[int]:
    """A piece takes all that is indented under it, and a list takes all its items."""
    kind = None
    for at, line in enumerate(lines):
        follows_title = at > 1 and heading_level([each.rstrip() for each in lines[at - 2 : at]])
        is_apart = not at or not lines[at - 1].strip() or follows_title or (kind == ".." and line.startswith(".."))
        if line.strip() and (kind is None or (is_apart and line[0].strip())):
            bullet = _BULLET.match(line)
            last, kind = kind, ("1." if bullet["number"] else "-") if bullet else ".." if line[:2] == ".." else ""
            if not bullet or kind != last:
                yield at


def _markdown(text: str, depth: int) -> str:
    lines = text.split("\n")
    if level := heading_level(lines):
        return f"{'#' * level} {_inline(lines[0])}"
    if text.startswith("..\n\n"):
        return textwrap.indent(_nested(textwrap.dedent(text[4:]), depth), "> ", lambda _: True).replace("> \n", ">\n")
    if text.startswith(".."):
        return _directive(text)
    if _BULLET.match(text):
        return _list(lines, depth)
    is_prose = all(line[:1].strip() and not ADORNMENT.fullmatch(line) for line in lines)
    return _inline(text) if is_prose and not text.startswith((">>>", "+-")) else ""


def _nested(text: str, depth: int) -> str:
    return "\n\n".join(markdown for markdown, _ in pieces(text, depth + 1))


def _list(lines: Sequence[str], depth: int) -> str:
    starts = [(at, bullet) for at, line in enumerate(lines) if (bullet := _BULLET.match(line))]
    bullets, bodies = [], []
    for (start, bullet), stop in zip(starts, [*(at for at, _ in starts[1:]), len(lines)], strict=True):
        bullets.append(f"{bullet['number'].replace('#', '1')}. " if bullet["number"] else "- ")
        body = textwrap.dedent(" " * bullet.end() + "\n".join(lines[start:stop])[bullet.end() :])
        bodies.append(_nested(body, depth))
    return listed(bullets, bodies)


def _directive(text: str) -> str:
    if marks := _MARKS.fullmatch(text):
        return f"<!-- {marks[1]} -->"
    if (code := _CODE.fullmatch(text)) and code[1] != "default":
        return fence(re.sub(r"(?m)^   ", "", code[3] or "") if code[2] else textwrap.dedent(code[3] or ""), code[1])
    if image := _IMAGE.fullmatch(text):
        return "![{}]({})".format(escape(image[2] or ""), _address(image[1].replace("\\ ", "%20")))
    if rubric := _RUBRIC.fullmatch(text):
        return f"{'#' * int(rubric[2])} {_inline(rubric[1])}"
    if cells := _TABLE.fullmatch(text):
        rows = [[_inline(cell) for cell in row.split("\n     -")] for row in cells[1].split("\n   * -")[1:]]
        return table(rows[0], rows[1:]) if rows else ""
    return ""


def _address(target: str) -> str:
    return re.sub(r"[()]", r"\\\g<0>", "".join(target.split()))


def _inline(text: str) -> str:
    written, plain = "", ""
    for part in _INLINE.finditer(" ".join(text.split())):
        if markup := _markup(part):
            written, plain = written + _escaped(plain, is_first=not written) + markup, ""
        else:
            plain += part["escaped"].strip() if part["escaped"] else part[0]
    return written + _escaped(plain, is_first=not written)


def _markup(part: re.Match[str]) -> str:
    if part["literal"]:
        return inline_code(part["literal"])
    if part["role"] == "literal":
        return inline_code(_unescaped(part["content"]))
    if part["role"]:
        return f"{{{part['role']}}}{inline_code(part['content'])}"
    if part["target"]:
        return f"[{_escaped(_unescaped(part['label']).strip() or part['target'])}]({_address(part['target'])})"
    if part["stars"]:
        return part["stars"] + _escaped(_unescaped(part["stressed"])) + part["stars"]
    return ""


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _escaped(text: str, *, is_first: bool = False) -> str:
    """The letters around it keep its spaces, and keep it from being taken for the start of a line."""
    return escape(f"{text}x")[:-1] if is_first else escape(f"x{text}x")[1:-1]
