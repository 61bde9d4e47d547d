"""Fetches pinned libraries and peers, runs them beside docagent, and prints ratios, memory and reading scores."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import CommandError, Row
from benchmarks.peers import VERSIONS
from benchmarks.sections import ONCE, SECTIONS

_VERDICTS = {True: "met", False: "MISSED", None: ""}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=list(LIBRARIES))
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=3, metavar="N", help="runs in a median")
    chosen = parser.parse_args()

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(", ".join(f"{name} {version}" for name, version in VERSIONS.items()))
    libraries = [LIBRARIES[name] for name in chosen.libraries]
    largest = max(libraries, key=lambda library: library.large)
    misses = 0
    for library in libraries:
        sections = [name for name in chosen.sections if library is largest or name not in ONCE]
        if not sections:
            continue
        print(f"\n{library.name} {library.version}")
        with tempfile.TemporaryDirectory() as scratch:
            for row in _rows(Bench(library, Path(scratch), chosen.repeats), sections):
                line = f"  {row.what:<30} {row.result:<72} {row.target:<10} {_VERDICTS[row.met]}"
                print(line.rstrip(), flush=True)
                misses += row.met is False
    print(f"\nMissed or failed: {misses}")
    return 1 if misses else 0


def _rows(bench: Bench, sections: list[str]) -> Iterator[Row]:
    for name in sections:
        try:
            yield from SECTIONS[name](bench)
        except CommandError as error:
            yield Row(name, f"failed: {error}", met=False)


sys.exit(main())
