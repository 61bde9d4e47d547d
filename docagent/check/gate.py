"""Judges steps before they reach a page, and reviews the pages that people wrote."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from docagent.check import output
from docagent.check.alternatives import without_false_alarms
from docagent.check.departed import add_departed, has_departed
from docagent.check.findings import Doubt, Finding, Verdict
from docagent.check.inspection import Findings, Inspection
from docagent.check.memory import Job, Memory, may_have_lacked_time, would_recur
from docagent.check.old_code import old_lines
from docagent.check.past import Judge, Past
from docagent.check.reading import PageReader
from docagent.check.rewrite import rewritten
from docagent.check.runner import Run, Runner
from docagent.check.steps import Step
from docagent.check.trial import Judgement, Trial
from docagent.languages.toolchain import ReadsBuiltModules
from docagent.page import parse, sections
from docagent.page.document import Author, Block, Document, Mark
from docagent.repo import Repo
from docagent.repo.userfile import UserFile
from docagent.run.outcomes import CERTAIN, Cause, Outcome, Reason, Status
from docagent.run.plan import Address
from docagent.sandbox import Sandbox
from docagent.settings import Options
from docagent.survey import Survey, survey

_CONFLICT = re.compile(r"(?ms)^<{7}(?: [^\n]*)?$.*?^>{7}(?: |$)")


@dataclass(frozen=True)
class Review:
    document: Document
    findings: list[Finding]
    unchecked: list[Finding]
    judgements: list[Judgement]  # One for each block that was checked.
    mentions: int  # Names and links in its prose.
    left_out: list[tuple[range, str]]  # The lines of each example that is "unread" or "skipped".
    is_settled: bool = True  # Not if an example failed or was stopped, and yet may pass the next time.
    is_stale: bool = False  # A finding is in a tutorial step that docagent keeps.


class Gate:
    """A context manager. Entering it prepares the language's toolchain, or raises InputError with the remedy."""

    def __init__(self, repo: Repo, survey: Survey, options: Options, why_off: Reason = Reason.NO_RUN) -> None:
        """`why_off` is the reason that examples are given if the options have running off."""
        self._repo, self._survey, self._options, self._why_off = repo, survey, options, why_off
        self.reader = PageReader(repo, survey)
        self._stack = ExitStack()
        self._runs: dict[Job, Run] = {}

    def __enter__(self) -> Self:
        options, library = self._options, self._survey.library
        with ExitStack() as stack:
            sandbox = stack.enter_context(Sandbox(self._repo, unsandboxed=options.unsandboxed))
            toolchain = self._survey.language.toolchain(self._repo, library, options, sandbox)
            wanted = [
                *options.packages,
                *([f"{library.manifest.name}[{','.join(options.extras)}]"] if options.extras else []),
            ]
            if toolchain and wanted and options.run:
                toolchain = toolchain.with_packages(wanted)
            self._runner = Runner(self._survey, options, sandbox, toolchain, self._why_off)
            self._memory = Memory(self._repo, self._survey, options, self._runner)
            self.runtime = toolchain.runtime if toolchain and not self._runner.why_not_run else ""
            self._stack = stack.pop_all()
        self._past = Past(options, self.runtime, self._stack, _earlier_judge)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def fell_short(self) -> bool:
        return self._runner.fell_short

    def judge(
        self, steps: Sequence[str], *, page: str | None = None, authors: Sequence[Author] = (), once: bool = False
    ) -> list[Verdict]:
        """Runs Markdown steps as one page. Those that pass do so without any step whose code failed.

        People's steps always stay in. So does one with only wrong output or prose: if it goes, judge the rest again.
        `once` saves the second run, which finds the output that varies.
        """
        authors = [*authors, *[Author.DOCAGENT] * (len(steps) - len(authors))]
        pairs = enumerate(zip(steps, authors, strict=True))
        staying = {at: Step(parse(text, ours=author is not Author.PERSON), author) for at, (text, author) in pairs}
        verdicts: dict[int, Verdict] = {}
        while True:
            judged = dict(
                zip(staying, self._judge(list(staying.values()), page or self._options.output, once), strict=True)
            )
            for at, (verdict, stays) in judged.items():
                was_sound = at in verdicts and (verdicts[at].passed or not stays)
                verdicts[at] = (
                    _orphaned(verdict)
                    if was_sound and not verdict.passed and authors[at] is not Author.PERSON
                    else verdict
                )
            if all(stays for _, stays in judged.values()):
                return [verdicts[at] for at in range(len(steps))]
            staying = {at: step for at, step in staying.items() if judged[at][1]}

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        """Runs independent programs."""

        def alone(code: str) -> Outcome:
            [outcome] = self._runner.run([Block(code, self._survey.language.tags[0])]).outcomes
            return replace(outcome, output=output.present(outcome.output))

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(alone, snippets))

    def built_docs(self, paths: Sequence[str]) -> dict[str, str]:
        """What the built library says of these definitions. Empty if it cannot be asked."""
        toolchain = self._runner.toolchain
        return toolchain.docstrings(paths) if isinstance(toolchain, ReadsBuiltModules) else {}

    def review(self, path: str, text: str) -> list[Finding]:
        return self.examine(path, text).findings

    def examine(self, path: str, text: str, unsaved: Mapping[str, str] | None = None) -> Review:
        """Reviews a person's page. The code that docagent wrote on it must still be exactly true.

        `unsaved` has new texts for files that it includes.
        """
        if conflict := _CONFLICT.search(text) if "docagent:" in text else None:
            line = text.count("\n", 0, conflict.start()) + 1
            return Review(parse(""), [Finding(line, "this merge conflict is not resolved", path)], [], [], 0, [])
        document = self.reader.document(path, text, unsaved or {})
        step = Step(document, Author.PERSON)
        ours = _our_lines(path, text) if "docagent:" in document.text else set()
        remembered, used = self._memory.runs_of(path), dict[Job, Run]()
        self._runs.update(remembered)
        inspection = self._inspect([step], path, ours, used)
        judgements = self._judgements(step, inspection, used)
        passed = partial(self._passed, path, bool(unsaved))
        for index, judgement in enumerate(judgements):
            judgement.settle(passed)
            inspection.trial.add_changed_results(judgement, index, partial(self._past.was_result, path))
        add_departed(judgements, path, inspection.trial.run, self._repo, self._survey)
        for judgement in judgements:
            _follow_includes(judgement)
        [found] = inspection.findings(judgements, passed)
        not_run = {each for one in judgements if one.outcome.reason for each in one.wrong_output}
        findings = [*found.in_code, *found.in_prose, *(each for each in found.in_output if each not in not_run)]
        unchecked = [*found.unchecked, *(Finding(each.line, f"not read: {each.text}") for each in document.unread)]
        skipped = [block for block in document.blocks if Mark.SKIP in block.marks]
        unchecked += [Finding(block.line, "not run: it is marked to be skipped", block.file or "") for block in skipped]
        # Old code may fail to fit the library, but it cannot be to blame for a slip inside it.
        slips = (each for each in judgements if any(one.cause is Cause.LIBRARY for one in each.outcome.problems))
        old = old_lines(document) - ours - {line for each in slips for line in each.block.span}
        excused = [each for each in findings if each.line in old and not each.file and each not in found.in_links]
        findings = [each for each in findings if each not in excused]
        unchecked += [Finding(each.line, f"it shows old or rejected code ({each.message})") for each in excused]
        mentions = len(document.names) + sum("://" not in link.text for link in document.links)
        left_out = [(range(each.line, each.line + 1), "unread") for each in document.unread]
        left_out += [(block.span, "skipped") for block in skipped]
        lasting = {*found.in_prose, *(() if self._past.fell_short else would_recur(judgements, inspection.follow))}
        is_settled = lasting.issuperset(findings) and not may_have_lacked_time(used.values())
        if is_settled and used.keys() != remembered.keys():
            self._memory.keep(path, used)
        findings, unchecked = _in_order(findings, path), _in_order(unchecked, path)
        is_stale = any(each.file == path and each.line in ours for each in findings)
        return Review(document, findings, unchecked, judgements, mentions, left_out, is_settled, is_stale)

    def unsettled(self, path: str) -> Findings:
        """Of a page or source file on disk, with no regard to its past."""
        root = self._repo.root
        file = Path(os.path.normpath(root / path))
        text = UserFile(file, Path(os.path.commonpath([file, root]))).text
        step = Step(self.reader.document(path, text, {}), Author.PERSON)
        inspection = self._inspect([step], path, set(), {})
        return next(inspection.findings(self._judgements(step, inspection, {})))

    def _passed(self, page: str, is_edited: bool, finding: Finding, doubt: Doubt, block: Block | None) -> bool | None:
        passed = self._past.passed(page, finding, doubt, block, is_edited=is_edited)
        if passed is False and doubt.name and has_departed(doubt.name, finding.file or page, self._repo, self._survey):
            return True
        return passed

    def _judgements(self, step: Step, inspection: Inspection, used: dict[Job, Run]) -> list[Judgement]:
        judgements = [inspection.trial.judgement(index) for index in range(len(step.blocks))]
        return without_false_alarms(judgements, inspection.persons, partial(self._trial_of_fragments, used))

    def _inspect(
        self, steps: Sequence[Step], page: str, ours: set[int], used: dict[Job, Run], twice: bool = False
    ) -> Inspection:
        follow = partial(self._follow, used)
        return Inspection(self._repo, self._survey, self._runner, follow, steps, page, ours, twice=twice)

    def _judge(self, steps: Sequence[Step], page: str, once: bool) -> Iterator[tuple[Verdict, bool]]:
        """Each verdict, with whether later steps may build on its step."""
        inspection = self._inspect(steps, page, set(), {}, twice=not (once or self._runner.why_not_run))
        count = sum(len(step.blocks) for step in steps)
        judgements = [inspection.trial.judgement(index, find_varying=not once) for index in range(count)]
        for judgement in judgements:
            judgement.settle()
        labels_said: set[str] = set()
        for step, found in zip(steps, inspection.findings(judgements), strict=True):
            faults = found.in_code + (found.in_prose if step.author is Author.DOCAGENT else [])
            stays = step.author is Author.PERSON or not any(each.faults for each in found.judgements)
            yield self._verdict(step, found, bool(faults), labels_said), stays

    def _verdict(self, step: Step, found: Findings, has_faults: bool, labels_said: set[str]) -> Verdict:
        judgements, text = found.judgements, step.document.text
        outcomes = [each.outcome for each in judgements]
        not_run = [each for each in judgements if each.outcome.reason]
        corrections = [true for each in judgements for true in each.corrections.values()]
        is_ours = step.author is not Author.PERSON
        troubled = [each.outcome for each in judgements if each.faults or each.wrong_output]
        has_own_fault = any(problem.cause in {*CERTAIN, Cause.CHEAT} for each in troubled for problem in each.problems)
        return Verdict(
            rewritten(text, judgements, found.pictures, self._options.language, labels_said) if is_ours else text,
            tuple(_in_order([*found.in_code, *found.in_prose, *found.in_output])),
            ran=sum(each.status in (Status.RAN, Status.RAISED) for each in outcomes),
            not_run=sum(each.outcome.reason is not Reason.SHOWN for each in not_run),
            unchecked=sum(each.outcome.reason is Reason.LANGUAGE for each in not_run),
            printed=any(each.output.strip() or each.pictures for each in outcomes if not each.reason),
            output_only=bool(found.in_output) and not has_faults and is_ours,
            blocked=bool(troubled) and all(each.leans_on_failure for each in troubled) and not has_own_fault,
            unseen=tuple(filter(None, corrections)),
            output_removed=any("" in each.corrections.values() for each in not_run),
            omitted=tuple(text for each in judgements for text in each.omitted),
            skipped=tuple(Finding(each.block.line, str(each.outcome.reason)) for each in not_run),
            called=frozenset(self._definitions_called(outcomes)),
            pictures={picture.path: picture.data for picture in found.pictures},
        )

    def _definitions_called(self, outcomes: Sequence[Outcome]) -> Iterator[str]:
        called = {(file.removeprefix("library/"), line, name) for each in outcomes for file, line, name in each.called}
        files = {file for file, _, _ in called}
        for each in (each for each in self._survey.library.definitions if each.file in files):
            inside = {name for file, line, name in called if file == each.file and each.start <= line <= each.end}
            if each.name in inside or (each.kind == "class" and not inside.isdisjoint(("__init__", "constructor"))):
                yield each.path

    def _trial_of_fragments(self, used: dict[Job, Run], blocks: Sequence[Block]) -> Trial:
        persons = frozenset(range(len(blocks)))
        return Trial(
            self._repo, self._survey, blocks, persons, lambda seed: self._follow(used, blocks, persons, (), seed, False)
        )

    def _follow(
        self,
        used: dict[Job, Run],
        blocks: Sequence[Block],
        persons: frozenset[int],
        addresses: Sequence[Address],
        seed: int,
        inspect: bool = True,
    ) -> Run:
        """Writers judge the same code again and again, in other places on the page. `used` gains this run."""
        bare = tuple(map(_without_place, blocks))
        inspect = inspect and not seed
        if (job := Job(bare, persons, tuple(addresses), seed, inspect)) not in self._runs:
            run = partial(self._runner.run, seed=seed, inspect=inspect, earlier=list(used.values()))
            self._runs[job] = run(bare, persons, addresses) if bare else Run([])
        return used.setdefault(job, self._runs[job])


def _earlier_judge(options: Options, stack: ExitStack) -> Judge:
    repo = options.open_repo()
    return stack.enter_context(Gate(repo, survey(repo, options), options)).unsettled


def _without_place(block: Block) -> Block:
    shown = block.shown and replace(block.shown, line=1, span=range(0))
    value = block.value and replace(block.value, line=block.value.line - block.line + 1, span=range(0))
    return replace(block, line=1, span=range(0), shown=shown, value=value, origins=())


def _follow_includes(judgement: Judgement) -> None:
    """Until now, a line that an include put into the block has counted as a line of the page."""
    block = judgement.block

    def placed(finding: Finding) -> Finding:
        file, line = block.place_of(finding.line - block.line + 1)
        is_output = block.shown and finding.line == block.shown.line and finding not in judgement.faults
        return finding if is_output else replace(finding, file=file or "", line=line)

    for findings in (judgement.wrong_output, judgement.unchecked, judgement.faults) if block.origins else ():
        findings[:] = list(map(placed, findings))


def _orphaned(verdict: Verdict) -> Verdict:
    """For a step that passed until another was left out. Its own errors would send a writer after the wrong fault."""
    first = verdict.findings[0]
    message = "this step depends on another that failed, and needs no change once that one passes"
    finding = Finding(first.line, message, detail=f"Without it: {first.message}")
    return replace(verdict, findings=(finding,), blocked=True, output_only=False)


def _in_order(findings: list[Finding], page: str = "") -> list[Finding]:
    placed = (replace(finding, file=finding.file or page) for finding in findings)
    distinct = {(each.file, each.line, each.message): each for each in placed}
    return sorted(distinct.values(), key=lambda finding: (finding.file != page, finding.file, finding.line))


def _our_lines(path: str, text: str) -> set[int]:
    parts = [part for part in sections.split(text, path) if isinstance(part, sections.Section)]
    ours = [part for part in parts if part.kind in sections.TUTORIAL_KINDS and part.author is not Author.PERSON]
    return {line for part in ours for line in range(part.line, part.page_line(part.body.count("\n") + 1) + 2)}
