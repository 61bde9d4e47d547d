"""The page in progress. Whoever proposes a step, it gets in only through `Draft.propose` and the gate."""

import logging
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import asdict

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.document import Author
from docagent.page.markdown import defuse, split_steps
from docagent.update.assess import named_after
from docagent.update.context import RunContext
from docagent.update.phrases import stock_finish, stock_intro
from docagent.update.source_links import without_source_links
from docagent.update.step import Step

log = logging.getLogger(__name__)


class Draft:
    def __init__(self, context: RunContext, steps: Iterable[Step] = ()) -> None:
        self.context = context
        self.steps = list(steps)
        self.updating = bool(self.steps)  # Then only outstanding steps may change.
        self.wanted: list[Definition] = []  # New names that the page has yet to teach.
        self.repairs = 0
        self.noticed: list[str] = []  # What its writer found wrong in the README or the library.
        self.review = ""  # What came of its review, if it had one.
        self.touched = False
        self.on_change: Callable[[], None] = lambda: None

    @property
    def outstanding(self) -> list[Step]:
        return [step for step in self.steps if step.outstanding]

    @property
    def due(self) -> list[Step]:
        """The outstanding steps, less old ones that may have failed only because an earlier one did."""
        knock_on = [step for step in self.steps if step.broken][1:]
        return [step for step in self.outstanding if step.stale or step.rewritten or step not in knock_on]

    @property
    def accepted(self) -> list[Step]:
        return [step for step in self.steps if step.passed or step.theirs]

    @property
    def examples(self) -> int:
        return sum(step.has_example and not step.is_intro for step in self.accepted)

    @property
    def taught(self) -> list[Definition]:
        return self.context.named_in("\n\n".join(step.text for step in self.accepted))

    @property
    def settled(self) -> bool:
        return not self.outstanding and not self.wanted

    def stock_text(self, step: Step, *, offline: bool = False) -> str | None:
        """docagent's own words for the page's opening or close. None for any other step."""
        if step.is_intro:
            return stock_intro(self.context, offline=offline)
        is_last = [each for each in self.steps if not each.theirs][-1:] == [step]
        return stock_finish(self.context) if is_last and not step.has_example else None

    def above(self, step: Step) -> str:
        return "\n\n".join(each.text for each in self.steps[: self.steps.index(step)])

    def used_by(self, step: Step) -> tuple[list[Definition], list[Definition]]:
        """What a step's code uses, most used first: the names that no step before it has, and the others."""
        survey, above = self.context.survey, self.above(step)
        earlier = survey.named_in(parse(above), surely=True)
        used = sorted(named_after(above, step.text, survey, surely=True), key=survey.score, reverse=True)
        return [each for each in used if each not in earlier], [each for each in used if each in earlier]

    def introduced_by(self, step: Step) -> list[Definition]:
        return self.used_by(step)[0]

    def propose(self, markdown: str, *, append: bool, instead_of: Step | None = None) -> list[Step]:
        """Put the text's steps in place, judge the page, and return the steps that it changed."""
        pieces = [Step(without_source_links(defuse(piece)), rewritten=True) for piece in split_steps(markdown)]
        failing = {step.title for step in self.steps if not step.passed}
        if not append and not self.updating:
            self.steps = []
        placed = [self._replace(instead_of, piece) for piece in pieces[:1]] if instead_of else self._place(pieces)
        # A heading sent alone deletes its step.
        self.steps = [step for step in self.steps if step not in placed or "\n" in step.text or step.is_intro]
        self.judge()
        self.repairs += sum(step.passed and step.title in failing for step in self.steps)
        self.touched = True
        self.on_change()
        return placed

    def withdraw(self, steps: Sequence[Step]) -> None:
        """Forget those of the proposals that failed."""
        self.steps = [step for step in self.steps if step not in steps or step.passed or step.origin]

    def proven(self) -> "Draft":
        """A copy that has an intro, and no step that leans on one that failed, as one with wrong output may."""
        proven = copy(self)
        proven.steps = list(map(copy, self.steps))
        judged = list(proven.steps)
        if not self.updating and not any(step.is_intro for step in self.accepted):
            intro = stock_intro(self.context)
            proven.steps.insert(0, Step(intro, rewritten=True))
            self._judge(proven.steps)
        while judged != proven.accepted:
            judged = proven.accepted
            self._judge(judged)
        return proven

    def _judge(self, steps: list[Step]) -> None:
        authors = [Author.PERSON if step.theirs else Author.DOCAGENT for step in steps]
        verdicts = self.context.gate.judge([step.text for step in steps], authors=authors)
        for step, verdict in zip(steps, verdicts, strict=True):
            step.verdict = verdict

    def judge(self) -> None:
        log.info("Running the examples")
        self._judge(self.steps)
        if self.wanted:
            taught = self.taught
            self.wanted = [definition for definition in self.wanted if definition not in taught]
        self.context.transcript.record(
            "verdicts",
            steps=[
                {"title": step.title, "passed": step.passed, "findings": list(map(asdict, step.findings))}
                for step in self.steps
                if step.text.strip()
            ],
        )

    def _place(self, pieces: list[Step]) -> list[Step]:
        namesakes = {_key(step): step for step in self.steps if not step.theirs or step.title}
        claimed = [namesakes.get(_key(piece)) for piece in pieces]
        due = self.due
        # A revised step may come back under a new heading, when a name in it changed or the page changed language.
        unclaimed = [step for step in due if self.updating and step not in claimed and not step.is_intro]
        placed: list[Step] = []
        for piece, namesake in zip(pieces, claimed, strict=True):
            old = namesake if namesake not in placed else None
            if old is None and unclaimed and not piece.is_intro:
                old = unclaimed.pop(0)
            if old is None:
                placed += self._add(piece)
            elif not self.updating or old in due or old.rewritten:
                placed.append(self._replace(old, piece))
        return placed

    def _replace(self, step: Step, piece: Step) -> Step:
        step.text, step.stale, step.rewritten = piece.text, False, True
        return step

    def _add(self, piece: Step) -> list[Step]:
        if self.updating:
            if piece.is_intro or not self.wanted:
                return []
            self.steps.insert(self._start_of_finish(), piece)
        elif piece.is_intro and self.steps and not piece.title:
            self.steps[-1].text += f"\n\n{piece.text}"  # The model split one step across two calls.
            return self.steps[-1:]
        else:
            self.steps.insert(0 if piece.is_intro else len(self.steps), piece)
        return [piece]

    def _start_of_finish(self) -> int:
        """The place after the last example that introduces a name. The whole program and the recap come later."""
        teaching = [step for step in self.steps if step.has_example and self.introduced_by(step)]
        return self.steps.index(teaching[-1]) + 1 if teaching else len(self.steps)


def _key(step: Step) -> str:
    return "" if step.is_intro and step.title else f"## {step.title.casefold()}"
