"""How the authors of TypeScript and JavaScript write examples."""

import re
import textwrap

from docagent.languages.api import Library
from docagent.languages.notation import DocComment, Notation
from docagent.languages.typescript.statements import TypeScriptSyntax

_REQUIRE = re.compile(r"""^(?:const|let|var) ([\w$]+|\{[^}]*\}) = require\((["'][^"']+["'])\)(?=;?$)""", re.MULTILINE)
_BLOCK_COMMENT = re.compile(r"^/\*+(.*?)\*/$", re.MULTILINE | re.DOTALL)
_JSDOC = re.compile(r"^[ \t]*/\*\*(.*?)\*/", re.MULTILINE | re.DOTALL)
_STAR = re.compile(r"^[ \t]*\* ?", re.MULTILINE)


class TypeScriptNotation(Notation):
    print_call = "console.log"
    syntax = TypeScriptSyntax()

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        for each in library.definitions:
            if f"{library.manifest.name}.default" in each.aliases:
                self.whole_imports[each.name] = f'import {each.name} from "{library.manifest.name}";'

    def plain(self, code: str) -> str:
        """Readers are told to save a module, in which there is no `require`."""
        code = _REQUIRE.sub(lambda found: f"import {found[1].replace(':', ' as')} from {found[2]}", code)
        return _BLOCK_COMMENT.sub(lambda found: textwrap.indent(found[1].strip(), "// "), code)

    def doc_comments(self, file: str, text: str) -> list[DocComment]:
        found = (each for each in _JSDOC.finditer(text) if "@example" in each[1] or "```" in each[1])
        return [
            DocComment(text.count("\n", 0, each.start()) + 1, _STAR.sub("", each[1].expandtabs(2))) for each in found
        ]

    def import_line(self, module: str, names: list[str]) -> str:
        return f'import {{ {", ".join(names)} }} from "{module}";'
