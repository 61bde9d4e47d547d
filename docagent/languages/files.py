"""Work on many files that is redone only for those that changed."""

import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from docagent import cache
from docagent.errors import RefusedError
from docagent.repo import Repo

T = TypeVar("T")


def text_of(repo: Repo, file: str) -> str:
    """The file's text, or "" with a note: one unreadable file never ends a survey."""
    try:
        return repo.read(file)
    except RefusedError as refusal:
        logging.getLogger(__name__).info("Skipped: %s", refusal)
        return ""


def per_file(repo: Repo, name: str, files: Iterable[str], compute: Callable[[str, str], T]) -> dict[str, T]:
    """`compute(file, text)` for each file, cached under `name`. It must depend on nothing but its arguments."""
    known: dict[str, tuple[object, T]] = cache.load(repo.root, name) or {}
    stamps = {file: repo.stamp(file) for file in files}
    changed = [file for file, stamp in stamps.items() if file not in known or known[file][0] != stamp]
    known |= {file: (stamps[file], compute(file, text_of(repo, file))) for file in changed}
    if changed:
        cache.store(repo.root, name, {file: known[file] for file in stamps})
    return {file: known[file][1] for file in stamps}
