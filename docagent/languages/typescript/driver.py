"""Runs steps through runtime/driver.mjs in the sandbox, and reads back what each one did."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docagent.languages.console import PROJECT_FOLDER, hide_paths
from docagent.languages.typescript.installation import Installation, link
from docagent.sandbox import Sandbox

Step = Mapping[str, object]


@dataclass
class Trace:
    """The driver's account of one step."""

    output: str = ""
    done: dict[str, Any] = field(default_factory=dict)
    needs: str = ""  # A `Reason`.
    slips: list[str] = field(default_factory=list)  # Stacks of errors in the example's own code, caught or not.
    untrue: list[dict[str, Any]] = field(default_factory=list)  # Values that differ from their comments.
    stopped: str = ""


class Project:
    """The reader's folder. Its files outlast the programs that run in it."""

    def __init__(self, installation: Installation, sandbox: Sandbox, seed: int = 0) -> None:
        self._installation, self._sandbox = installation, sandbox
        self._scratch = sandbox.scratch()
        self._folder = self._scratch / "project"
        self._folder.mkdir()
        self.shell_state = self._scratch / "shell"
        link(self._scratch / "node_modules", installation.modules)
        self._mark = secrets.token_hex(8)
        self._env = {
            "PATH": str(installation.folder / "bin"),
            "NODE_OPTIONS": f"--no-warnings --require {json.dumps(str(installation.runtime / 'surroundings.cjs'))}",
            "DOCAGENT_ESBUILD": str(installation.esbuild),
            "DOCAGENT_MARK": self._mark,
            "DOCAGENT_PROJECT": self._folder.resolve().as_uri(),
            "DOCAGENT_SEED": str(seed),
        }

    def run(self, steps: Sequence[Step], *, limit: float, hooks: bool = False, stdin: str = "") -> list[Trace]:
        """One trace for each step. After a step that ends the process, the rest run in a new one."""
        traces: list[Trace] = []
        while len(traces) < len(steps):
            left = steps[len(traces) :]
            job = {"steps": left, "hooks": hooks, "limit": limit / 2, "patience": limit / 4}
            self._sandbox.write(self._scratch / "job.json", json.dumps(job))
            argv: list[str | Path] = [
                self._installation.node,
                "--enable-source-maps",
                self._installation.runtime / "driver.mjs",
                self._scratch / "job.json",
            ]
            result = self._sandbox.run(
                argv, cwd=self._folder, env=self._env, stdin=stdin, timeout=limit + len(left) // 2
            )
            *finished, last = self._traces(result.output)
            if len(finished) < len(left) and not (finished and finished[-1].done.get("lingers")):
                last.stopped = result.stopped or f"Node ended with status {result.exit_code}"
                finished.append(last)
            traces += finished[: len(left)]
        return traces

    def _traces(self, output: str) -> list[Trace]:
        installation = self._installation
        stand_ins: dict[Path, str] = {
            self._folder: PROJECT_FOLDER,
            self._scratch: PROJECT_FOLDER,
            installation.library: f"{PROJECT_FOLDER}/node_modules/{installation.name}",
            installation.folder: PROJECT_FOLDER,
            installation.node: "node",
        }
        output = re.sub(rf"{re.escape(str(installation.downloads))}[/\\]\w+", PROJECT_FOLDER, output)
        first, *rest = re.split(rf"\n{self._mark}(\{{.*\}})\n", hide_paths(output, stand_ins | installation.stores))
        traces = [Trace(first)]
        for line, printed in zip(rest[::2], rest[1::2], strict=True):
            record, trace = json.loads(line), traces[-1]
            trace.needs = trace.needs or record.get("needs", "")
            trace.slips += [record["slip"]] if "slip" in record else []
            trace.untrue += [record["untrue"]] if "untrue" in record else []
            if "done" in record:
                trace.done = record["done"]
                traces.append(Trace())
            traces[-1].output += printed
        return traces
