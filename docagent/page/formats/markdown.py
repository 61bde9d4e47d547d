"""Markdown and MDX pages. What docagent saves reads the same on GitHub and in MkDocs, Sphinx and Docusaurus."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from docagent.page.collector import Collector
from docagent.page.edits import lines_of
from docagent.page.formats import fences, read_markdown
from docagent.page.markers import MarkedByComments, Marker
from docagent.page.syntax import block_tokens, find_markers, lines_at

_CODE_OR_ESCAPE = r"\\.|(?<!`)(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`)|(?<!`)`+"
_ADDRESS = r"\]\(<[^<>\n]*>|\]\([^\s()]*"
_PROSE_PART = re.compile(
    rf"(?P<kept>{_CODE_OR_ESCAPE}|{_ADDRESS}|<kbd>[\w +]+</kbd>)|<!--(?P<comment>.*?)-->"
    r"|<(?P<url>[A-Za-z][\w+.-]+:[^\s<>]*)>|(?P<tag></?[A-Za-z][^<>]*>)|\{|<(?! )",
    re.DOTALL,
)
_LIST_INDENT = 4  # Python-Markdown sees nothing inside an item at less.


class Markdown(MarkedByComments):
    is_mdx = False

    def read(self, text: str, page: Collector) -> None:
        read_markdown.read(text, page, mdx=self.is_mdx)

    def comment(self, text: str) -> str:
        return f"<!-- {text} -->"

    def is_title(self, line: str) -> bool:
        return line.startswith("# ")  # Behind a comment, MkDocs and Docusaurus name the page after its file.

    def markers(self, text: str, file: str) -> Iterator[Marker]:
        return find_markers(block_tokens(text, file, mdx=self.is_mdx))

    def to_markdown(self, saved: str) -> str:
        return fences.with_marks(saved)

    def from_markdown(self, markdown: str, old: str = "") -> str:
        return self._portable_prose(fences.bare(markdown), self.to_markdown(old))

    def _portable_prose(self, text: str, old: str) -> str:
        lines, tokens = lines_of(text), block_tokens(text)
        as_written = list(lines)
        is_new = True
        for index, token in enumerate(tokens):
            at = lines_at(token)
            if token.level == 0 and at:
                is_new = "\n" + "".join(as_written[at.start : at.stop]).rstrip() + "\n" not in f"\n{old}\n"
            if token.type == "html_block" or (is_new and token.type in ("paragraph_open", "heading_open", "tr_open")):
                escaped = self._escaped_block(token, "".join(lines[at.start : at.stop]), is_new)
                lines[at.start : at.stop] = [*lines_of(escaped), *[""] * len(at)][: len(at)]
            if is_new and token.level == 0 and at.start and as_written[at.start - 1].strip():
                lines[at.start - 1] += "\n"  # Python-Markdown takes a list or table here for more of the paragraph.
            if is_new and token.type == "list_item_open":
                _indent_item(lines, tokens, index)
        return "".join(lines)

    def _escaped_block(self, token: Token, text: str, is_new: bool) -> str:
        return text if token.type == "html_block" else self._escaped_prose(text)

    def _escaped_prose(self, text: str) -> str:
        """Docusaurus reads even a .md file as MDX, where `{`, `<` and a first word `import` start code."""
        text = _PROSE_PART.sub(self._escaped, text)
        return re.sub(r"\A[ie](?=mport |xport )", lambda letter: f"&#{ord(letter[0])};", text)

    def _escaped(self, part: re.Match[str]) -> str:
        if part["url"]:
            return "[{}]({})".format(re.sub(r"[\\\[\]{*_]", r"\\\g<0>", part["url"]), part["url"])
        return {"{": "\\{", "<": "&lt;"}.get(part[0], part[0])


class Mdx(Markdown):
    is_mdx = True

    def comment(self, text: str) -> str:
        return f"{{/* {text} */}}"

    def to_markdown(self, saved: str) -> str:
        lines = lines_of(saved)
        for token in block_tokens(saved, mdx=True):
            if token.markup == "{/*":
                first, last = lines_at(token)[0], lines_at(token)[-1]
                lines[first] = re.sub(r"\{\s*/\*", "<!--", lines[first], count=1)
                lines[last] = re.sub(r"\*/\s*\}", "-->", lines[last], count=1)
        return super().to_markdown("".join(lines))

    def _escaped_block(self, token: Token, text: str, is_new: bool) -> str:
        """What was on the page already is valid MDX, such as a person's component, but its comments were converted."""
        if not is_new:
            return re.sub(r"<!--(.*?)-->", lambda found: _mdx_comment(found[1]), text, flags=re.DOTALL)
        return self._escaped_prose(text)

    def _escaped(self, part: re.Match[str]) -> str:
        if part["comment"] is not None:
            return _mdx_comment(part["comment"])
        if part["tag"]:
            is_break = re.fullmatch(r"<br ?/?>", part["tag"])
            return "<br />" if is_break else part["tag"].replace("<", "&lt;").replace("{", "\\{")
        return super()._escaped(part)


def _mdx_comment(text: str) -> str:
    return "{/*" + text.replace("*/", "* /") + "*/}"


def _indent_item(lines: list[str], tokens: list[Token], index: int) -> None:
    """Moves what follows an item's first block to four columns past its bullet."""
    item = tokens[index]
    first = lines[lines_at(item).start]
    bullet = re.match(rf"( *){re.escape(item.info + item.markup)} ", first)
    for token in tokens[index + 2 :]:
        if token.level <= item.level or not bullet:
            return
        if token.level == item.level + 1 and (at := lines_at(token)):
            indent = len(lines[at.start]) - len(lines[at.start].lstrip(" "))
            more = " " * (len(bullet[1]) + _LIST_INDENT - indent)
            lines[at.start : at.stop] = [
                more + line if line.strip("\n") else line for line in lines[at.start : at.stop]
            ]
