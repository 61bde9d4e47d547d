"""The one Markdown parser: CommonMark, GitHub's tables, front matter, the indented boxes of MkDocs, and MDX."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.ruler import RuleOptionsType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from docagent.page.limits import MAX_NESTING, check_nesting
from docagent.page.markers import HEADING, MARKER, Marker

InlineRule = Callable[[StateInline, bool], bool]

COMMENT = re.compile(r"<!--(.*?)(-->|\Z)", re.DOTALL)
ROLE = re.compile(r"\{([\w:+-]+)\}$")  # MyST's, in the text before inline code.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:#.*\n)*[\w\"'-]+ *[:=].*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t]*(?=\n|\Z)")
_BOX_TITLE = re.compile(r"""(?:!!!|\?\?\?\+?) +[\w"]|===[!+]* +["']""")
_BOX_INDENT = 4
_COLON_FENCE = re.compile(r"(:{3,}) *(\{(?:code|literalinclude|include|test|doctest|eval-rst)[\w-]*\}.*)")
_MARKER_START = re.compile(rf"<!--+\s*{MARKER.pattern}", re.IGNORECASE)
_VERBATIM_HTML = re.compile(r"\s*<(?:(?:pre|script|style|textarea)\b|\?|![\[A-Z])", re.IGNORECASE)
_MDX_COMMENT = re.compile(r"\{\s*/\*(.*?)(\*/\s*\}|\Z)", re.DOTALL)
# Tags with their line to themselves. A tag's attributes may go on for lines, and hold `>` in braces or quotes.
_JSX_TAGS = re.compile(
    r"""(?:</?(?:[A-Za-z](?:"[^"\n]*"|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^<>{"`]){0,2000}+)?>[ \t]*)++(?=\n|\Z)"""
)


def block_tokens(text: str, file: str = "The page", env: EnvType | None = None, *, mdx: bool = False) -> list[Token]:
    """A page's structure. Inline text, the slow part, is left for `inline_tokens`."""
    tokens = _parser(inline=False, mdx=mdx).parse(text, env)
    for token in tokens:
        check_nesting(token.level, file, lines_at(token).start + 1)
    return tokens


def inline_tokens(text: str, env: EnvType | None = None) -> list[Token]:
    """Code, links and HTML carry `meta["line"]`, counted from 0 within the text."""
    return _parser(inline=True).parseInline(text, env)[0].children or []


def lines_at(token: Token) -> range:
    """The lines of a block token, counted from 0."""
    return range(*token.map) if token.map else range(0)


def find_markers(tokens: list[Token]) -> Iterator[Marker]:
    for token in tokens:
        if (token.type, token.tag, token.level) == ("heading_open", "h2", 0):
            yield Marker(HEADING, "", lines_at(token), True)
        if not _MARKER_START.search(token.content):
            continue
        if token.type == "html_block" and not _VERBATIM_HTML.match(token.content):
            yield from _in_html(token.content, lines_at(token).start, top_level=token.level == 0)
        elif token.type == "inline":
            for child in inline_tokens(token.content):
                if child.type == "html_inline":
                    yield from _in_html(child.content, lines_at(token).start + child.meta["line"], top_level=False)


def _in_html(html: str, line: int, *, top_level: bool) -> Iterator[Marker]:
    html_lines, counted = html.split("\n"), 0
    first_line = line
    for comment in COMMENT.finditer(html):
        if start := _MARKER_START.match(comment[0]):
            line += html.count("\n", counted, comment.start())
            counted = comment.start()
            lines = range(line, line + comment[0].count("\n") + 1)
            whole_lines = "\n".join(html_lines[lines.start - first_line : lines.stop - first_line])
            rest = comment[0][start.end() :].removesuffix("-->")
            # A marker that lacks its own `-->` would borrow the next comment's, and swallow the text between.
            alone = top_level and bool(comment[2]) and "<!--" not in rest and whole_lines.strip() == comment[0]
            yield Marker(start[1].lower(), " ".join(rest.rstrip("-").split()), lines, alone)


@cache
def _parser(*, inline: bool, mdx: bool = False) -> MarkdownIt:
    # Past maxNesting the parser drops text silently, so it sits above the depth that docagent refuses.
    parser = MarkdownIt("commonmark", {"store_labels": True, "maxNesting": 20 if inline else MAX_NESTING + 4})
    parser.enable("table")
    parser.block.ruler.before("table", "front_matter", _front_matter)
    parser.block.ruler.before("table", "box", _box)
    parser.block.ruler.before("table", "colon_fence", _colon_fence, {"alt": ["paragraph"]})
    if mdx:
        parser.disable("code")
        interrupts: RuleOptionsType = {"alt": ["paragraph", "reference", "blockquote"]}
        parser.block.ruler.at("html_block", _mdx_block, interrupts)
        parser.block.ruler.at("paragraph", _mdx_paragraph)
    for name, rule in {
        "backticks": rules_inline.backtick,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "html_inline": rules_inline.html_inline,
    }.items():
        parser.inline.ruler.at(name, _with_line(rule))
    return parser if inline else parser.disable("inline")


def _with_line(rule: InlineRule) -> InlineRule:
    def located(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched:
            for token in state.tokens[known:]:
                token.meta.setdefault("line", state.src.count("\n", 0, start))
        return matched

    return located


def _front_matter(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = _FRONT_MATTER.match(state.src) if start == 0 else None
    if found:
        state.line = found[0].count("\n") + 1
    return bool(found)


def _box(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An admonition (`!!! note`) or a tab (`=== "Title"`), whose indented body is Markdown and not code."""
    if state.is_code_block(start) or not _BOX_TITLE.match(state.src, state.bMarks[start] + state.tShift[start]):
        return False
    outer, state.blkIndent = state.blkIndent, state.sCount[start] + _BOX_INDENT
    state.line = start + 1
    state.push("box_open", "div", 1).map = [start, start + 1]
    state.md.block.tokenize(state, start + 1, end)
    state.push("box_close", "div", -1)
    state.blkIndent = outer
    return True


def _colon_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MyST's other way to write a directive. Those that hold prose need no rule, since their bodies are Markdown."""
    opening = _COLON_FENCE.match(state.src, state.bMarks[start] + state.tShift[start])
    if opening and not silent and not state.is_code_block(start):
        closings = (
            at for at in range(start + 1, end) if state.src.startswith(opening[1], state.bMarks[at] + state.tShift[at])
        )
        stop = next(closings, end)
        state.line = min(stop + 1, end)
        token = state.push("fence", "code", 0)
        token.map, token.markup, token.info = [start, state.line], opening[1], opening[2]
        token.content = state.getLines(start + 1, stop, state.sCount[start], True)
    return bool(opening) and not state.is_code_block(start)


def _mdx_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A comment, given as an HTML one, or a line of tags. Unlike in HTML, Markdown goes on in the very next line."""
    at = state.bMarks[start] + state.tShift[start]
    if state.src.startswith("<!--", at):  # Docusaurus allows these.
        return rules_block.html_block(state, start, end, silent)
    comment = _MDX_COMMENT.match(state.src, at)
    found = comment or _JSX_TAGS.match(state.src, at)
    if found and not silent:
        state.line = min(end, start + found[0].count("\n") + 1)
        token = state.push("html_block", "", 0)
        token.map, token.content = [start, state.line], state.getLines(start, state.line, state.sCount[start], True)
        if comment:
            token.markup, token.content = "{/*", _MDX_COMMENT.sub(_as_html_comment, token.content)
    return bool(found)


def _as_html_comment(comment: re.Match[str]) -> str:
    if comment[2] and "{/*" not in comment[1]:
        return f"<!--{comment[1].replace('-->', '-- >')}-->"
    return f"<!--{comment[1]}"


def _mdx_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Components indent their children at will, and a fence must end a paragraph at any depth."""
    outer, state.blkIndent = state.blkIndent, max(state.blkIndent, state.sCount[start])
    rules_block.paragraph(state, start, end, silent)
    state.blkIndent = outer
    return True
