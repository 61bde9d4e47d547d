"""A person's page while it is repaired. Whoever proposes an edit, it stays only if the gate finds the page better."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from docagent.check import Finding
from docagent.check.excuses import LEANS
from docagent.check.gate import Review
from docagent.check.old_code import old_lines
from docagent.check.trial import Judgement
from docagent.errors import InputError
from docagent.page import sections
from docagent.page.document import Author, Block, Mark
from docagent.page.edits import Line, NewLines
from docagent.page.formats import format_of
from docagent.repo.userfile import UserFile
from docagent.update.context import RunContext
from docagent.update.fix.edits import Edit, Place, new_lines
from docagent.update.fix.tokens import tokens, words_in

log = logging.getLogger(__name__)

_MOST_FAILURES = 40  # On one page. Each costs a run.
_NAMED = re.compile(r"""[`'"]([^`'" ]+)[`'"]|(\S+) is not (?:defined|a function)|undefined: (\S+)|(\S+) undefined""")


class Files:
    """Of one package, by their paths from its root."""

    def __init__(self, open_file: Callable[[str], UserFile]) -> None:
        self._open = open_file
        self.saved: dict[str, UserFile] = {}
        self.unsaved: dict[str, str] = {}  # It is replaced, and never changed.

    def text(self, file: str, unsaved: Mapping[str, str] | None = None) -> str:
        if file not in self.saved:
            self.saved[file] = self._open(file)
        return (self.unsaved if unsaved is None else unsaved).get(file, self.saved[file].text)


class State:
    """A page's text, and what the gate says of it."""

    def __init__(self, page: str, review: Review, text_of: Callable[[str], str]) -> None:
        self.page, self.review, self._text_of = page, review, text_of
        self._lines: dict[str, dict[int, list[Line]]] = {}

    @property
    def judgements(self) -> list[Judgement]:
        """Of the blocks that may be edited."""
        return [each for each in self.review.judgements if self.is_open(each.block)]

    def is_open(self, block: Block) -> bool:
        return Mark.SKIP not in block.marks and block.span.start not in self.closed_lines

    @cached_property
    def closed_lines(self) -> set[int]:
        """Those that show old code on purpose, and those that `refresh` keeps."""
        return old_lines(self.review.document) | self.kept_lines

    @cached_property
    def kept_lines(self) -> set[int]:
        text = self.review.document.text
        parts = sections.split(text, self.page) if "docagent:" in text else []
        ours = [part for part in parts if isinstance(part, sections.Section) and part.author is not Author.PERSON]
        return {line for part in ours for line in range(part.line, part.page_line(part.body.count("\n") + 1) + 2)}

    def reported(self, findings: Sequence[Finding]) -> list[Finding]:
        placed = (replace(each, file=each.file or self.page) for each in findings)
        return [each for each in placed if each in self.review.findings]

    @cached_property
    def lines(self) -> list[Line]:
        return list(format_of(self.page).lines(self._text_of(self.page)))

    def lines_at(self, file: str, number: int) -> list[Line]:
        if file not in self._lines:
            self._lines[file] = defaultdict(list)
            for line in format_of(file).lines(self._text_of(file)):
                self._lines[file][line.number].append(line)
        return self._lines[file][number]

    def place(self, file: str | None, number: int, code: str) -> Place | None:
        """Where a line of a block stands. None if the file spells it another way, as with a docstring's escapes."""
        file, code = file or self.page, code.rstrip()
        for line in sorted(self.lines_at(file, number), key=lambda line: line.text.rstrip() != code):
            if (start := line.text.rfind(code) if code else len(line.text)) >= 0:
                return Place(file, line, start, start + len(code), line.text[:start])
        return None

    def text_at(self, finding: Finding) -> str:
        return next((line.text for line in self.lines_at(finding.file, finding.line)), "")

    def complaints(self, findings: Sequence[Finding]) -> Iterator[set[str]]:
        """The names that each objects to. Code that follows a failure may lack any name."""
        for each in findings:
            if LEANS not in each.message and not (each.file == self.page and each.line in self.closed_lines):
                yield {word for found in _NAMED.findall(each.message) for word in words_in("".join(found))}


class Repair:
    def __init__(self, page: str, review: Review, files: Files, context: RunContext) -> None:
        self.page, self.context, self._files = page, context, files
        self._seen = files.unsaved
        self.state = self._state(review, self._seen)
        self.made: list[Edit] = []
        self.notes: list[Finding] = []  # For the maintainer.
        self.refused: State | None = None  # What the last edits that the gate saw and refused would have led to.
        self._tried: set[int] = set()
        self._failures = 0

    def up_to_date(self) -> "Repair":
        """The repair of another page may have changed a file that this one includes."""
        unsaved = self._files.unsaved
        blocks = self.state.review.document.blocks
        included = [*(block.file for block in blocks), *(file for block in blocks for file, _ in block.origins)]
        files = {self.page, *filter(None, included)}
        if any(unsaved.get(file) != self._seen.get(file) for file in files):
            self.state, self._seen = self._examined(unsaved), unsaved
        return self

    def attempt(
        self, edits: Sequence[Edit], *, pending: Collection[str] = (), also: Callable[[State], bool] | None = None
    ) -> bool:
        """Keeps all of the edits or none. `pending` holds names that later edits may mend. `also` is a further test."""
        changed = new_lines(edits)
        texts = {file: format_of(file).with_lines(self._files.text(file), new) for file, new in changed.items()}
        unsaved = self._files.unsaved | texts
        key, self.refused = hash(tuple(unsaved.items())), None
        if not texts or key in self._tried or self._failures >= _MOST_FAILURES or self._changes_the_library(texts):
            return False
        self._tried.add(key)
        log.info("Trying a repair of %s", self.page)
        try:
            after = self._examined(unsaved)
        except InputError:  # The edits broke the page's markup.
            return False
        if _is_better(self.state, after, changed, pending) and (also is None or also(after)):
            self._files.unsaved, self._seen, self.state = unsaved, unsaved, after
            self.made += edits
            return True
        self._failures, self.refused = self._failures + 1, after
        return False

    def attempt_each(self, proposals: Callable[[], Iterable[Sequence[Edit]]]) -> None:
        """All together if they pass, and else one by one, so that one which fails does not hold back the others."""
        if not self.attempt([edit for edits in proposals() for edit in edits]):
            while any(map(self.attempt, list(proposals()))):
                pass

    def _examined(self, unsaved: Mapping[str, str]) -> State:
        text = self._files.text(self.page, unsaved)
        return self._state(self.context.gate.examine(self.page, text, unsaved), unsaved)

    def _state(self, review: Review, unsaved: Mapping[str, str]) -> State:
        return State(self.page, review, lambda file: self._files.text(file, unsaved))

    def _changes_the_library(self, texts: Mapping[str, str]) -> bool:
        """A repair to a doc comment must stay inside it."""
        survey = self.context.survey
        comment = survey.language.notation(survey.library).comment
        return any(
            [each.text for each in tokens(text, comment)]
            != [each.text for each in tokens(self._files.text(file), comment)]
            for file, text in texts.items()
            if file in survey.library.sources and file == self.page
        )


def _is_better(before: State, after: State, changed: Mapping[str, NewLines], pending: Collection[str]) -> bool:
    """Whether a finding has ended, and the edits caused none. They may lay bare a fault that the first one hid."""
    old, new = before.review, after.review
    if _shape(old) != _shape(new) or len(in_prose(after)) > len(in_prose(before)):
        return False
    if any(_is_sound(one) and not _is_sound(other) for one, other in zip(old.judgements, new.judgements, strict=True)):
        return False
    edited = {(file, line.text): text or "" for file, lines in changed.items() for line, text in lines.items()}
    brought = {word for (_, was), now in edited.items() for word in words_in(now) - words_in(was)}
    taken = {word for (_, was), now in edited.items() for word in words_in(was) - words_in(now)}
    known = list(before.complaints([*old.findings, *old.unchecked]))
    if any(
        names & brought and names.isdisjoint(pending) for names in after.complaints(new.findings) if names not in known
    ):
        return False
    # Half of a rename turns a fault into code that seems to lean on something which the reader supplies.
    if any(names & (brought | taken) for names in after.complaints(new.unchecked) if names not in known):
        return False
    left = Counter((each.file, after.text_at(each), _gist(each)) for each in new.findings)
    for (file, text, gist), count in Counter(
        (each.file, before.text_at(each), _gist(each)) for each in old.findings
    ).items():
        if sum(left[file, line, gist] for line in edited.get((file, text), text).split("\n")) < count:
            return True
    return False


def _gist(finding: Finding) -> str:
    """Without the line numbers, addresses and times that differ between two runs."""
    return re.sub(r"0x\w+|\d+", "", finding.message)


def _shape(review: Review) -> object:
    document = review.document
    blocks = [(block.tag, block.marks, block.options, bool(block.shown)) for block in document.blocks]
    return blocks, len(review.judgements), len(document.headings), len(document.unread)


def _is_sound(judgement: Judgement) -> bool:
    return not (judgement.faults or judgement.wrong_output or judgement.unchecked)


def in_prose(state: State) -> list[Finding]:
    in_blocks = [one for each in state.review.judgements for one in state.reported(each.faults + each.wrong_output)]
    return [each for each in state.review.findings if each not in in_blocks]
