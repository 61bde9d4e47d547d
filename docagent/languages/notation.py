"""The little that must be known of a language to turn its authors' fragments into programs."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from docagent.languages.api import Library
from docagent.languages.facts import Statement, Syntax


class DocComment(NamedTuple):
    line: int
    text: str
    scope: tuple[str, ...] = ()  # Imports of the names that its examples see.


class Notation:
    """As it stands, this suits a language that docagent cannot parse: its examples are taken as they are written."""

    comment = "//"
    print_call = ""  # The function that prints a value.
    syntax: Syntax | None = None

    def __init__(self, library: Library) -> None:
        self.library = library
        paths = [path for each in library.definitions if not each.owner for path in (each.path, *each.aliases)]
        longest_first = sorted(paths, key=lambda path: -path.count(".") - path.count("/"))
        # For names that authors use without showing the import: the module that has it, or else the whole statement.
        self.modules = {name: module for module, _, name in (path.rpartition(".") for path in longest_first) if module}
        self.whole_imports: dict[str, str] = {}

    def statements(self, code: str) -> list[Statement]:
        """None at all unless all of the code can be read."""
        found = self.syntax.statements(code) if self.syntax else []
        return found if all(each.is_readable for each in found) else []

    def plain(self, code: str) -> str:
        """The code as a reader would save it, with any result that it shows in a `=>` comment."""
        return code

    def doc_comments(self, file: str, text: str) -> list[DocComment]:
        """Those of a source file that may hold examples. None where the language's own test command runs them."""
        return []

    def import_line(self, module: str, names: list[str]) -> str:
        return ""

    def is_usual(self, name: str, statement: str) -> bool:
        """Whether an import statement gets a name from where `imports` would."""
        words = re.findall(r"[\w$@./-]+", statement)
        is_plain = name not in self.whole_imports and not {"as", "type"} & set(words)
        return is_plain and self.modules.get(name) in set(words) - {name}

    def imports(self, names: Collection[str]) -> list[str]:
        """The statements that import those of the names that are known."""
        lines, by_module = [], defaultdict(list)
        for name in sorted(names):
            if name in self.whole_imports:
                lines.append(self.whole_imports[name])
            elif name in self.modules:
                by_module[self.modules[name]].append(name)
        return [*lines, *(self.import_line(module, found) for module, found in by_module.items())]
