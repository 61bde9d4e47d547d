"""Imports the library once, and tells a library that is broken from a machine that lacks something."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from docagent import cache
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.api import Library, Manifest
from docagent.languages.python.environment.choice import Choice
from docagent.languages.python.environment.workspace import Package
from docagent.languages.siblings import from_root
from docagent.repo import Repo
from docagent.repo.surroundings import COMPILED_SOURCES, surroundings
from docagent.sandbox import Sandbox

# A missing dependency would hide a syntax error in the files that are imported after it, so those are compiled.
_IMPORT = """
import importlib, sys
try:
    module = importlib.import_module(sys.argv[1])
except ImportError:
    for file in sys.stdin.read().splitlines():
        compile(open(file, "rb").read(), file, "exec")
    raise
places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
if not any(place.startswith(sys.argv[2]) for place in places):
    sys.exit("another module of that name is found first")
"""
_IMPORT_SECONDS = 60
_NOT_FOUND = re.compile(r"(?:No module named|cannot import name .* from(?: \w+)*) '(\w+)")
_STATIC_CHECK = "or use --no-run to check statically."


class Failure(NamedTuple):
    message: str
    file: str = ""  # The library's last line on the way to it.
    line: int = 0


def attempt(repo: Repo, library: Library, choice: Choice, python: Path, sandbox: Sandbox) -> Failure | None:
    modules = library.manifest.modules
    key = (surroundings(repo), choice, [cache.stamp_of(site.stat()) for site in choice.sites])
    if not modules or cache.load(repo.root, "python-imports", key):
        return None
    result = sandbox.run(
        [python, "-c", _IMPORT, modules[0], sandbox.library],
        cwd=sandbox.scratch(),
        env={"PATH": str(python.parent)},
        stdin="\n".join(str(sandbox.library / file) for file in _imported_files(library)),
        timeout=_IMPORT_SECONDS,
    )
    if result.stopped:
        return Failure(result.stopped)
    if result.exit_code:
        return _failure_in(from_root(result.output.replace(f"{sandbox.library}{os.sep}", "")))
    cache.store(repo.root, "python-imports", True, key)
    return None


def explain(failure: Failure | None, local: Sequence[Package], lacking: str) -> InputError:
    """`lacking` says why the declared dependencies were not all there, if they were not."""
    repo, manifest = local[0].repo, local[0].manifest
    found = _NOT_FOUND.search(failure.message) if failure else None
    absent = found[1] if found else ""
    compiled = [file for file in repo.files if file.endswith(COMPILED_SOURCES)]
    own = {module.partition(".")[0] for package in local for module in package.manifest.modules}
    own |= {PurePosixPath(file).stem for file in compiled}
    is_outside = bool(absent) and absent not in own and absent not in sys.stdlib_module_names
    if not failure or (lacking and (is_outside or "PackageNotFoundError" in failure.message)):
        remedy = "Install them in the project's .venv, or in an environment named by --python"
        return MissingDependencyError(f"{lacking}\n{remedy}; {_STATIC_CHECK}")
    place = f"{failure.file}:{failure.line}: " if failure.file else ""
    problem = f"`import {manifest.modules[0]}` fails in the sandbox: {place}{failure.message}."
    if absent in own and _names_extension(failure, compiled):
        remedy = "Its compiled extension does not seem to be built for this Python. Build it with `pip install -e .`"
        return MissingDependencyError(f"{problem}\n{remedy}; {_STATIC_CHECK}")
    remedy = "Make it import, or pass --python with an environment in which it does"
    if is_outside:
        remedy = f"Declare the dependency that provides {absent}, or pass --python with an environment that has it"
        if not _lists_every_dependency(repo, manifest):
            return MissingDependencyError(f"{problem}\n{remedy}; {_STATIC_CHECK}")
    return BrokenLibraryError(f"{problem}\n{remedy}; {_STATIC_CHECK}", failure.file, failure.line)


def _names_extension(failure: Failure, compiled: list[str]) -> bool:
    """Extensions are named after a source file or folder, or start with an underscore, as `_core` and `_rust` do."""
    if not compiled:
        return False
    names = {part.strip("_") for file in compiled for part in PurePosixPath(file).with_suffix("").parts[-2:]}
    absent = re.findall(r"(?:named|import name) '([\w.]+)'", failure.message)[0].rpartition(".")[2]
    return absent.startswith("_") or absent in names


def _lists_every_dependency(repo: Repo, manifest: Manifest) -> bool:
    """If so, a reader who installs the library gets the same failure. A build script may add more than it shows."""
    if not manifest.file or repo.exists("setup.py"):
        return False
    return not re.search(r"dynamic *= *\[[^]]*[\"']dependencies", repo.manifest(manifest.file) or "")


def _imported_files(library: Library) -> list[str]:
    stems = [PurePosixPath(root, *library.manifest.modules[0].split(".")) for root in library.manifest.source_roots]
    files = [file for stem in stems for file in (f"{stem}.py", f"{stem}/__init__.py") if file in library.sources]
    for file in files:
        files += [each for each in library.imports.get(file, ()) if each not in files]
    return [file for file in files if file.endswith(".py")]


def _failure_in(output: str) -> Failure:
    """The exception that ends a traceback, with the line of the library that led to it."""
    from docagent.repo.secrets import mask

    output = mask(output[-20_000:])
    last_frame = re.split(r'^  File ".*\n', output, flags=re.MULTILINE)[-1]
    message = " ".join(line for line in last_frame.splitlines() if not line.startswith("    "))
    places = re.findall(r'^  File "(?![/<]|\w:)(.+)", line (\d+)', output, flags=re.MULTILINE)
    file, line = places[-1] if places else ("", 0)
    return Failure(message.strip()[:300].rstrip(".") or "it crashed", file.replace(os.sep, "/"), int(line))
