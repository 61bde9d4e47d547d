"""Checks and runs the blocks of a page about a TypeScript or JavaScript package."""

import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock

from docagent.errors import InputError
from docagent.languages import console
from docagent.languages.api import Library
from docagent.languages.protocol import Cause, Outcome, Problem, Reason, Status
from docagent.languages.typescript import failures
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.names import BUILTINS, Names
from docagent.languages.typescript.api.package import package_at
from docagent.languages.typescript.cheats import cheats
from docagent.languages.typescript.driver import Project, Step, Trace
from docagent.languages.typescript.installation import Installation
from docagent.languages.typescript.scripts import Script, scripts_of
from docagent.languages.typescript.typecheck import Diagnostic, TypeChecker
from docagent.page.document import Block, Mark
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

_PAGE_SECONDS, _SNIPPET_SECONDS = 20, 6


@contextmanager
def open_runner(repo: Repo, library: Library, options: Options) -> Iterator["NodeRunner"]:
    with Sandbox(repo, unsandboxed=options.unsandboxed) as sandbox:
        yield NodeRunner(repo, Names(library, package_at(repo)), sandbox, options)


class NodeRunner:
    builtins = BUILTINS

    def __init__(self, repo: Repo, names: Names, sandbox: Sandbox, options: Options) -> None:
        self._names, self._sandbox = names, sandbox
        self._tag = "ts" if names.library.language == "typescript" else "js"
        self._why_not_run = Reason.NO_RUN if not options.run else "" if sandbox.can_run else Reason.NO_SANDBOX
        self._installation = Installation(repo, names, sandbox, may_install=options.install)
        self._installing = Lock()
        self._checker = TypeChecker(self._installation, names, sandbox)
        if not self._why_not_run:
            self._installation.publish()
            self._confirm_import()

    def run(
        self, blocks: Sequence[Block], *, static: bool = True, seed: int = 0, fragments: Collection[int] = ()
    ) -> list[Outcome]:
        scripts = scripts_of(blocks, self._names, fragments)
        self._prepare(scripts.values())
        with ThreadPoolExecutor(1) as pool:
            checking = pool.submit(self._checker.diagnostics, list(scripts.values()) if static else [])
            traces = self._execute(blocks, scripts, seed, _PAGE_SECONDS)
        outcomes: list[Outcome] = []
        for position, block in enumerate(blocks):
            not_run = [earlier for earlier, each in enumerate(outcomes) if each.status is Status.NOT_RUN]
            outcome = self._outcome(block, scripts.get(position), traces[position], not_run)
            outcomes.append(
                self._checked(outcome, scripts[position], checking.result()) if position in scripts else outcome
            )
        return outcomes

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        """Types are checked too, since here a type error can fail a step that runs."""
        blocks = [Block(code, self._tag, marks=frozenset({Mark.FRESH})) for code in snippets]
        scripts = list(scripts_of(blocks, self._names).values())
        self._prepare(scripts)

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            checking = pool.submit(self._checker.diagnostics, scripts)
            outcomes = pool.map(lambda script: self._alone(script, _SNIPPET_SECONDS), scripts)
            return [self._checked(*pair, checking.result()) for pair in zip(outcomes, scripts, strict=True)]

    def _confirm_import(self) -> None:
        for entry in self._names.package.entries[:1]:
            script = scripts_of([Block(f'import "{entry.specifier}"', "js")], self._names)[0]
            if problems := self._alone(script, _PAGE_SECONDS).problems:
                failure = f"{entry.specifier} cannot be imported in the sandbox: {problems[0].message}"
                raise InputError(self._installation.missing or f"{failure}\nFix that, or pass --no-run.")

    def _alone(self, script: Script, limit: int) -> Outcome:
        [traces] = self._execute([script.block], {0: script}, 0, limit)
        return self._outcome(script.block, script, traces, ())

    def _prepare(self, scripts: Collection[Script]) -> None:
        with self._installing:  # Several pages may be checked at once.
            self._installation.provide(specifier for script in scripts for specifier in script.specifiers)
            if not self._why_not_run and any("require(" in script.block.code for script in scripts):
                self._installation.build("cjs")

    def _execute(self, blocks: Sequence[Block], scripts: dict[int, Script], seed: int, limit: int) -> list[list[Trace]]:
        """The traces of each block's steps."""
        traces: list[list[Trace]] = [[] for _ in blocks]
        if self._why_not_run:
            return traces
        project = Project(self._installation, self._sandbox, seed)
        entries = {entry.specifier for entry in self._names.package.entries}
        specifiers = {specifier for script in scripts.values() for specifier in script.specifiers} - entries
        hooks = any(specifier != package_of(specifier) and ":" not in specifier for specifier in specifiers)
        starts = [position for position, block in enumerate(blocks) if not position or Mark.FRESH in block.marks]
        for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
            steps = [
                (position, step)
                for position in range(start, end)
                for step in _steps(blocks[position], scripts.get(position), project)
            ]
            stdin = "".join(blocks[position].stdin for position in range(start, end) if position in scripts)
            done = project.run([step for _, step in steps], limit=limit, hooks=hooks, stdin=stdin)
            for (position, _), trace in zip(steps, done, strict=True):
                traces[position].append(trace)
        return traces

    def _outcome(self, block: Block, script: Script | None, traces: list[Trace], not_run: Collection[int]) -> Outcome:
        if console.is_console(block):
            runnable = (command.line for command in console.runnable(block))
            results = dict(zip(runnable, map(_finished, traces), strict=False))
            return console.outcome(block, self._names.library.manifest, results, self._why_not_run)
        if block.filename:
            if not _may_save(block.filename):
                message = f"`{block.filename}` is not a file of the reader's own project"
                return Outcome(Status.RAISED, problems=(Problem(1, message, Cause.CHEAT),))
            errors = [trace.done["error"]["message"] for trace in traces if "error" in trace.done]
            problems = tuple(Problem(1, f"it cannot be saved: {error}", Cause.ERROR) for error in errors)
            return Outcome(Status.RAISED if problems else Status.RAN, problems=problems)
        if script is None:
            return Outcome(Status.IGNORED)
        if self._why_not_run:
            return Outcome(Status.NOT_RUN, reason=self._why_not_run)
        return failures.outcome(script, traces[0], self._names, not_run)

    def _checked(self, outcome: Outcome, script: Script, diagnostics: dict[int, list[Diagnostic]]) -> Outcome:
        """Adds static findings. On a line that failed, a sharper one replaces the run's."""
        ran = outcome.status is Status.RAN and not outcome.problems and not script.block.filename
        found = list(self._checker.problems(script, diagnostics.get(script.position, []), ran=ran))
        if Mark.RAISES in script.block.marks and outcome.status is Status.RAISED:
            found = [each for each in found if each.cause is Cause.API]
        by_line: dict[int, Problem] = {}
        sharpest = (Cause.LIMIT, Cause.API, Cause.ARGUMENT, Cause.ERROR, Cause.INCOMPLETE, Cause.CHEAT)
        for problem in sorted([*outcome.problems, *found], key=lambda each: sharpest.index(each.cause)):
            by_line.setdefault(problem.line, problem)
        stricter = [] if script.is_fragment else [*cheats(script, self._names), *_clashes(script)]
        return replace(outcome, problems=tuple(sorted([*by_line.values(), *stricter], key=lambda each: each.line)))


def _clashes(script: Script) -> Iterator[Problem]:
    """Such a block runs neither on its own nor when it is added to the reader's file."""
    for name, line in () if script.stands_alone else script.repeated.items():
        message = f"an earlier block of this program already declares `{name}`: use that one, or another name"
        yield Problem(line, message, Cause.INCOMPLETE)


def _steps(block: Block, script: Script | None, project: Project) -> list[Step]:
    if console.is_console(block):
        argvs = (console.shell_argv(command, project.shell_state) for command in console.runnable(block))
        return [{"kind": "command", "argv": argv, "stdin": block.stdin} for argv in argvs]
    if block.filename:
        return [{"kind": "save", "file": block.filename, "code": block.code}] if _may_save(block.filename) else []
    return [script.as_step()] if script else []


def _may_save(filename: str) -> bool:
    return console.safe_filename(filename) and "node_modules" not in filename.split("/")


def _finished(trace: Trace) -> console.Finished:
    stopped = "it ran for too long" if trace.done.get("timed_out") else trace.stopped
    return console.Finished(trace.done.get("status", 1), failures.without_frames(trace.output), stopped, trace.needs)
