"""macOS's sandbox: a profile that refuses all that it does not name, and the call that puts a process under it."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

# No socket and hardly a Mach service, since through those a program could look up names or have another started.
_ALWAYS = """
(version 1)
(deny default)
(allow process-fork process-exec* sysctl-read system-info system-fsctl)
(allow process-info* signal (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")) ; The user database.
(allow file-read-metadata) ; As on Linux. A path cannot be followed without it.
(allow file-read* (literal "/")) ; The loader opens it.
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$")) ; Only a terminal that the job was given, as it can open none.
"""


def profile(readable: Sequence[str], writable: Sequence[str]) -> str:
    reading = f"(allow file-read* file-map-executable file-ioctl {_paths([*readable, *writable])})"
    return f"{_ALWAYS}{reading}\n(allow file-write* {_paths(writable)})\n"


def enter(text: str) -> None:
    reason = ctypes.c_char_p()
    if ctypes.CDLL(None).sandbox_init(os.fsencode(text), ctypes.c_uint64(0), ctypes.byref(reason)):
        raise RuntimeError(f"Seatbelt refused the profile: {os.fsdecode(reason.value or b'no reason given')}")


def _paths(paths: Sequence[str]) -> str:
    """Seatbelt goes by name, so each is given both as it is spelt and as it resolves."""
    names = dict.fromkeys(name for path in paths for name in (path, str(Path(path).resolve())))
    escaped = (name.replace("\\", "\\\\").replace('"', '\\"') for name in names)
    return " ".join(f'(subpath "{name}")' for name in escaped)
