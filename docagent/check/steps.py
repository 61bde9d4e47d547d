"""A step's blocks as the gate takes them, and the rules that hold only for what docagent itself puts on a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from docagent.check.comments import predictions_in_comments
from docagent.check.findings import Finding
from docagent.check.trial import Result
from docagent.languages import console
from docagent.languages.protocol import Status
from docagent.page.document import Block, Document, Mark, Mention, ShownOutput

_LIKE_OUTPUT = {"", "text", "txt", "plain", "plaintext", "none", "output", "log", "json", "console"}
# What a step may show without running it. Any other fence could hold code, under a name that no runner takes.
_DATA = {
    *("toml", "yaml", "yml", "ini", "cfg", "env", "dotenv", "properties", "gitignore", "dockerfile", "csv", "xml"),
    *("html", "css", "jinja", "jinja2", "html+jinja", "html+django", "sql", "graphql", "markdown", "md", "mermaid"),
}
_FOLDER_TREE = re.compile(r"(?:[\w.-]+/|\.)(?:\n[ │├└─|`]+[\w./][\w./-]*(?: +#.*)?)+")
_BARE_URL = re.compile(r"`[^`]*`|(?<![(<\"'])\b(https?://[^\s<>)\]`\u3000-\u30ff]*[\w/])", re.ASCII)


@dataclass(frozen=True)
class Step:
    document: Document
    lenient: bool  # A person wrote it.

    @cached_property
    def blocks(self) -> list[Block]:
        if self.lenient:
            return [block for block in self.document.blocks if Mark.SKIP not in block.marks]
        blocks: list[Block] = []
        for block in self.document.blocks:
            if blocks and _is_prediction(block, blocks[-1], self.document.text):
                blocks[-1] = replace(blocks[-1], shown=ShownOutput(block.code, block.line, block.span))
            else:
                blocks.append(block)
        return blocks

    @property
    def links(self) -> list[Mention]:
        """With addresses that stand bare in a model's prose, since GitHub makes links of those too."""
        fenced = {line for block in self.blocks for part in (block, block.shown) if part for line in part.span}
        lines = [] if self.lenient else self.document.text.split("\n")
        prose = [(number, line) for number, line in enumerate(lines, 1) if number not in fenced]
        bare = [Mention(url, number) for number, line in prose for url in _BARE_URL.findall(line) if url]
        return list(dict.fromkeys([*self.document.links, *bare]))

    def faults(self, results: list[Result]) -> Iterator[Finding]:
        for word in self.document.unknown_marks:
            yield Finding(word.line, f"`{word.text}` is not a mark: use {', '.join(Mark)}, file= or stdin=")
        for result in [] if self.lenient else results:
            block = result.block
            yield from predictions_in_comments(result)
            if Mark.SETUP in block.marks:
                yield Finding(block.line, "readers cannot see hidden setup: put this code in an ordinary block")
            elif result.outcome.status is Status.IGNORED and not (_is_data(block) or _has_a_use(block)):
                message = "nothing checks this block: give it a language that runs or a file name, or remove it"
                yield Finding(block.line, message)


def _is_data(block: Block) -> bool:
    return block.tag in _DATA or (block.tag in _LIKE_OUTPUT and bool(_FOLDER_TREE.fullmatch(block.code.strip("\n"))))


def _has_a_use(block: Block) -> bool:
    """Whether it is a file to save, a session, or commands."""
    is_session = block.tag in _LIKE_OUTPUT and block.code.lstrip().startswith(">>>")
    return bool(block.filename or is_session or (console.is_console(block) and console.commands(block)))


def _is_prediction(block: Block, before: Block, text: str) -> bool:
    """Whether a plain fence stands where the output of the block before it belongs."""
    between = text.split("\n")[before.span.stop - 1 : block.span.start - 1]
    after_code = not (before.shown or before.filename or before.tag in _LIKE_OUTPUT)
    is_plain = block.tag in _LIKE_OUTPUT and not (_has_a_use(block) or _is_data(block))
    return is_plain and after_code and len(list(filter(str.strip, between))) <= 1
