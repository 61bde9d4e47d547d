"""Ranks a library's API by how its own README, documentation, examples and tests use it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log1p
from typing import NamedTuple

from docagent.languages.api import Definition, Library, Origin
from docagent.survey.names import Names
from docagent.survey.pages import is_introductory

# Each origin's count of files is damped and then weighted, so that thousands of tests do not drown one README.
WEIGHTS: dict[Origin, float] = {"readme": 2.0, "example": 1.0, "doc": 1.0, "docstring": 0.5, "test": 1.0}
INTRODUCTORY = 4.0  # What a quickstart counts for, in ordinary pages.
EXPORTED = 0.5
DOCUMENTED = 0.4
MEMBER_OF_USED_CLASS = 0.6
EVERYDAY = 0.25  # The share of calls like `.get(` or `.format(` that are taken to be the library's.
BY_KIND = {"class": 1.0, "function": 1.0, "method": 1.0, "type": 0.6, "constant": 0.7, "property": 0.6}
INCIDENTAL = 0.7  # For errors, test helpers and a class's constants, which a newcomer seldom writes.
DEPRECATED = 0.4
CROWDING = 0.08  # Each name chosen from a module or class makes the next from it less urgent.

_INCIDENTAL = re.compile(r"(?:Error|Exception|Warning)$|/(?:test|testing|exceptions|compat)[./]")
# Sphinx's directive also marks a single parameter, which it then names.
_DEPRECATED = re.compile(
    r"\A\W*deprecated\b|^\.\. deprecated::(?!.*(?:\n+ .*)*?(?:``|\*|parameter|argument))", re.I | re.M
)

User = tuple[Origin, str]
Users = Mapping[str, set[User]]


class Standing(NamedTuple):
    score: float
    users: tuple[User, ...] = ()  # The files that use it.


def rank(library: Library, names: Names, uses: Mapping[User, set[str]]) -> dict[str, Standing]:
    """Each definition that can be taught, by path, most used first."""
    certain: dict[str, set[User]] = defaultdict(set)
    loose: dict[str, set[User]] = defaultdict(set)
    for user, used in uses.items():
        for meaning in names.meanings(used):
            for definition in meaning.certain:
                certain[definition.path].add(user)
            if meaning.member:
                loose[meaning.member].add(user)
    reach = _reach(names, certain, loose)
    likely = _likely_users(names, loose, reach)
    widest = log1p(max(map(len, reach.values()), default=1))
    retired = {each.file for each in library.definitions if each.kind == "module" and _is_deprecated(each)}
    scored = []
    for definition in library.definitions:
        if definition.kind != "module":
            share = EVERYDAY if definition.name in library.everyday else 1.0
            users = dict.fromkeys(likely.get(definition.path, ()), share)
            users |= dict.fromkeys(certain.get(definition.path, ()), 1.0)
            prominence = log1p(len(reach.get(definition.owner, ()))) / widest
            score = _score(definition, users, prominence)
            score *= DEPRECATED if definition.file in retired or _is_deprecated(definition) else 1
            scored.append((score, definition, tuple(sorted(users))))
    return _spread(scored)


def _score(definition: Definition, users: dict[User, float], prominence: float) -> float:
    score = EXPORTED * definition.exported + DOCUMENTED * bool(definition.doc)
    if users:
        totals = dict.fromkeys(WEIGHTS, 0.0)
        for (origin, file), share in users.items():
            totals[origin] += share * (INTRODUCTORY if origin == "doc" and is_introductory(file) else 1)
        score += sum(WEIGHTS[origin] * log1p(total) for origin, total in totals.items())
    score += MEMBER_OF_USED_CLASS * prominence * (1 if users else 0.3)
    is_class_constant = definition.owner and definition.kind == "constant"
    if is_class_constant or (users and any(map(_INCIDENTAL.search, (definition.path, definition.file)))):
        score *= INCIDENTAL
    return score * BY_KIND[definition.kind]


def _is_deprecated(definition: Definition) -> bool:
    return "eprecated" in definition.doc and bool(_DEPRECATED.search(definition.doc))


def _spread(scored: list[tuple[float, Definition, tuple[User, ...]]]) -> dict[str, Standing]:
    """Twenty kinds of field teach less than five of them and fifteen other things."""
    chosen: Counter[tuple[str, str]] = Counter()
    standings = {}
    for score, definition, users in sorted(scored, key=lambda item: -item[0]):
        family = (definition.path.rpartition(".")[0], definition.kind)
        standings[definition.path] = Standing(round(score / (1 + CROWDING * log1p(chosen[family])), 6), users)
        chosen[family] += 1
    return dict(sorted(standings.items(), key=lambda item: -item[1].score))


def _reach(names: Names, certain: Users, loose: Users) -> dict[str, set[User]]:
    """The files that probably hold an instance of each class.

    They use it, a subclass, a function that returns it, or a method that no other class has.
    """
    reach: dict[str, set[User]] = defaultdict(set)
    for path, users in certain.items():
        definition = names.by_path[path]
        for holder in (definition, *returned_by(definition, names)):
            if holder.kind in ("class", "type", "constant"):
                for each in names.lineage(holder):
                    reach[each.path] |= users
    for name, users in loose.items():
        if len(members := _callable_members(names, name)) == 1 and "_" in name:
            reach[members[0].owner] |= users
    return reach


def _likely_users(names: Names, loose: Users, reach: Users) -> dict[str, set[User]]:
    """`thing.save()` names no class. It goes to the class that most callers hold, unless a file holds another."""
    likely: dict[str, set[User]] = defaultdict(set)
    for name, users in loose.items():
        members = _callable_members(names, name)
        holding = {member.path: users.intersection(reach.get(member.owner, ())) for member in members}
        members.sort(key=lambda each: -(len(holding[each.path]) + 1) * (2 if each.doc else 1))
        unexplained = set(users)
        for member in members:
            likely[member.path] |= holding[member.path] & unexplained
            unexplained -= holding[member.path]
        if members:
            likely[members[0].path] |= unexplained
    return likely


def _callable_members(names: Names, name: str) -> list[Definition]:
    return [member for member in names.named(name, members=True) if member.kind != "constant"]


def returned_by(definition: Definition, names: Names) -> list[Definition]:
    result = definition.signature.rpartition(")")[2] if definition.kind in ("function", "method") else ""
    found = (each for word in re.findall(r"\w+", result) for each in names.named(word, members=False))
    return [each for each in found if each.kind in ("class", "type")]
