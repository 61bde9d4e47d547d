"""A language's live interpreter, which runs the blocks of one program as they come."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from .processes import Growing, Process
from .shell import Shell


class Interpreter(Process):
    def __init__(self, argv: Sequence[str], program: int, shell: Shell, terminal: int, files: Path) -> None:
        self.program = program
        self.is_serving = False  # A request started a server, and has not ended.
        self._requests = Path(Growing(files).path)
        self._shell = shell
        self._folder, self._variables = shell.folder, shell.variables
        variables = shell.variables | {"DOCAGENT_REQUESTS": str(self._requests)}
        super().__init__(argv, shell.folder, variables, terminal, files)

    def send(self, request: Mapping[str, object]) -> None:
        """With whatever commands have changed since the last one."""
        old, new = self._variables, self._shell.variables
        changes = {name: new.get(name) for name in {*old, *new} if old.get(name) != new.get(name)}
        folder = "" if self._folder == self._shell.folder else str(self._shell.folder)
        self._folder, self._variables = self._shell.folder, new
        with self._requests.open("a") as file:
            print(json.dumps({**request, "folder": folder, "variables": changes}), file=file)
