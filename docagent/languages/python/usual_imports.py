"""The import that people mean when they use a name without one."""

import sys
from collections import defaultdict
from collections.abc import Sequence

from docagent.languages.api import Definition, Library
from docagent.languages.facts import Import, Use

# Other standard modules have names that fragments use for variables: `code`, `queue`, `token`, `signal`.
_USUAL_MODULES = {
    *("asyncio", "collections", "datetime", "decimal", "functools", "io", "itertools", "json", "logging", "math"),
    *("os", "pathlib", "random", "re", "sys", "tempfile", "time", "typing", "uuid"),
}
USUAL_NAMES = {
    **dict.fromkeys(("date", "datetime", "timedelta"), "datetime"),
    **dict.fromkeys(("Any", "Dict", "List", "Optional", "Union", "NewType", "TypeVar", "TypedDict"), "typing"),
    **dict.fromkeys(("Callable", "Iterable", "Iterator", "AsyncIterator", "Awaitable", "ContextManager"), "typing"),
    **dict.fromkeys(("BytesIO", "StringIO"), "io"),
} | {"Decimal": "decimal", "Path": "pathlib", "dataclass": "dataclasses", "pprint": "pprint", "wraps": "functools"}


class UsualImports:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._exports = _exports(library)

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        path = self._path(
            name, {use.parts[1] for use in uses if use.parts[1:]}, any(use.called and not use.parts[1:] for use in uses)
        )
        module, _, last = path.rpartition(".")
        source = f"from {module} import {last} as {name}" if module else f"import {path} as {name}"
        return Import(1, module or path, name, path, source) if path else None

    def _is_instance(self, module: str, members: set[str]) -> bool:
        """People name an `Injector` `injector`, as its package is named."""
        paths = {path for each in self._library.definitions for path in (each.path, *each.aliases)}
        in_class = {path.rpartition(".")[2] for path in paths if path.lower().rpartition(".")[0].endswith(f".{module}")}
        return any(member in in_class and f"{module}.{member}" not in paths for member in members)

    def _path(self, name: str, members: set[str], is_called: bool) -> str:
        export = self._exports.get(name)
        if name in self._library.manifest.modules and not is_called:
            return "" if self._is_instance(name, members) else name
        if export and export.kind not in ("class", "module") and not is_called:  # It may be the reader's variable.
            return ""
        if name in _USUAL_MODULES and members and (name != "datetime" or members <= {*USUAL_NAMES, "timezone", "time"}):
            return name
        if name in USUAL_NAMES and not export:
            return f"{USUAL_NAMES[name]}.{name}"
        if not export or name in sys.stdlib_module_names or (export.kind == "function" and members):
            return ""
        if export.kind == "module":  # Readers have an `app` or a `console` of their own.
            paths = {path for each in self._library.definitions for path in (each.path, *each.aliases)}
            is_used_as_one = bool(members) and all(f"{export.path}.{member}" in paths for member in members)
            return _shortest_path(export) if is_used_as_one and not is_called else ""
        return _shortest_path(export)


def _exports(library: Library) -> dict[str, Definition]:
    """Names that can mean only one thing in the library, preferring those at its top."""
    at_top, deeper = defaultdict(list), defaultdict(list)
    for each in library.definitions:
        if not each.owner:
            module, _, name = _shortest_path(each).rpartition(".")
            if not module:  # The package itself, which may have a function of its own name.
                continue
            if module in library.manifest.modules:
                at_top[name].append(each)
            elif each.kind == "class" or (each.kind == "function" and each.exported and "_" in name):
                deeper[name].append(each)
    return {name: found[0] for name, found in (deeper | at_top).items() if len(found) == 1}


def _shortest_path(definition: Definition) -> str:
    return min((definition.path, *definition.aliases), key=lambda path: path.count("."))
