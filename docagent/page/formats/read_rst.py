"""Reads reStructuredText as Sphinx projects write it.

It goes by indentation instead of using docutils, which drops the body of every directive that it does not know,
loses exact lines inside nested blocks, and is far too slow for a large manual.
"""

import re
from itertools import takewhile
from textwrap import dedent

from docagent.page.collector import CLEANUP, Collector
from docagent.page.document import Heading, Mark, Mention
from docagent.page.formats import ipython
from docagent.page.includes import Include
from docagent.page.marks import Marking

# Each with its language, or "" where the argument gives it.
CODE_DIRECTIVES = {
    "code": "",
    "code-block": "",
    "code-cell": "",
    "code-tab": "",
    "sourcecode": "",
    "doctest": "pycon",
    "testcode": "python",
    "testsetup": "python",
    "testcleanup": "python",
    "testoutput": "output",
    "jupyter-execute": "python",
    "plot": "default",
    "ipython": "",
}
INCLUDE_DIRECTIVES = {"include", "literalinclude"}
# Their bodies are neither prose nor examples.
OPAQUE_DIRECTIVES = {
    *("autosummary", "csv-table", "digraph", "graphviz", "index", "math", "mermaid"),
    *("parsed-literal", "productionlist", "raw", "toctree"),
}

KEEPS_INDENT = "indented"  # The class of a block of docagent's whose every line is indented.

_CELLS = {"code-cell", "jupyter-execute"}
_AUTODOC = {"autofunction", "autoclass", "autoexception", "autodata", "autodecorator"}
_BULLETS = re.compile(r" *(?:(?:[-*+]|\d{1,3}[.)]|#\.) +)+(?=\S)")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?([\w.+-]+(?::[\w.+-]+)*) ?::(?: +(.*))?")
_TARGET = re.compile(r"\.\. +_(`[^`]+`|[^:]+):(?: +(.*))?")
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*))?")
ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}")
_INLINE = re.compile(
    r"``(?P<literal>.{1,500}?)``(?!`)|(?::(?P<role>[\w:+-]{1,40}):)?`(?P<text>[^`]+)`(?P<link>_)?", re.S
)
_HIDDEN_CODE = re.compile(r"docagent\s*:\s*setup\b|invisible-code-block:", re.IGNORECASE)
_LIKE_PYTHON = re.compile(r"^ *(?:import \w|from \S+ import |(?:async )?def \w|class \w|@\w|[\w.]+ = |[\w.]+\()", re.M)


def read(text: str, page: Collector, first_line: int = 1) -> None:
    _Reader(text, page, first_line).read()


def code_directive(page: Collector, name: str, argument: str, body: list[str], span: range, default: str = "") -> None:
    """`body` holds the lines after the directive's own, options included. MyST writes the same thing in a fence."""
    options, start = _options(body)
    _mark(page.marking, name, argument, options)
    code = dedent("\n".join(body[start:])).rstrip() + "\n"
    if options.get("class") == KEEPS_INDENT:
        code = "".join(f"{line[_indent(body[0]) :]}\n" for line in body[start:])
    tag = CODE_DIRECTIVES[name] or argument.partition(" ")[0].lower() or default
    if name in _CELLS and tag in ("", "python", "ipython", "ipython3"):
        code, tag = ipython.plain_python(code), "python"
        page.marking.options.append("cell")
    if name == "ipython":
        page.cannot_read(span.start, "it needs IPython's Sphinx extension")
    elif name == "plot" and argument:
        page.include_code(Include(argument.partition(" ")[0]), "", span)
    else:
        page.code(code, _guess_language(code) if tag == "default" else tag, span.start + 1 + start, span)


def include_directive(page: Collector, name: str, argument: str, body: list[str], span: range) -> None:
    options, _ = _options(body)
    _mark(page.marking, name, argument, options)
    include = Include(argument, options)
    if name == "literalinclude" or {"literal", "code"} & options.keys():
        page.include_code(include, (options.get("language") or options.get("code", "")).lower(), span)
    elif not argument.startswith("<"):  # docutils' own tables of characters.
        page.include(include, span)


def _options(body: list[str]) -> tuple[dict[str, str], int]:
    """With the index at which the content starts. MyST may set the options between two lines of hyphens."""
    options = {}
    in_yaml = body[:1] == ["---"] and "---" in body[1:]
    start = body.index("---", 1) + 1 if in_yaml else 0
    lines = (f":{line}" for line in body[1 : start - 1]) if in_yaml else takewhile(_OPTION.fullmatch, body)
    for option in filter(None, map(_OPTION.fullmatch, lines)):
        options[option[1]] = re.sub(r"""^(["'])(.*)\1$""", r"\2", option[2] or "")
        start += not in_yaml
    while start < len(body) and not body[start].strip():
        start += 1
    return options, start


def _mark(marking: Marking, name: str, argument: str, options: dict[str, str]) -> None:
    marking.caption = options.get("caption", "")
    marking.title(marking.caption)
    marking.marks |= ipython.marks_of(re.findall(r"[\w-]+", options.get("tags", "")))
    marking.options += re.findall(r"[+-]\w+", options.get("options", ""))
    if name in ("testsetup", "testcleanup") or (name != "testoutput" and "hide" in options):
        marking.marks.add(Mark.SETUP)
    if "skipif" in options or "+SKIP" in marking.options:
        marking.marks.add(Mark.SKIP)
    if "raises" in options:
        marking.marks.add(Mark.RAISES)
    if "pyversion" in options:
        marking.options.append(f"pyversion={options['pyversion']}")
    if name == "testcleanup":
        marking.options.append(CLEANUP)
    if name.startswith(("test", "doctest")):
        marking.group = argument


def _guess_language(code: str) -> str:
    """Sphinx's default: Python if it reads as Python."""
    if code.startswith(">>>"):
        return "pycon"
    if code.startswith("$ "):
        return "console"
    return "python" if _LIKE_PYTHON.search(code) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


class _Reader:
    """Each method takes the index of a construct's first line and returns the index after its last."""

    def __init__(self, text: str, page: Collector, first_line: int) -> None:
        self.as_typed = [line.rstrip() for line in text.split("\n")]
        self.lines = [line.expandtabs() for line in self.as_typed]
        self.page = page
        self.first_line = first_line
        self.highlight = "default"
        self.module = ""
        self.heading_styles: list[tuple[str, bool]] = []

    def read(self) -> None:
        at = 0
        while at < len(self.lines):
            at = self._construct(at) if self.lines[at] else at + 1

    def _construct(self, at: int) -> int:
        if after_heading := self._heading(at):
            return after_heading
        if bullets := _BULLETS.match(self.lines[at]):
            self.lines[at] = " " * bullets.end() + self.lines[at][bullets.end() :]
        text = self.lines[at].lstrip(" ")
        if directive := _DIRECTIVE.fullmatch(text):
            return self._directive(at, directive[1].lower(), directive[2] or "")
        if text == ".." or text.startswith(".. "):
            return self._target_or_comment(at, text)
        if text.startswith(">>>"):
            return self._code(at, self._end_of_run(at), "pycon")
        return self._paragraph(at)

    def _heading(self, at: int) -> int | None:
        overlined = bool(ADORNMENT.fullmatch(self.lines[at]))
        title, underline, *_ = [*self.lines[at + overlined : at + overlined + 2], "", ""]
        if not title or not ADORNMENT.fullmatch(underline):
            return None
        if (style := (underline[0], overlined)) not in self.heading_styles:
            self.heading_styles.append(style)
        line = self.first_line + at + overlined
        self._inline(title, line)
        self.page.heading(Heading(title.strip().replace("``", ""), self.heading_styles.index(style) + 1, line))
        self._anchor(title)
        return at + overlined + 2

    def _directive(self, at: int, name: str, argument: str) -> int:
        line = self.first_line + at
        end = self._end_of_body(at)
        span = range(line, self.first_line + end)
        if name in CODE_DIRECTIVES:
            # Tabs behind a margin of spaces are the code's own, as in Go or a Makefile.
            body = [line if line.startswith(" ") else line.expandtabs() for line in self.as_typed[at + 1 : end]]
            code_directive(self.page, name, argument, body, span, self.highlight)
            return end
        if name in INCLUDE_DIRECTIVES:
            include_directive(self.page, name, argument, self.lines[at + 1 : end], span)
            return end
        self._autodoc(at, name, argument)
        if name in OPAQUE_DIRECTIVES:
            return end
        if name == "rubric":
            self.page.end_example()
        elif name in ("doctest-skip", "doctest-remote-data"):  # Astropy's
            self.page.marking.marks.add(Mark.SKIP)
        elif name == "highlight":
            self.highlight = argument.lower()
        elif name in ("image", "figure"):
            self.page.image(argument.replace("\\ ", " "), line)
        elif argument.endswith("::"):  # An admonition whose text starts on its own line.
            return self._literal(at + 1, _indent(self.lines[at]) + len(".. "))
        self._inline(argument, line)
        return at + 1

    def _autodoc(self, at: int, name: str, argument: str) -> None:
        if name.removeprefix("py:") in ("module", "currentmodule", "automodule"):
            self.module = "" if argument == "None" else argument
        elif name == "autosummary":
            for index in range(at + 1, self._end_of_body(at)):
                self._documented(self.lines[index].strip().lstrip("~"), self.first_line + index)
        elif name in _AUTODOC:
            self._documented(argument.partition("(")[0], self.first_line + at)

    def _documented(self, name: str, line: int) -> None:
        """Sphinx imports this name, from the current module unless it gives its own."""
        if re.fullmatch(r"[\w.]+", name):
            self.page.names.append(Mention(f"{self.module}.{name}" if self.module and "." not in name else name, line))

    def _target_or_comment(self, at: int, text: str) -> int:
        end, line, comment = self._end_of_body(at), self.first_line + at, text[2:].strip()
        if target := _TARGET.fullmatch(text):
            self._anchor(target[1])
            if target[2] and not target[2].endswith("_"):
                self.page.links.append(Mention(target[2], line))
            return end
        if not comment and not any(self.lines[at + 1 : at + 2]):  # An empty comment ends here; a quote may follow.
            return at + 1
        self.page.comment(comment, line)
        if _HIDDEN_CODE.match(comment) and end > at + 1:
            self.page.marking.marks.add(Mark.SETUP)
            start = self._next_text(at + 1)
            return start if _DIRECTIVE.fullmatch(self.lines[start].strip()) else self._code(start, end, "python")
        return end

    def _paragraph(self, at: int) -> int:
        end, indent = at + 1, _indent(self.lines[at])
        while end < len(self.lines) and self.lines[end] and _indent(self.lines[end]) == indent:
            if self.lines[end].lstrip().startswith(">>> "):  # doctest needs no blank line before a session.
                break
            end += 1
        text = "\n".join(self.lines[at:end])
        self.page.paragraph(text)
        self._inline(text, self.first_line + at)
        return self._literal(end, indent) if text.endswith("::") else end

    def _literal(self, at: int, indent: int) -> int:
        start, end = self._next_text(at), self._end_of_body(at - 1, indent)
        return self._code(start, end, self.highlight) if start < end else at

    def _code(self, start: int, end: int, tag: str) -> int:
        code = dedent("\n".join(self.lines[start:end])) + "\n"
        span = range(self.first_line + start, self.first_line + end)
        self.page.code(code, _guess_language(code) if tag == "default" else tag, span.start, span)
        return end

    def _inline(self, text: str, first_line: int) -> None:
        if not self.page.wants(text) or "`" not in text:
            return
        for found in _INLINE.finditer(text):
            line = first_line + text.count("\n", 0, found.start())
            content = " ".join((found["literal"] or found["text"]).split())
            if found["literal"]:
                self.page.names.append(Mention(content, line))
            elif found["role"]:
                self.page.role(found["role"], content, line)
            elif found["link"] and content.endswith(">") and not content.endswith("_>"):
                self.page.links.append(Mention(content[:-1].rpartition("<")[2].replace(" ", ""), line))

    def _anchor(self, name: str) -> None:
        self.page.anchors.add("-".join(re.findall(r"[^\W_]+", name.lower())))

    def _next_text(self, at: int) -> int:
        return next((index for index in range(at, len(self.lines)) if self.lines[index]), len(self.lines))

    def _end_of_run(self, at: int) -> int:
        return next((index for index in range(at, len(self.lines)) if not self.lines[index]), len(self.lines))

    def _end_of_body(self, at: int, indent: int | None = None) -> int:
        """The index after the last line that is indented under line `at`."""
        indent = _indent(self.lines[at]) if indent is None else indent
        end = at + 1
        for index in range(at + 1, len(self.lines)):
            if self.lines[index]:
                if _indent(self.lines[index]) <= indent:
                    break
                end = index + 1
        return end
