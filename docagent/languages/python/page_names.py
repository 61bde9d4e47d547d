"""The names that a page's own code brings into being."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property

from docagent.languages.python.bindings import bound
from docagent.languages.python.examples import Example


class PageNames:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.nodes = [node for example in examples for unit in example.units for node in unit.nodes]
        self.own = bound(node for node in self.nodes if not isinstance(node, ast.alias))
        self.assigned = {
            node.attr for node in self.nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        self._classes = [node for node in self.nodes if isinstance(node, ast.ClassDef)]
        self.subclasses = {node.name for node in self._classes if node.bases}

    def may_give(self, attribute: str) -> bool:
        """Whether a framework could make the attribute from something that the page says."""
        return attribute in self._words or any(f"_{stem}_" in f"_{attribute}_" for stem in self._stems)

    @cached_property
    def _words(self) -> set[str]:
        texts = [node.value for node in self.nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        quoted = {word.strip("-").replace("-", "_") for text in texts for word in re.findall(r"[\w-]+", text)}
        keywords = {node.arg for node in self.nodes if isinstance(node, ast.keyword) and node.arg}
        return self.own | self.assigned | quoted | keywords

    @cached_property
    def _stems(self) -> set[str]:
        """Classes and their fields, as in `choice_set` and `get_size_display`."""
        fields = (line for node in self._classes for line in node.body if isinstance(line, ast.Assign | ast.AnnAssign))
        return {name.lower() for name in self.subclasses | bound(node for line in fields for node in ast.walk(line))}
