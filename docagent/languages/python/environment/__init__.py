"""A virtual environment in the sandbox, in which the copy of the library looks installed."""

import logging
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from packaging.utils import canonicalize_name

from docagent.errors import InputError, MissingDependencyError
from docagent.languages.api import Library
from docagent.languages.python.environment import bytecode, generated, importing, installation, sites
from docagent.languages.python.environment.choice import Choice, choices, supplies
from docagent.languages.python.environment.workspace import Workspace
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Environment:
    python: Path  # Finds everything in `paths` by itself, and so does a type checker that is given it.
    version: tuple[int, ...]
    paths: list[Path]  # Import roots: the copy's first, then the dependencies'.
    env: dict[str, str]  # For `Sandbox.run`.
    commands: dict[str, str]  # The library's, with those that its setup.py computes.
    runs: bool  # False with --no-run or no sandbox: nothing was imported, and dependencies may be missing.
    _builder: "_Builder" = field(repr=False)
    _choice: Choice
    _added: tuple[str, ...] = ()


def prepare(repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> Environment:
    """Tries each way to meet the library's needs until it imports.

    Raises BrokenLibraryError if the library is at fault, and MissingDependencyError if this machine lacks something.
    """
    workspace = Workspace(repo, library.manifest, sandbox.library)
    builder = _Builder(workspace, options, sandbox)
    for choice in choices(workspace, options, may_run=sandbox.can_run, must_run=builder.runs):
        environment = builder.build(choice)
        if not builder.runs:
            if choice.lacking:
                log.warning("%s Names that come from them are not checked.", choice.lacking)
            return environment
        generated.supply_extensions(options.installed_root, library, sandbox.library, choice.sites)
        with ThreadPoolExecutor(1) as pool:
            compiling = pool.submit(bytecode.supply, repo, library.sources, choice.interpreter, sandbox)
            failure = importing.attempt(repo, library, choice, environment.python, sandbox)
            compiling.result()
        if not (failure or choice.lacking):
            return environment
    raise importing.explain(failure, workspace.needs(choice.interpreter).local, choice.lacking)


def with_packages(environment: Environment, requirements: Sequence[str]) -> Environment:
    """An environment that also has these, written as for `pip install`. The given one is left as it is.

    The library's own name stands for its copy, and its extras for what they declare. Raises MissingDependencyError if
    a package cannot be had, and InputError for an extra that the library does not declare.
    """
    builder, choice = environment._builder, environment._choice
    added = tuple(sorted({*environment._added, *requirements}))
    # They are resolved together with the library's own, as one `pip install` would.
    wanted = builder.workspace.needs(choice.interpreter, added).outside
    if not sites.missing(wanted, choice.sites, choice.interpreter):
        return builder.build(choice, added)
    try:
        folders = next(supplies(wanted, choice.interpreter, builder.options))
    except InputError as error:
        raise MissingDependencyError(f"Cannot install {', '.join(requirements)}: {error}.") from error
    return builder.build(choice._replace(sites=(*folders, *choice.sites)), added)


def modules_beyond(environment: Environment, modules: Collection[str], requirements: Sequence[str]) -> set[str]:
    """The modules that are here only through packages which these and the library's dependencies do not bring."""
    workspace, (interpreter, folders, _) = environment._builder.workspace, environment._choice
    needs = workspace.needs(interpreter)
    with suppress(InputError):
        needs = workspace.needs(interpreter, requirements)
    brought = sites.brought_by(needs.outside, folders, interpreter)
    brought |= {canonicalize_name(package.manifest.name) for package in needs.local}
    return {module for module, packages in sites.providers(modules, folders).items() if brought.isdisjoint(packages)}


class _Builder:
    """Makes one run's virtual environments, each of them once."""

    def __init__(self, workspace: Workspace, options: Options, sandbox: Sandbox) -> None:
        self.workspace, self.options, self._sandbox = workspace, options, sandbox
        self.runs = options.run and sandbox.can_run
        self._installed: dict[object, installation.Installed] = {}
        self._lock = Lock()

    def build(self, choice: Choice, added: tuple[str, ...] = ()) -> Environment:
        local = self.workspace.needs(choice.interpreter, added).local
        roots = [root for package in local for root in package.roots]
        with self._lock:
            if (key := (choice, *roots)) not in self._installed:
                self._sandbox.allow(*choice.interpreter.files, *choice.sites)
                self._installed[key] = installation.install(local, choice, self._sandbox, may_run=self.runs)
        python, commands = self._installed[key]
        paths, env = [*roots, *choice.sites], {"PATH": str(python.parent)}
        return Environment(python, choice.interpreter.version, paths, env, commands, self.runs, self, choice, added)
