"""Sections that time `check` on the docs that a library's authors wrote, beside pytest's doctests."""

import re
import shutil
import subprocess
import tomllib
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import DOCAGENT, Bench
from benchmarks.libraries import HOME, commit_all
from benchmarks.measure import Command, Row, Timing, faster, median, memory, slower

_SCALE = 10
_RICH = "Textualize/rich"
_FOUND_OR_NOT = (0, 1)
_CHECK = [DOCAGENT, "check"]


def doctests(bench: Bench) -> Iterator[Row]:
    """Each tool is given the library's README, docs and docstrings. Before each run, one file gains a line."""
    if not bench.library.doctests:
        return
    root = _with_docs(bench, "documented")
    source, readme = root / bench.library.source / "__init__.py", next(root.glob("README.*"))
    pytest = peers.doctests(source.parent.parent, *bench.library.doctests)
    theirs, ours = (_after_editing(source, bench, command, root) for command in (pytest, _CHECK))
    yield Row("pytest's doctests", theirs.output.strip().rpartition("\n")[2])
    yield Row("check", ours.output.strip().rpartition("\n")[2])
    yield slower("check, the source changed", ours, "pytest", theirs, 1)
    yield slower("check, a page changed", _after_editing(readme, bench, _CHECK, root), "pytest", theirs)
    theirs, ours = (bench.warm(command, root, statuses=_FOUND_OR_NOT) for command in (pytest, _CHECK))
    yield faster("check, nothing changed", ours, "pytest", theirs, 3)


def pages(bench: Bench) -> Iterator[Row]:
    """Ten times the docs folder. Each copy's examples get a comment of their own, so that no run serves two pages."""
    if not (bench.library.doctests and (bench.library.folder / "docs").is_dir()):
        return
    plain, scaled = _with_docs(bench, "plain"), _with_docs(bench, "tenfold")
    for number in range(1, _SCALE):
        for page in shutil.copytree(plain / "docs", scaled / "docs" / f"copy{number}").rglob("*.rst"):
            page.write_text(re.sub(r"(?m)^\s*>>> .*", rf"\g<0>  # copy {number}", page.read_text("utf-8")), "utf-8")
    commit_all(scaled)
    command, source = [*_CHECK, "docs"], Path(bench.library.source, "__init__.py")
    base = _after_editing(plain / source, bench, command, plain)
    first = bench.run(command, scaled, statuses=_FOUND_OR_NOT, whole_tree=True)
    _add_line(scaled / source)
    ours = bench.run(command, scaled, statuses=_FOUND_OR_NOT)
    yield Row("check, ten times the pages", ours.output.strip().rpartition("\n")[2])
    yield slower("check, ten times the pages", ours, "the docs themselves", base, _SCALE)
    yield memory("check, all processes", first, 500)


def rich(bench: Bench) -> Iterator[Row]:
    """Its examples draw progress bars in real time, so one full run is all that is timed."""
    root = bench.scratch / "rich"
    subprocess.run(["git", "clone", "-q", _clone_of_rich(), root], check=True)
    first = bench.run(_CHECK, root, statuses=_FOUND_OR_NOT)
    yield Row("check, rich's docs", f"{first}; {first.output.strip().splitlines()[-1]}")
    unchanged = bench.warm(_CHECK, root, statuses=_FOUND_OR_NOT)
    yield slower("check, rich's docs unchanged", unchanged, "cog --check", bench.warm(bench.cog_check), 8)


def _with_docs(bench: Bench, name: str) -> Path:
    root = bench.copy(name)
    for folder in bench.library.folder.glob("doc*"):
        shutil.copytree(folder, root / folder.name, ignore_dangling_symlinks=True)
    commit_all(root)
    return root


def _after_editing(file: Path, bench: Bench, command: Command, root: Path) -> Timing:
    def once() -> Timing:
        _add_line(file)
        return bench.run(command, root, statuses=_FOUND_OR_NOT)

    once()
    return median(once, bench.repeats)


def _add_line(file: Path) -> None:
    with file.open("a", encoding="utf-8") as opened:
        opened.write(f"\n# {uuid.uuid4()}\n")


def _clone_of_rich() -> Path:
    """Its source distribution has no docs."""
    clone = HOME / "real-docs" / "rich"
    if not clone.exists():
        commit = tomllib.loads(Path(__file__).with_name("real_docs.toml").read_text())["tuned"][_RICH]["commit"]
        subprocess.run(["git", "clone", "-q", f"https://github.com/{_RICH}", clone], check=True)
        subprocess.run(["git", "-C", clone, "checkout", "-q", "-B", "measured", commit], check=True)
    return clone
