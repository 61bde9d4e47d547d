"""Times `docagent check` on Go and Rust pages beside a script of their commands, `go test` and `cargo test --doc`."""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.libraries import HOME, commit_all
from benchmarks.measure import run

_DOCAGENT = str(Path(sys.executable).with_name("docagent"))


class Example(NamedTuple):
    code: str
    output: str


class Subject(NamedTuple):
    tag: str
    name: str
    version: str
    start: str  # Makes the reader's project.
    add: str
    file: str
    command: str


SUBJECTS = {
    name.rpartition("/")[2]: Subject(
        "go", name, version, "go mod init example.com/app", "go get", "main.go", "go run ."
    )
    for name, version in {"github.com/dustin/go-humanize": "v1.0.1", "github.com/shopspring/decimal": "v1.4.0"}.items()
} | {
    name: Subject("rust", name, version, "cargo init --name app", "cargo add", "src/main.rs", "cargo run -q")
    for name, version in {"strsim": "0.11.1", "textwrap": "0.16.2"}.items()
}


class Contest:
    """The examples are those of the offline writer's tutorial. Each run gets them with a new comment, so that no
    cache holds the reader's own programs. Dependencies are built by a first round, which is not counted."""

    def __init__(self, subject: Subject, scratch: Path) -> None:
        self._subject, self._scratch, self._library = subject, scratch, scratch / "library"
        self._env = os.environ | {"XDG_CACHE_HOME": str(HOME / "cache")}
        self._fetch()
        self._shell(f"{_DOCAGENT} tutorial --offline", self._library)
        page = self._library / "tutorial.md"
        steps = re.findall(rf"(?s)```{subject.tag}\n(.*?)```\s*```text\n(.*?)```", page.read_text())
        self.examples = [Example(*step) for step in steps]
        page.unlink()

    def entrants(self) -> dict[str, Callable[[Sequence[Example]], None]]:
        peer = {"go test": self._go_test} if self._subject.tag == "go" else {"cargo test --doc": self._doc_tests}
        return {"by hand": self._by_hand, "check, blocks": self._blocks, "check, project": self._project, **peer}

    def _fetch(self) -> None:
        name, version, folder = self._subject.name, self._subject.version, self._folder("fetch")
        if self._subject.tag == "go":
            source = json.loads(self._shell(f"go mod download -json {name}@{version}", folder))["Dir"]
        else:
            self._shell(f"{self._subject.start} && cargo add {name}@={version} && cargo vendor", folder)
            source = folder / "vendor" / name
        shutil.copytree(source, self._library)
        self._shell("chmod -R u+w .", self._library)
        commit_all(self._library)

    def _blocks(self, examples: Sequence[Example]) -> None:
        self._check(
            "".join(f"```{self._subject.tag}\n{code}```\n\n```text\n{shown}```\n\n" for code, shown in examples)
        )

    def _project(self, examples: Sequence[Example]) -> None:
        tag, name, _, start, add, file, command = self._subject
        steps = (
            f"Save this as `{file}`:\n\n```{tag}\n{code}```\n\n```console\n$ {command}\n{shown}```\n\n"
            for code, shown in examples
        )
        self._check(f"```sh\n{start}\n{add} {name}\n```\n\n{''.join(steps)}")

    def _check(self, page: str) -> None:
        (self._library / "guide.md").write_text(page)
        self._shell(f"{_DOCAGENT} check guide.md", self._library)

    def _by_hand(self, examples: Sequence[Example]) -> None:
        folder = self._new_project("by-hand")
        for example in examples:
            (folder / self._subject.file).write_text(example.code)
            self._shell(self._subject.command, folder)

    def _go_test(self, examples: Sequence[Example]) -> None:
        folder = self._new_project("peer")
        for number, (code, shown) in enumerate(examples):
            comment = "".join(f"// {line}\n" for line in ["Output:", *shown.splitlines()])
            test = f"{code}\nfunc Example_step{number}() {{\nstep{number}()\n{comment}}}\n"
            (folder / f"step{number}_test.go").write_text(test.replace("func main()", f"func step{number}()"))
        self._shell("go test -vet=off", folder)

    def _doc_tests(self, examples: Sequence[Example]) -> None:
        folder = self._new_project("peer")
        (folder / "src/guide.md").write_text("".join(f"```\n{example.code}```\n\n" for example in examples))
        (folder / "src/lib.rs").write_text('#![doc = include_str!("guide.md")]\n')
        self._shell("cargo test --doc", folder)

    def _new_project(self, name: str) -> Path:
        """It starts with the compiled crates of the last one, and asks no registry."""
        subject, folder = self._subject, self._folder(name)
        for entry in folder.iterdir():
            if entry.name != "target":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        if subject.tag == "go":
            self._shell(f"{subject.start} && GOPROXY=off go get {subject.name}@{subject.version}", folder)
        else:
            self._shell(f"{subject.start} && cargo add --offline {subject.name}@={subject.version}", folder)
        return folder

    def _folder(self, name: str) -> Path:
        (self._scratch / name).mkdir(parents=True, exist_ok=True)
        return self._scratch / name

    def _shell(self, command: str, folder: Path) -> str:
        return run(["sh", "-c", command], folder, self._env).output


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.compiled", description=__doc__)
    parser.add_argument("--libraries", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="interleaved runs in a median")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen.libraries:
            contest = Contest(SUBJECTS[name], Path(scratch, name))
            times: dict[str, list[tuple[float, float]]] = {entrant: [] for entrant in contest.entrants()}
            for _ in range(chosen.repeats + 1):
                for entrant, follow in contest.entrants().items():
                    examples = [Example(f"{code}// {uuid.uuid4()}\n", shown) for code, shown in contest.examples]
                    before = os.times()
                    follow(examples)
                    _, _, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
                    times[entrant].append((wall, user + system))
            print(f"{name}: {len(contest.examples)} examples, load {os.getloadavg()[0]:.1f}")
            for entrant, runs in times.items():
                wall, processor = map(statistics.median, zip(*runs[1:], strict=True))
                print(f"  {entrant:<18} {wall:5.2f} s, {processor:5.2f} s of processor time", flush=True)


if __name__ == "__main__":
    main()
