"""Text in progress: a tutorial, or one section of a README. Whoever proposes it, it gets in only through the gate."""

import logging
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import asdict

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.document import Author
from docagent.page.markdown import defuse, split_steps
from docagent.page.stamps import Stamp
from docagent.update import prose
from docagent.update.context import RunContext
from docagent.update.links import Links
from docagent.update.names import named_after
from docagent.update.step import Hold, Step

log = logging.getLogger(__name__)


class Draft:
    def __init__(self, context: RunContext, steps: Iterable[Step] = (), page: str = "") -> None:
        self.context = context
        self.page = page or context.options.output  # From the root.
        self.options = context.options  # With what the page remembers.
        self.record = Stamp()  # What the old page says of itself.
        self.steps = list(steps)
        self.updating = bool(self.steps)  # Then only outstanding steps may change.
        self.wanted: list[Definition] = []  # New names that the page has yet to teach.
        self.left_out: list[Step] = []  # New steps that `proven` dropped.
        self.deleted: list[Step] = []  # Steps of the old page that their writer asked to delete.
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
        return [step for step in self.outstanding if step.stale or step.rewritten or not step.blocked]

    @property
    def accepted(self) -> list[Step]:
        return [step for step in self.steps if step.passed or step.theirs or step.hold]

    @property
    def unseen(self) -> list[Step]:
        """Proposals that pass, but with output that their writer has not seen beside its prose."""
        proposals = (step for step in self.steps if step.rewritten and step.author is Author.DOCAGENT)
        return [step for step in proposals if step.output_changed and not step.outstanding]

    @property
    def examples(self) -> int:
        return sum(step.has_example and not step.is_intro for step in self.accepted)

    @property
    def taught(self) -> list[Definition]:
        return self.context.named_in("\n\n".join(step.text for step in self.accepted))

    @property
    def settled(self) -> bool:
        is_unanswered = self.options.revise and not self.touched
        return not (self.outstanding or self.wanted or self.unseen or is_unanswered)

    def stock_text(self, step: Step, *, offline: bool = False) -> str | None:
        """docagent's own words for the page's opening or close. None for any other step."""
        from docagent.update.phrases import stock_finish, stock_intro

        if step.is_intro:
            return stock_intro(self.context, offline=offline)
        is_last = [each for each in self.steps if not each.theirs][-1:] == [step]
        return stock_finish(self.context) if is_last and not step.has_example else None

    def above(self, step: Step) -> str:
        return "\n\n".join(each.text for each in self.steps[: self.steps.index(step)])

    def introduced_by(self, step: Step) -> list[Definition]:
        """The names that a step's code uses and no step before it has, most used first."""
        survey, above = self.context.survey, self.above(step)
        earlier = survey.named_in(parse(above), surely=True)
        used = sorted(named_after(above, step.text, survey, surely=True), key=survey.score, reverse=True)
        return [each for each in used if each not in earlier]

    def propose(self, markdown: str, *, append: bool, instead_of: Step | None = None) -> list[Step]:
        """Put the text's steps in place, judge the page, and return the steps that it changed."""
        failing = {step.title for step in self.steps if step.text and not step.passed}
        texts = [text for piece in split_steps(markdown) for text in split_steps(defuse(piece))]
        if not append and not self.updating:
            self.steps = []
        if instead_of is None:
            placed = self._place([Step(text, rewritten=True) for text in texts])
        else:
            placed = [] if instead_of.blocked and instead_of not in self.due else [instead_of]
            for step in placed:
                self._replace(step, "\n\n".join(texts))
        for step in placed:
            if "\n" not in step.text and not (step.is_intro or step.original) and step.author is Author.DOCAGENT:
                self._remove(step)  # A heading sent alone deletes its step.
                self.deleted = [*self.deleted, step.before] if step.before else self.deleted
        self.judge()
        for step in placed:
            step.predicted = not step.output_changed
        self.repairs += sum(step.passed and step.title in failing for step in self.steps)
        self.touched = True
        self.on_change()
        return placed

    def confirm(self) -> None:
        """The writer has been shown all the output, and has answered."""
        if unseen := self.unseen:
            for step in unseen:
                step.text = step.true_text
            self.judge()

    def withdraw(self, steps: Sequence[Step]) -> None:
        """Forget those of the proposals that failed."""
        self.steps = [step for step in self.steps if step not in steps or step.passed or step.origin]

    def proven(self) -> "Draft":
        """A copy that is fit to save. In place of a proposal that is not, it has what the page had, or nothing."""
        proven = copy(self)
        proven.steps, proven.left_out = list(map(copy, self.steps)), []
        if not self.updating and not any(step.is_intro for step in self.accepted):
            from docagent.update.phrases import stock_intro

            proven.steps.insert(0, Step(stock_intro(self.context), rewritten=True))
            proven._judge()
        while unfit := [step for step in proven.outstanding if step.rewritten] or proven.unseen:
            for step in unfit:
                if step.before:
                    proven.steps[proven.steps.index(step)] = copy(step.before)
                    continue
                for later in proven.steps[proven.steps.index(step) + 1 :]:
                    if later.rewritten and not (later.predicted or later.outstanding):
                        later.stale = f'its output may have depended on "{step.title}", which was left out'
                step.stale = step.reason or "its writer never saw its output"
                proven.left_out.append(step)
                proven._remove(step)
            proven._judge()
        return proven

    def judge(self) -> None:
        self._judge()
        steps = [step for step in self.steps if step.text.strip() and step.verdict]
        if steps and self.context.is_logged:
            self.context.transcript.record("verdicts", steps=list(map(_for_the_log, steps)))
        if self.wanted:
            taught = self.taught
            self.wanted = [definition for definition in self.wanted if definition not in taught]

    def _judge(self) -> None:
        if all(not step.text or (step.computed and step.author is Author.DOCAGENT) for step in self.steps):
            return  # Most runs of the hook need no gate.
        log.info("Running the examples")
        authors = [Author.PERSON if step.computed or step.original else step.author for step in self.steps]
        verdicts = self.context.gate.judge([step.text for step in self.steps], page=self.page, authors=authors)
        culprits: list[Step] = []
        for step, verdict in zip(self.steps, verdicts, strict=True):
            step.verdict = verdict
            differs = bool(step.findings) or step.output_changed
            step.blocked = verdict.blocked or (differs and bool(culprits))
            if step.hold in (None, Hold.AFTER_A_PERSONS_FAULT) and not step.rewritten:
                behind_a_person = step.blocked and any(each.theirs for each in culprits)
                step.hold = Hold.AFTER_A_PERSONS_FAULT if behind_a_person else None
            if step.rewritten and step.author is Author.DOCAGENT:
                step.stale = self._objection(step) or step.stale
            if step.broken:
                culprits.append(step)

    def _objection(self, step: Step) -> str:
        """To a proposal, whatever the gate says of it."""
        if step.output_removed and _tells_of_output(step):
            return "it cannot run here, so it shows no output, and its prose must tell of none"
        if not step.original and _nests_code(step.text) and not Links(self.page, self.context).site_nests_code:
            return "this site cannot show a code block inside a list or quote: put it between paragraphs"
        return ""

    def _place(self, pieces: list[Step]) -> list[Step]:
        namesakes = {_key(step): step for step in self.steps if not step.theirs or step.title}
        claimed = [namesakes.get(_key(piece)) for piece in pieces]
        due = self.due
        # A revised step may come back under a new heading, when a name in it changed or the page changed language.
        unclaimed = [step for step in due if self.updating and step not in claimed and not step.is_intro]
        placed: list[Step] = []
        previous = None
        for piece, namesake in zip(pieces, claimed, strict=True):
            old = namesake if namesake not in placed else None
            if old is None and "\n" not in piece.text and not piece.is_intro:
                continue  # It asks to delete a step that is not there.
            if old is None and unclaimed and not piece.is_intro:
                old = unclaimed.pop(0)
            if old is None:
                placed += self._add(piece, previous)
            elif not self.updating or old in due or old.rewritten or self._is_revised(old, piece):
                self._replace(old, piece.text)
                placed.append(old)
            previous = old or (piece if piece in self.steps else previous)
        return placed

    def _is_revised(self, step: Step, piece: Step) -> bool:
        """On request, a step that is still true may change too."""
        return bool(self.options.revise) and not (step.theirs or step.hold) and piece.text != step.text

    def _replace(self, step: Step, text: str) -> None:
        if step.origin and not step.before:
            step.before = copy(step)
        if step.original:
            text = prose.with_code_of(text, step.original)
        if step.author is Author.BOTH:
            if not (
                parse(text).blocks or step.original
            ):  # A person's prose is never deleted, nor left without its code.
                return
            text = prose.with_code_of(step.text, text)
        step.text, step.stale, step.rewritten = text, "", True

    def _add(self, piece: Step, previous: Step | None) -> list[Step]:
        if self.updating:
            if piece.is_intro or not (self.wanted or self.options.revise):
                return []
            place = self.steps.index(previous) + 1 if previous and self.options.revise else self._start_of_finish()
            self.steps.insert(place, piece)
        elif piece.is_intro and self.steps and not piece.title:
            self.steps[-1].text += f"\n\n{piece.text}"  # The model split one step across two calls.
            return self.steps[-1:]
        else:
            self.steps.insert(0 if piece.is_intro else len(self.steps), piece)
        return [piece]

    def _remove(self, step: Step) -> None:
        """Steps whose prose leans on it become stale."""
        index = self.steps.index(step)
        del self.steps[index]
        gone = step.verdict.text if step.verdict else step.text  # As it was last judged.
        rest = "\n\n".join(each.true_text for each in self.steps)
        for later in self.steps[index:]:
            looks_back = later is self.steps[index] and prose.looks_back(later.text)
            if later.author is Author.DOCAGENT and (looks_back or prose.lost_quotes(later.text, gone, rest)):
                later.stale = f'its prose leans on "{step.title}", which is gone'

    def _start_of_finish(self) -> int:
        """The place after the last example that introduces a name. The whole program and the recap come later."""
        teaching = [step for step in self.steps if step.has_example and self.introduced_by(step)]
        return self.steps.index(teaching[-1]) + 1 if teaching else len(self.steps)


def _key(step: Step) -> str:
    return "" if step.is_intro and step.title else f"## {step.title.casefold()}"


def _tells_of_output(step: Step) -> bool:
    return prose.speaks_of_output(step.text) or bool(prose.lost_quotes(step.text, step.text, step.true_text))


def _nests_code(text: str) -> bool:
    lines = text.split("\n")
    return any(not lines[block.span.start - 1].startswith(("`", "~", "<")) for block in parse(text, prose=False).blocks)


def _for_the_log(step: Step) -> dict[str, object]:
    findings = step.verdict.findings if step.verdict else ()
    return {"title": step.title, "passed": step.passed, "findings": list(map(asdict, findings))}
