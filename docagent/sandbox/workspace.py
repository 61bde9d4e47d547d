"""One repository's sandbox: its folders, what programs may read, and the way to run them."""

import compileall
import io
import os
import shutil
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Condition, Semaphore
from typing import TYPE_CHECKING, Self

from docagent.errors import RefusedError
from docagent.sandbox import client, system
from docagent.sandbox.cleanup import remove
from docagent.sandbox.jobs import Job, Limits, Result

if TYPE_CHECKING:  # The supervisor imports this package too, and starts with every command.
    from docagent.repo import Repo

_DEFAULT_LIMITS = Limits()
_AT_ONCE = (os.cpu_count() or 1) + 2  # Some only wait, as for a server or in a `sleep`.


class Sandbox:
    """A context manager. Any number of threads may run programs in it, and they take turns at the cores.

    `library` is a copy of the visible files, and `tools` is for docagent to fill; programs can only read the two.
    `unsandboxed` lets programs run with the user's own rights, and only where there is no sandbox.
    """

    def __init__(self, repo: "Repo", *, unsandboxed: bool = False, limits: Limits = _DEFAULT_LIMITS) -> None:
        self._repo = repo
        self._unsandboxed = unsandboxed
        self._limits = limits
        self._supervisor = client.start()
        self._folder = Path(tempfile.mkdtemp(prefix="", dir=self._supervisor.folder))
        self.library = self._folder / "library"
        self.tools = self._folder / "tools"
        self._scratches = self._folder / "scratch"
        for folder in (self.library, self.tools, self._scratches):
            folder.mkdir()
        self._private = [repo.root.resolve(), Path("~").expanduser().resolve(), self._folder]
        self._readable = [*system.system_paths(self._private), str(self.library), str(self.tools)]
        self._running: set[socket.socket] = set()
        self._changed = Condition()
        self._turns = Semaphore(_AT_ONCE)
        self.is_closed = False

    def __enter__(self) -> Self:
        self._repo.copy_to(self.library)
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self.is_closed = True
            for channel in self._running:
                with suppress(OSError):
                    channel.shutdown(socket.SHUT_WR)
            self._changed.wait_for(lambda: not self._running)
        remove(self._folder)

    @property
    def can_run(self) -> bool:
        """Whether code from the repository or a model may run. If not, only `static` runs are possible."""
        return self._unsandboxed or client.available()

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self._scratches))

    def add_package(self, source: Path, name: str) -> None:
        """Copies a Python package of docagent's into `tools`, compiled: there, every launch would compile it anew."""
        compileall.compile_dir(source, quiet=2)
        shutil.copytree(source, self.tools / name)

    def allow(self, *paths: Path) -> None:
        """Lets programs read and execute these files and folders. Links are followed: vouch for where they lead."""
        for path in paths:
            real = path.resolve()
            for private in self._private:
                if private.is_relative_to(real):
                    raise RefusedError(
                        f"Examples may not read {path}, since that would show them all of {private}. "
                        "Use a toolchain that is installed in a folder of its own."
                    )
            if real.exists():
                self._readable += [name for name in system.spellings(path) if name not in self._readable]

    def read_bytes(self, path: Path) -> bytes | None:
        """A file that a finished program left in its scratch folder. None if it is missing, or a link leads away."""
        with suppress(OSError, RuntimeError):
            if path.resolve().is_relative_to(self._scratch_of(path)) and path.is_file():
                return path.read_bytes()
        return None

    def read(self, path: Path) -> str | None:
        data = self.read_bytes(path)
        return None if data is None else io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace").read()

    def write(self, path: Path, text: str) -> None:
        """Replaces a file in a scratch folder, where an earlier program may have left links that lead away."""
        if not path.parent.resolve().is_relative_to(self._scratch_of(path)):
            raise RefusedError(f"{path.name} would be saved outside the example's folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8", newline="")

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str] = {},
        stdin: str = "",
        timeout: float = 20,
        static: bool = False,
        interactive: bool = False,
        limits: Limits | None = None,
    ) -> Result:
        """Runs a program that can write only to the scratch folder that holds `cwd`.

        A PATH in `env` goes before the system's. `static` vouches that the program executes nothing from the
        repository or a model, as a type checker does not: it then runs even where there is no sandbox.

        An `interactive` job inherits descriptors, except on Windows. `DOCAGENT_TERMINAL` is "MASTER,SLAVE" of a
        pseudo-terminal. `DOCAGENT_NOTICES` is set where the job has a private loopback, and names a pipe with a line
        "EVENT PORT PGID" for each `listen`, each try at an `outside` host or name, and each try at a `closed` local
        port. When one of its process groups binds a port on which another listens, that other group is killed.
        """
        if not (static or self.can_run):
            raise client.NoSandboxError(client.why_unavailable())
        home = self._scratch_of(cwd)
        variables = system.environment(home, env)
        words, caps = list(map(str, argv)), limits or self._limits
        job = Job(words, str(cwd), variables, stdin, timeout, caps, str(home), self._readable[:], interactive)
        channel, theirs = socket.socketpair()
        with channel, theirs, self._turns:
            with self._changed:
                if self.is_closed:
                    return Result(1, "", "it was cancelled")
                self._running.add(channel)
            try:
                return self._supervisor.run(job, channel, theirs) if client.available() else self._run_bare(job)
            finally:
                with self._changed:
                    self._running.remove(channel)
                    self._changed.notify_all()

    def _run_bare(self, job: Job) -> Result:
        from docagent.sandbox.watchdog import execute

        return execute(job, cancelled=lambda: self.is_closed)

    def _scratch_of(self, path: Path) -> Path:
        name = path.relative_to(self._scratches).parts[0]
        if name == "..":
            raise ValueError(f"{path} is not in a scratch folder")
        return self._scratches / name
