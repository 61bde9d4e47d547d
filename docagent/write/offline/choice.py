"""Picks the best examples while running as few as it can."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from docagent.check import Gate
from docagent.languages.api import Definition
from docagent.languages.protocol import Outcome, Status
from docagent.write.offline import merit
from docagent.write.offline.candidates import Candidate

log = logging.getLogger(__name__)

_FEWEST_STEPS = 4  # Below this, a poor step is better than none.
_POOR = -13
_BATCH, _BATCH_EACH_NAME = 16, 3
_USUAL_TRIES, _MOST_TRIES = 96, 400
_NOT_RUN = -9


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    subject: Definition | None  # The new name that it teaches.
    score: float
    output: str = ""


class Chooser:
    """Running an example can only lower its score, so one that has run and still leads is the best of all."""

    def __init__(
        self, candidates: Sequence[Candidate], gate: Gate, covered: Collection[str] = (), wanted: Collection[str] = ()
    ) -> None:
        self._merits = {each: merit.of_code(each) for each in candidates}
        self._gate, self._covered, self._wanted = gate, set(covered), wanted
        self._adds_to_page = bool(covered or wanted)
        self._outcomes: dict[Candidate, Outcome] = {}
        self._chosen: list[Choice] = []

    def choose(self, count: int) -> list[Choice]:
        while len(self._chosen) < count:
            is_short = bool(self._wanted) or sum(bool(each.output) for each in self._chosen) < min(count, _FEWEST_STEPS)
            floor = -math.inf if is_short else _POOR
            standings = sorted((each for each in self._standings() if each.score > floor), key=lambda each: -each.score)
            if len(self._outcomes) >= (_MOST_TRIES if is_short else _USUAL_TRIES):
                standings = [each for each in standings if each.candidate in self._outcomes]
            if not standings:
                break
            if standings[0].candidate in self._outcomes:
                self._take(standings[0])
            else:
                self._try(standings)
        log.info("Tried %d of %d examples, and kept %d", len(self._outcomes), len(self._merits), len(self._chosen))
        return self._chosen

    def _standings(self) -> list[Choice]:
        taken = {each.candidate.place for each in self._chosen}
        open_ = (each for each, score in self._merits.items() if score > -math.inf and each.place not in taken)
        return [choice for each in open_ if (choice := self._as_choice(each))]

    def _as_choice(self, candidate: Candidate) -> Choice | None:
        new = [each for each in candidate.uses if each.path not in self._covered]
        new = [each for each in new if each.path in self._wanted] if self._wanted else new
        if candidate.snippet.origin in {"docstring", "tour"}:
            new = [each for each in new if each.path in candidate.about or not candidate.about]
        if not new and (self._adds_to_page or candidate.snippet.origin == "tour" or self._repeats(candidate)):
            return None
        subject = max(new, key=lambda each: merit.of_subject(candidate, each), default=None)
        return Choice(candidate, subject, self._merits[candidate] + merit.of_subject(candidate, subject))

    def _repeats(self, candidate: Candidate) -> bool:
        taught = {each.subject.path for each in self._chosen if each.subject}
        return candidate.snippet.origin == "docstring" and bool(candidate.about & taught)

    def _take(self, choice: Choice) -> None:
        outcome = self._outcomes[choice.candidate]
        self._chosen.append(Choice(choice.candidate, choice.subject, choice.score, outcome.output))
        self._covered.update(each.path for each in choice.candidate.uses)
        not_run = sum(not each.output for each in self._chosen)
        for candidate, other in self._outcomes.items():
            if other.output == outcome.output and (other.output or (not_run > 1 and self._anything_ran())):
                self._merits[candidate] = -math.inf

    def _anything_ran(self) -> bool:
        return any(each.status is Status.RAN for each in self._outcomes.values())

    def _try(self, standings: Sequence[Choice]) -> None:
        batch: list[Candidate] = []
        for_name: Counter[Definition | None] = Counter()
        for choice in standings:
            if choice.candidate not in self._outcomes and len(batch) < _BATCH:
                for_name[choice.subject] += 1
                batch += [choice.candidate] * (for_name[choice.subject] <= _BATCH_EACH_NAME)
        for candidate, outcome in zip(batch, self._gate.try_each([each.snippet.code for each in batch]), strict=True):
            self._outcomes[candidate] = outcome if outcome.status is Status.RAN else Outcome(outcome.status)
            self._merits[candidate] += _of_outcome(candidate, outcome)


def _of_outcome(candidate: Candidate, outcome: Outcome) -> float:
    if outcome.status is Status.RAN and not outcome.problems:
        return merit.of_output(outcome.output)
    # Only what the authors showed their readers can be trusted without a run.
    is_trusted = candidate.snippet.origin not in {"test", "tour"} and not outcome.problems
    return _NOT_RUN if outcome.status in {Status.NOT_RUN, Status.IGNORED} and is_trusted else -math.inf
