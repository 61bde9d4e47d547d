"""The runs of pages, kept so that an edit to one page does not run the others again.

Only runs are kept. A page's prose and links are judged anew each time, since other pages bear on them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from docagent import cache
from docagent.check.findings import Finding
from docagent.check.runner import Run, Runner
from docagent.check.trial import Judgement
from docagent.languages.layout import role_of
from docagent.page.document import Block
from docagent.repo import Repo
from docagent.repo.names import PAGES
from docagent.repo.surroundings import surroundings
from docagent.run.outcomes import CERTAIN, Cause
from docagent.run.plan import Address
from docagent.run.session import machine_slowness
from docagent.settings import Options
from docagent.survey import Survey


class Job(NamedTuple):
    """All that a run is asked."""

    blocks: tuple[Block, ...]
    persons: frozenset[int]
    addresses: tuple[Address, ...]
    seed: int
    inspect: bool


class Memory:
    def __init__(self, repo: Repo, survey: Survey, options: Options, runner: Runner) -> None:
        self._repo, self._survey, self._options, self._runner = repo, survey, options, runner

    def runs_of(self, page: str) -> dict[Job, Run]:
        kept: Mapping[Job, Run] = cache.load(self._repo.root, _name_for(page), self._key) or {}
        return {job: replace(run, toolchain=self._runner.toolchain_for(run.installing)) for job, run in kept.items()}

    def keep(self, page: str, runs: Mapping[Job, Run]) -> None:
        reads_a_page = any(self._names_a_page(job.blocks) for job in runs)
        if not (reads_a_page or self._runner.fell_short or self._runner.was_cancelled):
            bare = {job: replace(run, toolchain=None) for job, run in runs.items()}
            cache.store(self._repo.root, _name_for(page), bare, self._key)

    def _names_a_page(self, blocks: Sequence[Block]) -> bool:
        code = "\n".join(block.code for block in blocks)
        return any(PurePosixPath(page).name in code for page in self._pages)

    @cached_property
    def _key(self) -> object:
        return surroundings(self._repo, self._options.python, but=self._pages), self._options, self._runner.why_not_run

    @cached_property
    def _pages(self) -> set[str]:
        """Those whose text the library cannot show. Its source may name one, as in `include_str!("../README.md")`."""
        pages = [file for file in self._repo.files if file.lower().endswith(PAGES)]
        pages = [page for page in pages if "/" not in page or role_of(page) in ("doc", "example")]
        endings = {PurePosixPath(page).suffix for page in pages}
        texts = map(self._survey.text, self._survey.library.sources)
        naming = "\n".join(text for text in texts if any(ending in text for ending in endings))
        return {page for page in pages if PurePosixPath(page).name not in naming}


def may_have_lacked_time(runs: Iterable[Run]) -> bool:
    """An example that loops for ever is always stopped. On a busy machine, so is one that is only slow."""
    causes = {problem.cause for run in runs for outcome in run.outcomes for problem in outcome.problems}
    return Cause.LIMIT in causes and machine_slowness() > 1


def would_recur(judgements: Sequence[Judgement], follow: Callable[[int], Run]) -> Iterator[Finding]:
    """The findings that owe nothing to chance: faults in the library's names and calls, and output that two runs share.

    Any other error may be a race or a full disk. A busy machine can also spoil output twice in the same way.
    """
    for index, judgement in enumerate(judgements):
        outcome = judgement.outcome
        if all(problem.cause in CERTAIN for problem in outcome.problems):
            yield from judgement.faults if outcome.problems else ()
            if judgement.wrong_output and machine_slowness() == 1 and follow(1).outcomes[index] == outcome:
                yield from judgement.wrong_output


def _name_for(page: str) -> str:
    return f"runs-{cache.digest(page)}"
