"""docagent's end of the line to the supervisor. There is one supervisor, started when it is first wanted."""

import atexit
import os
import pickle
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock

from docagent.errors import InputError
from docagent.sandbox.cleanup import remove
from docagent.sandbox.jobs import Job, Limits, Result
from docagent.sandbox.system import reader_python, system_paths

_SUPPORTED = sys.platform in ("linux", "darwin")
_starting = Lock()


class NoSandboxError(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"Examples cannot run, since there is no sandbox: {reason}. Use --no-run to check statically.")
        self.reason = reason


class Supervisor:
    def __init__(self) -> None:
        self.folder = Path(tempfile.gettempdir()).resolve() / f"docagent-{os.urandom(6).hex()}"
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = self._spawn(theirs) if _SUPPORTED else None
        atexit.register(self._close)
        self.folder.mkdir(mode=0o700)  # Only now is there someone to remove it.

    def _spawn(self, control: socket.socket) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-m", "docagent.sandbox.supervisor", self.folder],
            cwd=Path(__file__).parents[2],  # `-m` imports from here, so it must not be the repository.
            stdin=control.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def run(self, job: Job, channel: socket.socket, theirs: socket.socket) -> Result:
        """Takes the two ends of a socket pair. Shutting `channel` for writing, from any thread, cancels the job."""
        try:
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
                self._await_receipt(channel)
            channel.sendall(pickle.dumps(job))
            with channel.makefile("rb") as replies:
                answer: Result | str = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise NoSandboxError("its supervisor has stopped") from error
        if isinstance(answer, str):
            raise NoSandboxError(answer)
        return answer

    def _await_receipt(self, channel: socket.socket) -> None:
        """macOS loses a descriptor that its sender closes before it has been received."""
        ready, _, _ = select.select([channel, self._control], [], [])
        if channel not in ready:  # The supervisor never writes, so it has stopped.
            raise EOFError
        channel.recv(1)

    def _close(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
        remove(self.folder)


_supervisor = cache(Supervisor)


def start() -> Supervisor:
    """Returns at once. Calling it early lets the supervisor load while docagent does other work."""
    with _starting:
        return _supervisor()


def available() -> bool:
    return not why_unavailable()


@cache
def why_unavailable() -> str:
    """Empty if a program really can be confined and run here, which only trying shows."""
    if not _SUPPORTED:
        return "it needs Linux or macOS"
    supervisor = start()
    channel, theirs = socket.socketpair()
    with channel, tempfile.TemporaryDirectory(dir=supervisor.folder) as folder:
        job = Job(
            [str(reader_python()), "-I", "-S", "-c", "import select"],
            folder,
            {},
            "",
            60,
            Limits(),
            folder,
            system_paths(),
        )
        try:
            result = supervisor.run(job, channel, theirs)
        except NoSandboxError as error:
            return error.reason
    return f"a trial program failed in it ({result.output.strip() or result.exit_code})" if result.exit_code else ""
