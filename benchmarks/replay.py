"""Replays a library's history with `docagent refresh` after each step, and counts the writes and model calls.

    python -m benchmarks.replay                  ten releases of click
    python -m benchmarks.replay --clone URL      the last 30 commits of a git repository

The page has every kind of section. A stand-in model writes the overview, naming the first three rows of the API
table, so the count of calls shows when docagent asks and says nothing of a real model's prose.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.libraries import Library
from docagent import cache
from tests.scripted import ScriptedModel

RELEASES = ("8.0.4", "8.1.0", "8.1.3", "8.1.4", "8.1.7", "8.1.8", "8.2.0", "8.2.1", "8.3.0", "8.3.1")
PAGE = "ABOUT.md"
KINDS = ("overview", "install", "quickstart", "api", "cli", "structure")


class Step(NamedTuple):
    label: str
    updated: list[str]
    model_calls: int
    check_passed: bool
    wrote_again: bool


def releases(root: Path) -> Iterator[str]:
    for version in RELEASES:
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(Library("click", version, "src/click").fetch(), root, symlinks=True)
        yield version


def commits(root: Path, url: str, count: int) -> Iterator[str]:
    subprocess.run(["git", "clone", "-q", "--", url, root], check=True)
    log = ["git", "-C", str(root), "log", "--first-parent", "--reverse", "--format=%h", f"-{count + 1}"]
    for commit in subprocess.check_output(log, text=True).split():
        subprocess.run(["git", "-C", root, "checkout", "-q", commit], check=True)
        yield commit


def docagent(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([sys.executable, "-m", "docagent", *arguments], cwd=root, capture_output=True, text=True)
    if done.returncode > 1 or not done.stdout:
        sys.exit(done.stderr)
    return done


def replay(root: Path, history: Iterator[str]) -> Iterator[Step]:
    page = root / PAGE
    text = "\n".join(f"<!-- docagent:begin {kind} -->\n<!-- docagent:end -->\n" for kind in KINDS)

    def overview(_request: object) -> str:
        names = re.findall(r"^\| \[(`.+?`)\]", page.read_text(encoding="utf-8"), re.MULTILINE)[:3]
        return f"Start with {', '.join(names)}."

    with ScriptedModel(overview) as model:
        with_model = ("refresh", PAGE, "--json", "--base-url", model.url, "--model", model.name)
        for label in history:
            page.write_text(text, encoding="utf-8")
            calls_before = len(model.requests)
            # Without the model first, so that the stand-in reads a table that is up to date.
            runs = [docagent(root, "refresh", PAGE, "--json", "--offline"), docagent(root, *with_model)]
            updated = [line.split()[-2] for run in runs for line in json.loads(run.stdout)["updated"]]
            checked = docagent(root, "check", PAGE)
            text, calls = page.read_text(encoding="utf-8"), len(model.requests) - calls_before
            shutil.rmtree(cache.repo_folder(root))  # The second run must hold with no memory of the first.
            docagent(root, *with_model)
            yield Step(label, updated, calls, checked.returncode == 0, page.read_text(encoding="utf-8") != text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clone", metavar="URL", help="a git repository, or its path")
    parser.add_argument("--commits", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "library"
        steps = []
        for step in replay(
            root, commits(root, arguments.clone, arguments.commits) if arguments.clone else releases(root)
        ):
            print(step, flush=True)
            steps.append(step)
    later = steps[1:]
    print(f"After the first fill, of {len(later)} steps:")
    print(f"  {sum(bool(step.updated) for step in later)} needed a write")
    print(f"  {sum(bool(step.model_calls) for step in later)} needed a model call")
    print(f"`check` failed after {sum(not step.check_passed for step in steps)} of {len(steps)}")
    print(f"A second run wrote after {sum(step.wrote_again for step in steps)} of {len(steps)}")


if __name__ == "__main__":
    main()
