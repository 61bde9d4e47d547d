"""Reads a job as JSON, and prints a reply to each of its actions."""

import json
import os
import sys
import time
from pathlib import Path

from .actions import ACTIONS, CRASHED, STOPPED, Typing
from .reader import Reader

# A page may show many programs that never end. All are still run, but only the first are given their whole time.
_FULL_WAITS, _HASTE = 2, 10


def main() -> None:
    job = json.load(sys.stdin)
    reader = Reader(Path.cwd(), job["interpreter"], job["slowness"])
    overruns = 0
    for position, (kind, fields) in enumerate(job["actions"]):
        if "typing" in fields:
            fields["typing"] = Typing(*fields["typing"])
        if "seconds" in fields and (overruns >= _FULL_WAITS or position in job["overran"]):
            fields["seconds"] /= _HASTE
        print(position, flush=True)  # If the sandbox ends the run, this tells where.
        start = time.monotonic()
        reader.do(ACTIONS[kind](**fields))
        if reader.replies[-1].ending in (STOPPED, CRASHED):
            overruns += time.monotonic() - start >= fields.get("seconds", 0)
    reader.finish()
    Path("replies.json").unlink(missing_ok=True)
    Path("replies.json").write_text(json.dumps(reader.replies))
    os._exit(0)  # The sandbox ends whatever is still running.


main()
