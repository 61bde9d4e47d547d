"""How the `teach` and `avoid` settings, and a topic, change the ranking."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from math import log, sqrt
from typing import TYPE_CHECKING

from docagent.languages.api import Definition
from docagent.survey.names import unique

if TYPE_CHECKING:
    from docagent.survey.findings import Survey

# How surely a topic's word in each place marks a definition as part of that topic.
_IN_NAME, _IN_PATH, _IN_SUMMARY, _IN_USERS = 1.0, 0.6, 0.4, 0.6
_TOPIC_BOOST = 2.0  # Small enough that what every page needs to get started stays near the top.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][a-z]*")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ators?|at(?:e|es|ed|ing)|ings?|ers?|ies|e[ds]?|(?<!s)s|y)$")
_FILLER = "a an and for from how in into of on or own the to use using with work working write writing your"


@lru_cache(maxsize=8192)
def stems(text: str) -> frozenset[str]:
    """Words without their endings, so that "validating" finds `validate` and `Validator`."""
    return frozenset(re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word.lower())) for word in _WORD.findall(text))


def mentions(text: str, topic: Iterable[str]) -> bool:
    """Whether the text has a word of the topic, or its short form, as `auth` is of "authentication"."""
    return any(word == each or (len(each) > 3 and word.startswith(each)) for word in topic for each in stems(text))


def topic_words(topic: str, library: str) -> frozenset[str]:
    return stems(topic) - stems(_FILLER) - stems(library)


def matching(survey: "Survey", setting: str) -> list[Definition]:
    """Everything that a pattern matches, or that bears a name, the most used first."""
    if "*" in setting:
        return [each for each in survey.library.definitions if fnmatchcase(f".{each.path}", f"*.{setting}")]
    found = survey.resolve(setting)
    if not found:
        near = ", ".join(each.path for each in survey.nearest(setting))
        message = f"The settings name `{setting}`, which is not in the public API."
        logging.getLogger(__name__).warning("%s", f"{message} Nearest: {near}." if near else message)
    return found


def asked_for(survey: "Survey", teach: tuple[str, ...]) -> list[Definition]:
    return unique(each for name in teach for each in matching(survey, name)[: None if "*" in name else 1])


def without(survey: "Survey", ranked: list[Definition], avoid: tuple[str, ...]) -> list[Definition]:
    paths = tuple(f"{each.path}." for name in avoid for each in matching(survey, name))
    # An avoided module takes with it what it defines, wherever that is re-exported.
    files = {each.file for name in avoid for each in survey.resolve(name) if each.kind == "module"}
    return [each for each in ranked if not f"{each.path}.".startswith(paths) and each.file not in files]


def for_topic(survey: "Survey", ranked: list[Definition]) -> list[Definition]:
    """A rare word of the topic says more than one that half the library has."""
    closeness = {each.path: {word: _closeness(survey, each, word) for word in survey.topic} for each in ranked}
    bearers = Counter(word for words in closeness.values() for word, value in words.items() if value)
    if not bearers:
        logging.getLogger(__name__).warning("Nothing in the library has a word of the topic. The reading is general.")
        return ranked
    rarity = {word: log(1 + len(ranked) / count) for word, count in bearers.items()}
    fit = {path: sum(words[word] * rarity[word] for word in rarity) for path, words in closeness.items()}
    best = max(fit.values())
    return sorted(ranked, key=lambda each: -sqrt(survey.score(each)) * (1 + _TOPIC_BOOST * fit[each.path] / best))


def _closeness(survey: "Survey", definition: Definition, word: str) -> float:
    users = [re.sub(r"\btests?(?:\b|_)", "", file) for _, file in survey.users(definition)]
    places = {
        _IN_SUMMARY: definition.doc[:200].partition("\n\n")[0],
        _IN_PATH: f"{definition.owner} {definition.file}",
        _IN_NAME: definition.name,
    }
    own = max((weight for weight, text in places.items() if mentions(text, [word])), default=0)
    return own + _IN_USERS * sum(mentions(file, [word]) for file in users) / max(len(users), 1)
