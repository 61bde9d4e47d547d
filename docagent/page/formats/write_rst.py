"""Markdown as reStructuredText, which both Sphinx and plain docutils accept."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from docagent.page.edits import lines_of, trim
from docagent.page.formats.read_rst import KEEPS_INDENT
from docagent.page.syntax import COMMENT, ROLE, block_tokens, inline_tokens

UNDERLINES = "=-~^\"'"  # By level.

_SPECIAL = re.compile(r"[\\*`|]|_(?![^\W_])|(?<=:):$")
# A paragraph that starts so would be a list, a field, an option, a comment, a session or a rule.
_BLOCK_START = re.compile(r"[-+•‣⁃:/>=~#^.]|\(?\w{1,6}[.)](?: |$)|\W+$")
_PAGE = re.compile(r"(?!\w+:)([^#]+)\.(?:rst|md|ipynb)(?:#.*)?")
_MAY_PRECEDE, _MAY_FOLLOW = " ([", " .,:;!?)]"  # Beside anything else, markup needs an escaped space.


def write(markdown: str, spellings: Mapping[str, str]) -> str:
    """`spellings` gives the reStructuredText of paragraphs, lists and the like that are to stay as they are."""
    env: dict[str, object] = {}
    nodes = SyntaxTreeNode(block_tokens(markdown, env=env)).children
    lines = lines_of(markdown)
    starts_a_part = any(node.type == "heading" and node.tag in ("h1", "h2") for node in nodes)
    writer, written = _Writer(env, starts_a_part), []
    for node in nodes:
        source = trim("".join(lines[slice(*node.map or (0, 0))]))
        written.append(spellings.get(source) or writer.block(node))
    return "\n\n".join(filter(None, written))


@dataclass
class _Writer:
    env: dict[str, object]
    has_titles: bool  # Inside someone else's section, a title's level would hang on how their page is underlined.
    level: int = 2

    def block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                return self._heading(node)
            case "paragraph":
                tokens = inline_tokens(node.children[0].content, self.env)
                images = [_image(token) for token in tokens if token.type == "image"]
                return "\n\n".join(filter(None, [_paragraph(tokens), *images]))
            case "fence" | "code_block":
                return _code(node.content, node.info.strip())
            case "html_block":
                comments = [f".. {' '.join(text.split())}" for text, _ in COMMENT.findall(node.content) if text.strip()]
                text = re.sub(r"<[^<>]*>", " ", COMMENT.sub("", node.content))
                return "\n\n".join(filter(None, [*comments, _paragraph([Token("text", "", 0, content=text)])]))
            case "bullet_list":
                return listed(["- "] * len(node.children), [self._inside(item) for item in node.children])
            case "ordered_list":
                numbers = (f"{int(node.attrs.get('start', 1)) + index}. " for index in range(len(node.children)))
                return listed(list(numbers), [self._inside(item) for item in node.children])
            case "blockquote":  # The empty comment ends whatever is indented above.
                return "..\n\n" + textwrap.indent(self._inside(node), "   ")
            case "table":
                rows = [[self._line(cell) for cell in row.children] for part in node.children for row in part.children]
                body = listed(["* "] * len(rows), [listed(["- "] * len(row), row) for row in rows])
                return _directive("list-table::", [":header-rows: 1"] if len(rows) > 1 else [], body)
        return ""  # A rule, which may not stand beside a title.

    def _inside(self, node: SyntaxTreeNode) -> str:
        return "\n\n".join(filter(None, map(self.block, node.children)))

    def _line(self, node: SyntaxTreeNode) -> str:
        return _paragraph(inline_tokens(node.children[0].content, self.env))

    def _heading(self, node: SyntaxTreeNode) -> str:
        title, level = self._line(node) or "\\-", int(node.tag[1])
        if not self.has_titles or node.level:
            return _directive(f"rubric:: {title}", [f":class: h{level}"])
        self.level = min(level, self.level + 1)  # No level may be skipped.
        width = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in title)
        return f"{title}\n{UNDERLINES[self.level - 1] * max(width, 4)}"


def _directive(head: str, options: Sequence[str], body: str = "") -> str:
    rest = "".join(f"\n{option}" for option in options) + (f"\n\n{body}" if body else "")
    return f".. {head}{textwrap.indent(rest, '   ')}"


def _code(code: str, info: str) -> str:
    if info == "{eval-rst}":
        return trim(code)
    code = trim("\n".join(line.rstrip() for line in code.split("\n")))
    # docutils takes off the least indentation in a directive, which an option's line then sets.
    options = [f":class: {KEEPS_INDENT}"] if textwrap.dedent(code) != code else []
    return _directive(f"code-block:: {info if re.fullmatch(r'[-+#a-z0-9]+', info) else 'text'}", options, code)


def listed(bullets: Sequence[str], bodies: Sequence[str]) -> str:
    """A list is laid out alike in reStructuredText and Markdown."""
    items = [
        (bullet + textwrap.indent(body, " " * len(bullet)).lstrip(" ")).rstrip()
        for bullet, body in zip(bullets, bodies, strict=True)
    ]
    return ("\n\n" if any("\n\n" in item for item in items) else "\n").join(items)


def _image(token: Token) -> str:
    target = str(token.attrs["src"])
    words = " ".join(child.content for child in token.children or []).split()
    path = target if "://" in target else unquote(target).replace(" ", "\\ ")
    return _directive(f"image:: {path}", [f":alt: {' '.join(words)}"] if words else [])


def _paragraph(tokens: Sequence[Token]) -> str:
    line, after_markup = "", False
    for text, is_markup in _runs(tokens):
        if text:
            apart = (is_markup and line[-1:] not in _MAY_PRECEDE) or (after_markup and text[0] not in _MAY_FOLLOW)
            is_guarded = not line and not is_markup and _BLOCK_START.match(text) and text[0] not in "\\ "
            line += ("\\ " if apart else "\\" if is_guarded else "") + text
            after_markup = is_markup
    return line.strip()


def _runs(tokens: Sequence[Token]) -> Iterator[tuple[str, bool]]:
    """Pieces of a line, and whether each is markup. Markup cannot nest, so code inside bold text is only code."""
    styles: list[str] = []
    text, link = "", None
    for token in (*tokens, Token("end", "", 0)):
        if token.type == "link_close":
            yield _link(" ".join(text.split()), link or ""), True
            text, link = "", None
        elif token.type in ("softbreak", "hardbreak", "image"):
            text += " "
        elif token.type == "html_inline":
            text += "" if re.match(r"<!--|</?(?:kbd|br)\b", token.content) else token.content
        elif link is not None or token.type in ("text", "text_special"):
            text += token.content
        else:
            role = ROLE.search(text) if token.type == "code_inline" else None
            yield from _styled(re.sub(r"\s+", " ", text[: role.start()] if role else text), styles)
            text = ""
            if token.type == "code_inline":
                yield f":{role[1]}:`{token.content}`" if role else _literal(token.content.strip()), True
            elif token.type == "link_open":
                link = str(token.attrs["href"])
            elif token.nesting:
                styles = [*styles, "*" * len(token.markup)] if token.nesting > 0 else styles[:-1]


def _styled(text: str, styles: Sequence[str]) -> Iterator[tuple[str, bool]]:
    before, words, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    style = max(styles, default="") if words else ""
    yield before, False
    yield style + _SPECIAL.sub(r"\\\g<0>", words) + style, bool(style)
    yield after, False


def _literal(code: str) -> str:
    if "`" in code:
        return ":literal:`{}`".format(re.sub(r"[\\`]", r"\\\g<0>", code))
    return f"``{code}``" if code else ""


def _link(text: str, target: str) -> str:
    text = re.sub(r"[\\`<]", r"\\\g<0>", text or target)
    if page := _PAGE.fullmatch(target):
        return f":doc:`{text} <{unquote(page[1])}>`"
    return "`{} <{}>`__".format(text, re.sub(r"_$", "%5F", target) or "#")
