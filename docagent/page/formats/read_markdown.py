"""Reads Markdown as GitHub, MkDocs and MyST pages write it."""

import html
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from textwrap import dedent
from typing import Any

from markdown_it.token import Token

from docagent.page.collector import Collector
from docagent.page.document import Heading, Mark, Mention
from docagent.page.formats import read_rst
from docagent.page.includes import MAY_INCLUDE, Include, include_in, one_to_a_line
from docagent.page.limits import check_nesting
from docagent.page.syntax import COMMENT, ROLE, block_tokens, inline_tokens, lines_at

_SYBILS_HIDDEN_CODE = re.compile(r"[-\s]*invisible-code-block: *(\w+) *\n(.*?)[-\s]*\Z", re.DOTALL)
_COMPONENT_END = re.compile(r"\s*</[A-Z][a-z][\w.]*>")
_CODE_IN_MARKUP = re.compile(r"<(?:CodeBlock\b|Code\s[^<>]*\bcode=|pre\s[^<>]*\blang=|code\s[^<>]*language-)")
_HIDDEN_CODE = re.compile(r"\s*docagent\s*:\s*setup\b", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}\s*(.*)")
_RUNNABLE_CELLS = {"python", "r", "js", "bash"}  # Quarto's ```{python} is a language, not a directive.
_HTML_TAG = re.compile(r"<[A-Za-z][^<>]*>")
_HTML_ATTRIBUTE = re.compile(r"""\s(id|name|href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_MKDOCSTRINGS = re.compile(r"::: +(\w+(?:\.\w+)+)$", re.MULTILINE)
_OWN_ANCHOR = re.compile(r"\{:? *#([\w.:-]+)[^{}]*\}|^\(([\w.:-]+)\)=$", re.MULTILINE)


def read(text: str, page: Collector, first_line: int = 1, *, mdx: bool = False) -> None:
    _Reader(page, first_line, mdx).read(text)


def is_directive(info: str) -> bool:
    directive = _DIRECTIVE.fullmatch(info.strip())
    return directive is not None and directive[1] not in _RUNNABLE_CELLS


@dataclass
class _Reader:
    page: Collector
    first_line: int = 1
    mdx: bool = False
    depth: int = 0
    hidden: bool = False
    env: dict[str, Any] = field(default_factory=dict)
    slugs: Counter[str] = field(default_factory=Counter)

    def read(self, text: str) -> None:
        check_nesting(self.depth, self.page.file, self.first_line)
        tokens = block_tokens(text, self.page.file, self.env, mdx=self.mdx)
        if not self.mdx and any(_ends_a_component(token) for token in tokens):
            replace(self, mdx=True, env={}).read(text)  # Docusaurus and VitePress allow components in .md files too.
            return
        for before, token in pairwise([Token("", "", 0), *tokens]):
            line = self.first_line + lines_at(token).start
            span = range(line, line + len(lines_at(token)))
            if token.type == "fence":
                self._fence(token.info.strip(), token.content, span)
            elif token.type == "code_block":
                self.page.code(token.content, "", line, span)
            elif token.type == "html_block":
                self._includes(token.content, line)
                self._code_in_markup(token.content, line)
                self._html(token.content, line)
            elif before.type == "heading_open":
                self._heading(token.content, int(before.tag[1]), line)
            elif token.type == "inline":
                self._paragraph(token.content, line)
        for label, target in self.env.get("references", {}).items():
            if not label.startswith("^"):  # A footnote.
                self.page.links.append(Mention(target["href"], self.first_line + target["map"][0]))

    def _paragraph(self, text: str, line: int) -> None:
        if text.startswith("%"):  # A comment in MyST.
            self._comment(re.sub(r"(?m)^%", "", text), line)
        if documented := _MKDOCSTRINGS.match(text):
            self.page.names.append(Mention(documented[1], line))
        self._code_in_markup(text, line)
        if not self._includes(text, line):
            self.page.paragraph(COMMENT.sub("", text).strip())
            self._inline(text, line)

    def _includes(self, text: str, line: int) -> bool:
        """Follows them, and says whether the text held nothing else."""
        if not MAY_INCLUDE.search(text):
            return False
        lines = [text] if include_in(text) else one_to_a_line(text).split("\n")
        includes = [include_in(each) for each in lines]
        for at, include in enumerate(includes, line):
            if include:
                self.page.include(include, range(at, at + 1))
        return all(include for include, each in zip(includes, lines, strict=True) if each)

    def _code_in_markup(self, text: str, line: int) -> None:
        if found := _CODE_IN_MARKUP.match(text.lstrip().removeprefix("<pre>")):
            self.page.cannot_read(line, f"its code is inside a {found[0].split()[0]}> tag")

    def _comment(self, text: str, line: int) -> None:
        first, _, rest = text.partition("\n")
        if _HIDDEN_CODE.match(text) and ("```" in rest or "~~~" in rest):
            self.page.comment(first, line)
            self._read_nested(rest, line + 1, hidden=True)
        elif "invisible-code-block" in first and (hidden := _SYBILS_HIDDEN_CODE.match(text)):
            self.page.marking.marks.add(Mark.SETUP)
            span = range(line, line + text.count("\n") + 1)
            self.page.code(dedent(hidden[2]) + "\n", hidden[1].lower(), line + 1, span)
        else:
            self.page.comment(text, line)

    def _read_nested(self, text: str, line: int, *, hidden: bool = False) -> None:
        replace(self, first_line=line, depth=self.depth + 1, hidden=hidden, env={}).read(text)

    def _fence(self, info: str, code: str, span: range) -> None:
        if self.hidden:
            self.page.marking.marks.add(Mark.SETUP)
        if is_directive(info) and (directive := _DIRECTIVE.fullmatch(info)):
            self._directive(directive[1].lower(), directive[2], code, span)
        elif info == "mdx-code-block":  # Docusaurus takes it for part of the page.
            replace(self, mdx=True)._read_nested(code, span.start + 1)
        else:
            tag = self.page.marking.read_info(info)
            if not code.strip() and (name := self.page.marking.filename or "").startswith(("./", "../", "<rootDir>")):
                self.page.marking.filename = None  # remark-code-import fills the fence from that file.
                path, _, lines = name.partition("#")
                self.page.include_code(Include(path, {"lines": lines.replace("L", "")}), tag, span)
            else:
                self.page.code(code, tag, span.start + 1, span)

    def _directive(self, name: str, argument: str, body: str, span: range) -> None:
        if name == "eval-rst":
            read_rst.read(body, self.page, span.start + 1)
        elif name in read_rst.CODE_DIRECTIVES:
            read_rst.code_directive(self.page, name, argument, body.split("\n"), span)
        elif name in read_rst.INCLUDE_DIRECTIVES:
            read_rst.include_directive(self.page, name, argument, body.split("\n"), span)
        elif name not in read_rst.OPAQUE_DIRECTIVES:
            if name in ("image", "figure"):
                self.page.image(argument, span.start)
            self._read_nested(body, span.start + 1)

    def _html(self, text: str, line: int) -> None:
        for comment in COMMENT.finditer(text):
            self._comment(comment[1], line + text.count("\n", 0, comment.start()))
        visible = COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        for tag in _HTML_TAG.finditer(visible):
            for attribute in _HTML_ATTRIBUTE.finditer(tag[0]):
                value = html.unescape(attribute[2] or attribute[3] or attribute[4] or "")
                at = line + visible.count("\n", 0, tag.start())
                if attribute[1].lower() in ("id", "name"):
                    self.page.anchors.add(value)
                elif tag[0].lower().startswith("<img"):
                    self.page.image(value, at)
                else:
                    self.page.links.append(Mention(value, at))

    def _heading(self, text: str, level: int, line: int) -> None:
        self._inline(text, line)
        title = _plain(_OWN_ANCHOR.sub("", text), self.env)
        self.page.heading(Heading(title.strip(), level, line))
        slug = _github_slug(title.rstrip() if _OWN_ANCHOR.search(text) else title)
        self.page.anchors.add(f"{slug}-{self.slugs[slug]}" if self.slugs[slug] else slug)
        self.slugs[slug] += 1

    def _inline(self, text: str, line: int) -> None:
        if not self.page.wants(text):
            return
        self.page.anchors.update(braced or target for braced, target in _OWN_ANCHOR.findall(text))
        if not any(sign in text for sign in "`[<"):
            return
        for before, token in pairwise([Token("", "", 0), *inline_tokens(text, self.env)]):
            at = line + token.meta.get("line", 0)
            if token.type == "code_inline" and before.type == "text" and (role := ROLE.search(before.content)):
                self.page.role(role[1], token.content, at)
            elif token.type == "code_inline":
                self.page.names.append(Mention(token.content, at))
            elif token.type in ("link_open", "image"):
                target = Mention(str(token.attrs.get("href", token.attrs.get("src"))), at)
                if token.type == "image":
                    self.page.images.append(target)
                if "label" not in token.meta:  # Otherwise the link stands where the label is defined.
                    self.page.links.append(target)
            elif token.type == "html_inline":
                self._html(token.content, at)


def _ends_a_component(token: Token) -> bool:
    return token.type in ("inline", "html_block") and any(map(_COMPONENT_END.match, token.content.split("\n")))


def _plain(text: str, env: dict[str, Any]) -> str:
    return "".join(token.content for token in inline_tokens(text, env) if token.type in ("text", "code_inline"))


def _github_slug(title: str) -> str:
    kept = (char for char in title.lower() if char in " -_" or unicodedata.category(char)[0] in "LMN")
    return "".join(kept).replace(" ", "-")
