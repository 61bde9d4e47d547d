"""How Python's authors write examples."""

import ast
import builtins
import doctest
import re
import sys
from textwrap import dedent

from docagent.languages.api import Library
from docagent.languages.notation import DocComment, Notation
from docagent.languages.python.api.library import module_name
from docagent.languages.python.statements import PythonSyntax, parse, top_level_names
from docagent.languages.python.usual_imports import USUAL_NAMES

_EQUALITY = re.compile(r"^assert ([^=#\n]+(?:=[^=#\n]+)*) == (.*[^\s(\[{,\\])$", re.MULTILINE)
_MAY_HOLD_CODE = re.compile(r">>> |```|::")


class PythonNotation(Notation):
    comment = "#"
    print_call = "print"
    syntax: PythonSyntax = PythonSyntax()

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

    def doc_comments(self, file: str, text: str) -> list[DocComment]:
        """Their examples see the module's names, as under doctest."""
        tree = parse(text) if _MAY_HOLD_CODE.search(text) else None
        found = []
        for node in ast.walk(tree) if tree else ():
            match node:
                case (
                    ast.Expr(value=ast.Constant(value=str(doc)) as string)
                    | ast.Call(func=ast.Name(id="Doc"), args=[ast.Constant(value=str(doc)) as string])
                ) if _MAY_HOLD_CODE.search(doc):
                    first, _, rest = doc.expandtabs().partition("\n")
                    found.append(DocComment(string.lineno, f"{first.strip()}\n{dedent(rest)}"))
        module = module_name(file, self.library.manifest)
        names = top_level_names(tree) if tree and found else set()
        scope = {name: f"from {module} import {name}" for name in names}
        return [
            each._replace(scope=tuple(scope[name] for name in sorted(names & set(re.findall(r"\w+", each.text)))))
            for each in sorted(found)
        ]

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
