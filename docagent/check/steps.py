"""A step as the gate takes it, and the rules for how docagent's own text must present its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from docagent.check.findings import Finding
from docagent.check.trial import Judgement
from docagent.check.words import words_of
from docagent.page.document import Author, Block, Document, Mark, Mention, ShownOutput
from docagent.page.formats.cells import cannot_run
from docagent.run.outcomes import Status
from docagent.survey.preferences import stems

_BARE_URL = re.compile(r"`[^`]*`|(?<![(<\"'])\b(https?://[^\s<>)\]`\u3000-\u30ff]*[\w/])", re.ASCII)
_LOCAL_URL = re.compile(
    r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?=[:/])(?::\d+)?(?:/[^\s<>`{}\u3000-\u30ff]*)?(?<![.,;:)*])"
)
_ALSO_OUTPUT = {"json", "log", "console"}
_SAYS_TO_REPLACE = re.compile(r"(?i)\b(?:replac|chang|updat|rewrit|swap)")
_MAKES_A_RULE = re.compile(r"(?i)\b(?:from (?:here|now) on|always|(?:all|each|every) (?:new|later|further))\b")
_CLAIMS_OUTPUT = re.compile(r"(?i)\b(?:outputs?|prints?|you (?:will |should )?(?:get|see))\W*$")


@dataclass(frozen=True)
class Step:
    document: Document
    author: Author

    @cached_property
    def blocks(self) -> list[Block]:
        if self.author is Author.PERSON:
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
        """With addresses that stand bare in docagent's prose, since GitHub makes links of those too."""
        prose = self._prose if self.author is Author.DOCAGENT else []
        bare = [Mention(url, number) for number, line in prose for url in _BARE_URL.findall(line) if url]
        return list(dict.fromkeys([*self.document.links, *bare]))

    @cached_property
    def local_addresses(self) -> list[Mention]:
        """Those that a reader would open. One with a placeholder in it is not meant to be."""
        found = ((number, line, url) for number, line in self._prose for url in _LOCAL_URL.finditer(line))
        whole = (
            Mention(url[0].partition("](")[0], at) for at, line, url in found if line[url.end() :][:1] not in ("<", "{")
        )
        return list(dict.fromkeys(whole))

    @cached_property
    def _prose(self) -> list[tuple[int, str]]:
        fenced = {line for block in self.document.blocks for part in (block, block.shown) if part for line in part.span}
        return [(number, line) for number, line in enumerate(self.document.text.split("\n"), 1) if number not in fenced]

    def faults(self, judgements: Sequence[Judgement], page: str, edits: Sequence[Block]) -> Iterator[Finding]:
        """`edits` are the blocks of earlier steps that save or change a file."""
        for word in self.document.unknown_marks:
            yield Finding(
                word.line, f"`{word.text}` is not a mark: use {', '.join(Mark)}, file=, above=, replacing= or stdin="
            )
        for judgement in [] if self.author is Author.PERSON else judgements:
            if message := _presentation_fault(judgement, self.author, page, edits):
                yield Finding(judgement.block.line, message)
            edits = [*edits, judgement.block] if judgement.block.filename else edits


def _presentation_fault(judgement: Judgement, author: Author, page: str, edits: Sequence[Block]) -> str:
    block = judgement.block
    open_file = edits[-1].filename if edits else None  # It needs no naming again.
    if Mark.SETUP in block.marks:
        return "readers cannot see hidden setup: put this code in an ordinary block"
    if block.hidden_name and block.filename != open_file and author is Author.DOCAGENT:
        return f"readers cannot see the name in `file=`: say `{block.filename}` in the prose before the block"
    if place := block.above or block.replacing:
        if not block.filename:
            return "name the file that this block changes, with file="
        if author is Author.DOCAGENT and not (_says_where(block, place) or _is_usual_place(block, edits)):
            return f"readers cannot see where this goes: name `{place}` in the paragraph before the block"
    if judgement.outcome.status is Status.IGNORED and Mark.SHOWN not in block.marks:
        if block.tag == "output" or (block.tag in ("", "text") and _CLAIMS_OUTPUT.search(block.before)):
            return "nothing checks this output: put it straight after the block that prints it, or remove it"
        if block.tag == "diff":
            return "nothing checks this diff: name its file with file=, or mark it `shown`"
    return cannot_run(block) if page.endswith(".ipynb") else ""


def _says_where(block: Block, place: str) -> bool:
    """By a word of the place in any form. A new version of a definition shows its own place."""
    if block.replacing and place in block.code and _SAYS_TO_REPLACE.search(block.before):
        return True
    return bool(words_of([place]) & words_of([block.before]) or stems(place) & stems(block.before))


def _is_usual_place(block: Block, edits: Sequence[Block]) -> bool:
    """An earlier block went above the same statement, and the prose makes a rule of that or points there again."""
    same = [each for each in edits if block.above and (each.filename, each.above) == (block.filename, block.above)]
    points_there = bool(same) and "above" in block.before.lower()
    return points_there or any(_MAKES_A_RULE.search(each.before) for each in same)


def _is_prediction(block: Block, before: Block, text: str) -> bool:
    """Whether a fence of data stands where the output of the block before it belongs."""
    between = text.split("\n")[before.span.stop - 1 : block.span.start - 1]
    could_print = not (
        before.shown or before.filename or Mark.SHOWN in before.marks or before.tag in {*_ALSO_OUTPUT, "text"}
    )
    is_data = block.tag in _ALSO_OUTPUT and not (block.filename or block.marks or re.search(r"(?m)^\$ ", block.code))
    return is_data and could_print and len(list(filter(str.strip, between))) <= 1
