"""Finds examples in the README, the documentation, example files and doc comments."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from docagent.examples import prose
from docagent.languages.api import Definition, Origin
from docagent.page import parse
from docagent.page.document import Block, Document, Mark
from docagent.repo import Repo
from docagent.survey import Survey

_UNNAMED_TAGS = {"", "default", "doctest"}  # reStructuredText seldom names a block's language.
_COMMAND = re.compile(r"\s*\$ |[\w .-]+ (?:install|add) ")
_MOST_FILES, _MOST_IN_DOC_COMMENT = 12, 2
_IN_DOC_COMMENT = (
    re.compile(r"^ *```.*\n(?P<code>(?:.*\n)+?) *```", re.MULTILINE),
    re.compile(r"(?P<code>(?:^ *>>> .*\n(?:.*\S.*\n)*\s*?)+)", re.MULTILINE),
    re.compile(r"^@example\b *(?:<caption>.*</caption>)?(?P<code>(?s:.*?))(?=^@\w|\Z)", re.MULTILINE),
    re.compile(r"^( *)(?:.*::(?: \w+)?|Examples?:|Usage:) *\n(?P<code>(?:\1 .*\n|\n)+)", re.MULTILINE),
)


@dataclass(frozen=True)
class Example:
    code: str
    origin: Origin
    file: str
    heading: str = ""
    paragraphs: tuple[str, ...] = ()  # What the authors say of it, as they wrote it. The most to the point is first.
    earlier: tuple[str, ...] = ()  # The blocks above it on its page, which it may lean on.
    earlier_headings: tuple[str, ...] = ()  # Those of the examples above it.
    subject: Definition | None = None  # The name whose doc comment holds it.


def on_pages(repo: Repo, survey: Survey) -> Iterator[Example]:
    """Page by page, in the authors' order."""
    tags = {*survey.language.tags, *_UNNAMED_TAGS}
    for (origin, file), found in groupby(survey.documented(repo), key=lambda each: each[:2]):
        if origin == "example":  # A notebook: the survey keeps none of its prose.
            continue
        page = parse(survey.text(file), PurePosixPath(file).suffix, file=file)
        earlier: list[str] = []
        headings: list[str] = []
        for _, _, block in found:
            if block.tag not in tags or block.marks & {Mark.SKIP, Mark.RAISES} or _COMMAND.match(block.code):
                continue
            if Mark.SETUP not in block.marks:
                heading, paragraphs = _surroundings(block, page)
                is_readmes_title = origin == "readme" and heading in [each.text for each in page.headings[:1]]
                heading = "" if is_readmes_title else heading
                yield Example(block.code, origin, file, heading, paragraphs, tuple(earlier), tuple(headings))
                headings.append(heading)
            earlier.append(block.code)


def in_files(survey: Survey) -> Iterator[Example]:
    comment = re.compile(r'\A\s*(?:"""(.*?)"""|/\*+(.*?)\*/)', re.DOTALL)
    for file in survey.library.examples[:_MOST_FILES]:
        text = re.sub(r"\A#!.*\n", "", survey.text(file))
        opening = comment.match(text)
        about = re.sub(r"(?m)^ *\* ?", "", opening[1] or opening[2] or "") if opening else ""
        name = " ".join(re.findall(r"[^\W\d_]+", PurePosixPath(file).stem))
        yield Example(comment.sub("", text), "example", file, name, (prose.opening(about),))


def in_doc_comments(definitions: Sequence[Definition]) -> Iterator[Example]:
    for definition in definitions:
        found = next(filter(None, (list(form.finditer(f"{definition.doc}\n")) for form in _IN_DOC_COMMENT)), [])
        codes = tuple(textwrap.dedent(each["code"]).strip() for each in found)
        about = (prose.opening(definition.doc),)
        for index, code in enumerate(codes[:_MOST_IN_DOC_COMMENT]):
            yield Example(code, "docstring", definition.file, "", about, codes[:index], subject=definition)


def _surroundings(block: Block, page: Document) -> tuple[str, tuple[str, ...]]:
    """The heading above a block, and the paragraph that leads into the block, then the one that opens its section."""
    heading = next((each for each in reversed(page.headings) if each.line < block.line), None)
    ends = [each.shown.span.stop if each.shown else each.span.stop for each in page.blocks]
    start = max([heading.line + 1 if heading else 1, *(end for end in ends if end <= block.line)])
    paragraphs = prose.paragraphs("\n".join(page.text.split("\n")[start - 1 : block.line - 1]))
    opens_section = heading is not None and start == heading.line + 1
    return heading.text if heading else "", (*paragraphs[-1:], *(paragraphs[:1] if opens_section else ()))
