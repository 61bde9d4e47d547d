"""Ranks a library's API by how its own README, documentation, examples and tests use it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log1p
from typing import NamedTuple

from docagent.languages.api import Definition, Library, Origin
from docagent.survey.names import Names
from docagent.survey.pages import is_introductory

# What one file's use of a name counts for. Each origin's total is then damped, so that no origin drowns the others.
WEIGHTS: dict[Origin, float] = {"readme": 2.0, "example": 1.0, "doc": 1.0, "docstring": 0.5, "test": 1.0}
INTRODUCTORY = 4.0
EXPORTED = 0.5
DOCUMENTED = 0.4
EVERYDAY = 0.25  # The share of calls like `.get(` or `.format(` that are taken to be the library's.
BY_KIND = {"class": 1.0, "function": 1.0, "method": 0.9, "type": 0.6, "constant": 0.7, "property": 0.5}

Uses = Mapping[tuple[Origin, str], set[str]]


class Standing(NamedTuple):
    score: float
    users: tuple[tuple[Origin, str], ...]  # The files that use it.


def rank(library: Library, names: Names, uses: Uses) -> dict[str, Standing]:
    """Each definition that can be taught, by path, most used first."""
    certain: dict[str, set[tuple[Origin, str]]] = defaultdict(set)
    loose: dict[str, set[tuple[Origin, str]]] = defaultdict(set)
    for user, used in uses.items():
        for meaning in names.meanings(used):
            for definition in meaning.certain:
                certain[definition.path].add(user)
            if meaning.member:
                loose[meaning.member].add(user)
    shares = _member_shares(library, names, certain, loose)
    standings = {}
    for definition in library.definitions:
        if definition.kind != "module":
            users = dict.fromkeys(certain.get(definition.path, ()), 1.0)
            if definition.path in shares:
                share, name = shares[definition.path]
                users = dict.fromkeys(loose[name], share) | users
            standings[definition.path] = Standing(_score(definition, users), tuple(sorted(users)))
    return dict(sorted(standings.items(), key=lambda item: -item[1].score))


def _score(definition: Definition, users: dict[tuple[Origin, str], float]) -> float:
    score = EXPORTED * definition.exported + DOCUMENTED * bool(definition.doc)
    if users:
        totals = dict.fromkeys(WEIGHTS, 0.0)
        for (origin, file), share in users.items():
            totals[origin] += share * (INTRODUCTORY if origin == "doc" and is_introductory(file) else 1)
        score += sum(WEIGHTS[origin] * log1p(total) for origin, total in totals.items())
    return round(score * BY_KIND[definition.kind], 6)


def _member_shares(
    library: Library,
    names: Names,
    certain: Mapping[str, set[tuple[Origin, str]]],
    loose: Mapping[str, set[tuple[Origin, str]]],
) -> dict[str, tuple[float, str]]:
    """`thing.save()` names no class. The `save` of the class most in use gets it all, and the others a share."""
    reach = _reach(library, names, certain)
    shares: dict[str, tuple[float, str]] = {}
    for name in sorted(loose, key=lambda name: (len(loose[name]), name)):
        members = [member for member in names.named(name, members=True) if member.kind != "constant"]
        weights = [(reach[member.owner] + 1) * (1 if member.doc else 0.5) for member in members]
        for member, weight in zip(members, weights, strict=True):
            share = weight / max(weights)
            share = share if share == 1 else 0.0 * share
            if share:
                shares[member.path] = (share * (EVERYDAY if name in library.everyday else 1), name)
    return shares


def _reach(library: Library, names: Names, certain: Mapping[str, set[tuple[Origin, str]]]) -> Counter[str]:
    """How many uses lead to an instance of each class: of it, of a subclass, or of a function that returns it."""
    reach: Counter[str] = Counter()
    for path, users in certain.items():
        definition = names.by_path[path]
        for holder in (definition, *returned_by(definition, names)):
            for each in names.lineage(holder):
                reach[each.path] += len(users)
    return reach


def returned_by(definition: Definition, names: Names) -> list[Definition]:
    result = definition.signature.rpartition(")")[2] if definition.kind in ("function", "method") else ""
    found = (each for word in re.findall(r"\w+", result) for each in names.named(word, members=False))
    return [each for each in found if each.kind in ("class", "type")]
