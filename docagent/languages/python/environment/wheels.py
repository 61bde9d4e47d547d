"""Dependencies fetched as wheels into the cache. No package's code runs, and no repository's settings are read."""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement

from docagent import cache
from docagent.errors import InputError
from docagent.languages.python.environment import registry
from docagent.languages.python.environment.interpreters import Interpreter

log = logging.getLogger(__name__)

_TIMEOUT = 900


def folder_for(interpreter: Interpreter, contents: Iterable[object]) -> Path:
    """It is whole only once `cache.fill` has completed it."""
    return cache.folder("python") / cache.digest(interpreter, sorted(map(str, contents)))


def bare_environment(interpreter: Interpreter) -> Path:
    """A virtual environment with nothing in it, to be copied."""

    def write(target: Path) -> None:
        _run_uv(["venv", "--no-config", "--no-project", "--python", str(interpreter.executable), str(target)], {})
        for patch in list(target.rglob("_virtualenv.*")):  # It serves only installers, and would slow every start.
            patch.unlink()

    return cache.fill(folder_for(interpreter, ()), write)


def download(wanted: Sequence[Requirement], interpreter: Interpreter, target: Path) -> None:
    if addressed := [each.name for each in wanted if each.url]:
        raise InputError(f"{', '.join(addressed)} must come from an address, and docagent fetches only named packages")
    names = sorted(map(str, wanted))
    log.warning("Fetching wheels into docagent's cache: %s", ", ".join(names))
    # With --target, the interpreter that compiles the packages never loads their .pth files.
    options = ["--target", str(target), "--only-binary=:all:", "--compile-bytecode"]
    registry_options, env = registry.chosen_for_pip()
    _run_uv(["pip", "install", "--python", str(interpreter.executable), *options, *registry_options, "--", *names], env)


def _run_uv(arguments: list[str], env: dict[str, str]) -> None:
    from uv import find_uv_bin

    # uv trusts what its own cache holds, so a damaged file there would be installed again and again.
    argv = [find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads", "--no-cache", *arguments]
    try:
        # uv reads settings from its working folder and those above it. The top folder is in no repository.
        top = Path(sys.executable).anchor
        done = subprocess.run(argv, cwd=top, env=env | os.environ, input=b"", capture_output=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"uv did not finish in {_TIMEOUT // 60} minutes") from error
    if done.returncode:
        words = done.stderr.decode(errors="replace").partition("hint:")[0].split()
        reason = " ".join(word for word in words if word.isascii())
        if unbuilt := re.search(r"(\S+) ha(?:s|ve) no usable wheels", reason):
            raise InputError(f"{unbuilt[1]} has no wheel for this Python, and docagent runs no build code")
        raise InputError(f"uv says: {reason.removeprefix('error: ')[:400].rstrip('.')}")
