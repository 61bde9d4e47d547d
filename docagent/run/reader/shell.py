"""The reader's shell. Each command gets a new bash, which takes up the state that the last one left."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

_KILLED_BY = 128  # Bash adds the number of the signal.
_BASHS_OWN = ("_", "SHLVL", "OLDPWD", "PWD")
# Assigning to bash's own variables would end the script.
_KEEP = """
__keep() {{
  for __name in $(compgen -v); do
    case $__name in BASH*|_*|FUNCNAME|GROUPS|*ID|SHELLOPTS|SHLVL|PWD|PIPESTATUS|*RANDOM|EPOCH*|LINENO|SECONDS) ;;
    *) declare -p $__name ;; esac
  done > {state}
  declare -f >> {state}
  /usr/bin/env -0 > {exported}
}}
"""


class Shell:
    def __init__(self, project: Path, files: Path) -> None:
        self.folder = project
        self.variables = dict(os.environ)
        self._last_status = 0
        self._state, self._exported = files / "shell", files / "exported"
        self._state.touch()
        self._keep = _KEEP.format(state=shlex.quote(str(self._state)), exported=shlex.quote(str(self._exported)))

    def argv(self, command: str) -> list[str]:
        self._exported.unlink(missing_ok=True)
        # A server's shell ends much later, and must not bring back the state of its own day.
        keep = f"[ -e {shlex.quote(str(self._exported))} ] || __keep"
        start = f". {shlex.quote(str(self._state))} 2>/dev/null; {self._keep} trap {shlex.quote(keep)} EXIT"
        set_status = f"(exit {self._last_status})" if self._last_status else ":"
        return ["bash", "-c", f'{start}; {set_status}; eval "$1"', "bash", command]

    def take_state(self, status: int) -> None:
        """After a command that has ended."""
        self._last_status = status if status >= 0 else _KILLED_BY - status
        with suppress(OSError):
            pairs = (pair.partition("=") for pair in self._exported.read_text(errors="replace").split("\0") if pair)
            variables = {name: value for name, _, value in pairs}
            if Path(variables.get("PWD", "")).is_absolute():
                self.folder = Path(variables["PWD"])
                self.variables = {name: value for name, value in variables.items() if name not in _BASHS_OWN}
