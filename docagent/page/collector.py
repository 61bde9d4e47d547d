"""Gathers a Document from a format's reader, and holds the rules that all formats share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from textwrap import indent

from docagent.page.document import Block, Document, Heading, Mark, Mention, Origin, ShownOutput
from docagent.page.file_names import is_named, suggested_name
from docagent.page.includes import (
    MAY_INCLUDE,
    Excerpt,
    Include,
    ReadFile,
    UnreadError,
    excerpt,
    include_in,
    one_to_a_line,
)
from docagent.page.limits import MAX_PARAGRAPH, check_nesting, check_size
from docagent.page.markers import MARKER
from docagent.page.marks import Marking
from docagent.page.site import site_of

_MARKS = re.compile(r"docagent\s*:\s*(.*)", re.IGNORECASE)
_OTHER_TOOLS_SKIP = re.compile(r"skip: next|pytest\.mark\.skip|pytest-codeblocks:skip")
_SKIPPED_RUN = re.compile(r"skip: (start|end)\b")  # Sybil's, as is clear-namespace.
_PAGE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".rest", ".txt", ".inc")
CLEANUP = "cleanup"
_TEMPLATE_TAG = re.compile(r"^(?:text)?$|html|xml|jinja|j2|django|liquid|twig|nunjucks|njk")
_PLAIN_TAGS = {"", "text", "txt", "none", "plain", "plaintext"}
_NEVER_BEFORE_OUTPUT = {*_PLAIN_TAGS, "console", "pycon", "log", "json"}  # Data, or a session with its output in it.
_FOLDER_TREE = re.compile(r"(?:[\w.-]+/|\.)(?:\n[ │├└─|`]+[\w./][\w./-]*(?: +#.*)?)+")
# Strict on purpose: "With --verbose it prints:" and "Prints something like:" promise nothing about the block above.
_OUTPUT_INTRODUCTION = re.compile(
    r"(?:(?:and|the|this|that|which|it|here|here's|is|above|code|example|program|script|running|will|should|you|"
    r"expected|produces?|gives?|get|following) )*"
    r"(?:outputs?|prints?|should see)(?: (?:is|will|be|out|the|this|following|output))*"
)
_DEFINITION_ROLES = {"func", "meth", "class", "exc", "deco"}
_NAME_ROLES = {*_DEFINITION_ROLES, "attr", "mod", "data", "const", "obj", "type", "code"}


class Collector:
    def __init__(self, file: str, wants_prose: bool, ours: bool = False, read_file: ReadFile | None = None) -> None:
        self.file = file
        self._read_file = read_file
        self._included = {(file, 1)}  # Each part of a page is read once, so pages may include one another.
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
        self._skipping = False
        self._depth = 0  # Of included pages.

    def wants(self, prose: str) -> bool:
        return self._wants_prose and len(prose) <= MAX_PARAGRAPH

    def comment(self, text: str, line: int) -> None:
        text = text.strip().strip("-").strip()  # Sybil's comments have three hyphens.
        if marker := MARKER.match(text):
            if marker[1].lower() != "stamp":
                self._ours, self._awaits_output = marker[1].lower() != "end", False
        elif marks := _MARKS.match(text):
            self._unknown_marks += [Mention(word, line) for word in self.marking.read(marks[1])]
        elif _OTHER_TOOLS_SKIP.match(text):
            self.marking.marks.add(Mark.SKIP)
        elif run := _SKIPPED_RUN.match(text):
            self._skipping = run[1] == "start"
        elif text == "doctest-skip-all":  # Astropy's
            self._skipping = True
        elif text == "clear-namespace":
            self.marking.marks.add(Mark.FRESH)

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
        if (kind := role.rpartition(":")[2]) in _NAME_ROLES and not role.startswith("external"):
            is_reference = kind in _DEFINITION_ROLES and not text.startswith("!")
            self.names.append(Mention(role_target(text), line, is_reference))

    def code(self, code: str, tag: str, line: int, span: range) -> None:
        """A block's lines may stand for other files."""
        lines = one_to_a_line(code).rstrip("\n").split("\n") if MAY_INCLUDE.search(code) and not self._ours else []
        # In a template, `{% include %}` is the example itself.
        includes = [None if "{%" in each and _TEMPLATE_TAG.search(tag) else include_in(each) for each in lines]
        if not any(includes):
            self._add(code, tag, line, span)
        elif sum(map(bool, lines)) == 1:
            self.include_code(next(filter(None, includes)), tag, span)
        else:
            with self._or_unread(span.start):
                spliced = [each for parts in map(self._spliced, lines, includes, count(line)) for each in parts]
                origins = tuple(origin for _, origin in spliced)
                self._add("".join(f"{text}\n" for text, _ in spliced), tag, line, span, origins=origins)

    def _spliced(self, text: str, include: Include | None, line: int) -> list[tuple[str, Origin]]:
        if not include:
            return [(text, (None, line))]
        found = self._excerpt(include)
        lines = indent(found.text, text.removesuffix(text.lstrip())).split("\n")[:-1]
        return [(each, (found.file, number)) for number, each in enumerate(lines, found.line)]

    @contextmanager
    def _or_unread(self, line: int) -> Iterator[None]:
        try:
            yield
        except UnreadError as reason:
            self.cannot_read(line, str(reason))

    def include_code(self, include: Include, tag: str, span: range) -> None:
        with self._or_unread(span.start):
            found = self._excerpt(include)
            if tag == "output" or self.marking.output:
                raise UnreadError(f"its output is in another file, {found.file}")
            self._add(found.text, tag or found.tag, found.line, span, found.file)

    def include(self, include: Include, span: range) -> None:
        """An include among prose: code, or a page. Of a page only the examples count, as its links start elsewhere."""
        from docagent.page.formats import format_of  # Formats report to a Collector, so they import this module.

        if not include.path.lower().endswith(_PAGE_ENDINGS):
            self.include_code(include, "", span)
            return
        with self._or_unread(span.start):
            found = self._excerpt(include)
            if (found.file, found.line) not in self._included:
                self._included.add((found.file, found.line))
                inner = Collector(found.file, wants_prose=False, read_file=self._read_file)
                inner._included, inner._depth = self._included, self._depth + 1
                check_nesting(inner._depth, self.file, span.start)
                form = format_of(self.file if found.file.endswith((".inc", ".txt")) else found.file)
                form.read("\n" * (found.line - 1) + found.text, inner)
                self.blocks += [replace(block, file=block.file or found.file, span=span) for block in inner.blocks]
                self._unread += [replace(each, line=span.start) for each in inner._unread]
            self.end_example()

    def _excerpt(self, include: Include) -> Excerpt:
        found = excerpt(include, self.file, self._read_file, self._include_folders())
        check_size(found.text, found.file)
        return found

    def _include_folders(self) -> Iterator[str]:
        """Lazy, since finding the site takes many reads."""
        if site := self._read_file and site_of(self.file, self._read_file):
            yield from site.include_folders

    def _add(
        self, code: str, tag: str, line: int, span: range, file: str | None = None, origins: tuple[Origin, ...] = ()
    ) -> None:
        tag, needs_no_mark = self.marking.language or tag, self._is_plain_output(code)
        if tag in _PLAIN_TAGS and (self.marking.output or needs_no_mark):
            tag = "output"
        if tag == "output" and (at := self._printing_block()) is not None and not file:
            block, shown = self.blocks[at], ShownOutput(code, line, span, needs_no_mark)
            marks, options = block.marks | (self.marking.marks & {Mark.SKIP}), (*block.options, *self.marking.options)
            self.blocks[at] = replace(block, shown=shown, marks=marks, options=options)
        else:
            self.blocks.append(replace(self._block(code, tag, line, span), file=file, origins=origins))
        self.marking, self._prose, self._paragraph, self._awaits_output = Marking(), [], "", tag != "output"

    def _printing_block(self) -> int | None:
        """Sphinx's `testoutput` belongs to the last code of its group, whatever stands between."""
        if not self.marking.group:
            return -1 if self._awaits_output else None
        same_group = (at for at, block in reversed(list(enumerate(self.blocks))) if block.group == self.marking.group)
        return next(same_group, None)

    def outputs(self, shown: ShownOutput | None, value: ShownOutput | None) -> None:
        """What a notebook has kept for the cell just read."""
        self.blocks[-1] = replace(self.blocks[-1], shown=shown, value=value)

    def cannot_read(self, line: int, reason: str) -> None:
        if Mark.SKIP not in self.marking.marks and not self._skipping:
            self._unread.append(Mention(reason, line))
        self.marking, self._prose, self._paragraph, self._awaits_output = Marking(), [], "", False

    def _block(self, code: str, tag: str, line: int, span: range) -> Block:
        marking, name = self.marking, self.marking.filename
        if self._skipping:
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
            above=marking.above,
            replacing=marking.replacing,
        )

    def document(self, text: str) -> Document:
        return Document(
            text,
            tuple(_in_groups(self.blocks)),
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


def _in_groups(blocks: list[Block]) -> Iterator[Block]:
    """A block of several groups, or of all (`*`), is given once for each. Cleaning up comes last."""
    named = [[name.strip() for name in block.group.split(",")] for block in blocks]
    every = sorted({"" if name == "default" else name for names in named for name in names} - {"*"}) or [""]
    for block, names in sorted(zip(blocks, named, strict=True), key=lambda pair: CLEANUP in pair[0].options):
        for name in every if "*" in names else names:
            yield replace(block, group="" if name == "default" else name) if block.group else block


def role_target(text: str) -> str:
    target = text[:-1].rpartition("<")[2] if text.endswith(">") and "<" in text else text
    return target.strip().lstrip("~!.")
