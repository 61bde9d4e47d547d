"""The record of the last run, one JSON event a line, written as it happens so that a failed run has one too."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from docagent import cache
from docagent.errors import InputError
from docagent.model.endpoint import KEY_VARIABLES, setting

FILE_NAME = "transcript.jsonl"


class Transcript:
    def __init__(self, root: Path) -> None:
        self._path = cache.repo_folder(root) / FILE_NAME
        self._mode = "w"

    def record(self, event: str, **details: object) -> None:
        line = json.dumps({"event": event, **details}, default=str)
        for key in map(setting, KEY_VARIABLES):
            if len(key) >= 8:  # Local servers get placeholders such as "x".
                line = line.replace(key, "[key]")
        # Losing the record is no reason to lose the run.
        with suppress(OSError), self._path.open(self._mode, encoding="utf-8") as file:
            file.write(line + "\n")
        self._mode = "a"


def last_run(root: Path | None) -> list[dict[str, Any]]:
    """The events of the last run in one repository, or in any."""
    paths = cache.repo_folder(root).glob(FILE_NAME) if root else cache.folder("repos").glob(f"*/{FILE_NAME}")
    newest = max(paths, key=lambda path: path.stat().st_mtime_ns, default=None)
    if newest is None:
        raise InputError("There is no run to show. Run `docagent tutorial` first.")
    *whole_lines, _ = newest.read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in whole_lines]
