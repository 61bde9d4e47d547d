"""Hands examples to the driver in the sandbox, and collects what it saw. Only JSON crosses the boundary."""

import json
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docagent.languages import console
from docagent.languages.python.claims import claim_of
from docagent.languages.python.environment import Environment
from docagent.languages.python.examples import Example, Kind, Unit
from docagent.page.document import Mark
from docagent.sandbox import Sandbox

Report = dict[str, Any]  # What the driver saw while one unit or command ran.

STATEMENT_SECONDS = 10.0
TRIAL_SECONDS = 3.0

_CAN_FORK = hasattr(os, "fork")


@dataclass
class Record:
    """What became of one example."""

    reports: list[Report] | None = None
    answers: list[dict[str, Any]] = field(default_factory=list)  # To its lookups.
    crash: str = ""

    @property
    def stopped(self) -> bool:
        return any(report.get("stopped") for report in self.reports or ())


class Launcher:
    def __init__(self, sandbox: Sandbox, environment: Environment) -> None:
        self._sandbox = sandbox
        self._environment = environment
        self._driver = sandbox.tools / "driver"
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(__file__).with_name("driver"), self._driver / "_docagent", ignore=ignore)
        (self._driver / "sitecustomize.py").write_text("from _docagent.startup import in_command\n\nin_command()\n")

    def run_page(
        self, examples: Sequence[Example], lookups: Mapping[int, Sequence[object]], seed: int, seconds: float
    ) -> dict[int, Record]:
        """A block that takes its process down is left out, with any that hung, and the page is run again."""
        crashed: dict[int, Record] = {}
        while True:
            scratch, programs = self._sandbox.scratch(), [list[Example]()]
            for example in examples:
                if example.kind is not Kind.OTHER and example.index not in crashed:
                    if Mark.FRESH in example.block.marks:
                        programs.append([])
                    programs[-1].append(example)
            plans = [_plan(program, scratch / "project", lookups) for program in programs if program]
            records = self._launch(plans, scratch, seed, seconds)
            first = next((index for index, record in records.items() if record.crash), None)
            if first is None:
                return records | crashed
            crashed |= {index: one for index, one in records.items() if index == first or one.stopped}

    def run_apart(self, examples: Sequence[Example], preload: Sequence[str], seconds: float) -> dict[int, Record]:
        """Each example is a program of its own, forked from one process that has imported `preload`."""
        records: dict[int, Record] = {}
        while waiting := [example for example in examples if example.index not in records]:
            scratch = self._sandbox.scratch()
            plans = [_plan([example], scratch / str(example.index) / "project", {}) for example in waiting]
            records |= self._launch(plans, scratch, 0, seconds, preload)
            preload = ()
        return records

    def unheard_of(self, words: Collection[str], modules: Sequence[str]) -> set[str]:
        """The words that occur nowhere in the modules, nor in what those import."""
        result = self._sandbox.run(
            [self._environment.python, self._driver / "_docagent" / "vocabulary.py"],
            cwd=self._sandbox.scratch(),
            env=self._environment.env,
            stdin=json.dumps({"words": list(words), "modules": modules}),
        )
        return set(result.output.partition("\nunheard of:")[2].split()) & set(words)

    def _launch(
        self, plans: list[dict[str, Any]], scratch: Path, seed: int, seconds: float, preload: Sequence[str] = ()
    ) -> dict[int, Record]:
        records: dict[int, Record] = {}
        job = {"seed": seed, "seconds": seconds, "preload": preload}
        env = self._environment.env | {"PYTHONPATH": str(self._driver), "PYTHONHASHSEED": str(seed)}
        if seed:
            env["TZ"] = "IST-5:30"
        for batch in [plans] if _CAN_FORK and plans else [[plan] for plan in plans]:
            tasks = [task["id"] for plan in batch for task in plan["tasks"]]
            result = self._sandbox.run(
                [self._environment.python, "-m", "_docagent"],
                cwd=scratch,
                env=env,
                stdin=json.dumps(job | {"programs": batch}),
                timeout=120 + seconds * len(tasks),
            )
            seen = _read_events(result.output, tasks)
            for record in seen.values():
                if record.reports is None:
                    record.crash = result.stopped or "it ended Python, or hung and had to be killed"
            records |= seen or {tasks[0]: Record(crash=result.stopped or f"Python failed: {result.output[-300:]}")}
        return records


def _read_events(output: str, tasks: Sequence[int]) -> dict[int, Record]:
    records: dict[int, Record] = {}
    for line in output.split("\n"):
        with suppress(ValueError, KeyError):
            if line.startswith('{"task"') and (event := json.loads(line))["task"] in tasks:
                record = records.setdefault(event["task"], Record())
                record.reports = event.get("reports", record.reports)
                record.answers = event.get("answers", [])
    return records


def _plan(examples: Sequence[Example], folder: Path, lookups: Mapping[int, Sequence[object]]) -> dict[str, Any]:
    tasks = [
        {
            "id": example.index,
            "file": f"<block {example.index}>",
            "source": example.source,
            "save": name if (name := example.block.filename) and console.safe_filename(name) else "",
            "stdin": example.block.stdin,
            "implied": example.implied,
            "units": _units(example, folder.with_name("shell")),
            "go_on": example.fragment or example.kind is not Kind.SCRIPT,
            "lookups": lookups.get(example.index, []),
        }
        for example in examples
    ]
    return {"folder": str(folder), "tasks": tasks}


def _units(example: Example, shell_state: Path) -> list[dict[str, Any]]:
    if example.kind is Kind.CONSOLE:
        return [{"argv": console.shell_argv(command, shell_state)} for command in console.runnable(example.block)]
    return [{"line": unit.line, "source": unit.source, "mode": _mode(example, unit)} for unit in example.executed]


def _mode(example: Example, unit: Unit) -> str:
    """How to compile it: a prompt echoes its value, and a value that a comment speaks of is reported."""
    if example.kind is Kind.SESSION and (not unit.tree or len(unit.tree.body) == 1):
        return "single"
    claim = claim_of(example, unit)
    return "eval" if claim and not claim.printed else "exec"
