"""One run of a page. It owns a folder, the processes and the loopback in it, and the pictures that are made there."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from docagent.languages import events
from docagent.languages.events import Event
from docagent.languages.siblings import from_root
from docagent.languages.toolchain import PROJECT_FOLDER, Launch, Toolchain
from docagent.run.complaints import most_telling
from docagent.run.parts import Part
from docagent.run.plan import Address, Task, plan
from docagent.run.reader.actions import CRASHED, STOPPED, Code, Command, Reply, Save
from docagent.sandbox import Sandbox, reader_python

_DAY = 24 * 60 * 60
# The first shift changes every field of a date and the season. Later ones stay near today, for code that needs that.
_FIRST_SHIFT, _LATER_SHIFT = 550 * _DAY + 19_043, _DAY + 4_271
_SPARE_SECONDS = 120
_MOST_SLOWNESS = 8.0
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


@dataclass(frozen=True)
class Record:
    """What came of a task. No text holds a path of this machine."""

    task: Task
    reply: Reply
    events: Sequence[Event] = ()  # Files are `<block N>`, "project/..." or "library/...", or else lie outside those.
    pictures: Sequence[tuple[str, bytes]] = field(default=(), repr=False)  # A shown one's name is only its ending.


def install_reader(sandbox: Sandbox) -> None:
    sandbox.add_package(Path(__file__).with_name("reader"), "reader/_reader")


def follow(
    sandbox: Sandbox,
    toolchain: Toolchain,
    parts: Sequence[Part],
    addresses: Sequence[Address],
    seed: int,
    endless: set[object],
) -> list[Record]:
    """Seed 0 is a reader's run, on today's clock. Any other moves the clock and the random numbers.

    `endless` gathers the code that was stopped, so that the page's later runs wait only briefly for it.
    """
    launch = toolchain.launch([part.source for part in parts if part.source and not part.is_shown_only], seed)
    tasks = plan(parts, addresses, launch, toolchain.command_seconds)
    keys = [(parts[task.index].block.code, task.lines) if hasattr(task.action, "seconds") else None for task in tasks]
    fatal: dict[int, Record] = {}
    while True:
        # What took the interpreter or the whole run down is left out, so that later blocks still have their names.
        session = _Session(sandbox, toolchain, launch, seed)
        session.provide(dict(pair for part in parts for pair in part.block.data_files))
        records = session.run(tasks, fatal, [at for at, key in enumerate(keys) if key in endless])
        endless.update(key for key, each in zip(keys, records, strict=True) if each.reply.ending in (STOPPED, CRASHED))
        crashed = (at for at, record in enumerate(records) if record.reply.ending == CRASHED and at not in fatal)
        if (position := next(crashed, None)) is None:
            return records
        fatal[position] = records[position]


def machine_slowness() -> float:
    """How far time limits stretch, so that a busy machine does not fail a good page."""
    waiting = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0  # Windows has none.
    return min(max(waiting / (os.cpu_count() or 1), 1.0), _MOST_SLOWNESS)


class _Session:
    def __init__(self, sandbox: Sandbox, toolchain: Toolchain, launch: Launch, seed: int) -> None:
        self._sandbox, self._toolchain, self._launch, self._seed = sandbox, toolchain, launch, seed
        self._home = sandbox.scratch()
        self._project = self._home / "project"
        for name, target in launch.links.items():
            (self._home / name).parent.mkdir(parents=True, exist_ok=True)
            (self._home / name).symlink_to(target)
        stand_ins = {**toolchain.stand_ins, self._project: PROJECT_FOLDER, self._home: "/tmp"}
        self._stand_ins = sorted(
            ((str(form), name) for path, name in stand_ins.items() for form in {path, path.resolve()}),
            key=lambda pair: -len(pair[0]),
        )

    def provide(self, files: Mapping[str, str]) -> None:
        """Copies files of the repository into the reader's folder."""
        for name, file in files.items():
            with suppress(OSError):  # Then the example lacks its file, and is listed as incomplete.
                (self._project / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._sandbox.library / file, self._project / name)

    def run(self, tasks: Sequence[Task], fatal: dict[int, Record], overran: list[int]) -> list[Record]:
        if not any(isinstance(task.action, Code | Command | Save) for task in tasks):
            return [Record(task, Reply()) for task in tasks]
        actions = [
            ["Look", {}] if position in fatal else [type(task.action).__name__, task.action._asdict()]
            for position, task in enumerate(tasks)
        ]
        shift = 0 if not self._seed else _FIRST_SHIFT if self._seed == 1 else _LATER_SHIFT * self._seed
        env = {**self._launch.env, "DOCAGENT_SEED": str(self._seed), "DOCAGENT_SHIFT": str(shift), "TERM": "dumb"}
        start = f"import sys; sys.path.append({str(self._sandbox.tools / 'reader')!r}); import _reader.__main__"
        slowness = machine_slowness()
        job = {"actions": actions, "interpreter": self._launch.interpreter, "slowness": slowness, "overran": overran}
        result = self._sandbox.run(
            [reader_python(), "-I", "-S", "-B", "-X", "utf8", "-c", start],
            cwd=self._home,
            env=env | ({"TZ": "IST-5:30"} if self._seed else {}),
            stdin=json.dumps(job),
            timeout=_SPARE_SECONDS + slowness * sum(getattr(task.action, "seconds", 5) for task in tasks),
            interactive=True,
            limits=self._toolchain.limits,
        )
        replies = [] if result.exit_code or result.stopped else self._replies()
        if len(replies) != len(tasks):
            started = [int(number) for number in re.findall(r"(?m)^\d+$", result.output) if int(number) < len(tasks)]
            last = max((at for at in started or range(len(tasks)) if at not in fatal), default=-1)
            crash = Reply(CRASHED, "", 1, result.stopped or f"it ended the run ({result.output.strip()[-200:]})")
            replies = [crash if position == last else Reply() for position in range(len(tasks))]
        pairs = enumerate(zip(tasks, replies, strict=True))
        return [fatal.get(position) or self._record(task, reply) for position, (task, reply) in pairs]

    def _replies(self) -> list[Reply]:
        with suppress(ValueError, TypeError):
            return [Reply(*fields) for fields in json.loads(self._sandbox.read(self._home / "replies.json") or "")]
        return []

    def _record(self, task: Task, reply: Reply) -> Record:
        pictures = [
            (name or Path(kept).suffix, data)
            for name, kept in reply.pictures
            if (data := self._sandbox.read_bytes(self._home / ".run" / Path(kept).name))
        ]
        found = list(map(self._placed, events.decoded(reply.events)))
        has_run = isinstance(task.action, Code | Command)
        for text in (reply.output, reply.server_log):
            if error := most_telling(self._toolchain.errors_in(text)):
                ended_it = has_run and reply.status and text is reply.output
                found.append(
                    self._placed(error._replace(fate=events.Fate.UNCAUGHT if ended_it else events.Fate.HIDDEN))
                )
        text = self._tidy(reply.text) if has_run else reply.text
        tidied = reply._replace(output=self._tidy(reply.output), server_log=self._tidy(reply.server_log), text=text)
        return Record(task, tidied._replace(events=()), found, pictures)

    def _placed(self, event: Event) -> Event:
        if isinstance(event, events.Error):
            frames = tuple(frame._replace(file=self._file(frame.file)) for frame in event.frames)
            name = self._file(event.name) if event.trouble is events.Trouble.NO_FILE else event.name
            return event._replace(
                frames=frames, name=name, text=self._tidy(event.text), traceback=self._tidy(event.traceback)
            )
        if isinstance(event, events.Value):
            return event._replace(text=self._tidy(event.text))
        if isinstance(event, events.Progress | events.Called):
            return event._replace(file=self._file(event.file))
        return event

    def _file(self, file: str) -> str:
        for name, top in (("project", self._project), ("library", self._toolchain.library)):
            if Path(file).is_relative_to(top):
                return f"{name}/{from_root(Path(file).relative_to(top).as_posix())}"
        return file if file.startswith("<") or Path(file).is_absolute() else f"./{file}"

    def _tidy(self, text: str) -> str:
        if not text:
            return ""
        text = self._toolchain.tidy(_TERMINAL_CODE.sub("", text).replace("\r\n", "\n"))
        if "../" in text:  # pytest spells a package's path from the reader's folder.
            for path, stand_in in sorted(self._toolchain.stand_ins.items(), reverse=True):
                text = re.sub(rf"(?:\.\./)*{re.escape(os.path.relpath(path, self._project))}(?=/)", stand_in, text)
        for folder, stand_in in self._stand_ins:
            text = text.replace(folder, stand_in)
        return text
