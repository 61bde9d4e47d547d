"""Dependencies fetched as wheels into the cache. No package's code runs, and no repository's settings are read."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement

from docagent import cache
from docagent.errors import InputError
from docagent.languages.outside import find_program, run_outside
from docagent.languages.python.environment import registry
from docagent.languages.python.environment.interpreters import Interpreter, own

log = logging.getLogger(__name__)

_UV = "uv>=0.14"


def folder_for(interpreter: Interpreter, contents: Iterable[object]) -> Path:
    """It is whole only once `cache.fill` has completed it."""
    return cache.folder("python") / cache.digest(interpreter, sorted(map(str, contents)))


def bare_environment(interpreter: Interpreter) -> Path:
    """A virtual environment with nothing in it, to be copied."""

    def write(target: Path) -> None:
        _run("Python", [str(interpreter.executable), "-I", "-m", "venv", "--without-pip", str(target)], {})
        for script in list(target.glob("*/*ctivate*")):  # Each names this folder, and not the copy.
            script.unlink()

    return cache.fill(folder_for(interpreter, ()), write)


def download(wanted: Sequence[Requirement], interpreter: Interpreter, root: Path, target: Path) -> None:
    if addressed := [each.name for each in wanted if each.url]:
        raise InputError(f"{', '.join(addressed)} must come from an address, and docagent fetches only named packages")
    names = sorted(map(str, wanted))
    log.warning("Fetching wheels into docagent's cache: %s", ", ".join(names))
    # With --target, the interpreter that compiles the packages never loads their .pth files.
    options = ["--target", str(target), "--only-binary=:all:", "--compile-bytecode"]
    registry_options, env = registry.chosen_for_pip()
    # uv trusts what its own cache holds, so a damaged file there would be installed again and again.
    uv = [_uv(root), "--quiet", "--color=never", "--no-python-downloads", "--no-cache"]
    install = ["pip", "install", "--python", str(interpreter.executable), *options, *registry_options]
    _run("uv", [*uv, *install, "--", *names], env)


def _uv(root: Path) -> str:
    """The user's own, or else one fetched by pip. It is no dependency, since a hook has no use for its 40 MB."""
    if found := find_program("uv", root):
        return str(found)

    def write(target: Path) -> None:
        log.warning("Fetching uv into docagent's cache")
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:"]
        _run("pip", [sys.executable, "-I", "-m", "pip", "install", *options, "--target", str(target), _UV], {})

    return str(next(cache.fill(folder_for(own(), [_UV]), write).glob("*/uv.exe" if os.name == "nt" else "bin/uv")))


def _run(tool: str, argv: list[str], env: dict[str, str]) -> None:
    done = run_outside(argv, env=env | os.environ)
    if done.returncode:
        words = done.stderr.partition("hint:")[0].split()
        reason = " ".join(word for word in words if word.isascii())
        if unbuilt := re.search(r"(\S+) ha(?:s|ve) no usable wheels", reason):
            raise InputError(f"{unbuilt[1]} has no wheel for this Python, and docagent runs no build code")
        raise InputError(f"{tool} says: {reason.removeprefix('error: ')[:400].rstrip('.')}")
