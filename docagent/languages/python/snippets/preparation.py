"""The calls that a framework needs before use, taken from where the repository makes them itself."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from docagent.languages.api import Library
from docagent.languages.files import text_of
from docagent.languages.python.snippets.imports import Importer, imports_in
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import Source, UnfitError
from docagent.repo import Repo

_NAMES = ("setup", "configure", "init", "initialize", "initialise")
# Argument-free set-up calls in a row, with the test that keeps them from running twice.
_CALLS = re.compile(rf"^(?: *if not [\w.]+:\n)?(?: *(?!self|cls)(?:\w+\.)+(?:{'|'.join(_NAMES)})\(\)\n)+", re.MULTILINE)


def preparation(repo: Repo, library: Library, importer: Importer) -> Program | None:
    """The fullest run of set-up calls. Only a library that offers such a function is searched."""
    if not any(each.kind == "function" and each.name in _NAMES for each in library.definitions):
        return None
    runners = [path for path in library.tests if path.count("/") <= 1 and "/test_" not in f"/{path}"]
    found = [each for path in (*runners, *library.sources) for each in _runs(repo, path, importer)]
    return Program.of(Source(max(found, key=lambda code: code.count("()")))) if found else None


def prepared(code: str, set_up: Program, importer: Importer) -> str:
    return (set_up + Program.of(Source(code))).standalone(Program(), importer, extras=True)


def _runs(repo: Repo, path: str, importer: Importer) -> Iterator[str]:
    with suppress(UnfitError):
        text = text_of(repo, path)
        for calls in _CALLS.findall(text) if any(f".{name}()" in text for name in _NAMES) else ():
            context = Program(tuple(imports_in(Source(text).statements())))
            yield Program.of(Source(textwrap.dedent(calls))).standalone(context, importer)
