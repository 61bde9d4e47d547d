"""Files that a build makes and git ignores, without which the copy of a library does not import."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from docagent.errors import InputError
from docagent.languages.api import Library, Manifest
from docagent.languages.files import text_of
from docagent.repo import Repo
from docagent.repo.git import run_git

_CONFIGURED = re.compile(r"""(?:version[-_]file|write_to)["']?\s*[=:]\s*["']([\w./-]+\.py)["']""")
_IMPORTED = re.compile(r"^\s*from (\.|\w+\.?)(?:(?<=\.)(_*version\w*) import| import (_version)\b)", re.MULTILINE)
_VERSION_FILE = """__version__ = version = VERSION = {version!r}
__version_tuple__ = version_tuple = {numbers!r}
__commit_id__ = commit_id = None
"""


def version_of(repo: Repo, manifest: Manifest) -> str:
    """As declared, else from the latest tag, which is where build tools that leave it undeclared look."""
    if manifest.version:
        return manifest.version
    with suppress(InputError):
        # With no protocol allowed, a partial clone cannot run its remote's helper to fetch a missing commit.
        tag = run_git(repo.root, "describe", "--tags", "--abbrev=0", env={"GIT_ALLOW_PROTOCOL": ""})
        if number := re.search(r"\d+(\.\d+)+", tag.decode(errors="replace")):
            return number[0]
    return "0.0.0"


def link_renamed_packages(manifest: Manifest, copy: Path) -> None:
    """A build can give a folder another name, as setuptools' `package-dir = {shop = "lib"}` does."""
    for package, folder in manifest.renamed.items():
        link, target = copy.joinpath(*package.split(".")), (copy / folder).resolve()
        if target.is_relative_to(copy) and link.resolve().is_relative_to(copy) and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target, target_is_directory=True)


def supply_version_files(repo: Repo, manifest: Manifest, copy: Path, version: str) -> None:
    """Writes them afresh: the ones on disk are ignored files, which examples may not read."""
    text = _VERSION_FILE.format(version=version, numbers=tuple(map(int, re.findall(r"\d+", version)[:3])))
    for name in _version_files(repo, manifest):
        path = (copy / name).resolve()
        if path.is_relative_to(copy) and path.parent.is_dir() and not (path.exists() or path.with_suffix("").is_dir()):
            path.write_text(text, encoding="utf-8")


def _version_files(repo: Repo, manifest: Manifest) -> Iterator[str]:
    for file in ("pyproject.toml", "setup.py"):
        yield from _CONFIGURED.findall(repo.manifest(file) or "")
    for root in manifest.source_roots:
        for module in manifest.modules:
            package = PurePosixPath(root, *module.split("."))
            opening = f"{package}/__init__.py"
            for origin, *names in _IMPORTED.findall(text_of(repo, opening) if repo.exists(opening) else ""):
                if origin.rstrip(".") in ("", module):
                    yield f"{package}/{''.join(names)}.py"


def supply_extensions(project: Path, library: Library, copy: Path, sites: Sequence[Path]) -> None:
    """Copies the library's built extension modules, from beside its source or from where it is installed."""
    roots = library.manifest.source_roots
    for folder in {PurePosixPath(source).parent for source in library.sources}:
        packages = [folder.relative_to(root) for root in roots if PurePosixPath(root) in folder.parents]
        for origin in (project / folder, *(site / package for site in sites for package in packages)):
            for built in origin.glob("*.pyd" if os.name == "nt" else "*.*.so"):
                target = copy / folder / built.name
                with suppress(OSError):
                    if built.is_file() and built.resolve() == built and not target.exists():
                        shutil.copy(built, target)
