"""Runs the statements on its input as the interactive prompt would, and prints each one's output and error."""

import contextlib
import io
import json
import sys

if __name__ == "__main__":
    names = {"__name__": "__main__"}
    results = []
    for code in json.load(sys.stdin):
        error = ""
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                exec(compile(f"{code}\n", "<page>", "single"), names)
            except (Exception, SystemExit) as raised:
                error = f"{type(raised).__name__}: {raised}"
        results.append((output.getvalue(), error))
    print(json.dumps(results))
