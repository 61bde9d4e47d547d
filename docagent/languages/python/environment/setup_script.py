"""Finds the commands that a setup.py computes, by running it in the sandbox as far as its call of `setup()`."""

import json
import logging
import re
from contextlib import suppress
from pathlib import Path

from docagent.languages.python.api.metadata import pairs
from docagent.languages.python.environment.workspace import Package
from docagent.languages.tables import table
from docagent.sandbox import Sandbox

log = logging.getLogger(__name__)

# No build tool is installed, so a mock stands in for each.
_RUN = """
import importlib.machinery, json, os, sys
from unittest.mock import MagicMock

def setup(entry_points=None, **others):
    print("\\nentry points:" + json.dumps(entry_points, default=list), flush=True)
    os._exit(0)

class BuildTools:
    def find_spec(self, name, *_):
        if name.startswith(("setuptools", "distutils", "pkg_resources", "wheel", "Cython", "pybind11")):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
    def create_module(self, spec):
        return MagicMock(setup=setup, __name__=spec.name, __spec__=spec, __path__=[], __version__="80.0")
    def exec_module(self, module):
        pass

sys.meta_path.insert(0, BuildTools())
os.chdir(sys.argv[1])
sys.argv = ["setup.py", "egg_info"]
exec(compile(sys.stdin.read(), "setup.py", "exec"), {"__name__": "__main__", "__file__": os.path.abspath("setup.py")})
"""


def entry_points(package: Package, python: Path, sandbox: Sandbox) -> dict[str, dict[str, str]]:
    """Names and their targets, by group."""
    script = package.repo.manifest("setup.py") or ""
    if "entry_points" not in script:
        return {}
    result = sandbox.run([python, "-c", _RUN, package.copy], cwd=sandbox.scratch(), stdin=script)
    _, reached, answer = result.output.rpartition("\nentry points:")
    with suppress(ValueError):
        if reached:
            given = json.loads(answer)
            if isinstance(given, str):  # The text of an .ini file.
                given = dict(re.findall(r"(?m)^\s*\[(.+)\]\s*$((?:\n(?!\s*\[).*)*)", given))
            return {group: pairs(entries) for group, entries in table(given).items()}
    if not package.manifest.commands:
        reason = result.stopped or answer.strip().rpartition("\n")[2] or "it does not call setup()"
        log.warning("Examples lack any commands that the setup.py of %s computes: %s", package.manifest.name, reason)
    return {}
