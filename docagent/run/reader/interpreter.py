"""A language's live interpreter, which runs the blocks of one program as they come."""

import json
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

from .actions import Code
from .processes import Growing, Process
from .shell import Shell


class Interpreter(Process):
    def __init__(self, argv: Sequence[str], first: Code, shell: Shell, terminal: int, files: Path) -> None:
        self.program = first.program
        self.is_serving = False  # A request started a server, and has not ended.
        self._requests = Path(Growing(files).path)
        self._shell = shell
        self._folder, self._variables = shell.folder, shell.variables
        variables = shell.variables | {"DOCAGENT_REQUESTS": str(self._requests)}
        self._origin = base, _, _ = first.request.get("base"), shell.folder, shell.variables
        variables |= {} if base is None else {"DOCAGENT_BASE": str(base)}
        super().__init__(argv, shell.folder, variables, terminal, files)

    def ask_to_renew(self, first: Code) -> bool:
        """Whether it was asked to start afresh. It is, if a new interpreter for that program would begin as it did."""
        origin = first.request.get("base"), self._shell.folder, self._shell.variables
        if origin[0] is None or origin != self._origin or self.status is not None:
            return False
        self.program, (_, self._folder, self._variables) = first.program, origin
        self._requests.write_bytes(b"")
        try:
            os.kill(self.group, signal.SIGUSR1)
        except OSError:
            return False
        return True

    def send(self, request: Mapping[str, object]) -> None:
        """With whatever commands have changed since the last one."""
        old, new = self._variables, self._shell.variables
        changes = {name: new.get(name) for name in {*old, *new} if old.get(name) != new.get(name)}
        folder = "" if self._folder == self._shell.folder else str(self._shell.folder)
        self._folder, self._variables = self._shell.folder, new
        with self._requests.open("a") as file:
            print(json.dumps({**request, "folder": folder, "variables": changes}), file=file)
