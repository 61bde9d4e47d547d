"""Judges each block of a page by one run, and by further runs where its output may vary."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from docagent.check import conventions, output, varying
from docagent.check.advice import nearest_to, signature_of
from docagent.check.evidence import Evidence
from docagent.check.findings import Doubt, Finding
from docagent.check.runner import Run
from docagent.page import console
from docagent.page.document import Block, Mark
from docagent.repo import Repo
from docagent.repo.secrets import mask, secrets_in
from docagent.run.outcomes import Cause, Exchange, Outcome, Problem, Status
from docagent.survey import Survey

WHOLE_BLOCK = 0  # Stands for a line, where output belongs to a block and not to one of its prompts.

_NEVER_ON_PURPOSE = {Cause.API, Cause.LIBRARY, Cause.CHEAT, Cause.LIMIT}
_MOST_RUNS = 6
# What these print depends on the reader's machine.
_ABOUT_THE_MACHINE = re.compile(
    r"\s*(?:ls|tree|pwd|which|env|cat|du|df|ps|whoami|date|time|git|\S+ (?:--version|-V|version))(?:\s|$)"
)


Passed = Callable[[Finding, Doubt, Block | None], bool | None]  # What a line used to do. Prose has no block.


def unknown(*_: object) -> None:
    """For text that has no past."""


class ChangedOutput(NamedTuple):
    """On a person's page."""

    line: int  # In the file that holds the block.
    shown: str
    true: str
    is_comment: bool
    is_at_prompt: bool


class Suspicion(NamedTuple):
    """What would be a finding on a person's page, but for a doubt."""

    finding: Finding
    doubt: Doubt
    changed: ChangedOutput | None = None


@dataclass
class Judgement:
    block: Block
    outcome: Outcome
    faults: list[Finding] = field(default_factory=list)
    wrong_output: list[Finding] = field(default_factory=list)
    unchecked: list[Finding] = field(default_factory=list)
    corrections: dict[int, str] = field(default_factory=dict)  # The true output, by its prompt's line.
    changed_output: list[ChangedOutput] = field(default_factory=list)
    omitted: list[tuple[str, str]] = field(default_factory=list)
    varies: bool = False
    suspicions: list[Suspicion] = field(default_factory=list)  # Until they are settled.
    is_in_doubt: bool = False  # One was settled as no finding.

    def suspect(self, finding: Finding, doubt: Doubt | None, changed: ChangedOutput | None = None) -> None:
        if doubt:
            self.suspicions.append(Suspicion(finding, doubt, changed))
        elif changed:
            self.wrong_output.append(finding)
            self.changed_output.append(changed)
        else:
            self.faults.append(finding)

    def settle(self, passed: Passed = unknown) -> None:
        """Makes each suspicion a finding, or lists it."""
        suspicions, self.suspicions = self.suspicions, []
        for finding, doubt, changed in suspicions:
            if listed := doubt.spares(finding, passed(finding, doubt, self.block)):
                self.unchecked.append(listed)
                self.is_in_doubt = True
            else:
                self.suspect(finding, None, changed)


class _Slot(NamedTuple):
    """A place for output."""

    key: int
    line: int
    exchange: Exchange
    is_comment: bool = False


class Trial:
    def __init__(
        self, repo: Repo, survey: Survey, blocks: Sequence[Block], persons: Collection[int], run: Callable[[int], Run]
    ) -> None:
        """`run` follows the page with a seed. `persons` holds the positions of people's blocks."""
        self._repo, self._survey, self._blocks, self._persons, self._run = repo, survey, blocks, persons, run
        self.run = run(0)
        self._evidence = Evidence(survey, self.run)

    def judgement(self, index: int, *, find_varying: bool = False) -> Judgement:
        """Unless it is to `find_varying`, output that is as shown is not run again."""
        block, outcome, is_persons = self._blocks[index], self.run.outcomes[index], index in self._persons
        judgement = Judgement(block, outcome)
        judgement.unchecked += [self._at(block, skip.line, skip.reason) for skip in outcome.skips]
        if outcome.reason:
            judgement.unchecked.append(self._at(block, 1, f"not run: {outcome.reason}"))
        self._sort_problems(judgement, index, is_persons)
        if not is_persons and (
            files := secrets_in(self._repo, outcome.output, "\n".join(b.code for b in self._blocks))
        ):
            judgement.faults.append(self._at(block, 1, f"this prints a secret that stands in {files[0]}"))
        elif judgement.faults and not is_persons:
            # What it printed helps to mend it. That it differs from the page is no further fault.
            slots = [
                slot for slot in _slots(block, outcome, is_persons) if slot.exchange.printed and not slot.is_comment
            ]
            judgement.corrections = {slot.key: output.present(slot.exchange.printed or "") for slot in slots}
        elif not any(problem.is_repeat for problem in outcome.problems):
            for slot in _slots(block, outcome, is_persons):
                (self._compare_persons if is_persons else self._compare)(judgement, index, slot)
                if find_varying and slot.exchange.printed and not (is_persons or slot.is_comment or judgement.varies):
                    is_on_page = slot.exchange.shown.strip() or slot.key in judgement.corrections
                    judgement.varies = bool(is_on_page) and self._needs_note(index, slot, judgement)
        return judgement

    def add_changed_results(self, judgement: Judgement, index: int, was_result: Callable[[Block, int], bool]) -> None:
        """However loosely a comment may be read, one that gave the result to the letter must still do so."""
        block = judgement.block
        for remark in judgement.outcome.remarks if not judgement.outcome.shows_chance else ():
            slot = _Slot(remark.line, remark.line, Exchange(remark.line, "", remark.text, remark.result), True)
            wrong = self._wrong(block, slot, true := output.present(remark.result))
            is_known = any(each.line == wrong.line for each in (*judgement.faults, *judgement.wrong_output))
            if remark.is_exact or is_known or not was_result(block, remark.line):
                continue
            if remark in self._run(1).outcomes[index].remarks:  # Otherwise it varies, and matched by chance.
                judgement.unchecked = [each for each in judgement.unchecked if each.line != wrong.line]
                judgement.suspect(wrong, None, ChangedOutput(wrong.line, remark.text, true, True, False))

    def _at(self, block: Block, line: int, message: str, detail: str = "") -> Finding:
        return Finding(block.line + line - 1, " ".join(mask(message).split())[:400], block.file or "", mask(detail))

    def _sort_problems(self, judgement: Judgement, index: int, is_persons: bool) -> None:
        block, outcome = judgement.block, judgement.outcome
        on_purpose = Mark.RAISES in block.marks
        for problem in outcome.problems:
            # A type checker objects to the very thing that the block shows to be wrong.
            is_shown = problem.raised or (outcome.status is not Status.RAN and problem.cause is not Cause.INCOMPLETE)
            never = {Cause.LIBRARY} if is_persons or problem.by_design else _NEVER_ON_PURPOSE
            if on_purpose and is_shown and problem.cause not in never:
                continue
            if problem.is_repeat:
                judgement.unchecked.append(self._at(block, problem.line, "not run: a file above does not compile"))
            elif is_persons and problem.cause is Cause.CHEAT:
                judgement.unchecked.append(self._at(block, problem.line, problem.message))
            else:
                doubt = self._evidence.against_problem(index, problem) if is_persons else None
                judgement.suspect(self._at(block, problem.line, problem.message, self._detail(problem)), doubt)
        if on_purpose and outcome.status is Status.RAN and not (outcome.problems or outcome.exchanges):
            judgement.faults.append(self._at(block, 1, "this block is marked `raises`, but it ran without an error"))

    def _detail(self, problem: Problem) -> str:
        if problem.cause is Cause.ARGUMENT and problem.name:
            return signature_of(self._survey, problem.name)
        if problem.cause is Cause.API:
            return nearest_to(self._survey, problem.name) if problem.name else ""
        namesakes = self._survey.resolve(problem.name) if problem.name else []
        exported = [each for each in namesakes if not each.owner and (each.kind != "module" or each.exported)]
        advice = f"The library has `{exported[0].path}`." if exported else ""
        return (output.present("\n".join(problem.traceback.split("\n")[-30:])) + advice).rstrip()

    def _compare_persons(self, judgement: Judgement, index: int, slot: _Slot) -> None:
        block, (shown, printed) = judgement.block, _texts(slot.exchange)
        if not re.search(r"(?m)^\s*[^#\s]", slot.exchange.shown):  # Comments between prompts are not output.
            return
        whole = _as_shown(slot.exchange)
        tidied = self.run.toolchain.tidy(whole) if self.run.toolchain else whole  # People paste a build's progress.
        words = conventions.words_for(block, slot.exchange)
        if printed is not None and any(self._fits(each, printed, words) for each in {whole, tidied}):
            return
        if printed is None:
            is_explained = judgement.faults or judgement.suspicions or judgement.unchecked
            why = "" if is_explained else "the example did not run to its end"
        elif not (why := _why_it_may_differ(block, slot.exchange, words)):
            doubt = Doubt(slot.exchange.doubt, is_grave=True) if slot.exchange.doubt else None
            if not doubt and self._fits_what_is_steady(index, slot, loose=True):
                return
            shows_chance = (slot.exchange if slot.exchange.source else judgement.outcome).shows_chance
            if shows_chance or (slot.is_comment and not doubt and self._varies(index, slot)):
                why = "it changes from run to run"
            elif slot.exchange.lifelong is not None:
                why = "what a server says as it starts depends on versions and settings"
            else:
                wrong = self._wrong(block, slot, true := output.present(printed))
                changed = ChangedOutput(wrong.line, shown, true, slot.is_comment, bool(slot.exchange.source))
                if not doubt and self._varies(index, slot):
                    doubt = Doubt("some of it changes from run to run", is_steady=False)
                doubt = doubt or self._evidence.against_output(index, slot.exchange.line, shown, true)
                judgement.suspect(wrong, doubt, changed)
        if why:
            judgement.unchecked.append(self._at(block, slot.line, f"the output was not compared: {why}"))

    def _fits(self, shown: str, printed: str, words: str) -> bool:
        """People also spread a string with line breaks over several lines, in triple quotes."""
        if conventions.fits(shown, printed, words):
            return True
        syntax = self._survey.language.syntax
        said, real = (syntax.value(each.strip()) if syntax else None for each in (shown, printed))
        return isinstance(real, str) and said == real

    def _compare(self, judgement: Judgement, index: int, slot: _Slot) -> None:
        exchange, (shown, printed) = slot.exchange, _texts(slot.exchange)
        true = output.present(exchange.printed or "")
        if output.same(exchange.shown, true):
            return
        if not exchange.shown.strip():
            is_long = exchange.is_command and true.count("\n") > output.LONGEST_UNASKED
            is_noise = exchange.lifelong is not None or is_long
            judgement.omitted += [(exchange.source or judgement.block.code.strip(), true)] if is_noise else []
            judgement.corrections |= {} if is_noise else {slot.key: true}
            return
        fits = printed is not None and output.fits(shown, output.present(printed, whole=True), loose=False)
        if fits or (printed is not None and self._fits_what_is_steady(index, slot, loose=False)):
            has_guesses = shown.strip() == output.GAP or exchange.shown.count(output.GAP) > true.count(output.GAP)
            if has_guesses and not slot.is_comment:
                if output.shortens(exchange.shown, printed or ""):
                    true = output.filled(exchange.shown, output.present(printed or "", whole=True))
                judgement.corrections |= {} if output.same(exchange.shown, true) else {slot.key: true}
        elif slot.is_comment:
            message = f"this comment shows `{exchange.shown}`, but the example gives `{true.strip()[:200]}`"
            judgement.faults.append(self._at(judgement.block, slot.line, message))
        else:
            judgement.corrections[slot.key] = true
            judgement.wrong_output.append(self._wrong(judgement.block, slot, true))

    def _wrong(self, block: Block, slot: _Slot, true: str) -> Finding:
        message = "the output shown is not what the example prints"
        if slot.exchange.printed is None:
            message = "output is shown for an example that was not run"
        return self._at(block, slot.line, message, output.difference(slot.exchange.shown, true))

    def _needs_note(self, index: int, slot: _Slot, judgement: Judgement) -> bool:
        shown = judgement.corrections.get(slot.key, _texts(slot.exchange)[0])
        if output.GAP in shown:  # The page may leave out all that varies.
            others = (_texts(again)[1] or "" for again in self._other_runs(index, slot))
            if all(output.fits(shown, output.present(text, whole=True), loose=False) for text in others):
                return False
        return self._varies(index, slot, varying.surprising_part)

    def _varies(self, index: int, slot: _Slot, part_of: Callable[[str], str] = str) -> bool:
        printed = part_of(slot.exchange.printed or "")
        if self.run.outcomes[index].shows_chance or varying.shows_the_time(printed):
            return True
        seen = output.present(printed, whole=True)
        others = (part_of(again.printed or "") for again in self._other_runs(index, slot))
        return any(not output.same(seen, output.present(text, whole=True)) for text in others)

    def _fits_what_is_steady(self, index: int, slot: _Slot, *, loose: bool) -> bool:
        shown, printed = _texts(slot.exchange)
        shown = _as_shown(slot.exchange) if loose else shown
        first = output.present(printed or "", whole=True)
        others = (output.present(_texts(each)[1] or "", whole=True) for each in self._other_runs(index, slot))
        if self.run.outcomes[index].shows_chance and not loose:
            seen = [first, *others]
            if len(set(seen)) < len(seen) - 1:  # It has few outcomes, and the page must show one of them.
                return any(output.fits(shown, each, loose=False) for each in seen)
            others = (each for each in seen[1:])
        return varying.fits(shown, first, first, loose=loose) or any(
            varying.fits(shown, first, again, loose=loose) for again in others
        )

    def _other_runs(self, index: int, slot: _Slot) -> Iterator[Exchange]:
        """One is enough, unless lots were drawn, or the example does not work on the moved clock."""
        block, first = self._blocks[index], self.run.outcomes[index]
        drew_lots = first.drew_lots or first.shows_chance
        for seed in range(1, _MOST_RUNS if drew_lots else 3):
            if drew_lots and seed == 2:  # The rest are nearly always all needed, and a page's run is mostly waiting.
                with ThreadPoolExecutor() as pool:
                    list(pool.map(self._run, range(seed, _MOST_RUNS)))
            outcome = self._run(seed).outcomes[index]
            same = (each for each in _slots(block, outcome, False) if each[:2] == slot[:2])
            again = next(same, None) if outcome.status is first.status else None
            if again and again.exchange.printed is not None:
                yield again.exchange
                if not drew_lots:
                    return


def _why_it_may_differ(block: Block, exchange: Exchange, words: str) -> str:
    if conventions.may_vary(words):
        return "the page says that it may vary"
    if exchange.shown.lstrip().startswith("# ") and not (exchange.printed or "").strip():
        return "a comment introduces it, and the example prints nothing"
    if exchange.is_command and _ABOUT_THE_MACHINE.match(exchange.source.partition("$ ")[2] or block.code):
        return "it depends on the reader's machine"
    return ""


def _slots(block: Block, outcome: Outcome, is_persons: bool) -> Iterator[_Slot]:
    """Lines count within the block."""
    troubled = {problem.line for problem in outcome.problems if Mark.RAISES not in block.marks}
    for exchange in outcome.exchanges:
        lines = range(exchange.line, exchange.line + exchange.source.count("\n") + 1)
        if not (block.shown and not exchange.shown.strip()):
            is_doubtful = is_persons and not troubled.isdisjoint(lines)
            yield _Slot(exchange.line, lines.stop, exchange._replace(printed=None) if is_doubtful else exchange)
    for claim in outcome.claims:
        yield _Slot(claim.line, claim.line, claim, is_comment=True)
    if block.shown or not outcome.exchanges:
        has_run = outcome.status in (Status.RAN, Status.RAISED) and not (is_persons and troubled)
        is_file = is_persons and block.filename and not outcome.output
        printed = outcome.output if has_run and not is_file else None
        shown, line = (block.shown.text, block.shown.line - block.line + 1) if block.shown else ("", 1)
        whole = Exchange(line, "", shown, printed, console.is_console(block), outcome.lifelong, outcome.doubt)
        yield _Slot(WHOLE_BLOCK, line, whole)


def _as_shown(exchange: Exchange) -> str:
    """Only after a language's prompt may a blank line set off a remark: elsewhere all is output."""
    shown = _texts(exchange)[0]
    return shown if exchange.source and not exchange.is_command else re.sub(r"\n\s*\n", "\n", shown)


def _texts(exchange: Exchange) -> tuple[str, str | None]:
    """What to compare. A program that goes on running has printed the page's lines at some time, among others."""
    if exchange.lifelong is None or exchange.printed is None:
        return exchange.shown, exchange.printed
    lines = [line.strip() for line in exchange.shown.split("\n") if line.strip() and not line.startswith("^C")]
    return output.GAP.join(["", *lines, ""]), exchange.lifelong
