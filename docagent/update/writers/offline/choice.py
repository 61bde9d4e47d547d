"""Picks the best examples while running as few as it can."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from docagent.check import Gate
from docagent.languages.api import Definition
from docagent.languages.protocol import Outcome, Status
from docagent.repo.secrets import mask
from docagent.update.writers.offline import merit
from docagent.update.writers.offline.candidates import Candidate

log = logging.getLogger(__name__)

_FEWEST_STEPS = 4  # Below this, a poor step is better than none.
_MOST_NOT_RUN = 2  # Where other examples do run.
_BATCH, _BATCH_EACH_NAME = 24, 3
_USUAL_TRIES, _MOST_TRIES = 120, 360
_EACH_FAILURE = -0.5


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    subject: Definition | None  # The name that it teaches, if no earlier choice does.
    score: float
    output: str = ""


class Chooser:
    """Running an example can only lower its score, so one that has run and still leads is the best of all."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        gate: Gate,
        *,
        shown: Collection[Definition] = (),
        covered: Collection[Definition] = (),
        wanted: Collection[Definition] = (),
    ) -> None:
        """Examples elsewhere on the page use the names in `shown`, and teach those in `covered`."""
        self._merits = {each: merit.of_code(each) for each in candidates}
        self._worth = {each: {name: merit.of_subject(each, name) for name in each.uses} for each in candidates}
        self._gate, self._wanted = gate, wanted
        self._met = dict.fromkeys(map(_topic, shown), merit.ALREADY_SHOWN)
        self._taught = set(map(_topic, covered))
        self._adds_to_page = bool(covered or wanted)
        self._outcomes: dict[Candidate, Outcome] = {}
        self._failures: Counter[Definition | None] = Counter()
        self._chosen: list[Choice] = []

    def choose(self, count: int) -> list[Choice]:
        """Best first."""
        while len(self._chosen) < count:
            printing = sum(bool(each.output) for each in self._chosen)
            is_short = bool(self._wanted) or printing < min(count, _FEWEST_STEPS)
            standings = [each for each in self._standings() if each.score > (-math.inf if is_short else merit.POOR)]
            if len(self._outcomes) >= (_MOST_TRIES if is_short else _USUAL_TRIES):
                standings = [each for each in standings if each.candidate in self._outcomes]
            if not standings:
                break
            standings.sort(key=lambda each: -each.score)
            if standings[0].candidate in self._outcomes:
                self._take(standings[0])
            else:
                self._try(standings)
        log.info("Tried %d of %d examples, and kept %d", len(self._outcomes), len(self._merits), len(self._chosen))
        return self._chosen

    def _standings(self) -> Iterator[Choice]:
        taken = {each.candidate.place for each in self._chosen}
        has_enough_not_run = sum(not each.output for each in self._chosen) >= _MOST_NOT_RUN and self._anything_ran()
        for candidate, score in self._merits.items():
            outcome = self._outcomes.get(candidate)
            if candidate.place in taken or (outcome and not outcome.output and has_enough_not_run):
                continue
            subject, worth = max(self._lessons(candidate), key=lambda lesson: lesson[1], default=(None, -math.inf))
            # Where a name's examples keep failing, it likely needs something that is not here.
            doubt = 0 if outcome or candidate.is_explained else _EACH_FAILURE * self._failures[subject]
            yield Choice(candidate, subject, score + worth + doubt)

    def _lessons(self, candidate: Candidate) -> Iterator[tuple[Definition | None, float]]:
        """Each name that the example could be the step for, and what that would be worth."""
        is_documentation = candidate.snippet.origin in {"docstring", "tour"} and candidate.about
        for name, worth in self._worth[candidate].items():
            if _topic(name) in self._taught or (self._wanted and name not in self._wanted):
                continue
            if name in candidate.about:
                yield name, worth + self._met.get(_topic(name), 0)
            elif _topic(name) not in self._met and not is_documentation:
                yield name, worth
        if not self._adds_to_page and not is_documentation:
            yield None, merit.of_subject(candidate, None)

    def _take(self, choice: Choice) -> None:
        output = self._outcomes[choice.candidate].output
        self._chosen.append(replace(choice, output=output))
        repeat = merit.ALREADY_SHOWN if choice.candidate.is_explained else merit.ALREADY_MET
        self._met = dict.fromkeys(map(_topic, choice.candidate.uses), repeat) | self._met
        self._taught.update(map(_topic, [choice.subject] if choice.subject else []))
        for candidate, outcome in self._outcomes.items():
            if output and outcome.output == output:
                self._merits[candidate] = -math.inf

    def _anything_ran(self) -> bool:
        return any(each.status is Status.RAN for each in self._outcomes.values())

    def _try(self, standings: Sequence[Choice]) -> None:
        """Each batch pays for starting the language and loading the library, so it is spread over many names."""
        untried = [each for each in standings if each.candidate not in self._outcomes]
        for_name: Counter[Definition | None] = Counter()
        turns = {}
        for choice in untried:
            turns[choice] = 0 if choice.candidate.is_explained else for_name[choice.subject] // _BATCH_EACH_NAME
            for_name[choice.subject] += 1
        batch = sorted(untried, key=turns.__getitem__)[:_BATCH]
        outcomes = self._gate.try_each([each.candidate.snippet.code for each in batch])
        for choice, outcome in zip(batch, outcomes, strict=True):
            self._outcomes[choice.candidate] = outcome if outcome.status is Status.RAN else Outcome(outcome.status)
            self._merits[choice.candidate] += _of_outcome(choice.candidate, outcome)
            self._failures[choice.subject] += outcome.status is not Status.RAN


def _topic(definition: Definition) -> str:
    """`option` and `Option`, or a function and the method behind it, are one thing to a beginner."""
    return definition.name.lower()


def _of_outcome(candidate: Candidate, outcome: Outcome) -> float:
    if outcome.problems or outcome.status is Status.RAISED or mask(candidate.snippet.code) != candidate.snippet.code:
        return -math.inf
    if outcome.status is Status.RAN:
        return merit.of_output(outcome.output)
    # Only what the authors showed their readers can be trusted without a run.
    return -math.inf if candidate.snippet.origin in {"test", "tour"} else merit.NOT_RUN
