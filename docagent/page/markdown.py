"""Writing Markdown, so that other people's text stays text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from docagent.page.collector import role_target
from docagent.page.edits import lines_of
from docagent.page.markers import HEADING
from docagent.page.syntax import COMMENT, block_tokens, find_markers, lines_at

_MARKUP = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=-]|!!!|\?\?\?))")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DOCSTRING_CODE = re.compile(
    r"(:[\w:]{1,40}:|\{[\w:]{1,40}\})?(`{1,2})([^`]+)\2(?!`)_{0,2}|\{@link(?:code|plain)? ([^{}\s|]+)[^{}]*\}"
)
_WRAPPED_PAGE = re.compile(
    r"\s*(`{3,}|~{3,})(?:markdown|md|(?=\s*\n#+ ))[ \t]*\n(.*)\n\1\s*", re.DOTALL | re.IGNORECASE
)
_PROBE = "<!---->\n"


def fence(code: str, info: str = "") -> str:
    ticks = "`" * max(3, _longest_ticks(code) + 1)
    return f"{ticks}{info}\n{code.rstrip(chr(10))}\n{ticks}"


def escape(text: str) -> str:
    """Repository text as one inert line of prose, or as a table cell."""
    return _guard_start(_escape_inline(_one_line(text)))


def inline_code(text: str) -> str:
    text = _one_line(text)
    ticks = "`" * (_longest_ticks(text) + 1)
    padding = " " if "`" in text[:1] + text[-1:] else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def docstring_prose(text: str) -> str:
    """Like `escape`, but what a docstring marks as code, in Markdown, Sphinx or JSDoc, becomes inline code."""
    text, pieces, done = _one_line(text), [], 0
    for code in _DOCSTRING_CODE.finditer(text):
        name = role_target(code[3]) if code[1] else code[3] or code[4]
        pieces += [_escape_inline(text[done : code.start()]) or (" " if done else ""), inline_code(name)]
        done = code.end()
    return _guard_start("".join(pieces) + _escape_inline(text[done:]))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells are Markdown already. They are not padded, so one longer cell changes one line of a diff."""
    cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def split_steps(text: str) -> list[str]:
    """Cut at level-2 headings. What precedes the first is an item too."""
    if wrapped := _WRAPPED_PAGE.fullmatch(text):
        text = wrapped[2]
    lines = lines_of(text)
    starts = [
        lines_at(token).start
        for token in block_tokens(text)
        if (token.type, token.tag, token.level) == ("heading_open", "h2", 0)
    ]
    steps = ("".join(lines[start:end]).strip() for start, end in pairwise([0, *starts, len(lines)]))
    return [step for step in steps if step]


def defuse(text: str) -> str:
    """Text that is safe inside a section: it holds no marker or stamp, and leaves no fence or HTML open."""
    while (safer := _defuse_once(text)) != text:
        text = safer
    return text


def _defuse_once(text: str) -> str:
    """Reads the text between two comments, as it will stand on the page, and mends what that shows."""
    lines = [_PROBE, "\n", *lines_of(text)]
    tokens = block_tokens("".join(lines) + "\n\n" + _PROBE)
    last = tokens[-1]
    if last.type == "fence":
        return f"{text.rstrip()}\n{last.markup}"
    if last.content != _PROBE:
        lines[lines_at(last).start] = lines[lines_at(last).start].replace("<", "&lt;", 1)
        return "".join(lines[2:])
    for marker in (each for each in find_markers(tokens) if each.word != HEADING):
        lines[marker.lines.start] = lines[marker.lines.start].replace("<!--", "&lt;!--")
    for token in tokens:
        if token.type == "html_block" and not all(closed for _, closed in COMMENT.findall(token.content)):
            for index in lines_at(token):
                lines[index : index + 1] = [line.replace("<!--", "&lt;!--") for line in lines[index : index + 1]]
    return "".join(lines[2:])


def _one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _escape_inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _guard_start(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", text)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
