"""Makes a source tree look installed, without running its build: import paths, metadata and commands."""

import configparser
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import tomli

from docagent.languages.api import Manifest
from docagent.languages.python.environment import setup_script, wheels
from docagent.languages.python.environment.choice import Choice
from docagent.languages.python.environment.workspace import Package
from docagent.languages.tables import table
from docagent.repo import Repo
from docagent.sandbox import Sandbox

_COMMANDS = "console_scripts"
_COMMAND = re.compile(r"(?!python[\d.]*$)\w[\w.+-]*")
_ENTRY_POINT = re.compile(r"\s*([\w.]+)\s*:\s*([\w.]+)")
# A page's own `PYTHONPATH=.` would otherwise hide the driver, and with it every error that a framework catches.
_FINDS_DRIVER = "import os, sys; sys.path[:0] = {os.environ.get('DOCAGENT_DRIVER')} - {None, *sys.path}"
_LAUNCHER = """#!/usr/bin/env python
import sys
from importlib import import_module

if __name__ == "__main__":  # A worker process imports this file.
    sys.exit(import_module("{}").{}())
"""


class Installed(NamedTuple):
    python: Path
    commands: dict[str, str]  # Those of the checkout's packages.


def install(packages: Sequence[Package], choice: Choice, sandbox: Sandbox, *, may_run: bool) -> Installed:
    """Builds a new virtual environment among the sandbox's tools. The library is the first of the packages."""
    prefix = Path(tempfile.mkdtemp(prefix="python-", dir=sandbox.tools))
    shutil.copytree(wheels.bare_environment(choice.interpreter), prefix, symlinks=True, dirs_exist_ok=True)
    python = prefix / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    site = next(prefix.rglob("site-packages"))
    _write_paths(site, [root for package in packages for root in package.roots], choice.sites)
    commands: dict[str, str] = {}
    for package in reversed(packages):
        groups = _plugins(package.repo) | (setup_script.entry_points(package, python, sandbox) if may_run else {})
        groups[_COMMANDS] = groups.get(_COMMANDS, {}) | package.manifest.commands
        _write_metadata(site, package.manifest, package.version, groups)
        commands |= groups[_COMMANDS]
    _write_launchers(python.parent, _commands_in(choice.sites) | commands)
    return Installed(python, commands)


def _write_paths(site: Path, roots: Sequence[Path], dependencies: Sequence[Path]) -> None:
    """Type checkers follow only the plain lines. The others load the dependencies' own .pth files."""
    lines = [*map(str, (*roots, *dependencies))]
    lines += [f"import site; site.addsitedir({str(folder)!a})" for folder in dependencies]
    lines.append(_FINDS_DRIVER)
    (site / "library.pth").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _write_metadata(site: Path, manifest: Manifest, version: str, groups: Mapping[str, Mapping[str, str]]) -> None:
    record = site / "{}-{}.dist-info".format(*(re.sub(r"\W+", "_", part)[:100] for part in (manifest.name, version)))
    fields = [("Metadata-Version", "2.1"), ("Name", manifest.name), ("Version", version)]
    fields += [("Summary", manifest.description), *(("Requires-Dist", each) for each in manifest.dependencies)]
    files = {
        "METADATA": [f"{name}: {' '.join(value.split())}" for name, value in fields],
        "top_level.txt": list(manifest.modules),
        "entry_points.txt": [
            line
            for group, entries in groups.items()
            for line in (f"[{group}]", *(f"{name} = {target}" for name, target in entries.items()))
        ],
    }
    record.mkdir()
    for name, lines in files.items():
        (record / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _plugins(repo: Repo) -> dict[str, dict[str, str]]:
    """Entry points other than commands, through which some libraries find their own parts."""
    settings = tomli.loads(repo.manifest("pyproject.toml") or "")
    groups = table(settings, "project", "entry-points") or table(settings, "tool", "poetry", "plugins")
    return {group: table(groups, group) for group in groups}


def _commands_in(folders: Sequence[Path]) -> dict[str, str]:
    """The dependencies' commands: an extension's tutorial runs its framework's."""
    commands: dict[str, str] = {}
    for folder in reversed(folders):
        for file in folder.glob("*.dist-info/entry_points.txt"):
            with suppress(OSError, ValueError, configparser.Error):
                if file.is_file() and file.resolve().is_relative_to(folder.resolve()):
                    parser = configparser.RawConfigParser(delimiters="=")
                    parser.read(file, encoding="utf-8")
                    commands.update(parser.items(_COMMANDS))
    return commands


def _write_launchers(folder: Path, commands: Mapping[str, str]) -> None:
    for name, target in commands.items():
        entry, launcher = _ENTRY_POINT.match(target), folder / name
        if entry and _COMMAND.fullmatch(name):
            with suppress(OSError), launcher.open("x", encoding="utf-8") as file:  # Never through a link to Python.
                file.write(_LAUNCHER.format(*entry.groups()))
                launcher.chmod(0o755)
