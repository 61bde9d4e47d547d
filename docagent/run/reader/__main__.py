"""Reads a job as JSON, and prints a reply to each of its actions."""

import json
import os
import sys
from pathlib import Path

from .actions import ACTIONS, Typing
from .reader import Reader


def main() -> None:
    job = json.load(sys.stdin)
    reader = Reader(Path.cwd(), job["interpreter"], job["slowness"])
    for position, (kind, fields) in enumerate(job["actions"]):
        if "typing" in fields:
            fields["typing"] = Typing(*fields["typing"])
        print(position, flush=True)  # If the sandbox ends the run, this tells where.
        reader.do(ACTIONS[kind](**fields))
    reader.finish()
    Path("replies.json").unlink(missing_ok=True)
    Path("replies.json").write_text(json.dumps(reader.replies))
    os._exit(0)  # The sandbox ends whatever is still running.


main()
