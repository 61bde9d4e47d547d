"""How the authors of TypeScript and JavaScript write examples."""

import re
import textwrap

from docagent.languages.api import Library
from docagent.languages.notation import Notation, Statement
from docagent.languages.typescript import imports, syntax

_REQUIRE = re.compile(r"""^(?:const|let|var) ([\w$]+|\{[^}]*\}) = require\((["'][^"']+["'])\)(?=;?$)""", re.MULTILINE)
_BLOCK_COMMENT = re.compile(r"^/\*+(.*?)\*/$", re.MULTILINE | re.DOTALL)


class TypeScriptNotation(Notation):
    print_call = "console.log"

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        for each in library.definitions:
            if f"{library.manifest.name}.default" in each.aliases:
                self.whole_imports[each.name] = f'import {each.name} from "{library.manifest.name}";'

    def statements(self, code: str) -> list[Statement]:
        root = syntax.parse(code)
        found = []
        for node in [] if root.has_error else syntax.parts(root):
            stop = next(child.end_byte for child in reversed(node.children or [node]) if child.type != "comment")
            source = code.encode(errors="replace")[node.start_byte : stop].decode()
            defines = frozenset([*syntax.declared(node), *imports.imported(node)])
            is_expression = node.type == "expression_statement" and not syntax.field(syntax.parts(node)[0], "left")
            uses = frozenset(syntax.free_names(node)) - defines
            uses &= set(re.findall(r"(?<![\w$])(?<![^.]\.)[\w$]+", source))
            is_import = node.type == "import_statement"
            found.append(Statement(syntax.first_line(node), source, defines, uses, is_import, is_expression))
        return found

    def plain(self, code: str) -> str:
        """Readers are told to save a module, in which there is no `require`."""
        code = _REQUIRE.sub(lambda found: f"import {found[1].replace(':', ' as')} from {found[2]}", code)
        return _BLOCK_COMMENT.sub(lambda found: textwrap.indent(found[1].strip(), "// "), code)

    def import_line(self, module: str, names: list[str]) -> str:
        return f'import {{ {", ".join(names)} }} from "{module}";'
