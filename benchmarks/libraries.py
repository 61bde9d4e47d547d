"""Pinned libraries to measure on, fetched from their registries into the user's cache folder."""

import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

HOME = platformdirs.user_cache_path("docagent-benchmarks")
UV = ("uv", "--quiet")
GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false")

_PIP = "pip==26.3.1"
_HELD_BACK = ("doc", "docs", "examples")


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    source: str
    tutorial: tuple[str, ...] = ()
    """Globs for the authors' own tutorial, relative to `folder`."""
    registry: Literal["pypi", "npm"] = "pypi"
    large: bool = False
    doctests: tuple[str, ...] = ()
    """The arguments with which pytest runs the examples of its README, docs and docstrings."""

    @property
    def folder(self) -> Path:
        """Holds `repo`, and beside it the authors' docs and examples, which docagent must not see."""
        return HOME / "libraries" / f"{self.name}-{self.version}"

    def fetch(self) -> Path:
        """The library as a git repository. Copy it before writing into it."""
        if not self.folder.exists():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
                self._unpack(Path(scratch)).rename(self.folder)
        return self.folder / "repo"

    def _unpack(self, scratch: Path) -> Path:
        subprocess.run(self._download_command(), cwd=scratch, stdout=subprocess.DEVNULL, check=True)
        with tarfile.open(next(scratch.glob("*gz"))) as archive:
            archive.extractall(scratch / "unpacked", filter="data")
        repo = next((scratch / "unpacked").iterdir()).rename(scratch / "unpacked" / "repo")
        for name in _HELD_BACK:
            if (repo / name).is_dir():
                (repo / name).rename(repo.parent / name)
        if self.registry == "npm":  # A checkout holds no build output.
            shutil.rmtree(repo / "dist", ignore_errors=True)
        commit_all(repo)
        return repo.parent

    def _download_command(self) -> list[str]:
        if self.registry == "npm":
            return [shutil.which("npm") or "npm", "pack", "--silent", "--ignore-scripts", f"{self.name}@{self.version}"]
        source_only = ("--no-deps", "--no-binary", self.name, "--ignore-requires-python")
        return [*UV, "tool", "run", _PIP, "download", "-qq", *source_only, f"{self.name}=={self.version}"]


def commit_all(repo: Path) -> None:
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-q", "--allow-empty", "--no-verify", "-m", "Save")):
        subprocess.run([*GIT, "-C", repo, *command], capture_output=True, check=True)


_CLICK_GUIDES = tuple(f"docs/{page}.md" for page in ("quickstart", "options", "arguments", "prompts", "testing"))
# Its examples take their names from the tests' conftest.py.
_SEMVER_DOCTESTS = ("README.rst", "docs", "src", "-o", "pythonpath=src tests", "-p", "conftest")

LIBRARIES = {
    library.name: library
    for library in (
        Library("arrow", "1.4.0", "arrow", ("docs/guide.rst",)),
        Library("click", "8.5.1", "src/click", _CLICK_GUIDES),
        Library("django", "6.1.4", "django", ("docs/intro/tutorial0[1-7].txt",), large=True),
        Library("flask", "3.1.3", "src/flask", ("docs/quickstart.rst", "docs/tutorial/*.rst")),
        Library("marshmallow", "4.4.0", "src/marshmallow", ("docs/quickstart.rst",)),
        Library("structlog", "26.1.0", "src/structlog", ("docs/getting-started.md",)),
        Library("attrs", "26.2.0", "src/attr", ("docs/examples.md",)),
        Library("tablib", "3.10.0", "src/tablib", ("docs/tutorial.rst",)),
        Library("werkzeug", "3.1.3", "src/werkzeug", ("docs/quickstart.rst", "docs/tutorial.rst")),
        Library("toolz", "1.2.0", "toolz", doctests=("README.rst", "toolz", "--ignore-glob=*/tests")),
        Library("semver", "3.2.2", "src/semver", doctests=_SEMVER_DOCTESTS),
        Library("more-itertools", "11.2.1", "more_itertools", doctests=("README.rst", "docs", "more_itertools")),
        Library("natsort", "8.4.0", "natsort", doctests=("README.rst", "docs", "natsort")),
        Library("boltons", "26.2.0", "boltons", doctests=("boltons",)),
        Library("immer", "11.2.26", "src", registry="npm"),
        Library("true-myth", "9.4.0", "src", registry="npm"),
        Library("zod", "4.7.2", "src", registry="npm"),
        Library("rxjs", "7.8.2", "src", registry="npm", large=True),
    )
}
