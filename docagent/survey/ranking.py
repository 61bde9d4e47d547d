"""Ranks a library's API by how its own README, documentation, examples and tests use it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log1p
from typing import NamedTuple

from docagent.languages.api import Definition, Library, Origin
from docagent.languages.layout import holds_tests
from docagent.survey.names import Names
from docagent.survey.pages import is_introductory
from docagent.survey.receivers import Receivers

# What use in each kind of place is worth. Its count of files is damped first, so no test suite drowns the README.
PLACES = {
    "readme": 2.0,
    "example": 1.0,
    "doc": 1.0,
    "docstring": 0.75,
    "test": 1.0,
    "program under test": 1.0,  # A framework's users write views and models, as the apps in its test suite do.
}
INTRODUCTORY = 4  # What a quickstart counts for, in ordinary pages.
EXPORTED = 0.25
DOCUMENTED = 0.4
MEMBER_OF_USED_CLASS = 0.6
BY_KIND = {"class": 1.0, "function": 1.0, "method": 1.0, "type": 0.6, "constant": 0.6, "property": 0.6}
READY_MADE = 0.9  # A module's value that a call made is seldom plain data: a decorator, a default client.
DEPRECATED = 0.9  # It is never taught. But a model remembers a much used name, and must see that it is deprecated.
DEPTH = 0.25  # What people need first is imported from near the top: each further module costs this share.
ENOUGH_SIBLINGS, FURTHER_SIBLING = 8, 0.85
SAME_FEATURE = 0.5  # Files in one folder of tests count by their square root.

# Sphinx's directive also marks a single parameter or behaviour, so it counts only alone or with words for the whole.
_DEPRECATED = re.compile(
    r"\A\W*deprecated\b|^@deprecated\b|^\.\. deprecated:: *\S*+(?:\s*+(?:\Z|^\S)|\s+(?:use|will|this \w+ (?:is|will)))",
    re.I | re.M,
)

User = tuple[Origin, str]


class Standing(NamedTuple):
    score: float
    users: tuple[User, ...] = ()  # The files that use it.


def rank(library: Library, names: Names, uses: Mapping[User, set[str]]) -> dict[str, Standing]:
    """Each definition that can be taught, by path, most used first."""
    found = Receivers(library, names, uses)
    places = {user: place_of(*user) for user in uses}
    widest = log1p(max(map(len, found.holders.values()), default=1))
    retired = {each.file for each in library.definitions if each.kind == "module" and is_deprecated(each)}
    standings = {}
    for definition in (each for each in library.definitions if each.kind != "module"):
        users = tuple(sorted(found.users.get(definition.path, ())))
        score = _use([places[user] for user in users]) if users else 0
        score += EXPORTED * definition.exported + DOCUMENTED * bool(definition.doc)
        score += MEMBER_OF_USED_CLASS * log1p(len(found.holders.get(definition.owner, ()))) / widest
        is_object = definition.kind == "constant" and definition.returns and not definition.owner
        score *= (READY_MADE if is_object else BY_KIND[definition.kind]) / (
            1 + DEPTH * (definition.owner or definition.path).count(".")
        )
        if definition.file in retired or is_deprecated(definition):
            score *= DEPRECATED
        standings[definition.path] = Standing(round(score, 6), users)
    return _in_order(_varied(_in_order(standings), names))


def _in_order(standings: dict[str, Standing]) -> dict[str, Standing]:
    return dict(sorted(standings.items(), key=lambda item: -item[1].score))


def _varied(standings: dict[str, Standing], names: Names) -> dict[str, Standing]:
    """Twenty kinds of field teach less than eight of them and twelve other things."""
    siblings: Counter[str] = Counter()
    for path, (score, users) in standings.items():
        if (definition := names.by_path[path]).kind == "class" and definition.bases:
            *_, root = names.lineage(definition)
            siblings[root.path] += 1
            if siblings[root.path] > ENOUGH_SIBLINGS:
                standings[path] = Standing(score * FURTHER_SIBLING, users)
    return standings


def is_deprecated(definition: Definition) -> bool:
    return definition.deprecated or ("eprecated" in definition.doc and bool(_DEPRECATED.search(definition.doc)))


def place_of(origin: Origin, file: str) -> tuple[str, str]:
    """The kind of place, and the part of it: the hundred tests of one feature say less than tests of ten others."""
    if origin != "test":
        return origin, file
    return origin if holds_tests(file) else "program under test", "/".join(file.split("/")[:2])


def _use(places: list[tuple[str, str]]) -> float:
    totals: dict[str, float] = defaultdict(float)
    for (place, part), files in Counter(places).items():
        totals[place] += INTRODUCTORY if place == "doc" and is_introductory(part) else files**SAME_FEATURE
    return sum(PLACES[place] * log1p(total) for place, total in totals.items())
