"""One digest of all that an example can see, for the key of anything remembered about a run. Runs no program."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from docagent.cache import Stamp, digest, stamp_of
from docagent.repo.git import git_folder, work_tree
from docagent.repo.jail import Repo
from docagent.repo.names import PAGES

COMPILED_SOURCES = (".pyx", ".c", ".cc", ".cpp", ".rs", ".f90", ".zig")

_PROJECT_ENVIRONMENTS = (".venv", "venv", "env", ".env")
_PROGRAMS = ("python3", "python", "node", "go", "cargo")
_SYSTEM = ("/usr/bin", "/etc/ld.so.cache")  # They change when a command or a C library is installed.
# A version manager's command stays the same file when it is told to start another version.
_VERSION_FILES = ("~/.rustup/settings.toml", "~/.rustup/toolchains", "~/.tool-versions", "~/.config/mise/config.toml")
_VERSION_VARIABLES = ("RUSTUP_TOOLCHAIN", "ASDF_NODEJS_VERSION", "ASDF_GOLANG_VERSION", "NODENV_VERSION")
_PACKAGE_FOLDERS = ("lib*/python3*/*-packages", "Lib/site-packages")


def surroundings(repo: Repo, python: str | None = None, *, but: Collection[str] = ()) -> str:
    """Changes with the visible files, the installed packages and runtimes, the tags and the day.

    `python` is what --python names. A package counts as changed when it is installed, removed or replaced.
    """
    installed = [(path, _stamp(path)) for path in _places(repo, python)]
    days = date.today(), datetime.now(UTC).date()  # The user's, and the sandbox's.
    return digest(repo.state(but), _rest_of_checkout(repo), python, days, installed, _chosen_versions())


def checkout_folders(root: Path) -> list[Path]:
    """The root, then its parents up to the top of its checkout. A home folder under git is no checkout."""
    home = Path("~").expanduser()
    folders = [root, *(folder for folder in root.parents if not home.is_relative_to(folder))]
    top = max((at for at, folder in enumerate(folders) if os.path.lexists(folder / ".git")), default=0)
    return folders[: top + 1]


def python_environments(root: Path) -> list[Path]:
    """Where the user may have installed the library's dependencies: the project's folders, then the active one."""
    active = [Path(os.environ[name]).absolute() for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    projects = [folder / name for folder in checkout_folders(root) for name in _PROJECT_ENVIRONMENTS]
    return list(dict.fromkeys([*projects, *active]))


def _rest_of_checkout(repo: Repo) -> str:
    """The library may need another package of its checkout, though not that one's pages."""
    top = checkout_folders(repo.root)[-1]
    if top == repo.root:
        return ""
    checkout, own = Repo(top), f"{repo.root.relative_to(top).as_posix()}/"
    others = (file for file in checkout.files if not file.startswith(own) and not file.lower().endswith(PAGES))
    return digest([(file, checkout.stamp(file)) for file in others])


def _chosen_versions() -> object:
    files = [Path(name).expanduser() for name in _VERSION_FILES]
    stamps = [_stamp(path) for file in files for path in _entries(file) or [str(file)]]
    return stamps, [os.environ.get(name) for name in _VERSION_VARIABLES]


def _places(repo: Repo, python: str | None) -> Iterator[str]:
    yield from _SYSTEM
    yield from filter(None, map(shutil.which, _PROGRAMS))
    prefixes = python_environments(repo.root)
    if python:
        named = Path(shutil.which(python) or python).expanduser()
        prefixes.append(named if named.is_dir() else named.parent.parent)
    for prefix in prefixes:
        yield from (f"{prefix}/pyvenv.cfg", f"{prefix}/bin/python3")
        for site in sorted(site for layout in _PACKAGE_FOLDERS for site in prefix.glob(layout)):
            yield from _entries(site)
    for folder in checkout_folders(repo.root):
        yield from _entries(folder / "node_modules")
    if top := work_tree(repo.root):  # A version that the manifest leaves out comes from the latest tag.
        yield from (f"{git_folder(top)}/{name}" for name in ("refs/tags", "packed-refs"))
        yield f"{git_folder(top)}/shallow"  # More history can settle a failure that was in doubt.
    if any(file.endswith(COMPILED_SOURCES) for file in repo.files):  # Built extensions are ignored, and yet are used.
        for package in sorted({file.rpartition("/")[0] for file in repo.files if file.endswith(".py")}):
            yield from (path for path in _entries(repo.root / package) if path.endswith((".so", ".pyd")))


def _entries(folder: Path) -> list[str]:
    with suppress(OSError):
        return sorted(entry.path for entry in os.scandir(folder) if entry.name not in ("__pycache__", ".cache"))
    return []


def _stamp(path: str) -> Stamp:
    with suppress(OSError):
        return stamp_of(os.stat(path))  # noqa: PTH116 (pathlib is too slow for every package)
    return ()
