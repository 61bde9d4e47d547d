"""The imports that an example needs, spelled as a user of the library would write them."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from docagent.languages.api import Definition, Library
from docagent.languages.python.snippets.source import UnfitError

_TEST_TOOLS = {"pytest", "_pytest", "unittest", "mock", "doctest", "hypothesis", "test", "tests", "conftest"}
# Names that authors use without showing the import.
_WELL_KNOWN = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "dataclass",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal",
    "enum": "Enum",
    "fractions": "Fraction",
    "functools": "partial reduce",
    "io": "BytesIO StringIO",
    "pathlib": "Path",
    "pprint": "pprint",
    "typing": "Any Dict List Optional Union",
}


class Import(NamedTuple):
    module: str
    name: str = ""
    alias: str = ""

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.package

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


def imports_in(body: Iterable[ast.stmt]) -> Iterator[Import]:
    for node in body:
        if isinstance(node, ast.Import):
            yield from (Import(alias.name, "", alias.asname or "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (Import(module, alias.name, alias.asname or "") for alias in node.names)


def import_of(path: str) -> Import:
    module, _, name = path.rpartition(".")
    return Import(module, name) if module else Import(name)


class Importer:
    """Knows where the library's public names are imported from."""

    def __init__(self, library: Library, ranked: Sequence[Definition]) -> None:
        self.packages = {module.partition(".")[0] for module in library.manifest.modules}
        self._dependencies = " ".join(library.manifest.dependencies).lower().replace("-", "_")
        importable = [each for each in (*reversed(library.definitions), *reversed(ranked)) if not each.owner]
        self._by_path = {path: each for each in importable for path in (each.path, *each.aliases)}
        self._implied = {name: Import(module, name) for module, names in _WELL_KNOWN.items() for name in names.split()}
        self._implied |= {each.name: import_of(each.path) for each in importable if each.kind == "module"}
        self._implied |= {name: Import(name) for name in sys.stdlib_module_names if name not in self._implied}
        self._implied |= {each.name: import_of(each.path) for each in importable if each.kind != "module"}
        self._implied |= {name: Import(name) for name in self.packages if name not in self._implied}

    def implied(self, name: str, *, dotted: bool) -> Import:
        """The import that the author took for granted. `dotted` says that the code reads attributes of the name."""
        if dotted and name in self.packages:
            return Import(name)
        if name not in self._implied:
            raise UnfitError
        return self._implied[name]

    def public(self, written: Import, *, extras: bool) -> Import:
        """The same import by its public path. `extras` allows packages that installing the library does not bring."""
        if written.package in self.packages or not written.package:
            return self._own(written)
        installed = written.package in sys.stdlib_module_names or written.package.lower() in self._dependencies
        if written.package in _TEST_TOOLS or not (installed or extras):
            raise UnfitError
        return written

    def _own(self, written: Import) -> Import:
        path = f"{written.module}.{written.name}"
        if path in self._by_path and self._by_path[path].path.endswith(f".{written.name}"):
            return import_of(self._by_path[path].path)._replace(alias=written.alias)
        if re.search(r"\.tests\b|\.test_\w+$|_test\b", path):
            raise UnfitError
        if not re.search(r"^\.|\._(?!_)", path):
            return written
        found = self.implied(written.name, dotted=False)
        if found.package not in self.packages:
            raise UnfitError
        return found._replace(alias=written.alias)


def render(imports: Iterable[Import]) -> str:
    """The standard library first, then the rest, as isort would have it."""
    groups = groupby(sorted(set(imports), key=lambda each: (_is_outside(each), bool(each.name), each)), _is_outside)
    return "\n\n".join("\n".join(_lines(group)) for _, group in groups)


def _is_outside(each: Import) -> bool:
    return each.package not in sys.stdlib_module_names


def _lines(imports: Iterable[Import]) -> Iterator[str]:
    for (module, is_from), group in groupby(imports, lambda each: (each.module, bool(each.name))):
        names = [(each.name or module) + (f" as {each.alias}" if each.alias else "") for each in group]
        if is_from:
            yield f"from {module} import {', '.join(names)}"
        else:
            yield from (f"import {name}" for name in names)
