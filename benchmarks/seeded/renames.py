"""Renames names and keywords in libraries' source, and counts those that `check` reports and `fix` mends in the README.

Each rename is committed, and the new name shares no letter with the old one. `fix` has no model.
The oracle runs the library's code without a sandbox, so name only repositories that you trust.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Node

from benchmarks.libraries import GIT
from benchmarks.seeded.checkout import Change, Checkout, descendants, text_of
from benchmarks.seeded.oracle import Oracle

_DECLARATIONS = (
    *("function_definition", "class_definition", "function_declaration", "class_declaration", "method_definition"),
    *("interface_declaration", "type_alias_declaration"),
)
_PARAMETERS = ("default_parameter", "typed_default_parameter", "typed_parameter", "parameters")
_KEYS = {"keyword_argument": "name", "pair": "key"}


class Rename(NamedTuple):
    kind: str
    old: str
    new: str

    def __call__(self, text: str) -> str:
        return re.sub(rf"\b{self.old}\b", self.new, text)


def declared(checkout: Checkout) -> Iterator[tuple[str, str]]:
    for text in checkout.sources.values():
        for node in descendants(checkout.parse(text)):
            is_exported = node.parent and node.parent.parent and node.parent.parent.type == "export_statement"
            name = node.child_by_field_name("name")
            if name and (node.type in _DECLARATIONS or (node.type == "variable_declarator" and is_exported)):
                yield "name", text_of(name)
            elif name and node.type == "property_signature":
                yield "keyword", text_of(name)
            elif node.type in _PARAMETERS:
                yield from (("keyword", text_of(each)) for each in node.children if each.type == "identifier")


def used(checkout: Checkout, oracle: Oracle) -> Iterator[tuple[str, str]]:
    """What the examples call, import, reach with a dot, or pass by name, less what they define."""
    nodes = [node for example in oracle.examples for node in descendants(checkout.parse(example.code))]
    own = {text_of(name) for node in nodes if node.type in _DECLARATIONS if (name := node.child_by_field_name("name"))}
    for node in nodes:
        parent = node.parent
        if not (parent and node.type.endswith("identifier")) or text_of(node) in own or text_of(node).startswith("_"):
            continue
        if parent.type in _KEYS and parent.child_by_field_name(_KEYS[parent.type]) == node:
            yield from [("keyword", text_of(node))] if _is_passed(parent) else []
        elif (
            any(
                parent.child_by_field_name(each) == node
                for each in ("function", "constructor", "attribute", "property")
            )
            or parent.type == "import_specifier"
        ):
            yield "name", text_of(node)


def _is_passed(key: Node) -> bool:
    return key.type == "keyword_argument" or bool(
        key.parent and key.parent.parent and key.parent.parent.type == "arguments"
    )


def in_source(checkout: Checkout, rename: Rename) -> Change:
    """Every identifier, and every string that is just that word, as in `__all__`. Module paths stay."""
    change = {}
    for path, text in checkout.sources.items():
        code = text.encode()
        for node in reversed(list(descendants(checkout.parse(text))) if rename.old in text else []):
            is_word = node.type.endswith(("identifier", "identifier_pattern", "string_content", "string_fragment"))
            if is_word and text_of(node) == rename.old and not _is_module(node):
                code = code[: node.start_byte] + rename.new.encode() + code[node.end_byte :]
        change[path] = code.decode()
    return change


def _is_module(node: Node) -> bool:
    outer = node.parent and node.parent.parent
    if not outer:
        return False
    return (
        outer.type in ("import_statement", "relative_import") or outer.child_by_field_name("module_name") == node.parent
    )


def errors(oracle: Oracle) -> set[int] | None:
    """The examples that fail. None if the library does not load."""
    try:
        return {at for at, result in enumerate(oracle.results()) if result.error}
    except (JSONDecodeError, subprocess.TimeoutExpired):
        return None


def sound_renames(checkout: Checkout, chance: random.Random, tally: Counter[str]) -> Iterator[Rename]:
    """Each is committed while it is yielded. One that breaks the library itself is drawn again."""
    oracle, page = Oracle(checkout), checkout.readme.read_text(encoding="utf-8")
    before = errors(oracle) or set()
    words = sorted(set(declared(checkout)) & set(used(checkout, oracle)))
    chance.shuffle(words)
    for old, kind in {word: kind for kind, word in words}.items():
        new = "".join(chance.choices([letter for letter in "bcdfgjkqvwxz" if letter not in old.lower()], k=7))
        rename = Rename(kind, old, new.capitalize() if old[0].isupper() else new)
        with checkout.changed(in_source(checkout, rename)):
            oracle.read(rename(page))
            after = errors(oracle)
            if after is None or after - before:
                tally["drawn, but the word also means something else"] += 1
                continue
            checkout.run(*GIT, "commit", "-qam", "Rename").check_returncode()
            yield rename
            checkout.run(*GIT, "reset", "-q", "--hard", "HEAD^").check_returncode()


def new_findings(report: Any, before: Any, rename: Rename) -> list[str]:
    known = {(each["line"], each["message"]) for each in before["findings"]}
    found = ((each["line"], each["message"]) for each in report["findings"])
    return [
        text for line, text in found if known.isdisjoint([(line, text), (line, text.replace(rename.new, rename.old))])
    ]


def outcome_of(checkout: Checkout, rename: Rename, before: Any, failing: set[int], log: list[str]) -> str:
    page = checkout.readme.read_text(encoding="utf-8")
    report = checkout.docagent("fix", "--offline")
    if report is None:
        return "the run stopped"
    fixed = checkout.readme.read_text(encoding="utf-8")
    left = new_findings(report, before, rename)
    log += [line for line in report["diff"].split("\n")[2:] if line.startswith("+")] + left
    # A destructured name may keep its variable, as in `{ new: old }`.
    texts = (fixed, fixed.replace(f"{rename.new}: {rename.old}", rename.old))
    if all(_plain(text.replace(rename.new, rename.old)) != _plain(page) for text in texts):
        return "edited in some other way"
    if fixed == page and not left:  # `fix` starts with the review that `check` makes, and lists what it leaves.
        return "not reported"
    if fixed == page or any("output shown" not in each for each in left):
        return "not mended"
    still_failing = errors(Oracle(checkout, runs=0))
    if still_failing is None or still_failing - failing:
        return "said to be mended, but an example fails"
    return "mended, but for output that shows the old name" if left else "mended"


def _plain(page: str) -> str:
    """A heading's underline and anchor may follow it."""
    return re.sub(r"(?m)^([=~^-])\1+$|\(#[\w-]+\)", "", page)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.seeded.renames", description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="git repositories, which are cloned")
    parser.add_argument("--each", type=int, default=10, help="renames in each")
    parser.add_argument("--total", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    tally = Counter[str]()
    for repository in arguments.repositories:
        if (wanted := min(arguments.each, arguments.total - tally["renames"])) <= 0:
            break
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Checkout(repository.resolve(), Path(scratch) / "library")
            before, failing = checkout.docagent("check"), errors(Oracle(checkout, runs=0)) or set()
            print(f"{repository}: {len(before['findings'])} findings before any rename", flush=True)
            for rename in islice(sound_renames(checkout, random.Random(arguments.seed), tally), wanted):
                log: list[str] = []
                outcome = outcome_of(checkout, rename, before, failing, log)
                tally.update(
                    ["renames", f"{'Python' if checkout.is_python else 'TypeScript'} {rename.kind}: {outcome}"]
                )
                print("\n      ".join([f"  {rename.kind} {rename.old} -> {rename.new}: {outcome}", *log]), flush=True)
    for row, count in sorted(tally.items()):
        print(f"{count:>5}  {row}")


if __name__ == "__main__":
    main()
