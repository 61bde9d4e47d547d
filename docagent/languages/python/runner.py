"""Checks and runs Python examples."""

import ast
import builtins
import keyword
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from docagent.languages import console
from docagent.languages.api import Library
from docagent.languages.protocol import Cause, Exchange, Outcome, Problem, Reason, Status
from docagent.languages.python.cheats import find_cheats
from docagent.languages.python.environment import Environment, prepare
from docagent.languages.python.examples import Example, Kind, read_example
from docagent.languages.python.failures import Blame
from docagent.languages.python.implied import imply_imports
from docagent.languages.python.launch import STATEMENT_SECONDS, TRIAL_SECONDS, Launcher, Record
from docagent.languages.python.outcomes import Reader
from docagent.languages.python.progress import Progress
from docagent.languages.python.static import type_check
from docagent.languages.python.tidy import tidier
from docagent.languages.python.unproven import Unproven
from docagent.languages.python.unreached import faults_on_import, invented_attributes
from docagent.page.document import Block
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

_TYPES = (str, bytes, list, dict, set, int, float)


@contextmanager
def open_runner(repo: Repo, library: Library, options: Options) -> Iterator["PythonRunner"]:
    with Sandbox(repo, unsandboxed=options.unsandboxed) as sandbox:
        yield PythonRunner(repo, library, options, sandbox, prepare(repo, library, options, sandbox))


class PythonRunner:
    builtins = frozenset({*vars(builtins), *keyword.kwlist, *sys.stdlib_module_names}.union(*map(dir, _TYPES)))

    def __init__(
        self, repo: Repo, library: Library, options: Options, sandbox: Sandbox, environment: Environment
    ) -> None:
        from ty import find_ty_bin

        sandbox.allow(Path(find_ty_bin()))
        self._library = library
        self._sandbox = sandbox
        self._environment = environment
        self._blame = Blame(repo, library)
        self._launcher = Launcher(sandbox, environment)
        self._reason = "" if environment.runs else Reason.NO_SANDBOX if options.run else Reason.NO_RUN
        self._tidy = tidier(sandbox, environment)

    def run(
        self, blocks: Sequence[Block], *, static: bool = True, seed: int = 0, fragments: Collection[int] = ()
    ) -> list[Outcome]:
        examples = [read_example(index, block, index in fragments) for index, block in enumerate(blocks)]
        imply_imports(examples, self._library)
        inspected = examples if static else []
        unproven = Unproven(inspected, self._blame)
        with ThreadPoolExecutor(1) as pool:
            checking = pool.submit(type_check, inspected, self._sandbox, self._environment)
            records = {}
            if not self._reason:
                records = self._launcher.run_page(examples, unproven.lookups(), seed, STATEMENT_SECONDS)
        progress = Progress(inspected, records)
        found = list(unproven.problems(checking.result(), records, progress, complete=not self._reason))
        for look in () if self._reason else (invented_attributes, faults_on_import):
            found += look(inspected, progress, self._blame, self._launcher)
        return _with_problems(
            examples, self._outcomes(examples, records), [*found, *find_cheats(inspected, self._blame)]
        )

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        examples = [read_example(index, Block(code, "python"), False) for index, code in enumerate(snippets)]
        records = {} if self._reason else self._launcher.run_apart(examples, _shared_imports(examples), TRIAL_SECONDS)
        return [
            _with_problems([example], self._outcomes([example], records), find_cheats([example], self._blame))[0]
            for example in examples
        ]

    def _outcomes(self, examples: Sequence[Example], records: dict[int, Record]) -> list[Outcome]:
        if self._reason:
            return [self._not_run(example) for example in examples]
        reader = Reader(self._library.manifest, self._blame, self._tidy)
        return [reader.outcome(example, records.get(example.index, Record())) for example in examples]

    def _not_run(self, example: Example) -> Outcome:
        if example.kind is Kind.CONSOLE:
            return console.outcome(example.block, self._library.manifest, {}, self._reason)
        if not example.units:
            return Outcome(Status.IGNORED)
        session = example.units if example.kind is Kind.SESSION else []
        exchanges = tuple(Exchange(unit.line, unit.typed, unit.shown, None) for unit in session)
        problems = tuple(
            Problem(unit.line, "SyntaxError: this is not valid Python", Cause.INCOMPLETE)
            for unit in example.executed
            if not unit.tree and self._environment.version[:2] <= sys.version_info[:2]
        )
        return Outcome(Status.NOT_RUN, "", problems, exchanges, self._reason)


def _with_problems(
    examples: Sequence[Example], outcomes: Sequence[Outcome], found: Iterable[tuple[int, Problem]]
) -> list[Outcome]:
    """Adds what the run has not already said about the same line."""
    problems = {example.index: list(outcome.problems) for example, outcome in zip(examples, outcomes, strict=True)}
    for index, problem in found:
        if problem.cause is Cause.CHEAT or not any(_covers(known, problem) for known in problems[index]):
            problems[index].append(problem)
    return [
        replace(outcome, problems=tuple(dict.fromkeys(problems[example.index])))
        for example, outcome in zip(examples, outcomes, strict=True)
    ]


def _covers(known: Problem, new: Problem) -> bool:
    if known.cause is Cause.INCOMPLETE and new.cause is not Cause.INCOMPLETE:
        return False
    same_name = known.name and known.name.rpartition(".")[2] == new.name.rpartition(".")[2]
    return known.line == new.line or bool(same_name and known.raised)


def _shared_imports(examples: Sequence[Example]) -> list[str]:
    """Modules that enough snippets import for it to pay to import them once."""
    counts = Counter(
        module
        for example in examples
        for unit in example.units
        for node in (unit.tree.body if unit.tree else ())
        if isinstance(node, ast.Import | ast.ImportFrom)
        for module in ([node.module or ""] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names])
    )
    return [module for module, count in counts.most_common() if count > 1]
