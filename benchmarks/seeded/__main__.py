"""Seeds faults into libraries' source, and counts those that `docagent check` reports in their READMEs.

Only a fault that changes what a reader sees counts. The oracle decides that by running the library's code without a
sandbox, so name only repositories that you trust.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.seeded.checkout import Checkout
from benchmarks.seeded.faults import KINDS, reached_sites
from benchmarks.seeded.oracle import Oracle

COMMANDS = ("check", "check --no-install")
MOST_DRAWS = 40  # Of one kind, in search of a fault that shows.


def findings(checkout: Checkout, command: str) -> set[tuple[int, str]]:
    report = checkout.docagent(*command.split())
    if report is None:
        return {(0, "the library does not load")}
    return {(each["line"], each["message"]) for each in report["findings"]}


def visible_faults(checkout: Checkout, chance: random.Random, tally: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yields the kind and description of each, while it is in the source. The kinds take turns."""
    oracle = Oracle(checkout)
    sites = reached_sites(checkout, oracle)
    kinds, tried = list(KINDS), set()
    while kinds:
        kind = kinds.pop(0)
        for site in chance.choices(sites, k=MOST_DRAWS):
            fault = KINDS[kind](checkout, site, chance)
            if not fault or (texts := hash(tuple(fault.change.values()))) in tried:
                continue
            tried.add(texts)
            with checkout.changed(fault.change):
                if difference := oracle.difference():
                    place = f"{site.path.relative_to(checkout.root)}:{site.statement.start_point.row + 1}"
                    yield kind, f"{place}: {fault.what}: {difference}"
            if difference:
                kinds.append(kind)
                break
            tally["drawn, but nothing that the page shows changed"] += 1


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.seeded", description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="git repositories, which are cloned")
    parser.add_argument("--each", type=int, default=20, help="faults in each")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    tally = Counter[str]()
    for repository in arguments.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Checkout(repository.resolve(), Path(scratch) / "library")
            before = {command: findings(checkout, command) for command in COMMANDS}
            print(f"{repository}: {len(before['check'])} findings before any fault", flush=True)
            faults = visible_faults(checkout, random.Random(arguments.seed), tally)
            for _, (kind, description) in zip(range(arguments.each), faults, strict=False):
                tally[f"{kind}: seeded"] += 1
                for command in COMMANDS:
                    is_reported = bool(findings(checkout, command) - before[command])
                    tally[f"{kind}: reported by `{command}`"] += is_reported
                    print(f"  `{command}` {'reported' if is_reported else 'MISSED'} {description}", flush=True)
    for row, count in sorted(tally.items()):
        print(f"{count:>5}  {row}")


if __name__ == "__main__":
    main()
