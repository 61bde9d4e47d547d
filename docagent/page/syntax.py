"""The one Markdown parser: CommonMark, GitHub's tables, front matter, and the indented boxes of MkDocs."""

import io
import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from docagent.page.limits import MAX_NESTING, check_nesting

InlineRule = Callable[[StateInline, bool], bool]

COMMENT = re.compile(r"<!--(.*?)(-->|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:#.*\n)*[\w\"'-]+ *[:=].*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t]*(?=\n|\Z)")
_BOX_TITLE = re.compile(r"""(?:!!!|\?\?\?\+?) +[\w"]|===[!+]* +["']""")
_BOX_INDENT = 4


def lines_of(text: str) -> list[str]:
    """Lines with their ends, as Markdown counts them: `str.splitlines` also breaks at form feeds and the like."""
    return io.StringIO(text, newline="").readlines()


def block_tokens(text: str, file: str = "The page", env: EnvType | None = None) -> list[Token]:
    """A page's structure. Inline text, the slow part, is left for `inline_tokens`."""
    tokens = _parser(inline=False).parse(text, env)
    for token in tokens:
        check_nesting(token.level, file, lines_at(token).start + 1)
    return tokens


def inline_tokens(text: str, env: EnvType | None = None) -> list[Token]:
    """Code, links and HTML carry `meta["line"]`, counted from 0 within the text."""
    return _parser(inline=True).parseInline(text, env)[0].children or []


def lines_at(token: Token) -> range:
    """The lines of a block token, counted from 0."""
    return range(*token.map) if token.map else range(0)


@cache
def _parser(*, inline: bool) -> MarkdownIt:
    # Past maxNesting the parser drops text silently, so it sits above the depth that docagent refuses.
    parser = MarkdownIt("commonmark", {"store_labels": True, "maxNesting": 20 if inline else MAX_NESTING + 4})
    parser.enable("table")
    parser.block.ruler.before("table", "front_matter", _front_matter)
    parser.block.ruler.before("table", "box", _box)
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
