"""Pinned peers and docagent itself, each in an environment of its own, needing no network when it runs."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from benchmarks.libraries import HOME, UV
from benchmarks.measure import Command
from docagent.model.tokens import VOCABULARY
from tests.support import PROJECT

VERSIONS = {"repomix": "1.19.0", "gitingest": "0.3.1", "aider-chat": "0.86.2", "cogapp": "3.6.1", "pytest": "9.2.0"}
READING_BUDGET = 8000

# Never requested: tiktoken names a cached vocabulary after the address that it came from.
_VOCABULARY_ADDRESS = b"https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"


@cache
def docagent() -> Path:
    """The checkout, installed as the peers are: an editable install starts more slowly, and may lack bytecode."""
    folder = HOME / "peers" / "docagent"
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*UV, "build", "--out-dir", scratch, PROJECT], check=True)
        _pip_install(folder, f"{next(Path(scratch).glob('*.whl'))}[mcp]")
    return folder / "bin/docagent"


def repomix(*options: str) -> Command:
    return [_installed("repomix") / "node_modules/.bin/repomix", "--stdout", *options]


def cog(*arguments: str) -> Command:
    return [_installed("cogapp") / "bin/cog", *arguments]


def doctests(import_from: Path, *arguments: str) -> Command:
    """With no plugin, and none of the project's own options, which add coverage and the like."""
    quiet = ("-q", "--tb=no", "-o", "addopts=", "-o", f"pythonpath={import_from}")
    docs = ("--doctest-modules", "--doctest-glob=*.rst", "--ignore-glob=docs/*.py")
    return [_installed("pytest") / "bin/pytest", *quiet, *docs, *arguments]


def readers() -> dict[str, Command]:
    """Commands that print what they would send a model about the current folder."""
    aider_map = Path(__file__).with_name("aider_map.py")
    return {
        "repomix --compress": repomix("--compress"),
        "gitingest": [_installed("gitingest") / "bin/gitingest", ".", "--output", "-"],
        "aider's repo map": [_installed("aider-chat") / "bin/python", "-P", aider_map, str(READING_BUDGET)],
    }


def tiktoken_cache() -> Path:
    copy = HOME / "tiktoken" / hashlib.sha1(_VOCABULARY_ADDRESS).hexdigest()
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(VOCABULARY, copy)
    return copy.parent


def _installed(name: str) -> Path:
    version = VERSIONS[name]
    folder = HOME / "peers" / f"{name}-{version}"
    if not (folder / "installed").exists():
        print(f"Installing {name} {version}", file=sys.stderr)
        if name == "repomix":
            npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-update-notifier"]
            subprocess.run([*npm, "--prefix", folder, f"{name}@{version}"], check=True)
        else:
            _pip_install(folder, f"{name}=={version}")
        (folder / "installed").touch()
    return folder


def _pip_install(folder: Path, requirement: str) -> None:
    subprocess.run([*UV, "venv", "--clear", "--python", sys.executable, folder], check=True)
    subprocess.run([*UV, "pip", "install", "--compile-bytecode", "--python", folder, requirement], check=True)
