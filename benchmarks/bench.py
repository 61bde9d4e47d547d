"""One library's working copy, and the ways to run a command in it."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.libraries import HOME, Library
from benchmarks.measure import Command, CommandError, Timing, median, run

DOCAGENT = "docagent"  # A bench puts it first on the PATH.

_CACHE = HOME / "cache"
_NOT_INHERITED = ("OPENAI_", "DOCAGENT_", "GITHUB_", "PYTHONDONTWRITEBYTECODE")


class Bench:
    def __init__(self, library: Library, scratch: Path, repeats: int) -> None:
        self.library, self.scratch, self.repeats = library, scratch, repeats
        self.root = self.copy("repo")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)} | {
            "PATH": f"{peers.docagent().parent}{os.pathsep}{os.environ['PATH']}",
            "TIKTOKEN_CACHE_DIR": str(peers.tiktoken_cache()),
            "XDG_CACHE_HOME": str(_CACHE),
        }

    def copy(self, name: str) -> Path:
        return Path(shutil.copytree(self.library.fetch(), self.scratch / name, symlinks=True))

    def run(self, command: Command, root: Path | None = None, env: Mapping[str, str] = {}, **how: Any) -> Timing:
        return run(command, root or self.root, {**self._env, **env}, **how)

    def warm(self, command: Command, root: Path | None = None, **how: Any) -> Timing:
        self.run(command, root, **how)
        return median(lambda: self.run(command, root, **how), self.repeats)

    def cold_and_warm(self, command: Command, root: Path | None = None, *, slow: bool = False) -> tuple[Timing, Timing]:
        """Cold is with empty cache and temporary folders. The system's own file cache is always warm."""
        env: dict[str, str] = {}

        def cold() -> Timing:
            env["XDG_CACHE_HOME"] = env["TMPDIR"] = tempfile.mkdtemp(dir=self.scratch)
            return self.run(command, root, env)

        repeats = 1 if slow else self.repeats
        return median(cold, repeats), median(lambda: self.run(command, root, env), repeats)

    def first_tutorial(self, write: Callable[[], Timing]) -> Timing:
        """Times writing the page for a repository that docagent has not seen, with its dependencies at hand."""

        def once() -> Timing:
            shutil.rmtree(_CACHE / "docagent" / "repos", ignore_errors=True)
            timing = write()
            if not (self.root / "tutorial.md").exists():
                raise CommandError("No tutorial was written.")
            (self.root / "tutorial.md").unlink()
            return timing

        once()
        return median(once, self.repeats)

    @cached_property
    def page(self) -> str:
        """A tutorial that passes the gate, for a model to send: the offline writer's steps, repeated to six."""
        self.run([DOCAGENT, "tutorial", "--offline"])
        text = (self.root / "tutorial.md").read_text(encoding="utf-8")
        (self.root / "tutorial.md").unlink()
        opening, *steps, close = re.split(r"(?m)^## ", re.sub(r"(?m)^<!-- docagent:(?:intro|step|end).*\n", "", text))
        six = (step.replace("\n", f", part {at}\n", 1) for at, step in zip(range(1, 7), cycle(steps)))
        return "## ".join([opening, *six, close])

    @cached_property
    def readers(self) -> dict[str, tuple[Timing, Timing]]:
        return {name: self.cold_and_warm(command, slow=self.library.large) for name, command in peers.readers().items()}

    @cached_property
    def pack(self) -> Timing:
        return self.cold_and_warm(peers.repomix(), slow=self.library.large)[0]

    @cached_property
    def cog_check(self) -> Command:
        page = self.scratch / "cog.md"
        page.write_text("<!-- [[[cog cog.outl('current') ]]] -->\ncurrent\n<!-- [[[end]]] -->\n")
        return peers.cog("--check", str(page))
