"""Code that may be less than a file: some declarations, some statements, or both."""

import re
from functools import cached_property

from tree_sitter import Node

from docagent.languages.go import tree
from docagent.languages.trees import parts, text

_HEAD = ("package_clause", "import_declaration")
_DECLARATIONS = ("function_declaration", "method_declaration", "type_declaration", "const_declaration")
_DOTS = re.compile(r"""("(?:\\.|[^"\\\n])*"|`[^`]*`)|(?:(?<=[\s({,])|^)(?:\.\.\.|…),?(?=\s*(?:[)}\n]|//|\Z))""")


class Fragment:
    def __init__(self, code: str) -> None:
        """The dots that stand for code left out are read as spaces."""
        self.code = _DOTS.sub(lambda found: found[1] or " " * len(found[0].encode()), code)
        self.root = tree.parse(self.code)
        self.head: list[Node] = []
        self.declarations: list[Node] = []
        self.statements: list[Node] = []
        for node in parts(self.root):
            if node.type in _HEAD:
                self.head.append(node)
            elif node.type in _DECLARATIONS or (node.type == "var_declaration" and not self.statements):
                self.declarations.append(node)
            else:
                self.statements.append(node)
        self.functions = [tree.name_of(node) for node in self.declarations if node.type == "function_declaration"]

    @property
    def is_test(self) -> bool:
        return not self.is_runnable and any(name.startswith(("Test", "Example")) for name in self.functions)

    @property
    def is_runnable(self) -> bool:
        return "main" in self.functions or bool(self.statements)

    @property
    def has_package(self) -> bool:
        return any(node.type == "package_clause" for node in self.head)

    @property
    def is_whole(self) -> bool:
        """Whether it presents itself as a program that can be saved and run as it stands."""
        return len(self.head) > 1 and text(self.head[0]) == "package main" and "main" in self.functions

    @cached_property
    def qualifiers(self) -> set[str]:
        """Names that it does not declare, and that stand before a dot as those of packages do."""
        free = tree.free_names(self.root)
        return {text(name) for name in free if name.next_sibling and name.next_sibling.type == "."}
