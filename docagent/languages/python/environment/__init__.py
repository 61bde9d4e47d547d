"""A virtual environment in the sandbox, in which the copy of the library looks installed."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from docagent import cache
from docagent.errors import InputError
from docagent.languages.api import Library, Manifest
from docagent.languages.python.environment import bytecode, generated, installation
from docagent.languages.python.environment.choice import Choice, choices
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

_IMPORT = """
import importlib, sys
module = importlib.import_module(sys.argv[1])
places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
if not any(place.startswith(sys.argv[2]) for place in places):
    sys.exit("another module of that name is found first")
"""
_IMPORT_SECONDS = 60
_COMPILED_SOURCES = (".pyx", ".c", ".cc", ".cpp", ".rs", ".f90", ".zig")


@dataclass(frozen=True)
class Environment:
    python: Path  # Finds everything in `paths` by itself, and so does a type checker that is given it.
    version: tuple[int, ...]
    paths: list[Path]  # Import roots: the copy's first, then the dependencies'.
    env: dict[str, str]  # For `Sandbox.run`.
    runs: bool  # False with --no-run or no sandbox: nothing was imported, and dependencies may be missing.


def prepare(repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> Environment:
    """Tries each way to meet the library's needs until it imports. Raises InputError with the remedy if none does."""
    runs = options.run and sandbox.can_run
    version = generated.version_of(repo, library.manifest)
    generated.supply_version_files(repo, library, sandbox.library, version)
    failure = ""
    for choice in choices(repo.root, library.manifest, options, may_run=sandbox.can_run, must_run=runs):
        sandbox.allow(*choice.interpreter.files, *choice.sites)
        roots = _source_roots(library.manifest, sandbox.library)
        python = installation.install(repo, library.manifest, version, choice, roots, sandbox.tools)
        env = {"PATH": str(python.parent)}
        environment = Environment(python, choice.interpreter.version, [*roots, *choice.sites], env, runs)
        if not runs:
            return environment
        generated.supply_extensions(repo, library, sandbox.library, choice.sites)
        with ThreadPoolExecutor(1) as pool:
            compiling = pool.submit(bytecode.supply, repo, library.sources, choice.interpreter, sandbox)
            failure = _import_failure(repo, library.manifest, choice, environment, sandbox)
            compiling.result()
        if not failure:
            return environment
    raise InputError(_explain(failure, repo, library.manifest))


def _source_roots(manifest: Manifest, copy: Path) -> list[Path]:
    roots = [(copy / root).resolve() for root in manifest.source_roots or [""]]
    return [root for root in roots if root.is_relative_to(copy)]


def _import_failure(repo: Repo, manifest: Manifest, choice: Choice, environment: Environment, sandbox: Sandbox) -> str:
    key = (repo.state(), choice, [site.stat().st_mtime_ns for site in choice.sites])
    if not manifest.modules or cache.load(repo.root, "python-imports", key):
        return ""
    argv = [str(environment.python), "-c", _IMPORT, manifest.modules[0], str(sandbox.library)]
    result = sandbox.run(argv, cwd=sandbox.scratch(), env=environment.env, timeout=_IMPORT_SECONDS)
    if not result.exit_code and not result.stopped:
        cache.store(repo.root, "python-imports", True, key)
        return ""
    return result.stopped or _error_in(result.output.replace(f"{sandbox.library}{os.sep}", "")) or "it crashed"


def _error_in(output: str) -> str:
    """The exception that ends a traceback, with the line of the library that led to it."""
    from docagent.repo.secrets import mask

    output = mask(output[-20_000:])
    last_frame = re.split(r'^  File ".*\n', output, flags=re.MULTILINE)[-1]
    message = " ".join(line for line in last_frame.splitlines() if not line.startswith("    "))
    places = re.findall(r'^  File "(?![/<]|\w:)(.+)", line (\d+)', output, flags=re.MULTILINE)
    place = "{}:{}: ".format(*places[-1]) if places else ""
    return (place + message.strip())[:300].rstrip(".")


def _explain(failure: str, repo: Repo, manifest: Manifest) -> str:
    missing = re.search(r"(?:No module named|cannot import name .* from(?: \w+)*) '(\w+)", failure)
    compiled = [file for file in repo.files if file.endswith(_COMPILED_SOURCES)]
    own = {module.partition(".")[0] for module in manifest.modules} | {Path(file).stem for file in compiled}
    if missing and missing[1] not in own:
        remedy = f"Declare the dependency that provides {missing[1]}, or pass --python with an environment that has it"
    elif missing and compiled:
        remedy = "Its compiled extension does not seem to be built for this Python. Build it with `pip install -e .`"
    else:
        remedy = "Make it import, or pass --python with an environment in which it does"
    module = manifest.modules[0]
    return f"`import {module}` fails in the sandbox: {failure}.\n{remedy}; or use --no-run to check statically."
