"""Judges steps before they reach a page, and reviews the pages that people wrote."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from pathlib import PurePosixPath
from typing import Self

from docagent.check.alternatives import without_false_alarms
from docagent.check.comments import without_comments
from docagent.check.findings import Finding, Verdict
from docagent.check.links import LinkCheck
from docagent.check.names import NameCheck, words_of
from docagent.check.rewrite import rewritten
from docagent.check.steps import Step
from docagent.check.trial import Result, Trial, presentable
from docagent.languages.protocol import Outcome, Status
from docagent.page import parse, sections
from docagent.page.document import Author, Block
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey


@dataclass(frozen=True)
class Review:
    findings: list[Finding]
    results: list[Result]  # One for each block that was checked.


class Gate:
    """A context manager. Entering it prepares the language's toolchain, or raises InputError with the remedy."""

    def __init__(self, repo: Repo, survey: Survey, options: Options) -> None:
        self._repo = repo
        self._survey = survey
        self._options = options
        self._stack = ExitStack()
        self._runs: dict[object, list[Outcome]] = {}
        self._links = LinkCheck(repo, survey)

    def __enter__(self) -> Self:
        opening = self._survey.language.runner(self._repo, self._survey.library, self._options)
        self._runner = self._stack.enter_context(opening)
        self._names = NameCheck(self._survey, self._runner.builtins)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def judge(
        self,
        steps: Sequence[str],
        *,
        page: str | None = None,
        authors: Sequence[Author] = (),
        once: bool = False,
    ) -> list[Verdict]:
        """Runs Markdown steps as one page. Those that pass do so without any step whose code or prose failed.

        People's steps always stay in. So does a step that is `output_only`: its code is right.
        `once` saves the second run, which finds the output that varies.
        """
        lenient = {index for index, author in enumerate(authors) if author is Author.PERSON}
        staying = {index: Step(parse(text), index in lenient) for index, text in enumerate(steps)}
        verdicts: dict[int, Verdict] = {}
        while True:
            judged = self._judge_together(list(staying.values()), page or self._options.output, once)
            for index, verdict in zip(staying, judged, strict=True):
                orphaned = index in verdicts and not (verdict.passed or verdict.output_only)
                verdicts[index] = _orphaned(verdict) if orphaned and index not in lenient else verdict
            failed = [index for index in staying if not (verdicts[index].passed or verdicts[index].output_only)]
            if not (failed := [index for index in failed if index not in lenient]):
                return [verdicts[index] for index in range(len(steps))]
            staying = {index: step for index, step in staying.items() if index not in failed}

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        return [presentable(outcome) for outcome in self._runner.try_each(snippets)]

    def review(self, path: str, text: str) -> list[Finding]:
        return self.examine(path, text).findings

    def examine(self, path: str, text: str) -> Review:
        """Reviews a person's page. What docagent wrote on it, and nobody edited, must still be exactly true."""
        suffix = PurePosixPath(path).suffix
        step = Step(parse(text, suffix, file=path), lenient=True)
        ours = _unedited_lines(path, text) if "docagent:" in text else set()
        lenient = {index for index, block in enumerate(step.blocks) if block.line not in ours}
        trial = self._trial(step.blocks, lenient)
        results = [trial.result(index) for index in range(len(step.blocks))]
        results = without_false_alarms(results, lenient, self._trial_of_fragments)
        faults = self._faults(step, results, path, _own_words(results), step.document.anchors)
        ran = [result for result in results if result.outcome.status is not Status.NOT_RUN]
        found = [*faults, *(finding for result in ran for finding in result.wrong_output)]
        return Review([replace(finding, file=path) for finding in _in_order(found)], results)

    def _judge_together(self, steps: Sequence[Step], page: str, once: bool) -> list[Verdict]:
        blocks = [block for step in steps for block in step.blocks]
        ends = accumulate(len(step.blocks) for step in steps)
        spans = [range(end - len(step.blocks), end) for step, end in zip(steps, ends, strict=True)]
        lenient = {index for step, span in zip(steps, spans, strict=True) if step.lenient for index in span}
        trial = self._trial(blocks, lenient, once=once)
        results = [[trial.result(index) for index in span] for span in spans]
        words = _own_words([result for group in results for result in group])
        anchors = {anchor for step in steps for anchor in step.document.anchors}
        return [
            self._verdict(step, group, self._faults(step, group, page, words, anchors))
            for step, group in zip(steps, results, strict=True)
        ]

    def _faults(
        self, step: Step, results: list[Result], page: str, words: set[str], anchors: Collection[str]
    ) -> list[Finding]:
        """Everything that is wrong, other than shown output."""
        return [
            *(finding for result in results for finding in result.faults),
            *step.faults(results),
            *self._names.findings(step.document.names, words, step.lenient),
            *self._links.findings(step.links, page, anchors, step.lenient),
        ]

    def _verdict(self, step: Step, results: list[Result], faults: list[Finding]) -> Verdict:
        wrong_output = [finding for result in results for finding in result.wrong_output]
        statuses = [result.outcome.status for result in results]
        text = step.document.text
        return Verdict(
            text if step.lenient else rewritten(text, results, self._options.language),
            tuple(_in_order([*faults, *wrong_output])),
            ran=statuses.count(Status.RAN) + statuses.count(Status.RAISED),
            not_run=statuses.count(Status.NOT_RUN),
            printed=any(result.outcome.output.strip() for result in results if result.outcome.status != Status.NOT_RUN),
            output_only=bool(wrong_output) and not faults and not step.lenient,
        )

    def _trial(
        self, blocks: Sequence[Block], lenient: Collection[int], static: bool = True, once: bool = False
    ) -> Trial:
        run = partial(self._run, blocks, frozenset(lenient), static)
        return Trial(self._survey, blocks, lenient, (lambda _: run(0)) if once else run)

    def _trial_of_fragments(self, blocks: Sequence[Block]) -> Trial:
        return self._trial(blocks, range(len(blocks)), static=False)

    def _run(self, blocks: Sequence[Block], lenient: frozenset[int], static: bool, seed: int) -> list[Outcome]:
        """Writers judge the same code again and again, with other prose or output around it."""
        code = tuple(replace(block, line=1, span=range(0), shown=None) for block in blocks)
        if (key := (code, lenient, static, seed)) not in self._runs:
            self._runs[key] = (
                self._runner.run(code, static=static and not seed, seed=seed, fragments=lenient) if code else []
            )
        return self._runs[key]


def _orphaned(verdict: Verdict) -> Verdict:
    """For a step that passed until another was left out. Its own errors would send a writer after the wrong fault."""
    first = verdict.findings[0]
    message = "this step depends on another that failed, and needs no change once that one passes"
    return replace(verdict, findings=(Finding(first.line, message, detail=f"Without it: {first.message}"),))


def _own_words(results: Sequence[Result]) -> set[str]:
    """A name in a comment proves nothing."""
    texts = ((without_comments(one.block.code), one.block.filename or "", one.outcome.output) for one in results)
    return words_of(chain.from_iterable(texts))


def _in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.line)


def _unedited_lines(path: str, text: str) -> set[int]:
    parts = [part for part in sections.split(text, path) if isinstance(part, sections.Section)]
    ours = [part for part in parts if part.kind in sections.TUTORIAL_KINDS and part.stamp and not part.edited]
    return {part.line + offset for part in ours for offset in range(str(part).count("\n"))}
