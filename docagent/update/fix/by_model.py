"""Asks a model to repair what history cannot, one example at a time. It may change only the lines it is offered."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import shorten

from docagent.check import Finding
from docagent.check.trial import Judgement
from docagent.languages.api import Definition
from docagent.model.protocol import Message
from docagent.repo.secrets import mask
from docagent.run.outcomes import Cause
from docagent.templates import render
from docagent.update.fix import prose
from docagent.update.fix.code import Code, code_of, is_librarys
from docagent.update.fix.edits import Edit, Place
from docagent.update.fix.repair import Repair, State, in_prose
from docagent.update.fix.tokens import words_in
from docagent.update.writers.meter import Meter

log = logging.getLogger(__name__)

MOST_TRIES = 3
BRIEFING_TOKENS = 300
MOST_BRIEFINGS = 5
MOST_NEIGHBOURS = 25
MOST_EARLIER_LINES = 60
_LONGEST_REASON = 300
_WHAT = "repaired by the model"
_ANSWER = re.compile(r"(?m)^ *(\d+)\|(?: |$)(.*)")
_DELETE = "DELETE"


@dataclass
class Fault:
    findings: list[Finding]
    block: int | None = None  # Its place among the page's judgements. None for a fault in the prose.


def faults_in(state: State) -> list[Fault]:
    """Those that a change to the page can mend. Changed output, or a crash in the library, may be the library's bug."""
    faults = [
        Fault(findings, at)
        for at, each in enumerate(state.review.judgements)
        if state.is_open(each.block) and (findings := state.reported(each.faults))
        if all(problem.cause is not Cause.LIBRARY for problem in each.outcome.problems)
    ]
    return faults + [Fault([each]) for each in in_prose(state) if each.line not in state.kept_lines]


def repair_by_model(repair: Repair, meter: Meter, *, outputs: bool) -> None:
    meter.context = meter.context or meter.model.abilities().context
    asked: set[object] = set()
    while left := [each for each in faults_in(repair.state) if _identity(each) not in asked]:
        asked.add(_identity(left[0]))
        _Conversation(repair, left[0], outputs).hold(meter)


def _identity(fault: Fault) -> object:
    return fault.findings[0].message if fault.block is None else fault.block


class _Conversation:
    def __init__(self, repair: Repair, fault: Fault, outputs: bool) -> None:
        self._repair, self._fault, self._outputs = repair, fault, outputs
        self._survey, state = repair.context.survey, repair.state
        self._judgement = None if fault.block is None else state.review.judgements[fault.block]
        self._codes = code_of(state, self._survey)
        self._faulty = [code for code in self._codes if code.is_faulty and code.judgement is self._judgement]
        self._lines = [line for each in fault.findings for line in state.lines_at(each.file, each.line)]
        written = words_in(" ".join(line.text for line in self._lines)).union(*(_words(code) for code in self._faulty))
        said = words_in(" ".join(each.message for each in fault.findings))
        blamed = (written & said) - set(self._survey.library.manifest.modules)
        self._gone = {word for word in blamed if not self._survey.resolve(word)}
        self._suspects = self._gone or blamed  # A finding about a keyword also names its function, which is right.
        self._named = [
            each
            for word in sorted(written, key=lambda word: word not in said)
            for each in self._survey.resolve(word)[:1]
        ]
        self._offered = [place for place in dict.fromkeys(self._editable()) if mask(place.text) == place.text]

    def hold(self, meter: Meter) -> None:
        repair = self._repair
        repair.context.start_log(repair.page)
        messages = [Message("system", render("fix/system", delete=_DELETE)), Message("user", self._task())]
        for _ in range(MOST_TRIES if self._offered else 0):
            log.info("Asking %s about %s:%d", meter.model.name, repair.page, self._fault.findings[0].line)
            reply = meter.ask(messages)
            edits = [] if reply.cut_off else list(self._edits(reply.message.text))
            if not (edits or reply.cut_off or _ANSWER.search(reply.message.text)):
                reason = shorten(mask(reply.message.text), _LONGEST_REASON)  # It was told to give one, and no lines.
                repair.notes.append(replace(self._fault.findings[0], message=f"the model left it: {reason}", detail=""))
                return
            if edits and repair.attempt(edits, also=self._is_honest):
                return
            after = repair.refused.review.findings if edits and repair.refused else []
            known = [each.message for each in repair.state.review.findings if each not in self._fault.findings]
            findings = [mask(str(each)) for each in after if each.message not in known]
            messages += [reply.message, Message("user", render("fix/again", findings=findings))]

    def _editable(self) -> Iterator[Place]:
        """The faulty statements, and the code and prose that name what the findings name."""
        state = self._repair.state
        yield from (place for code in self._codes if self._is_editable(code) for place in code.places if place)
        if self._judgement and not self._faulty:  # A command, say.
            block = self._judgement.block
            lines = {block.place_of(number)[1]: text for number, text in enumerate(block.code.split("\n"), 1)}
            yield from filter(
                None, (state.place(each.file, each.line, lines.get(each.line, "")) for each in self._fault.findings)
            )
        for line in [*prose.naming(state, self._suspects), *([] if self._judgement else self._lines)]:
            yield Place(state.page, line, 0, len(line.text))

    def _is_editable(self, code: Code) -> bool:
        if code.judgement is self._judgement:
            is_import = any(is_librarys(one, self._survey) for one in code.statement.imports)
            return code.is_faulty or is_import or bool(self._suspects & _words(code))
        # Another example that fails has a turn of its own, in which it is shown whole. Only a variable cannot wait.
        return bool(self._suspects & (code.statement.uses if code.judgement.faults else _words(code)))

    def _task(self) -> str:
        context, survey = self._repair.context, self._survey
        near = [each for word in sorted(self._gone) for each in survey.nearest(word)[:2]]
        briefed = [each for each in dict.fromkeys([*near, *self._named]) if each.kind != "module"][:MOST_BRIEFINGS]
        holders = {each.path for each in self._named} | {each.path.rpartition(".")[0] for each in self._named}
        neighbours = [each for each in survey.ranked if each.path.rpartition(".")[0] in holders] or survey.ranked
        signatures = "\n".join(f"{each.path}: {each.signature}" for each in neighbours[:MOST_NEIGHBOURS])
        blocks = [each.block for each in self._repair.state.review.judgements[: self._fault.block or 0]]
        block = self._judgement.block if self._judgement else None
        earlier = "".join(each.code for each in blocks if block and each.group == block.group).split("\n")
        return render(
            "fix/task",
            library=survey.library.manifest.name,
            page=self._repair.page,
            briefings=list(map(self._briefing, briefed)),
            signatures=context.read_budget.take(mask(signatures)),
            earlier=context.read_budget.take(mask("\n".join(earlier[-MOST_EARLIER_LINES:]))).strip(),
            example=mask(block.code).rstrip() if block else "",
            shown=mask(block.shown.text).rstrip() if block and block.shown else "",
            findings=[mask(str(each)) for each in self._fault.findings],
            prose=context.read_budget.take(mask("\n\n".join(self._paragraphs()))),
            places=self._offered,
        )

    def _briefing(self, definition: Definition) -> str:
        """Its example of use may come from a page that is as stale as this one."""
        text = self._repair.context.brief(definition, BRIEFING_TOKENS)
        is_stale = self._gone & words_in(text)
        return self._repair.context.brief(definition, BRIEFING_TOKENS, with_use=False) if is_stale else text

    def _paragraphs(self) -> Iterator[str]:
        """Those of the offered prose, since a line alone is often half a sentence."""
        offered = {place.line for place in self._offered}
        for _, group in groupby(prose.lines(self._repair.state), key=lambda line: bool(line.text.strip())):
            if offered.intersection(paragraph := list(group)):
                yield "\n".join(line.text for line in paragraph)

    def _edits(self, reply: str) -> Iterator[Edit]:
        answers: dict[int, list[str]] = defaultdict(list)
        for number, text in _ANSWER.findall(reply):
            answers[int(number)].append(text.rstrip())
        for number, place in enumerate(self._offered, 1):
            if number in answers and answers[number] != [place.text]:
                yield Edit(place, None if answers[number] == [_DELETE] else "\n".join(answers[number]), _WHAT)

    def _is_honest(self, after: State) -> bool:
        """The example must work, and must still show what it showed. Hiding or deleting a fault mends nothing."""
        before = self._repair.state
        if not self._judgement and len(in_prose(after)) == len(in_prose(before)):
            return False
        pairs = list(zip(before.review.judgements, after.review.judgements, strict=True))
        codes = code_of(after, self._survey)
        for old, new in (pair for pair in pairs if pair[0].block.code != pair[1].block.code):
            is_hidden = len(new.unchecked) > len(old.unchecked) and not new.outcome.reason
            has_other_output = len(new.wrong_output) > len(old.wrong_output) and not self._outputs
            is_faulty = len(new.faults) > (0 if old is self._judgement else len(old.faults))
            if is_faulty or is_hidden or has_other_output or _shown(old) - _shown(new):
                return False
            was, now = (
                [code for code in each if code.judgement is one] for each, one in ((self._codes, old), (codes, new))
            )
            if _swallows(now) > _swallows(was) or not self._still_uses_the_library(was, now):
                return False
        return True

    def _still_uses_the_library(self, was: Sequence[Code], now: Sequence[Code]) -> bool:
        def uses(codes: Sequence[Code], also: set[str]) -> int:
            doing = (code for code in codes if not code.statement.is_import)
            return sum(any(word in also or self._survey.resolve(word) for word in _words(code)) for code in doing)

        return uses(now, set()) >= min(uses(was, self._suspects if self._is_about_the_api() else set()), len(was))

    def _is_about_the_api(self) -> bool:
        return bool(self._judgement and any(each.cause is Cause.API for each in self._judgement.outcome.problems))


def _words(code: Code) -> set[str]:
    return {word.text for word in code.words}


def _swallows(codes: Sequence[Code]) -> int:
    return sum(len(code.statement.swallows) for code in codes)


def _shown(judgement: Judgement) -> set[str]:
    return {each.shown for each in (*judgement.outcome.exchanges, *judgement.outcome.claims) if each.shown.strip()}
