"""Go's build cache, as a GOCACHEPROG. It adds to a folder in HOME, and also reads the folders that it is given.

An entry is a file named ACTION.OUTPUT.SIZE. It starts with every `go` command, so it imports little.
"""

import json
import os
import signal
import sys
from binascii import a2b_base64, b2a_base64


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is meant for the reader's program.
    new = f"{os.environ['HOME']}/.compiled"
    os.makedirs(new, exist_ok=True)
    entries = {name[:64]: f"{folder}/{name}" for folder in (*sys.argv[1:], new) for name in os.listdir(folder)}
    print('{"ID": 0, "KnownCommands": ["get", "put"]}', flush=True)
    lines = (line for line in sys.stdin.buffer if line.strip())
    for request in map(json.loads, lines):
        action = a2b_base64(request["ActionID"]).hex()
        if request["Command"] == "put":
            body = a2b_base64(next(lines)) if request.get("BodySize") else b""
            entries[action] = f"{new}/{action}.{a2b_base64(request['OutputID']).hex()}.{len(body)}"
            with open(partial := f"{new}-{os.getpid()}", "wb") as file:
                file.write(body)
            os.replace(partial, entries[action])
        print(json.dumps({"ID": request["ID"], **_found(entries.get(action, ""))}), flush=True)


def _found(path: str) -> dict[str, object]:
    try:
        _, output, size = path.rsplit(".", 2)
        if os.stat(path).st_size == int(size):
            output = b2a_base64(bytes.fromhex(output), newline=False).decode()
            return {"OutputID": output, "Size": int(size), "DiskPath": path}
    except (ValueError, OSError):
        pass
    return {"Miss": True}


main()
