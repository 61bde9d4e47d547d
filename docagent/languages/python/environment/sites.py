"""Folders of installed packages, read without running anything in them."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from docagent.errors import RefusedError
from docagent.languages.python.environment.interpreters import Interpreter
from docagent.repo.text import read_text


def requirements(declared: Iterable[str], interpreter: Interpreter, extras: Iterable[str] = ()) -> list[Requirement]:
    """Those that apply to this interpreter. Lines that are not requirements, such as paths and options, are dropped."""
    major, minor, *_ = interpreter.version
    facts = {"python_version": f"{major}.{minor}", "python_full_version": interpreter.release}
    found = []
    for line in declared:
        with suppress(InvalidRequirement, ValueError):
            wanted = Requirement(line)
            if not wanted.marker or any(wanted.marker.evaluate(facts | {"extra": extra}) for extra in ("", *extras)):
                # An installer takes a name such as "tool.tar.gz" for a file; no canonical name looks like one.
                wanted.name, wanted.marker = canonicalize_name(wanted.name), None
                found.append(wanted)
    return found


def missing(declared: Sequence[Requirement], sites: Sequence[Path], interpreter: Interpreter) -> list[str]:
    """The names of the packages that are absent or of another version, those that their extras bring included."""
    versions = versions_in(sites)
    wanted = list(declared)
    for each in (each for each in declared if each.extras):
        wanted += requirements(_declared_by(each.name, sites), interpreter, each.extras)
    return [each.name for each in wanted if each.name not in versions or not _accepts(each, versions[each.name])]


def brought_by(wanted: Sequence[Requirement], sites: Sequence[Path], interpreter: Interpreter) -> set[str]:
    """The names of these packages, and of those that they need in turn."""
    queue, done = list(wanted), set()
    for each in queue:
        if (request := (each.name, frozenset(each.extras))) not in done:
            done.add(request)
            queue += requirements(_declared_by(each.name, sites), interpreter, each.extras)
    return {name for name, _ in done}


def providers(modules: Iterable[str], sites: Sequence[Path]) -> dict[str, set[str]]:
    """The packages that hold each of these top-level modules, where any does."""
    found: dict[str, set[str]] = {}
    for site in sites:
        for record in site.glob("*.dist-info/RECORD"):
            if record.resolve().is_relative_to(site.resolve()):
                files = b"\n" + record.read_bytes()
                for module in modules:
                    if any(f"\n{module}{end}".encode() in files for end in "/."):
                        found.setdefault(module, set()).add(canonicalize_name(record.parent.name.partition("-")[0]))
    return found


def _declared_by(name: str, sites: Sequence[Path]) -> list[str]:
    for site in sites:
        for file in site.glob("*.dist-info/METADATA"):
            if canonicalize_name(file.parent.name.partition("-")[0]) == name:
                with suppress(RefusedError):
                    if file.resolve().is_relative_to(site.resolve()):  # A stranger's link may lead anywhere.
                        return re.findall(r"(?m)^Requires-Dist: (.+)", read_text(file, name))
    return []


def _accepts(wanted: Requirement, version: str) -> bool:
    with suppress(InvalidVersion):
        return wanted.specifier.contains(version, prereleases=True)
    return False


def versions_in(sites: Sequence[Path]) -> dict[str, str]:
    """From the names of the metadata folders, whose contents may be a stranger's."""
    records = (record for site in reversed(sites) for record in site.glob("*-info"))
    parts = (re.match(r"([^-]+)-([^-]+)", record.stem) for record in records)
    return {canonicalize_name(match[1]): match[2] for match in parts if match}


def of_prefix(prefix: Path, interpreter: Interpreter) -> list[Path]:
    """Where an installation or a virtual environment keeps packages for this interpreter."""
    name = "python{}.{}".format(*interpreter.version)
    layouts = ["Lib/site-packages"] if os.name == "nt" else [f"lib/{name}/site-packages", f"lib64/{name}/site-packages"]
    debian = [f"local/lib/{name}/dist-packages", "lib/python3/dist-packages"]
    return [prefix / layout for layout in (*layouts, *debian) if (prefix / layout).is_dir()]


def docagents() -> list[Path]:
    return [folder for folder in map(Path, sys.path) if folder.name in ("site-packages", "dist-packages")]


def copy_needed(wanted: Sequence[Requirement], sites: Sequence[Path], interpreter: Interpreter, target: Path) -> None:
    """Copies these packages and what they need in turn, and none of their neighbours."""
    from importlib.metadata import distributions

    for name in brought_by(wanted, sites, interpreter):
        package = next(iter(distributions(name=name, path=list(map(str, sites)))), None)
        for file in (package and package.files) or ():
            if ".." not in file.parts and not file.is_absolute():
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copy2(str(file.locate()), target / file)
