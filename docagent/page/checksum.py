"""A checksum of what a section says, blind to what formatters change.

Stamps store it, so any change to its result needs a new stamp version that keeps this one for old stamps.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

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


def checksum(markdown: str) -> str:
    env: EnvType = {}
    said = [part for token in _parser().parse(markdown.strip(), env) for part in _block(token)]
    said += sorted(f"[{label}]: {target['href']}" for label, target in env.get("references", {}).items())
    return hashlib.sha256("\0".join(said).encode(errors="replace")).hexdigest()[:10]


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
