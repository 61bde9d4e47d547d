"""File names as people save them."""

import os
from contextlib import suppress
from pathlib import Path

MARKDOWN = (".md", ".markdown")
PAGES = (*MARKDOWN, ".mdx", ".rst", ".ipynb")  # What docagent can write.


def is_markdown(path: Path | str) -> bool:
    return str(path).lower().endswith(MARKDOWN)


def as_saved(path: Path) -> Path:
    """The path in the letter case of what exists. Two spellings in one folder break clones on macOS and Windows."""
    if path.name in ("", ".."):
        return path
    folder = path.parent if path.parent.is_dir() else as_saved(path.parent)
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if name.lower() == path.name.lower()]  # noqa: PTH208
        if names and path.name not in names:
            return folder / min(names)
    return folder / path.name
