"""Runs and checks a page's blocks, in whichever language, and gives an outcome for each."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from docagent.check import static
from docagent.check.account import Account
from docagent.check.blame import Blame
from docagent.check.cheats import Cheats
from docagent.check.claims import Claim, claims_in
from docagent.check.imports import install_lines, misnamed_package, optional_packages, supply_imports, uncovered_imports
from docagent.check.repeats import mark_repeats
from docagent.check.words import LibraryWords
from docagent.errors import InputError
from docagent.languages.events import Diagnostic
from docagent.languages.facts import Syntax
from docagent.languages.toolchain import Toolchain
from docagent.page import console
from docagent.page.document import Block
from docagent.run.installs import is_setup, packages_in
from docagent.run.outcomes import Cause, Exchange, Outcome, Problem, Reason, Status
from docagent.run.parts import Kind, Part, read_parts, starts_project
from docagent.run.plan import Address
from docagent.run.reader.actions import PASSED_OVER, Reply, Save, Visit
from docagent.run.session import Record, follow, install_reader
from docagent.sandbox import Sandbox
from docagent.settings import Options
from docagent.survey import Survey


@dataclass
class Run:
    outcomes: list[Outcome]
    visits: dict[int, Reply] = field(default_factory=dict)  # By the address's position: the last answer that it got.
    toolchain: Toolchain | None = None  # With the page's packages.
    modules: Collection[str] = ()  # That the page imports.
    parts: Sequence[Part] = ()
    installing: Sequence[Part] = ()  # Those whose install lines the toolchain has met.
    endless: Collection[object] = ()  # The code that was stopped.


class Runner:
    """Several threads may run pages at once."""

    def __init__(
        self, survey: Survey, options: Options, sandbox: Sandbox, toolchain: Toolchain | None, why_off: Reason
    ) -> None:
        self._survey, self._sandbox, self.toolchain = survey, sandbox, toolchain
        self._may_install = options.install
        self.destination = options.destination
        self.syntax = survey.language.syntax
        self.words = LibraryWords(survey)
        self.why_not_run: Reason | None = None
        if not toolchain:
            self.why_not_run = Reason.LANGUAGE
        elif not (options.run and sandbox.can_run):
            self.why_not_run = Reason.NO_SANDBOX if options.run else why_off
        else:
            install_reader(sandbox)

    def run(
        self,
        blocks: Sequence[Block],
        persons: Collection[int] = (),
        addresses: Sequence[Address] = (),
        *,
        seed: int = 0,
        inspect: bool = True,
        earlier: Iterable[Run] = (),
    ) -> Run:
        """In order, in an empty folder, going on after failures. `inspect` adds what the run itself cannot show.

        What was stopped in the `earlier` runs of the page is not given its whole time again.
        """
        endless = set[object]().union(*(each.endless for each in earlier))
        parts = read_parts(blocks, persons, self.syntax)
        if not (self.toolchain and self.syntax):
            return Run([self._with_installs_checked(part, _not_run(part, Reason.LANGUAGE)) for part in parts])
        supply_imports(parts, self.toolchain, self.syntax)
        # People list alternatives and large extras, so theirs are fetched only if something goes wrong without them.
        # A project's install lines really run, though, and need their packages at once.
        is_project = starts_project(blocks)
        installing = [part for part in parts if is_project or not part.is_persons]
        toolchain, refusals = self._with_packages(installing)
        run = self._run(parts, addresses, toolchain, self.syntax, seed, inspect, endless)
        if any(outcome.problems for outcome in run.outcomes) and persons and not self.why_not_run:
            fuller, _ = self._with_packages(parts)
            if fuller is not toolchain and _names_others(parts, self._survey):
                run, installing = self._run(parts, addresses, fuller, self.syntax, seed, inspect, endless), parts
        optional = optional_packages(parts, run.outcomes, self._survey.library.manifest)
        if run.toolchain and (fullest := _with_optional(run.toolchain, optional)) is not run.toolchain:
            run = self._run(parts, addresses, fullest, self.syntax, seed, inspect, endless)
        for index, problem in refusals:
            run.outcomes[index].problems.append(problem)
        return replace(run, installing=installing, endless=endless)

    @property
    def fell_short(self) -> bool:
        """Some package could not be had. The next try may succeed, so what follows from it is not to be remembered."""
        return bool(self.toolchain and self.toolchain.shortfalls)

    @property
    def was_cancelled(self) -> bool:
        return self._sandbox.is_closed

    def toolchain_for(self, installing: Sequence[Part]) -> Toolchain | None:
        return self.toolchain and self._with_packages(installing)[0]

    def _with_packages(self, parts: Sequence[Part]) -> tuple[Toolchain, list[tuple[int, Problem]]]:
        assert self.toolchain
        toolchain, refusals = self.toolchain, []
        wanted = list(install_lines(parts, toolchain, self._survey.library.manifest))
        with suppress(InputError):  # One bad name must not cost the page the others.
            return toolchain.with_packages([package for *_, package in wanted]) if wanted else toolchain, []
        for index, line, package in wanted:
            try:
                toolchain = toolchain.with_packages([package])
            except InputError as error:
                toolchain.shortfalls.append(error)
                refusals += [(index, Problem(line, str(error), Cause.INCOMPLETE))] if self._may_install else []
        return toolchain, refusals

    def _run(
        self,
        parts: list[Part],
        addresses: Sequence[Address],
        toolchain: Toolchain,
        syntax: Syntax,
        seed: int,
        inspect: bool,
        endless: set[object],
    ) -> Run:
        claims = {part.index: _watch_claims(part, syntax) for part in parts}
        with ThreadPoolExecutor(1) as pool:
            sources = [part.source for part in parts if part.source]
            early = (
                pool.submit(toolchain.diagnose, sources)
                if inspect and toolchain.has_silent_faults and sources
                else None
            )
            records = [] if self.why_not_run else follow(self._sandbox, toolchain, parts, addresses, seed, endless)
        by_part: dict[int, list[Record]] = {part.index: [] for part in parts}
        visits = {}
        for record in records:
            action, index = record.task.action, record.task.index
            if not isinstance(action, Visit):
                by_part[index].append(record)
            elif record.reply.ending != PASSED_OVER or index not in visits:
                visits[index] = record.reply
            if isinstance(action, Save) and action.how != "replace" and not record.reply.status and not early:
                parts[index].edit(record.reply.text, syntax)  # Only the run has seen a file that a command made.
        blame = Blame(self._survey, parts)
        account = Account(toolchain.manifest, syntax, blame, claims)
        outcomes = [
            _not_run(part, reason)
            if (reason := Reason.SHOWN if part.is_shown_only else self.why_not_run)
            else account.outcome(part, by_part[part.index])
            for part in parts
        ]
        if inspect:
            coverage = static.Coverage(
                syntax, parts, [each for each in records if not isinstance(each.task.action, Visit)]
            )
            self._inspect(parts, outcomes, coverage, early.result() if early else None, blame, toolchain, syntax)
        for part, outcome in zip(parts, outcomes, strict=True):
            is_quiet = outcome.status is Status.RAN and not (outcome.problems or part.block.shown)
            if is_quiet and static.is_unused(part, records, syntax):
                outcome.status, outcome.reason = Status.NOT_RUN, Reason.UNUSED
        for part, outcome in zip(parts, outcomes, strict=True):
            outcome.problems = [blame.unless_guessed(part, problem) for problem in outcome.problems]
        mark_repeats(parts, outcomes)
        return Run(outcomes, visits, toolchain, set(blame.imports.values()), parts)

    def _inspect(
        self,
        parts: list[Part],
        outcomes: list[Outcome],
        coverage: static.Coverage,
        found: list[Diagnostic] | None,
        blame: Blame,
        toolchain: Toolchain,
        syntax: Syntax,
    ) -> None:
        if found is None:
            is_needed = any(map(coverage.unproven, parts)) or any(map(static.gives_keywords, parts))
            found = toolchain.diagnose([part.source for part in parts if part.source]) if is_needed else []
        reused = static.reused_names(parts)
        for part, outcome in zip(parts, outcomes, strict=True):
            for problem in static.diagnosed(part, outcome, found, coverage, syntax, reused):
                static.merge(outcome, problem)
        if not self.why_not_run:
            for index, problem in (
                *static.invented(parts, coverage, blame, self.words, toolchain),
                *uncovered_imports(parts, toolchain, self._survey.library.manifest),
            ):
                static.merge(outcomes[index], problem)
        cheats = Cheats(parts, self._survey.library, blame, self.words, toolchain.builtins)
        for part, outcome in zip(parts, outcomes, strict=True):
            if not (part.is_persons or part.is_shown_only):
                outcome.problems += cheats.of(part)
            self._with_installs_checked(part, outcome)

    def _with_installs_checked(self, part: Part, outcome: Outcome) -> Outcome:
        for entry in part.entries:
            if entry.is_command and (message := misnamed_package(entry.text, self._survey.library.manifest)):
                outcome.problems.append(Problem(entry.line, message, Cause.API))
        return outcome


def _with_optional(toolchain: Toolchain, packages: Sequence[str]) -> Toolchain:
    """The page does not promise these, so it goes on without them."""
    with suppress(InputError):
        return toolchain.with_packages(packages) if packages else toolchain
    return toolchain


def _watch_claims(part: Part, syntax: Syntax) -> list[Claim]:
    """Finds the results that a part's comments give, and asks its run for the values."""
    if not (source := part.source) or source.program is None or source.prompts:
        return []
    claims = claims_in(source.statements, syntax.comments(source.text), syntax)
    if (value := part.block.value) and source.statements and source.statements[-1].is_expression:
        line = value.line - part.block.line + 1
        claims = [each for each in claims if each.statement is not source.statements[-1]]
        # IPython spells some objects in its own way, so this is not verbatim.
        claims.append(Claim(line, source.statements[-1], value.text.strip(), False, True, False))
    part.source = replace(source, watched=frozenset(claim.statement.line for claim in claims))
    return claims


def _names_others(parts: Sequence[Part], survey: Survey) -> bool:
    named = {name for part in parts for entry in part.entries if entry.is_command for name in packages_in(entry.text)}
    return bool({name.lower() for name in named} - {survey.library.manifest.name.lower()})


_DATA = ("", "text", "txt", "output", "json", "toml", "yaml", "yml", "xml", "ini", "csv", "diff", "mermaid")


def _not_run(part: Part, reason: Reason) -> Outcome:
    entries = [entry for entry in part.entries if not (entry.is_command and is_setup(entry.text))]
    is_foreign_code = reason is Reason.LANGUAGE and not part.entries and part.block.tag not in _DATA
    if not (entries or part.source or is_foreign_code):
        return Outcome(Status.IGNORED)
    prompted = entries if part.kind is Kind.TYPED and (part.source or console.has_prompts(part.block)) else []
    exchanges = [Exchange(entry.line, entry.source, entry.shown, None, entry.is_command) for entry in prompted]
    return Outcome(Status.NOT_RUN, exchanges=exchanges, reason=reason)
