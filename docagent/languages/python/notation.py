"""How Python's authors write examples."""

import builtins
import doctest
import re
import sys

from docagent.languages.api import Library
from docagent.languages.notation import Notation
from docagent.languages.python.statements import PythonSyntax
from docagent.languages.python.usual_imports import USUAL_NAMES

_EQUALITY = re.compile(r"^assert ([^=#\n]+(?:=[^=#\n]+)*) == (.*[^\s(\[{,\\])$", re.MULTILINE)


class PythonNotation(Notation):
    comment = "#"
    print_call = "print"
    syntax = PythonSyntax()

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        known = USUAL_NAMES | self.modules
        self.modules = {name: module for name, module in known.items() if not hasattr(builtins, name)}
        # A package may have a function of its own name, as glom does, and examples then mean the function.
        functions = {each.name for each in library.definitions if each.kind == "function" and not each.owner}
        packages = (sys.stdlib_module_names - self.modules.keys()) | (set(library.manifest.modules) - functions)
        self.whole_imports = {name: f"import {name}" for name in packages}

    def plain(self, code: str) -> str:
        if re.search(r"(?m)^\s*>>> ", code):
            code = _from_session(re.sub(r" *# *doctest:.*", "", code))
        return _EQUALITY.sub(r"\1  # => \2", code)

    def import_line(self, module: str, names: list[str]) -> str:
        return f"from {module} import {', '.join(names)}"


def _from_session(session: str) -> str:
    try:
        parts = doctest.DocTestParser().parse(session)
    except ValueError:
        return ""
    code = ""
    for part in parts:
        if isinstance(part, str):
            code += "\n" if part else ""
        elif not part.exc_msg:
            code += f"{part.source}# => shown\n" if part.want else part.source
    return code
