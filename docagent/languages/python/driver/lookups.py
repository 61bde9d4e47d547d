"""Asks the imported library about names and calls on lines that may never run. It knows what a type checker cannot."""

from __future__ import annotations

import inspect
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def look_up(path: str, positional: int | None, keywords: list[str]) -> dict[str, Any]:
    """`found` counts the parts of `path` that surely exist. `positional` is None unless it is a call to check."""
    parts, found = path.split("."), 0
    try:
        value: Any = import_module(parts[0])
        for found, name in enumerate(parts[1:], 1):
            if not (inspect.ismodule(value) or inspect.isclass(value)):
                return {"found": found}
            if not hasattr(value, name) and not _import_submodule(value, name):
                return {"found": found, "missing": name not in getattr(value, "__annotations__", ())}
            value = getattr(value, name)
        found = len(parts)
        return {"found": found, "misfit": "" if positional is None else _misfit(value, positional, keywords)}
    except Exception:  # It needs a setting or a package that is not here, so nothing is known.
        return {"found": found}


def _import_submodule(package: Any, name: str) -> bool:
    path = f"{package.__name__}.{name}"
    return bool(hasattr(package, "__path__") and find_spec(path) and import_module(path))


def _misfit(function: Any, positional: int, keywords: list[str]) -> str:
    signature = inspect.signature(function, follow_wrapped=False)
    arguments = [None] * positional
    try:
        signature.bind_partial(*arguments, **dict.fromkeys(keywords))
        signature.bind(*arguments, **dict.fromkeys(keywords))
        # A decorator may supply arguments itself, but the keywords that it does not name go to what it wraps.
        passed_on = [keyword for keyword in keywords if keyword not in signature.parameters]
        inspect.signature(function).bind_partial(**dict.fromkeys(passed_on))
    except TypeError as error:
        return str(error)
    return ""
