"""How many seeded faults `docagent check` finds in libraries' own docs, beside plain doctest and ty alone.

    python -m benchmarks.seeded_faults [--each 64] [--list] [LIBRARY...]

Each fault goes alone into one page. A tool finds it by reporting, inside that block, something that it does not report
on the untouched page. On untouched pages, a flagged block is a false alarm unless seeded_faults.toml lists it as a real
fault. Everything from the libraries runs in docagent's sandbox.
"""

import argparse
import os
import random
import shutil
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, zip_longest
from pathlib import Path

from benchmarks.libraries import LIBRARIES, Library
from benchmarks.seeded_faults_sites import KINDS, Fault, faults_in
from benchmarks.seeded_faults_tools import TOOLS, Flag, Subject

CORPUS = ("arrow", "click", "django", "flask", "marshmallow", "structlog")
# Other libraries give every page that `docagent check` takes by default.
SOME_PAGES = {"django": ("docs/intro/tutorial0*.txt", "docs/topics/*.txt")}

Untouched = dict[tuple[str, str], dict[str, set[Flag]]]  # By library and page, then by tool.


def open_subject(name: str, stack: ExitStack) -> Subject:
    library = LIBRARIES.get(name) or Library(*name.split("=="), source="")
    root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve() / library.name
    shutil.copytree(library.fetch(), root, symlinks=True)
    for folder in library.folder.iterdir():
        if folder.is_dir() and folder.name != "repo":
            shutil.copytree(folder, root / folder.name)
    return Subject(root, SOME_PAGES.get(name, ()), stack)


def flags_of(subjects: dict[str, Subject], pages: list[tuple[str, str, str]]) -> Iterator[dict[str, set[Flag]]]:
    """What the tools say of each library, page and text."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda page: subjects[page[0]].flags(*page[1:]), pages)


def choose(faults: dict[str, list[Fault]], each: int) -> Iterator[tuple[str, Fault]]:
    """The same number of each kind, taken from the libraries in turn."""
    for kind in KINDS:
        pools = [[(name, fault) for fault in found if fault.kind == kind] for name, found in faults.items()]
        for pool in pools:
            random.Random(kind).shuffle(pool)
        yield from list(filter(None, chain.from_iterable(zip_longest(*pools))))[:each]


def report_untouched(subjects: dict[str, Subject], untouched: Untouched, listing: bool) -> None:
    real = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    flagged, false, blocks = Counter[str](), Counter[str](), 0
    for (name, page), flags in untouched.items():
        spans = subjects[name].spans(page)
        blocks += len(spans)
        faulty = real.get(name, {}).get(page, [])
        for tool in TOOLS:
            hit = [span for span in spans if any(line in span for line, _ in flags[tool])]
            flagged[tool] += len(hit)
            false[tool] += sum(not any(line in span for line in faulty) for span in hit)
        for line, message in sorted(flags["docagent"]):
            if not any(line in span for span in spans):
                flagged["prose"] += 1
                false["prose"] += line not in faulty
            if listing:
                print(f"{'real ' if line in faulty else 'false'} {name} {page}:{line}: {message}")
    print(f"\nUntouched: {len(untouched)} pages, {blocks} blocks")
    for tool in TOOLS:
        print(f"  {tool:<9} flags {flagged[tool]:>4}, falsely {false[tool]:>4} ({false[tool] / blocks:.1%} of blocks)")
    print(f"  In prose, links and commands, docagent reports {flagged['prose']}, falsely {false['prose']}")


def report_seeded(subjects: dict[str, Subject], untouched: Untouched, each: int, listing: bool) -> None:
    faults = {
        name: [fault for page in subject.pages for fault in faults_in(subject, page)]
        for name, subject in subjects.items()
    }
    seeded, found = Counter[str](), Counter[tuple[str, str]]()
    chosen = list(choose(faults, each))
    verdicts = flags_of(subjects, [(name, fault.page, fault.text) for name, fault in chosen])
    for (name, fault), verdict in zip(chosen, verdicts, strict=True):
        seeded.update((fault.kind, name, "all"))
        for tool, flags in verdict.items():
            if any(line in fault.span for line, _ in flags - untouched[name, fault.page][tool]):
                found.update((tool, row) for row in (fault.kind, name, "all"))
            elif tool == "docagent" and listing:
                print(f"missed {name} {fault.page}:{fault.line}: {fault.kind}: {fault.changed}", flush=True)
    print(f"\n{'Seeded':<22}{'faults':>7}", *(f"{tool:>9}" for tool in TOOLS))
    for row in filter(seeded.get, (*KINDS, *subjects, "all")):
        print(f"  {row:<20}{seeded[row]:>7}", *(f"{found[tool, row] / seeded[row]:>9.1%}" for tool in TOOLS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "libraries", nargs="*", default=CORPUS, metavar="LIBRARY", help="a pinned one, or NAME==VERSION"
    )
    parser.add_argument("--each", type=int, default=64, help="faults of each kind")
    parser.add_argument("--list", action="store_true", help="print each finding on untouched pages, and each miss")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        subjects = {name: open_subject(name, stack) for name in arguments.libraries}
        pages = [(name, page, text) for name, subject in subjects.items() for page, text in subject.pages.items()]
        untouched = {
            (name, page): flags for (name, page, _), flags in zip(pages, flags_of(subjects, pages), strict=True)
        }
        report_untouched(subjects, untouched, arguments.list)
        report_seeded(subjects, untouched, arguments.each, arguments.list)


if __name__ == "__main__":
    main()
