"""Runs the user's own package tools, outside the sandbox. A repository chooses neither the tool nor its settings."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from docagent.errors import MissingDependencyError
from docagent.repo.surroundings import checkout_folders

_MINUTES = 15
# Tools take settings from their working folder and those above it. The top folder is in no repository.
_TOP = Path(Path(sys.executable).anchor)


def in_repository(path: Path, root: Path) -> bool:
    top = checkout_folders(root)[-1]
    places = (path, os.path.realpath(path.parent), os.path.realpath(path))
    return any(Path(place).is_relative_to(top) for place in places)


def find_program(name: str, root: Path) -> Path | None:
    """The one on PATH, unless the repository holds it."""
    found = shutil.which(name)
    return Path(found).absolute() if found and not in_repository(Path(found), root) else None


def run_outside(
    argv: Sequence[str | Path], folder: Path = _TOP, env: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[str]:
    """With the user's own rights and settings. `folder` must hold nothing of the repository's."""
    try:
        return subprocess.run(
            argv,
            cwd=folder,
            env=os.environ | dict(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_MINUTES * 60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else f"it did not finish in {_MINUTES} minutes"
        raise MissingDependencyError(f"{argv[0]} could not be run: {reason}.\nTry again, or use --no-run.") from error
