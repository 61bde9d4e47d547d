"""Chooses the examples that make good steps. They keep their authors' order, and as few are run as can be."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath

from docagent.examples import prose, sources
from docagent.examples.programs import Completer, Program
from docagent.examples.sources import Example
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.run.outcomes import Outcome, Status
from docagent.survey import Survey
from docagent.survey.pages import is_introductory

_ENOUGH = 3  # With this many steps, a page does without the lesser sources.
_MOST_NOT_RUN = 2  # Where other examples do run.
_WELL_KNOWN = 25  # How many of the most used names may have a step.
_BATCH, _MOST_BATCHES = 10, 12
_MOST_LINES, _MOST_BORROWED_LINES, _MOST_OUTPUT_LINES, _WIDEST_OUTPUT = 40, 20, 25, 200
_MEMBER = re.compile(r"""(?<!this)(?<!self)(?:\.([\w$]+)|(?<=[\w$)\].])\[["'`]([^"'`]+)["'`]\])""")
_PRIVATE = re.compile(r"~|_(?!_\w+__$|asdict$|replace$|fields$)")  # Those three are a named tuple's.
_UNREADABLE = re.compile(
    r"\b0x[0-9a-f]{6,}|Traceback \(most|Warning: |\[object Object\]|\[(?:Async)?Function|\[Getter|<class '|/tmp/"
    r"|^(?:None|undefined)\n?\Z|\A(?:None|undefined)$|\A[\W_]*\Z|\A<[A-Z].*>\n?\Z",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Choice:
    example: Example
    program: Program
    uses: list[Definition]  # The library's names in the example itself, most used first.
    output: str  # Empty if it cannot run here.
    text: str  # Those of the authors' sentences that stand alone, as Markdown.


def choose(
    repo: Repo,
    survey: Survey,
    try_each: Callable[[Sequence[str]], list[Outcome]],
    count: int,
    wanted: Sequence[Definition] = (),
) -> list[Choice]:
    """In teaching order. With `wanted`, only examples of those names."""
    chooser = _Chooser(repo, survey, wanted)
    candidates = chooser.candidates()
    for _ in range(_MOST_BATCHES):
        if len(chooser.chosen) >= count or not (batch := list(islice(candidates, _BATCH))):
            break
        codes = list(dict.fromkeys(program.code for _, programs, _ in batch for program in programs))
        outcomes = dict(zip(codes, try_each(codes), strict=True))
        chooser.can_run |= any(outcome.status is Status.RAN for outcome in outcomes.values())
        for example, programs, uses in batch:
            chooser.consider(example, uses, [(program, outcomes[program.code]) for program in programs])
    return chooser.chosen[:count]


class _Chooser:
    def __init__(self, repo: Repo, survey: Survey, wanted: Sequence[Definition]) -> None:
        self._survey, self._wanted = survey, wanted
        self._on_pages = list(sources.on_pages(repo, survey))
        readme = [each.code for each in self._on_pages if each.origin == "readme"]
        self._completer = Completer(survey.language.notation(survey.library), readme)
        self._rank = {definition: rank for rank, definition in enumerate(dict.fromkeys([*wanted, *survey.ranked]))}
        self.chosen: list[Choice] = []
        self.can_run = False

    def candidates(self) -> Iterator[tuple[Example, list[Program], list[Definition]]]:
        for example in self._examples():
            programs = list(filter(self._is_fit, self._completer.programs(example)))
            uses = self._uses(programs[0], example) if programs else []
            if uses and self._adds_something(example, uses):
                yield example, programs, uses

    def consider(self, example: Example, uses: list[Definition], tried: list[tuple[Program, Outcome]]) -> None:
        program, outcome = next(((each, outcome) for each, outcome in tried if self._is_good(outcome)), (None, None))
        if not program or not outcome or not self._adds_something(example, uses):
            return
        output = outcome.output if outcome.status is Status.RAN else ""
        text = prose.standing_alone(example.paragraphs, program.code, output, self._survey)
        if self._stands_alone(example, program, text):
            self.chosen.append(Choice(example, program, uses, output, text))

    def _stands_alone(self, example: Example, program: Program, text: str) -> bool:
        if not self.chosen and not self._wanted:  # A page must not open in the middle of a story.
            return not program.borrowed or set(example.earlier_headings) <= {example.heading}
        opens_section = example.heading not in example.earlier_headings
        return bool(text or (opens_section and prose.title(example.heading, self._survey)))

    def _examples(self) -> Iterator[Example]:
        """What was written for beginners comes first. Of any other page, only the opening can stand alone."""
        yield from filter(_is_for_beginners, self._on_pages)
        library = self._survey.library
        tops = [each for each in library.definitions if each.path in library.manifest.modules and not self._wanted]
        yield from (replace(each, subject=None) for each in sources.in_doc_comments(tops))
        yield from sources.in_doc_comments(self._wanted or self._survey.ranked[:_WELL_KNOWN])
        yield from sources.in_files(self._survey)
        yield from (each for each in self._on_pages if not each.earlier and not _is_for_beginners(each))

    def _uses(self, program: Program, example: Example) -> list[Definition]:
        page = parse(fence(program.code, self._survey.language.tags[0]))
        words = set(re.findall(r"[\w$]+", "\n".join(program.body)))
        named = [each for each in self._survey.named_in(page) if each in self._rank]
        # In its own doc comment, a shared name means the subject, unless its import would be our guess.
        if (subject := example.subject) and re.search(rf"(?:\.|import .*\b){re.escape(subject.name)}\b", example.code):
            named = [subject, *(each for each in named if each.name != subject.name)]
        spelled = [each for each in named if words & {path.rpartition(".")[2] for path in (each.path, *each.aliases)}]
        return sorted(spelled, key=self._rank.__getitem__)

    def _adds_something(self, example: Example, uses: list[Definition]) -> bool:
        """A step shows a new name, unless it is the next section of a page that earlier steps came from."""
        new = set(uses).difference(*(each.uses for each in self.chosen))
        if example.subject:
            return example.subject in new
        if self._wanted:
            return not new.isdisjoint(self._wanted)
        if not _is_for_beginners(example) and len(self.chosen) >= _ENOUGH:
            return False
        headings = [each.example.heading for each in self.chosen if each.example.file == example.file]
        return bool(new) or (bool(headings) and example.heading not in headings)

    def _is_fit(self, program: Program) -> bool:
        code = program.code
        is_short = code.count("\n") < _MOST_LINES and "\n".join(program.borrowed).count("\n") < _MOST_BORROWED_LINES
        members = {dotted or quoted for dotted, quoted in _MEMBER.findall(code)}
        is_public = not any(_PRIVATE.match(name) or name in self._survey.library.internal for name in members)
        return is_short and is_public and mask(code) == code

    def _is_good(self, outcome: Outcome) -> bool:
        outputs = [each.output for each in self.chosen]
        if outcome.problems or outcome.status not in (Status.RAN, Status.NOT_RUN):
            return False
        if outcome.status is Status.NOT_RUN:
            return not self.can_run or outputs.count("") < _MOST_NOT_RUN
        lines = outcome.output.split("\n")
        is_short = len(lines) <= _MOST_OUTPUT_LINES and max(map(len, lines)) <= _WIDEST_OUTPUT
        return is_short and not _UNREADABLE.search(outcome.output) and outcome.output not in outputs


def _is_for_beginners(example: Example) -> bool:
    is_front_page = PurePosixPath(example.file).stem in ("index", "guide")
    return example.origin == "readme" or (example.origin == "doc" and (is_front_page or is_introductory(example.file)))
