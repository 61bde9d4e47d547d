"""The imports that people leave out of their examples."""

import ast
import builtins
import sys
from collections.abc import Sequence

from docagent.languages.api import Definition, Library
from docagent.languages.python.bindings import bound, defined, dotted, imported, loaded
from docagent.languages.python.examples import Example
from docagent.page.document import Mark

_BUILTINS = frozenset(vars(builtins))
# Other standard modules have names that fragments use for variables: `code`, `queue`, `token`, `signal`.
_USUAL_MODULES = {
    *("asyncio", "collections", "datetime", "decimal", "functools", "io", "itertools", "json", "logging", "math"),
    *("os", "pathlib", "random", "re", "sys", "tempfile", "time", "typing", "uuid"),
}
_USUAL_NAMES = {
    **dict.fromkeys(("date", "datetime", "timedelta"), "datetime"),
    **dict.fromkeys(("Any", "Dict", "List", "Optional", "Union"), "typing"),
} | {"Decimal": "decimal", "Path": "pathlib", "dataclass": "dataclasses", "pprint": "pprint", "wraps": "functools"}


def imply_imports(examples: Sequence[Example], library: Library) -> None:
    """Gives each fragment the imports that its page expects readers to know."""
    if not any(example.fragment for example in examples):
        return
    on_page = imported(node for example in examples for unit in example.units for node in unit.nodes)
    exports, known = _exports(library), set[str]()
    for example in examples:
        if Mark.FRESH in example.block.marks:
            known.clear()
        nodes = [node for unit in example.units for node in unit.nodes]
        missing = {name for unit in example.units for name in loaded(unit)} - bound(nodes) - known - _BUILTINS
        for name in sorted(missing) if example.fragment else ():
            attributes = {
                node.attr for node in nodes if isinstance(node, ast.Attribute) and dotted(node.value) == [name]
            }
            if path := on_page.get(name) or _guess(name, attributes, exports.get(name), library):
                module, _, last = path.rpartition(".")
                example.implied.append(
                    f"from {module} import {last} as {name}" if module else f"import {path} as {name}"
                )
                known.add(name)
        known.update(*map(defined, example.units))


def _guess(name: str, attributes: set[str], export: Definition | None, library: Library) -> str:
    if name in library.manifest.modules:
        return name
    if (
        name in _USUAL_MODULES
        and attributes
        and (name != "datetime" or attributes <= {*_USUAL_NAMES, "timezone", "time"})
    ):
        return name
    if name in _USUAL_NAMES and not export:
        return f"{_USUAL_NAMES[name]}.{name}"
    if not export or name in sys.stdlib_module_names or (export.kind == "function" and attributes):
        return ""
    path = _shortest_path(export)
    if export.kind == "module":  # Readers have an `app` or `views` of their own, so it must be used as the library's.
        members = {each.name for each in library.definitions if each.path.startswith(f"{export.path}.")}
        return path if attributes & members else ""
    return path


def _exports(library: Library) -> dict[str, Definition]:
    """Names that can mean only one thing in the library, preferring those at its top. Values are left out."""
    at_top: dict[str, list[Definition]] = {}
    deeper: dict[str, list[Definition]] = {}
    for each in library.definitions:
        if not each.owner and each.kind in ("class", "function", "module"):
            module, _, name = _shortest_path(each).rpartition(".")
            if module in library.manifest.modules:
                at_top.setdefault(name, []).append(each)
            elif each.kind == "class" or (each.kind == "function" and each.exported and "_" in name):
                deeper.setdefault(name, []).append(each)
    return {name: found[0] for name, found in (deeper | at_top).items() if len(found) == 1}


def _shortest_path(definition: Definition) -> str:
    return min((definition.path, *definition.aliases), key=lambda path: path.count("."))
