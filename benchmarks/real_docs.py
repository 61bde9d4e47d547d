"""Runs `docagent check`, with no settings, on the repositories of `real_docs.toml`, and counts what it saw.

The examples that a repository holds are counted here with plain patterns, and with none of docagent's code.
"""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import HOME
from docagent.check.findings import Finding, by_cause

_TAGS = {"python": r"py|python3?|pycon|ipython3?", "typescript": r"[cm]?[jt]sx?|javascript|typescript"}
_ENDINGS = {"python": r"py", "typescript": r"[cm]?[jt]sx?"}
_PAGE = re.compile(r"(?i)\.(?:mdx?|markdown|rst|ipynb)$")
_HISTORY = re.compile(r"(?i)change.?log|changes|history|release|news|upgrad|migrat|deprecat|blog/|versioned_docs/|/\.")
_FENCE = re.compile(r"(?ms)^[ \t>*]*(`{3,}|~{3,})([^`\n]*)\n(.*?)^[ \t>*]*\1")
_SESSION = re.compile(r"(?m)^[ \t]*>>> .*(?:\n[ \t]*\S.*)*")
_INDENTED = re.compile(
    r"(?m)^( *)(\.\. (?:code|sourcecode|doctest|testcode).*|(?!\.\. )\S.*::)\n((?:[ \t]*\n|\1[ \t]+\S.*\n)+)"
)
_LIKE_PYTHON = re.compile(r"(?m)^\s*(?:>>> |import \w|from \S+ import |def \w|class \w|[\w.]+ = \S|[\w.]+\(.*\)$)")


def held(file: str, text: str, language: str) -> Iterator[range]:
    """The lines of each example in the library's language."""

    def lines(found: re.Match[str]) -> range:
        return range(text.count("\n", 0, found.start()) + 1, text.count("\n", 0, found.end()) + 2)

    tag = re.compile(rf"(?i)\s*(?:\{{code[\w-]*\}} *|\{{? *\.?)(?:{_TAGS[language]})\b|\{{(?:doctest|testcode)\}}")
    if file.endswith(".ipynb"):
        cells = re.finditer(r'(?s)"cell_type": "code",.*?"source": (\[\]|\[\n.*?\n +\]|".*?"\n)', text)
        yield from (lines(cell) for cell in cells if cell[1] != "[]")
        return
    fences = [each for each in _FENCE.finditer(text) if tag.match(each[2]) or each[3].lstrip().startswith(">>> ")]
    found = list(map(lines, fences))
    others = []
    if _PAGE.search(file):
        include = rf"(?m)^.*(?:literalinclude|8<-|\{{[!*]|<<< ).*\.(?:{_ENDINGS[language]})\b.*"
        others += re.finditer(include, text)
    elif language == "typescript":
        others += re.finditer(r"(?s)@example\b.*?(?=\n[ *]*@[a-z]|\*/)", text)
    if language == "python" and file.endswith((".rst", ".py")):
        for block in _INDENTED.finditer(text):
            directive = re.match(r"\.\. (?:code-block|code|sourcecode):: *(.*)|\.\. (doctest|testcode)::", block[2])
            is_literal = block[2].endswith("::") and not block[2].startswith("..") and _LIKE_PYTHON.search(block[3])
            if is_literal or (directive and (directive[2] or tag.match(directive[1]))):
                others.append(block)
        others += _SESSION.finditer(text)
    for span in map(lines, others):
        if all(set(span[:-1] or span).isdisjoint(known[:-1] or known) for known in found):
            found.append(span)
    yield from found


def measure(name: str, entry: dict, folder: Path, results: Path) -> Counter[str]:
    root, saved = folder / name.partition("/")[2], results / f"{name.partition('/')[2]}.json"
    if not root.exists():
        subprocess.run(["git", "clone", "-q", f"https://github.com/{name}", root], check=True)
        subprocess.run(["git", "-C", root, "checkout", "-q", entry["commit"]], check=True)
    if not saved.exists():
        command = [sys.executable, "-P", "-m", "docagent", "check", "--json"]
        run = subprocess.run(command, cwd=root, capture_output=True)
        if not run.stdout:
            print(f"{name} did not start: {run.stderr.decode().strip()[-600:]}", file=sys.stderr)
        else:
            saved.write_bytes(run.stdout)
    report = json.loads(saved.read_text()) if saved.exists() else {"examples": [], "findings": []}
    counts, others = Counter(places=len(report["findings"])), []
    counts["findings"] = len(by_cause(Finding(**each) for each in report["findings"]))
    read = [
        each | {"path": (root / each["file"]).resolve()} for each in report["examples"] if each["state"] != "unread"
    ]
    listed = subprocess.run(["git", "ls-files", "--", *entry["docs"]], cwd=root, capture_output=True, text=True)
    for file in listed.stdout.splitlines():
        is_source = re.search(rf"\.(?:{_ENDINGS[entry['language']]})$", file) and not re.search(r"docs?/|test", file)
        if not (is_source or _PAGE.search(file)) or _HISTORY.search(file) or (root / file).is_symlink():
            continue
        seen = [each for each in read if each["path"] == (root / file).resolve()]
        text = (root / file).read_text(errors="replace") + "\n"
        flagged = {each["line"] for each in report["findings"] if each["file"] == file}
        for span in held(file, text, entry["language"]):
            if not re.search(entry.get("only", ""), "\n".join(text.split("\n")[span.start - 1 : span.stop - 1])):
                continue
            states = [each["state"] for each in seen if each["line"] < span.stop and each["last_line"] >= span.start]
            counts.update(held=1, seen=bool(states), ran="ran" in states or "in doubt" in states)
            counts.update(passed="ran" in states and flagged.isdisjoint(span))
            others += [] if "ran" in states else [f"{file}:{span.start}: {states[0] if states else 'not seen'}\n"]
    saved.with_suffix(".txt").write_text("".join(others))
    return counts


def main() -> None:
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    parser = argparse.ArgumentParser("python -m benchmarks.real_docs", description=__doc__)
    parser.add_argument("group", choices=groups)
    parser.add_argument("results", type=Path, help="a folder for each report; one that is there is not made again")
    parser.add_argument("--clones", type=Path, default=HOME / "real-docs")
    chosen = parser.parse_args()
    chosen.results.mkdir(parents=True, exist_ok=True)
    total, columns = Counter[str](), ("held", "seen", "ran", "passed", "findings", "places")
    print(f"{'':<36}", *(f"{column:>8}" for column in columns))
    for name, entry in groups[chosen.group].items():
        total += (counts := measure(name, entry, chosen.clones, chosen.results))
        print(f"{name:<36}", *(f"{counts[column]:>8}" for column in columns), flush=True)
    print(f"{'All':<36}", *(f"{total[column]:>8}" for column in columns))


if __name__ == "__main__":
    main()
