"""Prints those of the given words that nothing in the given modules, or in what they import, has ever heard of."""

from __future__ import annotations

import json
import re
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path


def unheard_of(words: set[str], modules: list[str]) -> set[str]:
    for name in modules:
        with suppress(BaseException):
            import_module(name)
    kinds: list[type] = [object]
    while kinds:
        kind = kinds.pop()
        words -= vars(kind).keys()
        kinds += type.__subclasses__(kind)
    for module in list(sys.modules.values()):
        with suppress(Exception):
            words -= vars(module).keys()
            source = Path(vars(module)["__file__"]).read_text(encoding="utf-8")
            words -= {word for word in words if word in source and re.search(rf"\b{word}\b", source)}
    return words


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print("\nunheard of:", *unheard_of(set(job["words"]), job["modules"]))
