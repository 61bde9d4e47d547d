"""A scratch clone of a library, whose source can be changed and put back."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from benchmarks.libraries import GIT, UV

Change = Mapping[Path, str]  # The new text of some files.

_NOT_SOURCE = {"tests", "test", "docs", "doc", "examples", "benchmark", "benchmarks", "scripts", "playground"}
_NOT_CODE = re.compile(r"^(?:setup|conftest|test_.*)\.py$|\.(?:test|spec)\.ts$|\.py[^i]")


class Checkout:
    def __init__(self, origin: Path, root: Path) -> None:
        subprocess.run([*GIT, "clone", "-q", origin, root], check=True)
        self.root = root
        self.is_python = not (root / "package.json").exists()
        self.readme = next(path for path in sorted(root.iterdir()) if path.stem.lower() == "readme")
        grammar = tree_sitter_python.language() if self.is_python else tree_sitter_typescript.language_typescript()
        self._parser = Parser(Language(grammar))
        self.sources = {
            path: path.read_text(encoding="utf-8")
            for path in sorted(root.glob("**/*.py*" if self.is_python else "src/**/*.ts"))
            if _NOT_SOURCE.isdisjoint(path.relative_to(root).parts) and not _NOT_CODE.search(path.name)
        }
        if self.is_python:  # The environment that a contributor would have.
            self.run(*UV, "venv", "--python", sys.executable).check_returncode()
            self.run(*UV, "pip", "install", "--python", ".venv", "-e", ".").check_returncode()

    def parse(self, text: str) -> Node:
        return self._parser.parse(text.encode()).root_node

    def run(self, *command: str | Path, stdin: str = "", timeout: int = 300) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.root, input=stdin, capture_output=True, text=True, timeout=timeout, check=False
        )

    def docagent(self, *arguments: str) -> Any:
        """Its report, or None if it could not start on the library."""
        done = self.run(sys.executable, "-P", "-m", "docagent", *arguments, self.readme.name, "--json")
        return json.loads(done.stdout) if done.returncode in (0, 1) else None

    @contextmanager
    def changed(self, change: Change) -> Iterator[None]:
        for path, text in change.items():
            path.write_text(text, encoding="utf-8")
        yield
        self.run(*GIT, "checkout", "-q", ".").check_returncode()


def descendants(node: Node, *, short_of: tuple[str, ...] = ()) -> Iterator[Node]:
    for child in node.children:
        if child.type not in short_of:
            yield child
            yield from descendants(child, short_of=short_of)


def text_of(node: Node) -> str:
    return (node.text or b"").decode()
