"""Keeps a repository's secrets from models and pages: masked in its own text, and noticed in what an example prints."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from docagent import cache
from docagent.errors import RefusedError
from docagent.repo.jail import Repo
from docagent.repo.secret_patterns import MASK, looks_random, named_secrets, tokens

__all__ = ["MASK", "mask", "secrets_in"]

_README = re.compile(r"(?i)readme[^/]*")
_SAMPLES = re.compile(
    r"(?i)(?:^|/)(?:_*tests?_*|testing|specs?|fixtures|docs?|examples?|samples?)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.py)$|[._](?:test|spec)\.\w+$|\.(?:mdx?|markdown|rst|ipynb)$"
)
_TRANSLATIONS = (".po", ".pot", ".mo")
_SHORTEST = 6
_SHORTEST_GENERATED = 12


def mask(text: str) -> str:
    """Keeps the line count. Mask a whole file before cutting it: half a private key cannot be recognised."""
    pieces, done = [], 0
    for start, end in sorted([*named_secrets(text), *tokens(text)]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def secrets_in(repo: Repo, text: str, given: str = "") -> list[str]:
    """The visible files that hold a secret which `text` shows.

    A value that stands in `given`, such as the page or the example's own code, is no secret. Nor is the README's.
    """
    holders = list(_holders(repo, text))
    for sibling in repo.siblings:
        holders += [(value, os.path.relpath(sibling.root / file, repo.root)) for value, file in _holders(sibling, text)]
    if not holders:
        return []
    public = given + "".join(source for _, source in _texts(repo, list(filter(_README.fullmatch, repo.files))))
    return sorted({file for value, file in holders if value not in public})


def _holders(repo: Repo, text: str) -> Iterator[tuple[str, str]]:
    """Each secret that the text shows, with its file."""
    yield from ((value, file) for file, value in _named_values(repo) if _shows(text, value))
    # A token is known by its shape alone, so the files are searched only for those that the text holds.
    if shaped := {text[start:end] for start, end in tokens(text)}:
        yield from ((value, file) for file, source in _texts(repo, repo.files) for value in shaped if value in source)


def _shows(text: str, value: str) -> bool:
    if value not in text:
        return False
    return looks_random(value) or bool(re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text))


def _named_values(repo: Repo) -> list[tuple[str, str]]:
    """Each file with each of its secrets. Only files that changed since the last run are read."""
    known: dict[str, tuple[cache.Stamp, set[str]]] = cache.load(repo.root, "secrets") or {}
    files = [file for file in repo.files if not file.endswith(_TRANSLATIONS)]
    if changed := [file for file in files if file not in known or known[file][0] != repo.stamp(file)]:
        found = {file: set(_telling_values(file, source)) for file, source in _texts(repo, changed)}
        known |= {file: (repo.stamp(file), found.get(file, set())) for file in changed}
        cache.store(repo.root, "secrets", {file: known[file] for file in files})
    return [(file, value) for file in files for value in known[file][1]]


def _telling_values(file: str, source: str) -> Iterator[str]:
    """The secrets that an example is unlikely to print by chance."""
    values = [source[start:end] for start, end in named_secrets(source)]
    for value in set(values):
        is_generated = len(value) >= _SHORTEST_GENERATED and looks_random(value)
        if len(value) < _SHORTEST or (_SAMPLES.search(file) and not is_generated):
            continue
        # A word that the file also uses in the open, as in `postgres:postgres@db`, is an ordinary one.
        if not value.isalpha() or source.count(value) == values.count(value):
            yield value


def _texts(repo: Repo, files: Iterable[str]) -> Iterator[tuple[str, str]]:
    for file in files:
        with suppress(RefusedError):
            yield file, repo.read(file)
