"""Removes a folder that untrusted programs have written to."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix" and folder.exists():  # It holds a folder that is locked, or nested too deeply for Python.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], env={"PATH": os.defpath}, capture_output=True, check=False)
