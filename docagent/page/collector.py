"""Gathers a Document from either reader, and holds the rules that Markdown and reStructuredText share."""

import re
from dataclasses import replace

from docagent.page.document import Block, Document, Heading, Mark, Mention, ShownOutput
from docagent.page.limits import MAX_PARAGRAPH
from docagent.page.marks import Marking

_OUR_COMMENT = re.compile(r"docagent\s*:\s*(?!\s|begin\b|end\b|stamp\b)(.*)", re.IGNORECASE)
_OTHER_TOOLS_SKIP = re.compile(r"skip: next|pytest\.mark\.skip|pytest-codeblocks:skip")
_INCLUDE = re.compile(r"^ *(?:-+8<-+|\{!.*!\} *$|\{\{ ?#include |\{% ?include)", re.MULTILINE)
_PLAIN_TAGS = {"", "text", "txt", "none", "plain", "plaintext"}
# Strict on purpose: "With --verbose it prints:" and "Prints something like:" promise nothing about the block above.
_OUTPUT_INTRODUCTION = re.compile(
    r"(?:(?:and|the|this|that|which|it|here|here's|is|above|code|example|program|script|running|will|should|you|"
    r"expected|produces?|gives?|get|following) )*"
    r"(?:outputs?|prints?|should see)(?: (?:is|will|be|out|the|this|following|output))*"
)
_NAME_ROLES = {"func", "meth", "class", "attr", "exc", "mod", "data", "const", "obj", "deco", "type", "code"}


class Collector:
    def __init__(self, file: str, wants_prose: bool) -> None:
        self.file = file
        self._wants_prose = wants_prose
        self.blocks: list[Block] = []
        self.names: list[Mention] = []
        self.links: list[Mention] = []
        self.headings: list[Heading] = []
        self.anchors: set[str] = set()
        self.marking = Marking()  # For the next block.
        self._unknown_marks: list[Mention] = []
        self._since_block: list[str] | None = None  # The paragraphs since a block that may still get its output.

    def wants(self, prose: str) -> bool:
        return self._wants_prose and len(prose) <= MAX_PARAGRAPH

    def comment(self, text: str, line: int) -> None:
        if ours := _OUR_COMMENT.match(text.strip()):
            self._unknown_marks += [Mention(word, line) for word in self.marking.read(ours[1])]
        elif _OTHER_TOOLS_SKIP.match(text.strip()):
            self.marking.marks.add(Mark.SKIP)

    def paragraph(self, text: str) -> None:
        if self._since_block is not None:
            self._since_block.append(text)

    def heading(self, heading: Heading) -> None:
        self.headings.append(heading)
        self.marking, self._since_block = Marking(), None

    def role(self, role: str, text: str, line: int) -> None:
        """A Sphinx role, as in :func:`~a.b` or {meth}`title <a.b>`."""
        if role.rpartition(":")[2] in _NAME_ROLES and not role.startswith("external"):
            self.names.append(Mention(role_target(text), line))

    def code(self, code: str, tag: str, line: int, span: range) -> None:
        marking, self.marking = self.marking, Marking()
        is_output = tag == "output" or (tag in _PLAIN_TAGS and marking.output)
        if self._since_block is not None and (is_output or (tag in _PLAIN_TAGS and self._introduces_output())):
            self.blocks[-1] = replace(self.blocks[-1], shown=ShownOutput(code, line, span))
            self._since_block = None
            return
        if _INCLUDE.search(code):
            marking.marks.add(Mark.SKIP)
        tag = "output" if is_output else tag
        self.blocks.append(Block(code, tag, line, span, marking.filename, frozenset(marking.marks), marking.stdin))
        self._since_block = None if is_output else []

    def document(self, text: str) -> Document:
        return Document(
            text,
            tuple(self.blocks),
            tuple(self.names),
            tuple(sorted(self.links, key=lambda link: link.line)),
            tuple(self.headings),
            frozenset(self.anchors),
            tuple(self._unknown_marks),
        )

    def _introduces_output(self) -> bool:
        if not self._since_block or len(self._since_block) > 1:
            return False
        words = " ".join(re.findall(r"[^\s*_:.,]+", self._since_block[0].lower()))
        return bool(_OUTPUT_INTRODUCTION.fullmatch(words))


def role_target(text: str) -> str:
    target = text[:-1].rpartition("<")[2] if text.endswith(">") and "<" in text else text
    return target.strip().lstrip("~!.")
