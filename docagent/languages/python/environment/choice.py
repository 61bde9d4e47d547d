"""Which interpreter runs the examples, and where the library's dependencies come from."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from docagent import cache
from docagent.errors import InputError, MissingDependencyError
from docagent.languages.api import Manifest
from docagent.languages.outside import in_repository
from docagent.languages.python.environment import interpreters, sites, wheels
from docagent.languages.python.environment.interpreters import Interpreter
from docagent.languages.python.environment.workspace import Workspace
from docagent.repo.surroundings import python_environments
from docagent.settings import Options


class Choice(NamedTuple):
    interpreter: Interpreter
    sites: tuple[Path, ...] = ()
    lacking: str = ""  # Why the declared dependencies are not all there.


def choices(workspace: Workspace, options: Options, *, may_run: bool, must_run: bool) -> Iterator[Choice]:
    """Best first, and at least one. Lazy: nothing is fetched while an environment that the user has will do.

    Unless the library `must_run`, a missing interpreter is no error. Unless it `may_run`, there is no
    sandbox to stop a type checker from following the links in a stranger's environment, so none in the root is used.
    """
    root, manifest = options.installed_root, workspace.library.manifest
    if options.python:
        ready = [_named(options.python, root)]
        if must_run and not _fits(manifest, ready[0].interpreter):
            raise InputError(
                f"--python is Python {ready[0].interpreter.release}, but {manifest.name} needs "
                f"{manifest.runtime_range}. Name another, or leave --python out."
            )
    else:
        ready = [each for each in _users_environments(root, may_run) if _fits(manifest, each.interpreter)]
    complete = [
        each
        for each in ready
        if not sites.missing(workspace.needs(each.interpreter).outside, each.sites, each.interpreter)
    ]
    yield from complete
    base = ready[0] if ready else Choice(_installed(root, manifest, must_run))
    # An environment that only lacks something keeps its optional packages; one that failed is left out.
    kept = () if base in complete else base.sites
    wanted = workspace.needs(base.interpreter).outside
    try:
        for folders in supplies(wanted, base.interpreter, options):
            yield Choice(base.interpreter, (*folders, *kept))
    except InputError as error:
        yield base._replace(lacking=f"The dependencies of {manifest.name} are not at hand: {error}.")


def _fits(manifest: Manifest, interpreter: Interpreter) -> bool:
    with suppress(InvalidSpecifier):
        return interpreter.release in SpecifierSet(manifest.runtime_range)
    return True


def _installed(root: Path, manifest: Manifest, must_run: bool) -> Interpreter:
    found = next(filter(partial(_fits, manifest), interpreters.installed(root)), None)
    if must_run and not found:
        raise MissingDependencyError(
            f"{manifest.name} needs Python {manifest.runtime_range}, and no such interpreter is installed.\n"
            "Install one (`uv python install`) or name one with --python; or use --no-run to check statically."
        )
    return found or interpreters.own()


def supplies(wanted: list[Requirement], interpreter: Interpreter, options: Options) -> Iterator[list[Path]]:
    """Cached folders that hold just these packages: copied from beside docagent if they are there, else fetched."""
    if not wanted:
        yield []
        return
    # A hook's `additional_dependencies` are installed beside docagent, whose own packages examples must not see.
    beside = sites.docagents() if interpreter == interpreters.own() else []
    lacking = sites.missing(wanted, beside, interpreter)
    if not lacking:
        copied = wheels.folder_for(interpreter, [*wanted, *sites.versions_in(beside).items()])
        yield [cache.fill(copied, partial(sites.copy_needed, wanted, beside, interpreter))]

    def download(target: Path) -> None:
        if not options.install:
            names = ", ".join(lacking or [each.name for each in wanted])
            raise InputError(f"this run downloads nothing, and it needs {names}")
        wheels.download(wanted, interpreter, options.root, target)

    yield [cache.fetch(wheels.folder_for(interpreter, wanted), download, may_download=options.install)]


def _users_environments(root: Path, may_run: bool) -> Iterator[Choice]:
    for prefix in python_environments(root):
        if in_repository(prefix, root):
            found = _untrusted_environment(prefix, root) if may_run else None
        else:
            found = None if prefix.resolve() == Path(sys.prefix).resolve() else _trusted_environment(prefix)
        if found:
            yield found


def _untrusted_environment(prefix: Path, root: Path) -> Choice | None:
    """It may be a stranger's, so only its packages are taken, for an installed interpreter of the same version."""
    version = _version_of(prefix)
    alike = (each for each in interpreters.installed(root) if each.version[:2] == version)
    interpreter = next(alike, None) if version else None
    if not interpreter:
        return None
    folders = [site for site in sites.of_prefix(prefix, interpreter) if Path(os.path.realpath(site)) == site]
    return Choice(interpreter, tuple(folders)) if folders else None


def _version_of(prefix: Path) -> tuple[int, ...]:
    settings = prefix / "pyvenv.cfg"
    names = [folder.name for folder in prefix.glob("lib/python3.*")]
    if not names and settings.is_file() and not settings.is_symlink():  # Windows has no version in the folder's name.
        names = re.findall(r"(?m)^version\w* *=.*", settings.read_text(encoding="utf-8", errors="replace"))
    match = re.search(r"3\.(\d{1,2})", " ".join(names))
    return (3, int(match[1])) if match else ()


def _trusted_environment(prefix: Path, executable: Path | None = None) -> Choice | None:
    places = [executable] if executable else [prefix / interpreters.EXECUTABLE, prefix / "Scripts/python.exe"]
    interpreter = next(filter(None, map(interpreters.describe, places)), None)
    if not interpreter:
        return None
    prefixes = [interpreter.prefix]
    with suppress(OSError):
        inherits = re.search(rb"system-site-packages *= *true", (prefix / "pyvenv.cfg").read_bytes(), re.IGNORECASE)
        prefixes = [prefix, *prefixes] if inherits else [prefix]
    return Choice(interpreter, tuple(site for each in prefixes for site in sites.of_prefix(each, interpreter)))


def _named(name: str, root: Path) -> Choice:
    """`--python` takes a version, a command, the path of an interpreter, or an environment's folder."""
    found: Choice | None
    if re.fullmatch(r"3(\.\d+){0,2}", name):
        matching = (each for each in interpreters.installed(root) if f"{each.release}.".startswith(f"{name}."))
        found = next(map(Choice, matching), None)
    else:
        given = Path(shutil.which(name) or name).expanduser()
        path = Path(os.path.realpath(given)) if given.is_dir() else Path(os.path.realpath(given.parent), given.name)
        prefix = path if path.is_dir() else path.parent.parent
        if not in_repository(path, root):
            found = _trusted_environment(prefix, None if path.is_dir() else path)
        elif not (found := _untrusted_environment(prefix, root)):
            raise InputError(
                f"--python {name} is in the repository, so it is never run: only its packages can be used, by an "
                "installed Python of the same version. Install that version, or name an interpreter elsewhere."
            )
    if not found:
        raise InputError(
            f"--python {name} is not a working Python 3.8 or newer. Give a path, a command or a version such as 3.12."
        )
    return found
