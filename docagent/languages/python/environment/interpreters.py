"""The Pythons that the user has installed. Nothing that a repository holds or names is ever run to find one."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from docagent import cache
from docagent.languages.outside import in_repository

EXECUTABLE = "python.exe" if os.name == "nt" else "bin/python3"
_OLDEST = (3, 8)
_DESCRIBE = "import json, sys; print(json.dumps([sys._base_executable, sys.base_prefix, sys.version_info[:3]]))"
_NAME = re.compile(r"python(3(\.\d+)?)?(\.exe)?", re.IGNORECASE)
_RUNTIME_PARTS = ("lib", "lib64", "Python", "Resources", "share/zoneinfo", "ssl/openssl.cnf", "ssl/cacert.pem")


class Interpreter(NamedTuple):
    """A base installation, never a virtual environment."""

    executable: Path
    prefix: Path
    version: tuple[int, ...]

    @property
    def release(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def files(self) -> list[Path]:
        """What it needs to start. Not the whole prefix, which may be ~/.local or hold the user's projects."""
        return [self.executable, *(self.prefix / part for part in _RUNTIME_PARTS)]


def own() -> Interpreter:
    executable = getattr(sys, "_base_executable", sys.executable)
    return Interpreter(Path(executable).resolve(), Path(sys.base_prefix), sys.version_info[:3])


def describe(executable: Path) -> Interpreter | None:
    """Runs a program that the user installed or named. None unless it is Python 3.8 or newer."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        real = executable.resolve()
        if real == own().executable:
            return own()
        known: Interpreter | None = cache.load(real, "interpreter", cache.stamp_of(real.stat()))
        if known:
            return known
        # From the top folder, a version manager's shim finds no repository's `.python-version`.
        argv = [str(executable), "-I", "-S", "-c", _DESCRIBE]
        reply = subprocess.check_output(argv, cwd=real.anchor, input=b"", stderr=subprocess.DEVNULL, timeout=20)
        base, prefix, version = json.loads(reply)
        found = Interpreter(Path(base).resolve(), Path(prefix), tuple(version))
        if found.version >= _OLDEST:
            if found.executable == real:  # What a shim starts can change while the shim does not.
                cache.store(real, "interpreter", found, cache.stamp_of(real.stat()))
            return found
    return None


def installed(root: Path) -> Iterator[Interpreter]:
    """docagent's own first, then those on PATH, then uv's and pyenv's. Lazy, since each takes a launch."""
    yield own()
    seen = {own().executable}
    for executable in (*_on_path(), *_managed()):
        real = Path(os.path.realpath(executable))
        if real not in seen and not in_repository(executable, root):
            seen.add(real)
            if interpreter := describe(real):
                yield interpreter


def _on_path() -> Iterator[Path]:
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and folder.name != "shims":  # Shims are slow, and lead to what `_managed` finds.
            with suppress(OSError):
                yield from _nearest_first([path for path in folder.glob("python*") if _NAME.fullmatch(path.name)])


def _managed() -> Iterator[Path]:
    home = Path("~").expanduser()
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    uv = platformdirs.user_data_path("uv", False, roaming=True) if os.name == "nt" else data / "uv"
    for folder in (
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or uv / "python"),
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv") / "versions",
        data / "mise/installs/python",
        home / ".asdf/installs/python",
        Path(os.environ.get("RUNNER_TOOL_CACHE") or "/opt/hostedtoolcache") / "Python",
    ):
        with suppress(OSError):
            yield from _nearest_first([*folder.glob(f"*/{EXECUTABLE}"), *folder.glob(f"*/*64/{EXECUTABLE}")])


def _nearest_first(paths: list[Path]) -> list[Path]:
    """By the version in the path. One near docagent's own is the likeliest to have wheels."""

    def distance(path: Path) -> tuple[int, Path]:
        minors = re.findall(r"(?<![\d.])3\.(\d+)", str(path))
        return abs(int(minors[-1]) - sys.version_info.minor) if minors else sys.maxsize, path

    return sorted(paths, key=distance)
