"""Checksums of what a section says, blind to what formatters change.

Stamps store them, so any change to a result needs a new stamp format, which keeps the old way for old stamps.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType
from tree_sitter import Node

from docagent.page.grouping import grouping, parser_for

CHECKSUM_LENGTH = 4

# Prettier, Biome, Black and Ruff restyle the code in these fences.
_INDENTED_LANGUAGES = {"python", "py", "python3", "yaml", "yml"}
_RESTYLED_LANGUAGES = _INDENTED_LANGUAGES | {
    *("js", "javascript", "mjs", "cjs", "jsx", "ts", "typescript", "mts", "cts", "tsx"),
    *("json", "jsonc", "json5", "toml", "css", "html", "graphql", "md", "markdown"),
}
_CODE_TOKEN = re.compile(
    r"""(?P<indent>\n[ \t]*(?=\S))
    | (?P<comment>(?:\#|//).*)
    | (?P<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    | (?P<number>(?<![\w.])(?:[0-9]+(?:\.[0-9]*)?|\.\d+)(?:[eE][+-]?\d+)?(?![\w.]))
    | (?P<hex>0[xX]\w+)
    | \(\) | \w+ | \S""",
    re.VERBOSE,
)
_LAYOUT_PUNCTUATION = set("(),;\\")
_LEADING_BAR = re.compile(r"(?<=[=:(<])\s+\|(?= )")
_TABLE_RULE = re.compile(r"(?<=\|)\s*:?-+:?\s*(?=\||$)|^\s*:?-+:?\s*(?=\|)")
# Formatters wrap, and some put spaces, between any two Chinese or Japanese characters.
_WORD = re.compile(r"[\u2e80-\ud7ff\uf900-\uffef]|[^\s|\u2e80-\ud7ff\uf900-\uffef]+")
_STRUCTURE = {"heading_open", "paragraph_open", "bullet_list_open", "ordered_list_open", "blockquote_open", "hr"}
_PYTHON = {"python", "py", "python3", "pycon"}
_SCRIPTS = dict.fromkeys(("js", "javascript", "mjs", "cjs", "jsx", "tsx"), "tsx")
_SCRIPTS |= dict.fromkeys(("ts", "typescript", "mts", "cts"), "typescript")
_PROMPT = re.compile(r"(?m)^(?:>>>|\.\.\.)(?: (.*)|$)\n?")
_NUMBER_ESCAPE = re.compile(r"\\[xuUN][\w{} ]+")


class Checksums(NamedTuple):
    prose: str
    code: str  # With its output.


@lru_cache(256)
def checksums(markdown: str, *, grouped: bool = True) -> Checksums:
    """Some stored stamps are not `grouped`, and take `a + b * c` for `(a + b) * c`."""
    # markdownlint turns each tab into a space.
    tokens, references = _read(markdown.replace("\t", " "))
    prose: list[str] = []
    code: list[str] = []
    for index, token in enumerate(tokens):
        if token.type in ("fence", "code_block"):
            code += [*_fenced(token), *([_grouping(token)] if grouped else [])]
            continue
        if token.type == "inline":
            _forget_lint(token, is_heading=tokens[index - 1].type == "heading_open")
        prose += _block(token)
    return Checksums(short_hash([*prose, *references]), short_hash(code))


def format_1_checksum(markdown: str) -> str:
    tokens, references = _read(markdown)
    return _hash([*(part for token in tokens for part in _block(token)), *references]).hex()[:10]


def short_hash(parts: Iterable[str], length: int = CHECKSUM_LENGTH) -> str:
    return in_letters(_hash(parts), length)


def in_letters(digest: bytes, length: int) -> str:
    """Six bits to a character, none of which needs quoting in a stamp."""
    return b64encode(digest, altchars=b"_/").decode()[:length]


def _hash(parts: Iterable[str]) -> bytes:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).digest()


def _read(markdown: str) -> tuple[list[Token], list[str]]:
    env: EnvType = {}
    tokens = _parser().parse(markdown.strip(), env)
    return tokens, sorted(f"[{label}]: {target['href']}" for label, target in env.get("references", {}).items())


def _forget_lint(inline: Token, *, is_heading: bool) -> None:
    """markdownlint puts a bare address in angle brackets, and takes the punctuation off a heading's end."""
    kept = [child for child in inline.children or [] if child.markup != "autolink"]
    if is_heading and kept and kept[-1].type == "text":
        kept[-1].content = kept[-1].content.rstrip(".,;:!。，；：！")
    inline.children = kept


def _fenced(token: Token) -> Iterator[str]:
    info = token.info.split()
    if not info or info[0].lower() not in _PYTHON:
        # markdownlint takes the prompts off commands that show no output.
        token.content = re.sub(r"(?m)^\$ ", "", token.content)
        yield from _block(token)
        return
    source, printed = _typed_and_printed(token.content)
    comments: list[str] = []
    said = "".join(_python(_tree(source, "python"), comments))
    yield from ("<code>", *info, said, *comments, *printed.split())


def _grouping(token: Token) -> str:
    tag = next(iter(token.info.lower().split()), "")
    if tag in _PYTHON:
        return "".join(grouping(_tree(_typed_and_printed(token.content)[0], "python")))
    return "".join(grouping(_tree(token.content, _SCRIPTS[tag]))) if tag in _SCRIPTS else ""


def _typed_and_printed(code: str) -> tuple[str, str]:
    is_session = code.lstrip().startswith(">>>")
    return ("\n".join(_PROMPT.findall(code)), _PROMPT.sub("", code)) if is_session else (code, "")


def _tree(source: str, language: str) -> Node:
    return parser_for(language).parse(source.encode(errors="replace")).root_node


def _python(root: Node, comments: list[str]) -> Iterator[str]:
    """What Black and Ruff keep. Unlike `ast`, this parser reads the same on every version of Python."""
    waiting: list[Node | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
            continue
        text = (node.text or b"").decode(errors="replace")
        if node.type == "comment":
            comments.append("".join(text.split()))
        elif node.type == "string_content":
            yield _string(node, text)
        elif node.type in ("integer", "float"):
            yield _number(text)
        elif node.type == "call":
            waiting += [*reversed(node.children), "<call>"]
        elif node.children:
            waiting += ["<end>" if node.type == "block" else "", *reversed(node.children)]
        elif node.type not in ("string_start", "string_end", "line_continuation", *_LAYOUT_PUNCTUATION):
            yield f"{text}\0"


def _string(content: Node, text: str) -> str:
    statement = content.parent and content.parent.parent
    if statement and statement.type == "expression_statement":  # A docstring, which is indented anew.
        text = " ".join(text.split())
    return _NUMBER_ESCAPE.sub(lambda escape: escape[0].lower(), re.sub(r"\\(?=['\"])", "", text))


def _number(text: str) -> str:
    with suppress(ValueError):
        return f"{complex(text)}\0" if re.search("[.eE]", text) else f"{int(text, 0)}\0"
    return f"{text.lower()}\0"


@cache
def _parser() -> MarkdownIt:
    """Plain CommonMark, in which a table is words and bars however a formatter treats it."""
    return MarkdownIt("commonmark")


def _block(token: Token) -> Iterator[str]:
    if token.type in ("fence", "code_block"):
        info = token.info.split()
        yield from ("<code>", *info)
        language = info[0].lower() if info else ""
        if language in _RESTYLED_LANGUAGES:
            yield from _code(token.content, indented=language in _INDENTED_LANGUAGES)
        else:
            yield from (line.rstrip() for line in token.content.strip("\n").split("\n"))
    elif token.type == "html_block":
        yield from token.content.split()
    elif token.type == "inline":
        yield from _WORD.findall(_TABLE_RULE.sub("", "".join(map(_inline, token.children or []))))
    elif token.type in _STRUCTURE:
        yield f"<{token.tag}>"


def _inline(token: Token) -> str:
    if token.type in ("text", "text_special", "html_inline"):
        return token.content
    if token.type in ("softbreak", "hardbreak"):
        return " "
    inside = "".join(map(_inline, token.children)) if token.children else token.content
    return f" <{token.type}> {inside} {' '.join(map(str, token.attrs.values()))} <> "


def _code(code: str, *, indented: bool) -> Iterator[str]:
    brackets, indents = 0, [1]
    for token in _CODE_TOKEN.finditer(_LEADING_BAR.sub("", code)):
        text = token[0]
        brackets += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if token["indent"]:
            if indented and not brackets:
                indents = [width for width in indents if width < len(text)] + [len(text)]
                yield f"<level {len(indents)}>"
        elif token["comment"]:
            yield "".join(text.split())
        elif token["string"]:
            yield re.sub(r"\\(?=['\"])", "", text[1:-1])
        elif token["number"]:
            yield repr(float(text))
        elif token["hex"]:
            yield text.lower()
        elif text not in _LAYOUT_PUNCTUATION:
            yield text
