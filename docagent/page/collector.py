"""Gathers a Document from either reader, and holds the rules that Markdown and reStructuredText share."""

import re
from dataclasses import replace

from docagent.page.document import Block, Document, Heading, Mark, Mention, ShownOutput
from docagent.page.file_names import is_named, suggested_name
from docagent.page.limits import MAX_PARAGRAPH
from docagent.page.markers import MARKER
from docagent.page.marks import Marking

_MARKS = re.compile(r"docagent\s*:\s*(.*)", re.IGNORECASE)
_OTHER_TOOLS_SKIP = re.compile(r"skip: next|pytest\.mark\.skip|pytest-codeblocks:skip")
_INCLUDE = re.compile(r"^ *(?:-+8<-+|\{!.*!\} *$|\{\{ ?#include |\{% ?include)", re.MULTILINE)
_PLAIN_TAGS = {"", "text", "txt", "none", "plain", "plaintext"}
_NEVER_BEFORE_OUTPUT = {*_PLAIN_TAGS, "console", "pycon", "log", "json"}  # Data, or a session with its output in it.
_FOLDER_TREE = re.compile(r"(?:[\w.-]+/|\.)(?:\n[ │├└─|`]+[\w./][\w./-]*(?: +#.*)?)+")
# Strict on purpose: "With --verbose it prints:" and "Prints something like:" promise nothing about the block above.
_OUTPUT_INTRODUCTION = re.compile(
    r"(?:(?:and|the|this|that|which|it|here|here's|is|above|code|example|program|script|running|will|should|you|"
    r"expected|produces?|gives?|get|following) )*"
    r"(?:outputs?|prints?|should see)(?: (?:is|will|be|out|the|this|following|output))*"
)
_NAME_ROLES = {"func", "meth", "class", "attr", "exc", "mod", "data", "const", "obj", "deco", "type", "code"}


class Collector:
    def __init__(self, file: str, wants_prose: bool, ours: bool = False) -> None:
        self.file = file
        self._wants_prose = wants_prose
        self._ours = ours  # Whether docagent wrote the text that is being read.
        self.blocks: list[Block] = []
        self.names: list[Mention] = []
        self.links: list[Mention] = []
        self.images: list[Mention] = []
        self.headings: list[Heading] = []
        self.anchors: set[str] = set()
        self.marking = Marking()  # For the next block.
        self._unknown_marks: list[Mention] = []
        self._unread: list[Mention] = []
        self._prose: list[str] = []  # The headings and paragraphs since the last block.
        self._paragraph = ""  # The last of them, if it is a paragraph.
        self._awaits_output = False  # The last block may still get its output.

    def wants(self, prose: str) -> bool:
        return self._wants_prose and len(prose) <= MAX_PARAGRAPH

    def comment(self, text: str, line: int) -> None:
        if marker := MARKER.match(text.strip()):
            if marker[1].lower() != "stamp":
                self._ours, self._awaits_output = marker[1].lower() != "end", False
        elif marks := _MARKS.match(text.strip()):
            self._unknown_marks += [Mention(word, line) for word in self.marking.read(marks[1])]
        elif _OTHER_TOOLS_SKIP.match(text.strip()):
            self.marking.marks.add(Mark.SKIP)

    def paragraph(self, text: str) -> None:
        self._prose.append(text)
        self._paragraph = text

    def heading(self, heading: Heading) -> None:
        self.headings.append(heading)
        self._prose.append(heading.text)
        self.end_example()

    def end_example(self) -> None:
        self.marking, self._paragraph, self._awaits_output = Marking(), "", False

    def image(self, target: str, line: int) -> None:
        self.images.append(Mention(target, line))
        self.links.append(Mention(target, line))

    def role(self, role: str, text: str, line: int) -> None:
        """A Sphinx role, as in :func:`~a.b` or {meth}`title <a.b>`."""
        if role.rpartition(":")[2] in _NAME_ROLES and not role.startswith("external"):
            self.names.append(Mention(role_target(text), line))

    def code(self, code: str, tag: str, line: int, span: range) -> None:
        tag, needs_no_mark = self.marking.language or tag, self._is_plain_output(code)
        if tag in _PLAIN_TAGS and (self.marking.output or needs_no_mark):
            tag = "output"
        if tag == "output" and self._awaits_output:
            self.blocks[-1] = replace(self.blocks[-1], shown=ShownOutput(code, line, span, needs_no_mark))
        else:
            self.blocks.append(self._block(code, tag, line, span))
        self.marking, self._prose, self._paragraph, self._awaits_output = Marking(), [], "", tag != "output"

    def outputs(self, shown: ShownOutput | None, value: ShownOutput | None) -> None:
        """What a notebook has kept for the cell just read."""
        self.blocks[-1] = replace(self.blocks[-1], shown=shown, value=value)

    def cannot_read(self, line: int, reason: str) -> None:
        if Mark.SKIP not in self.marking.marks:
            self._unread.append(Mention(reason, line))
        self.marking, self._prose, self._paragraph, self._awaits_output = Marking(), [], "", False

    def _block(self, code: str, tag: str, line: int, span: range) -> Block:
        marking, name = self.marking, self.marking.filename
        if _INCLUDE.search(code):
            marking.marks.add(Mark.SKIP)
        return Block(
            code,
            tag,
            line,
            span,
            name,
            frozenset(marking.marks),
            marking.stdin,
            before=marking.caption or self._paragraph,
            hidden_name=name is not None and not is_named(name, code, "\n".join([*self._prose, marking.caption])),
            suggested_name=None if name else suggested_name(code, tag, self._paragraph),
            group=marking.group,
            options=tuple(marking.options),
        )

    def document(self, text: str) -> Document:
        return Document(
            text,
            tuple(self.blocks),
            tuple(self.names),
            tuple(sorted(self.links, key=lambda link: link.line)),
            tuple(self.headings),
            frozenset(self.anchors),
            tuple(self._unknown_marks),
            tuple(self.images),
            tuple(self._unread),
        )

    def _is_plain_output(self, text: str) -> bool:
        """Whether a plain fence with no mark shows what the block before it prints."""
        if not self._awaits_output or len(self._prose) > 1 or self.marking.marks or self.marking.filename:
            return False
        if _OUTPUT_INTRODUCTION.fullmatch(" ".join(re.findall(r"[^\s*_:.,]+", self._paragraph.lower()))):
            return True
        code = self.blocks[-1]
        could_print = not (code.filename or Mark.SHOWN in code.marks or code.tag in _NEVER_BEFORE_OUTPUT)
        has_other_use = text.lstrip().startswith((">>>", "$ ")) or _FOLDER_TREE.fullmatch(text.strip("\n"))
        return self._ours and could_print and not has_other_use


def role_target(text: str) -> str:
    target = text[:-1].rpartition("<")[2] if text.endswith(">") and "<" in text else text
    return target.strip().lstrip("~!.")
