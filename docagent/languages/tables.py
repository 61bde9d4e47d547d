"""Values from a manifest, in which anything may be missing or of the wrong type."""

import re
from typing import Any

Table = dict[str, Any]


def table(value: object, *keys: str) -> Table:
    """Empty where the keys lead to nothing, or to something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """A list of strings, or one string that holds an item on each line."""
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else ()
    return [text for item in items if isinstance(item, str) and (text := re.sub(r"(^|\s)#.*", "", item).strip())]
