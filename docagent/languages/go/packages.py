"""The library's packages, and what a name in an example can mean."""

import re
from collections.abc import Sequence

from docagent.languages.api import Library
from docagent.languages.facts import Use
from docagent.languages.go.api.library import import_paths
from docagent.languages.go.names import STANDARD

_HAS_RESULT = re.compile(r"\) [^()]+$|\) \(")


class Packages:
    def __init__(self, library: Library) -> None:
        self.module = library.manifest.name
        self.own = import_paths(library.definitions)
        self.prefixes = {path: prefix for prefix, path in self.own.items()}
        # What a fragment may mean by each name. The library's own name outranks the standard library's.
        self.known = self.own | STANDARD | {name: path for name, path in self.own.items() if path == self.module}
        self.paths = {each.path for each in library.definitions}
        self.methods = {each.name: each.path for each in reversed(library.definitions) if each.kind == "method"}
        self._members = {each.name for each in library.definitions if each.owner}
        self._with_results = {each.name for each in library.definitions if _HAS_RESULT.search(each.signature)}

    def meant_by(self, name: str, uses: Sequence[Use]) -> str | None:
        """People also give a variable its package's name, and their own packages common ones such as `config`."""
        path, members = self.known.get(name), {use.parts[1] for use in uses if use.parts[0] == name and use.parts[1:]}
        if any(f"{name}.{member}" in self.paths for member in members):
            return self.own[name]
        is_own = path == self.module
        return path if members and (name in STANDARD or is_own) and not (is_own and members & self._members) else None

    def gives_value(self, function: str) -> bool:
        return function.rpartition(".")[2] in self._with_results and not function.startswith("fmt.")
