"""Carries out a page's actions in order, in an empty folder."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from . import actions
from .actions import Action, Code, Command, Look, Reply, Save, Stop, Visit
from .album import Album
from .edits import EditError, edited
from .interpreter import Interpreter
from .keyboard import Keyboard
from .network import visit
from .processes import Growing, Process
from .shell import Shell
from .watching import PROMPT, Watcher

_KEPT = 32_000  # Characters of one action's output.
_SERVER_ERROR = 500
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ (\d{3})")


class Reader:
    def __init__(self, home: Path, interpreter: Sequence[str], slowness: float) -> None:
        self._home, self._project, self._files = home, home / "project", home / ".run"
        self._project.mkdir(exist_ok=True)
        self._files.mkdir()
        events, self._headers = Growing(self._files), Growing(self._files)
        self._album = Album(self._project, self._files)
        os.environ.update(
            DOCAGENT_EVENTS=events.path, DOCAGENT_PROJECT=str(self._project), DOCAGENT_PICTURES=str(self._album.shown)
        )
        os.environ["PATH"] = os.pathsep.join(map(os.path.expanduser, os.get_exec_path()))  # Only bash knows `~`.
        # On a terminal curl shows no progress meter. The headers tell a status that the command does not print.
        (home / ".curlrc").write_text(f'silent\nshow-error\nmax-time = 20\ndump-header = "{self._headers.path}"\n')
        self._watcher = Watcher(events, slowness)
        self._shell = Shell(self._project, self._files)
        self._interpreter_argv = interpreter
        self._interpreter: Interpreter | None = None
        self._prompt: Process | None = None
        self._servers: dict[int, Process] = {}  # By the position of the action that started each.
        self._serving: tuple[Command, Path, Process] | None = None  # The newest server that a command started.
        self._edited_at = 0.0  # When a file changed under a running server.
        self.replies: list[Reply] = []

    def do(self, action: Action) -> None:
        network = self._watcher.network
        if isinstance(action, Command) and action.after_restart:
            self._restart()
        if self._edited_at and isinstance(action, Command | Code | Visit):
            reply = self._do_after_edit(action)
        else:
            reply = self._do(action)
        if max([reply.status, *reply.http_statuses]) >= _SERVER_ERROR:
            self._watcher.let_servers_explain(self._running_servers())
        network.read()
        self._watcher.had_server |= bool(network.listened)
        self.replies.append(
            reply._replace(
                output=_kept(reply.output),
                events=self._watcher.take_events(),
                server_log=_kept("".join(server.take() for server in self._servers.values())),
                went_outside=network.went_outside,
                closed_ports=network.closed_ports[:10],
                had_server=self._watcher.had_server,
            )
        )

    def finish(self) -> None:
        for position, server in self._servers.items():
            server.read()
            self.replies[position] = self.replies[position]._replace(
                text=_kept(server.printed.decode(errors="replace"))
            )

    @property
    def _keyboard(self) -> Keyboard:
        return self._watcher.keyboard

    def _restart(self) -> None:
        """What goes wrong is told with the next action, which is the call that needs the server."""
        if not self._serving:
            return
        action, folder, old = self._serving
        old.stop()
        old.discard()  # What it says of being interrupted is no fault of the page.
        self._watcher.take_events()
        new = self._start(action, folder)
        self._watcher.wait(new, action)
        self._servers[len(self.replies)] = new
        self._serving, self._edited_at = (action, folder, new), 0.0

    def _do_after_edit(self, action: Action) -> Reply:
        """A reader whose call is refused while the server restarts tries again."""
        servers, edited_at, self._edited_at = self._running_servers(), self._edited_at, 0.0
        self._watcher.let_reloaders_finish(servers, edited_at)
        reply = self._do(action)
        if reply.ending == actions.FINISHED and self._watcher.was_restarting(servers, edited_at):
            self._watcher.take_events()
            return self._do(action)
        return reply

    def _do(self, action: Action) -> Reply:
        self._watcher.network.forget_attempts()
        self._keyboard.forget()
        match action:
            case Save():
                return self._save(action)
            case Command():
                return self._command(action)
            case Code() if action.typed and self._prompt and self._prompt.status is None:
                return self._type(self._prompt, action)
            case Code():
                return self._code(action)
            case Visit():
                return self._visit(action)
            case Look():
                return Reply(pictures=self._album.new_pictures())
            case Stop():
                for server in self._running_servers()[-1:]:
                    server.stop()
                return Reply()

    def _running_servers(self) -> list[Process]:
        return [server for server in self._servers.values() if server.status is None]

    def _save(self, action: Save) -> Reply:
        path = self._home / action.name if action.in_home else self._path_for(action.name)
        if servers := self._running_servers():
            self._watcher.let_reloaders_start(servers)
            for server in servers:
                server.read()
        try:
            old = path.read_text(encoding="utf-8") if path.exists() and action.how != "replace" else None
            text = edited(old, action.text, action.how).text
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="")
            if text.startswith("#!"):
                path.chmod(0o755)
        except (EditError, OSError, UnicodeError) as error:
            return Reply(status=1, why=getattr(error, "strerror", None) or str(error))
        self._edited_at = time.monotonic() if servers and not action.in_home else self._edited_at
        self._album.new_pictures()  # A picture whose text the page gives is no result.
        return Reply(folder=Path(os.path.relpath(path, self._project)).as_posix(), text=_kept(old or ""))

    def _path_for(self, name: str) -> Path:
        """A name starts from the current folder, unless it only leads somewhere from the top.

        Inside `shop`, a new `shop/cart.py` starts a package of that name.
        """
        folder = self._shell.folder
        here, from_top = folder / name, self._project / name
        leads_further_in = folder in from_top.parent.parents and from_top.parent.exists()
        return from_top if (from_top.exists() or leads_further_in) and not here.parent.exists() else here

    def _start(self, action: Command, folder: Path) -> Process:
        self._watcher.begin()
        argv = self._shell.argv(action.text)
        return Process(argv, folder, self._shell.variables, self._keyboard.terminal, self._files)

    def _command(self, action: Command) -> Reply:
        if action.needs_loopback and not self._watcher.network.exists:
            return Reply(actions.IMPOSSIBLE, why="server")
        Path(self._headers.path).write_bytes(b"")
        prompt, shell = self._prompt, self._shell
        try:
            process = self._start(action, shell.folder)
        except OSError:
            return Reply(actions.IMPOSSIBLE, why="system")
        if prompt:  # Or it would take the keys that are meant for the command.
            prompt.signal("SIGSTOP")
        ending = self._watcher.wait(process, action, for_prompt=action.opens_prompt)
        output = process.take()
        if ending == actions.AT_PROMPT:
            self._prompt, output = process, PROMPT.sub("", output)
        elif ending == actions.SERVING:
            self._servers[len(self.replies)] = process
            self._serving = action, shell.folder, process
        elif ending == actions.STOPPED:
            process.stop()
        else:
            shell.take_state(process.status or 0)
        if prompt:
            prompt.signal("SIGCONT" if prompt is self._prompt else "SIGKILL")
        statuses = _STATUS_LINE.findall(Path(self._headers.path).read_text(errors="replace"))
        status = 0 if ending != actions.FINISHED else 1 if self._watcher.gave_up else process.status or 0
        return Reply(ending, output, status, self._watcher.why_stopped, http_statuses=list(map(int, statuses)))

    def _type(self, prompt: Process, action: Code) -> Reply:
        output, lines = "", list(action.typed)
        while lines:
            self._watcher.begin()
            self._keyboard.type(f"{lines.pop(0)}\n")
            ending = self._watcher.wait(prompt, action, for_prompt=True)
            is_unfinished = prompt.last_line.endswith(("... ", "...: ", "| "))
            output += PROMPT.sub("", prompt.take())
            if ending == actions.STOPPED:
                prompt.stop()
            if ending != actions.AT_PROMPT:
                return Reply(ending, output, why=self._watcher.why_stopped)
            if is_unfinished and not lines and action.typed[-1].strip():
                lines, action = [""], action._replace(typed=[""])  # A blank line ends the statement.
        return Reply(output=output)

    def _code(self, action: Code) -> Reply:
        last = self.replies[-1] if self.replies else Reply()
        if action.after_success and (last.status or last.ending != actions.FINISHED):
            return Reply(actions.PASSED_OVER)
        interpreter = self._interpreter_for(action)
        self._watcher.begin()
        interpreter.send(action.request)
        ending = self._watcher.wait(interpreter, action)
        output, why = interpreter.take(), self._watcher.why_stopped
        if ending == actions.SERVING:
            interpreter.is_serving = True
            self._servers[len(self.replies)] = interpreter
        elif not self._watcher.done and not (ending == actions.STOPPED and self._watcher.interrupt(interpreter)):
            interpreter.stop()
            return Reply(actions.CRASHED, output, 1, why or "it ended the interpreter")
        interpreter.discard()
        return Reply(ending, output, int("true" in self._watcher.done), why)

    def _interpreter_for(self, action: Code) -> Interpreter:
        old = self._interpreter
        if old and old.program == action.program and old.status is None:
            if not old.is_serving:
                return old
            if not action.stands_alone and self._watcher.interrupt(old):
                self.finish()
                self._servers = {at: server for at, server in self._servers.items() if server is not old}
                self._watcher.take_events()
                old.discard()
                old.is_serving = False
                return old
        if old and old.group not in self._watcher.network.listened:
            self._watcher.begin()
            if old.ask_to_renew(action) and self._watcher.is_ready_again(old):
                old.discard()
                return old
            old.signal("SIGKILL")
        terminal = self._keyboard.terminal
        self._interpreter = Interpreter(self._interpreter_argv, action, self._shell, terminal, self._files)
        return self._interpreter

    def _visit(self, action: Visit) -> Reply:
        if not self._watcher.network.exists:
            return Reply(actions.IMPOSSIBLE, why="server")
        if not self._watcher.had_server or any(0 < self.replies[at].status != 404 for at in action.unless):
            return Reply(actions.PASSED_OVER)
        return Reply(status=visit(action.address))


def _kept(text: str) -> str:
    """The end of a long output holds its error."""
    return text if len(text) <= _KEPT else f"{text[: _KEPT * 3 // 4]}\n...\n{text[-_KEPT // 4 :]}"
