"""A virtual environment in the sandbox, in which the copy of the library looks installed."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from docagent.errors import InputError, MissingDependencyError
from docagent.languages.api import Library, Manifest
from docagent.languages.python.environment import bytecode, generated, importing, installation, sites
from docagent.languages.python.environment.choice import Choice, choices, supplies
from docagent.languages.python.environment.interpreters import Interpreter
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
    runs: bool  # False with --no-run or no sandbox: nothing was imported, and dependencies may be missing.
    _builder: "_Builder" = field(repr=False)
    _choice: Choice
    _added: tuple[str, ...] = ()


def prepare(repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> Environment:
    """Tries each way to meet the library's needs until it imports.

    Raises BrokenLibraryError if the library is at fault, and MissingDependencyError if this machine lacks something.
    """
    builder = _Builder(repo, library.manifest, options, sandbox)
    generated.link_renamed_packages(library.manifest, sandbox.library)
    generated.supply_version_files(repo, library, sandbox.library, builder.version)
    root = options.installed_root
    for choice in choices(root, library.manifest, options, may_run=sandbox.can_run, must_run=builder.runs):
        environment = builder.build(choice)
        if not builder.runs:
            if choice.lacking:
                log.warning("%s Names that come from them are not checked.", choice.lacking)
            return environment
        generated.supply_extensions(root, library, sandbox.library, choice.sites)
        with ThreadPoolExecutor(1) as pool:
            compiling = pool.submit(bytecode.supply, repo, library.sources, choice.interpreter, sandbox)
            failure = importing.attempt(repo, library, choice, environment.python, sandbox)
            compiling.result()
        if not (failure or choice.lacking):
            return environment
    raise importing.explain(failure, repo, library.manifest, choice.lacking)


def with_packages(environment: Environment, requirements: Sequence[str]) -> Environment:
    """An environment that also has these, written as for `pip install`. The given one is left as it is.

    The library's own name stands for its copy, and its extras for what they declare. Raises MissingDependencyError if
    a package cannot be had, and InputError for an extra that the library does not declare.
    """
    builder, choice = environment._builder, environment._choice
    added = tuple(sorted({*environment._added, *requirements}))
    further = list(_outside_packages(added, builder.manifest, choice.interpreter))
    if not sites.missing(map(str, further), choice.sites, choice.interpreter):
        return builder.build(choice, added)
    # They are resolved together with the library's own, as one `pip install` would.
    wanted = [*sites.requirements(builder.manifest.dependencies, choice.interpreter), *further]
    try:
        folders = next(supplies(list(dict.fromkeys(wanted)), choice.interpreter, builder.options))
    except InputError as error:
        raise MissingDependencyError(f"Cannot install {', '.join(requirements)}: {error}.") from error
    return builder.build(choice._replace(sites=(*folders, *choice.sites)), added)


def modules_beyond(environment: Environment, modules: Collection[str], requirements: Sequence[str]) -> set[str]:
    """The modules that are here only through packages which these and the library's dependencies do not bring."""
    manifest, choice = environment._builder.manifest, environment._choice
    wanted = sites.requirements(manifest.dependencies, choice.interpreter)
    with suppress(InputError):
        wanted += _outside_packages(requirements, manifest, choice.interpreter)
    brought, providers = (
        sites.brought_by(wanted, choice.sites, choice.interpreter),
        sites.providers(modules, choice.sites),
    )
    return {module for module, packages in providers.items() if brought.isdisjoint(packages)}


def _outside_packages(lines: Iterable[str], manifest: Manifest, interpreter: Interpreter) -> Iterator[Requirement]:
    """An extra may name other extras, as `all = ["lib[a,b]"]` does."""
    declared = {canonicalize_name(name): packages for name, packages in manifest.extras.items()}
    queue, seen = sites.requirements(lines, interpreter), set[str]()
    for wanted in queue:
        if wanted.name != canonicalize_name(manifest.name):
            yield wanted
            continue
        for extra in sorted(set(map(canonicalize_name, wanted.extras)) - seen):
            if extra not in declared:
                raise InputError(f"{manifest.name} has no extra `{extra}`. It has: {', '.join(declared) or 'none'}.")
            seen.add(extra)
            queue += sites.requirements(declared[extra], interpreter, [extra])


class _Builder:
    """Makes one run's virtual environments, each of them once."""

    def __init__(self, repo: Repo, manifest: Manifest, options: Options, sandbox: Sandbox) -> None:
        self.manifest = manifest
        self.version = generated.version_of(repo, manifest)
        self.runs = options.run and sandbox.can_run
        self.options = options
        self._repo, self._sandbox = repo, sandbox
        roots = [(sandbox.library / root).resolve() for root in manifest.source_roots or [""]]
        self._roots = [root for root in roots if root.is_relative_to(sandbox.library)]
        self._pythons: dict[Choice, Path] = {}
        self._lock = Lock()

    def build(self, choice: Choice, added: tuple[str, ...] = ()) -> Environment:
        with self._lock:
            if choice not in self._pythons:
                self._sandbox.allow(*choice.interpreter.files, *choice.sites)
                self._pythons[choice] = installation.install(
                    self._repo, self.manifest, self.version, choice, self._roots, self._sandbox.tools
                )
        python, paths = self._pythons[choice], [*self._roots, *choice.sites]
        env = {"PATH": str(python.parent)}
        return Environment(python, choice.interpreter.version, paths, env, self.runs, self, choice, added)
