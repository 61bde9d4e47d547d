"""Dependencies fetched as wheels into the cache. No package's code runs, and no repository's settings are read."""

import configparser
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement

from docagent import cache
from docagent.errors import InputError
from docagent.languages.python.environment.interpreters import Interpreter
from docagent.sandbox.cleanup import remove

log = logging.getLogger(__name__)

_TIMEOUT = 900
_PIP_TO_UV = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX", "find-links": "UV_FIND_LINKS"}
_UV_REGISTRY = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_CONFIG_FILE")


def folder_for(wanted: Sequence[Requirement], interpreter: Interpreter) -> Path:
    """It exists only once it is complete."""
    return cache.folder("python") / cache.digest(
        sorted(map(str, wanted)), str(interpreter.executable), interpreter.version
    )


def fill(folder: Path, write: Callable[[Path], None]) -> Path:
    """Has `write` make the folder's contents, unless another run does so first."""
    from filelock import FileLock

    partial = folder.with_suffix(".partial")
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            remove(partial)
            partial.mkdir()
            try:
                write(partial)
                partial.rename(folder)
            finally:
                remove(partial)
    return folder


def download(wanted: Sequence[Requirement], interpreter: Interpreter, target: Path) -> None:
    if addressed := [each.name for each in wanted if each.url]:
        raise InputError(f"{', '.join(addressed)} must come from an address, and docagent fetches only named packages")
    names = sorted(map(str, wanted))
    log.warning("Fetching wheels into docagent's cache: %s", ", ".join(names))
    # With --target, the interpreter that compiles the packages never loads their .pth files.
    options = ["--target", str(target), "--only-binary", ":all:", "--compile-bytecode"]
    run_uv(["pip", "install", "--python", str(interpreter.executable), *options, "--", *names], _pip_registry())


def run_uv(arguments: list[str], env: dict[str, str]) -> None:
    from uv import find_uv_bin

    argv = [find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads", *arguments]
    try:
        # uv reads settings from its working folder and those above it. The top folder is in no repository.
        top = Path(sys.executable).anchor
        done = subprocess.run(argv, cwd=top, env=env | os.environ, input=b"", capture_output=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"uv did not finish in {_TIMEOUT // 60} minutes") from error
    if done.returncode:
        words = done.stderr.decode(errors="replace").partition("hint:")[0].split()
        reason = " ".join(word for word in words if word.isascii())
        raise InputError(f"uv says: {reason.removeprefix('error: ')[:400].rstrip('.')}")


def _pip_registry() -> dict[str, str]:
    """The registry that the user chose for pip, in uv's terms, unless they chose one for uv."""
    if any(name in os.environ for name in _UV_REGISTRY) or any(
        "index" in _text(file) for file in _files("uv", "uv.toml")
    ):
        return {}
    settings = _pip_settings()
    env = {variable: " ".join(settings[name].split()) for name, variable in _PIP_TO_UV.items() if settings.get(name)}
    if "UV_FIND_LINKS" in env:
        env["UV_FIND_LINKS"] = env["UV_FIND_LINKS"].replace(" ", ",")
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        env["UV_OFFLINE"] = "1"
    others = {"cert": "SSL_CERT_FILE", "trusted-host": "UV_INSECURE_HOST", "proxy": "ALL_PROXY"}
    return env | {variable: " ".join(settings[name].split()) for name, variable in others.items() if settings.get(name)}


def _pip_settings() -> dict[str, str]:
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    files = [Path("/etc", name), Path("~/.pip", name).expanduser(), *_files("pip", name)]
    parser = configparser.RawConfigParser(strict=False)
    for file in (*files, Path(os.environ.get("PIP_CONFIG_FILE", os.devnull))):
        try:
            parser.read_string(_text(file))
        except configparser.Error as error:  # Falling back to the public registry could fetch a stranger's package.
            raise InputError(f"pip's settings in {file} cannot be read") from error
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    pairs += [(key.removeprefix("PIP_").lower(), value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.replace("_", "-"): value for key, value in pairs}


def _files(tool: str, name: str) -> list[Path]:
    """A tool's settings files, the system's before the user's."""
    folders = platformdirs.PlatformDirs(tool, appauthor=False, roaming=True)
    dotted = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", tool).expanduser()
    return [
        folder / name for folder in (Path("/etc", tool), folders.site_config_path, dotted, folders.user_config_path)
    ]


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""
