"""Answers a question about the imported library. It is run as a script, with the question as JSON on its input."""

from __future__ import annotations

import inspect
import json
import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Prose names their methods, as in "use `isoformat()`", without the page importing them.
_EVERYDAY_MODULES = ("datetime", "decimal", "json", "logging", "pathlib", "sqlite3")


def look_up(lookups: list[Any]) -> list[tuple[Any, ...]]:
    return [_answer(*lookup) for lookup in lookups]


def unheard_of(wanted: list[str], modules: list[str]) -> list[str]:
    """The words that nothing in the modules, or in what they import, has."""
    words = set(wanted)
    for name in (*modules, *_EVERYDAY_MODULES):
        with suppress(BaseException):
            import_module(name)
    kinds: list[type] = [object]
    while kinds:
        kind = kinds.pop()
        words -= {kind.__name__, *vars(kind)}
        kinds += type.__subclasses__(kind)
    for module in list(sys.modules.values()):
        with suppress(Exception):
            words -= vars(module).keys()
            source = Path(vars(module)["__file__"]).read_text(encoding="utf-8") if words else ""
            words -= {word for word in words if word in source and re.search(rf"\b{word}\b", source)}
    # A dependency counts even if nothing has imported it yet, but only for what it defines.
    installed = [Path(folder) for folder in sys.path if any(Path(folder).glob("*.dist-info"))]
    for file in (file for folder in installed for file in folder.rglob("*.py")):
        if not words:
            break
        with suppress(OSError, ValueError):
            source = file.read_text(encoding="utf-8")
            words -= {word for word in words if f"class {word}" in source or f"def {word}(" in source}
    return list(words)


def docstrings(paths: list[str]) -> list[str]:
    return [_docstring(path) for path in paths]


def _docstring(path: str) -> str:
    first, *names = path.split(".")
    with suppress(BaseException):
        value: Any = import_module(first)
        for name in names:
            if not hasattr(value, name):
                _import_submodule(value, name)
            value = getattr(value, name)
        # An instance would give its class's, such as that of `str`.
        if callable(value) or inspect.isdatadescriptor(value):
            return inspect.cleandoc(value.__doc__ or "")
    return ""


def _answer(path: str, positional: int | None, keywords: list[str], first: str) -> tuple[Any, ...]:
    """The fields of an `Answer`."""
    parts, found = path.split("."), 0
    try:
        value: Any = import_module(parts[0])
        for found, name in enumerate(parts[1:], 1):
            if not (inspect.ismodule(value) or inspect.isclass(value)):
                return found, False, ""
            if not hasattr(value, name) and not _import_submodule(value, name):
                return found, name not in getattr(value, "__annotations__", ()), ""
            value = getattr(value, name)
        found = len(parts)
        if ignored := _ignored(value, keywords, first):
            return found, False, "", ignored
        return found, False, "" if positional is None else _misfit(value, positional, keywords)
    except BaseException:  # It needs a setting or a package that is not here, so nothing is known.
        return found, False, ""


def _import_submodule(package: Any, name: str) -> bool:
    path = f"{package.__name__}.{name}"
    return bool(hasattr(package, "__path__") and find_spec(path) and import_module(path))


def _ignored(function: Any, keywords: list[str], first: str) -> list[str]:
    """A TypedDict takes any key, and a wrapper such as `Middleware(cls, **kwargs)` calls what it is given later."""
    known = None
    if inspect.isclass(function) and hasattr(function, "__total__"):
        known = set(function.__annotations__)
    elif first:
        own = inspect.signature(function).parameters
        if any(str(each.annotation).endswith(".kwargs") for each in own.values()):
            module, _, name = first.rpartition(".")
            wrapped = inspect.signature(getattr(import_module(module), name)).parameters
            known = None if any(each.kind is each.VAR_KEYWORD for each in wrapped.values()) else {*own, *wrapped}
    return [keyword for keyword in keywords if known is not None and keyword not in known]


def _misfit(function: Any, positional: int, keywords: list[str]) -> str:
    if not callable(function):
        return ""
    signature = inspect.signature(function, follow_wrapped=False)
    arguments = [None] * positional
    try:
        signature.bind_partial(*arguments, **dict.fromkeys(keywords))
        if not hasattr(function, "__signature__"):  # One that is made for editors need not give the defaults.
            signature.bind(*arguments, **dict.fromkeys(keywords))
        # A decorator may supply arguments itself, but the keywords that it does not name go to what it wraps.
        passed_on = [keyword for keyword in keywords if keyword not in signature.parameters]
        inspect.signature(function).bind_partial(**dict.fromkeys(passed_on))
    except TypeError as error:
        return str(error)
    return ""


if __name__ == "__main__":
    del sys.path[0]
    question, *subjects = json.load(sys.stdin)
    answers: dict[str, Any] = {"look_up": look_up, "unheard_of": unheard_of, "docstrings": docstrings}
    answer = answers[question](*subjects)
    print("\nanswer:", json.dumps(answer), flush=True)
