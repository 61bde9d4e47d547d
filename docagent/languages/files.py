"""Work on many files that is redone only for those that changed."""

import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import TypeVar

from docagent import cache
from docagent.errors import RefusedError
from docagent.languages.background import cores, in_background
from docagent.repo import Repo

T = TypeVar("T")

_FILES_PER_WORKER = 100
_MOST_WORKERS = 4


def text_of(repo: Repo, file: str, *, quietly: bool = False) -> str:
    """The file's text, or "" with a note: one unreadable file never ends a survey."""
    try:
        return repo.read(file)
    except RefusedError as refusal:
        if not quietly:
            logging.getLogger(__name__).warning("Skipped: %s", refusal)
        return ""


def manifest_text(repo: Repo, file: str) -> str | None:
    """Like `text_of`, for a manifest that git may ignore. None if there is none."""
    return text_of(repo, file) if repo.exists(file) else repo.manifest(file)


def per_file(repo: Repo, name: str, files: Iterable[str], compute: Callable[[str, str], T]) -> dict[str, T]:
    """`compute(file, text)` for each file, cached under `name`. It must depend on nothing but its arguments."""
    known: dict[str, tuple[object, T]] = cache.load(repo.root, name) or {}
    stamps = {file: repo.stamp(file) for file in files}
    changed = [file for file, stamp in stamps.items() if file not in known or known[file][0] != stamp]

    def computed(share: list[str]) -> dict[str, tuple[object, T]]:
        return {file: (stamps[file], compute(file, text_of(repo, file))) for file in share}

    workers = min(cores(), _MOST_WORKERS, len(changed) // _FILES_PER_WORKER + 1)
    with ExitStack() as stack:
        shares = (partial(computed, changed[first::workers]) for first in range(1, workers))
        others = [stack.enter_context(in_background(share)) for share in shares]
        known |= computed(changed[::workers])
        for result in others:
            known |= result()
    if changed:
        cache.store(repo.root, name, {file: known[file] for file in stamps})
    return {file: known[file][1] for file in stamps}
