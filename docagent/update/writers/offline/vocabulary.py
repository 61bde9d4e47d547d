"""Tells an everyday use of a library from a test of one of its corners, by how rare the words in it are."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable

# Members and named arguments: what the library offers, as opposed to what the author of a test made up.
_TERM = re.compile(r"\.([A-Za-z_]\w+)|\b([A-Za-z_]\w+)=(?!=)")
_EVERYDAY_TERMS = 15


class Vocabulary:
    def __init__(self, tests: Iterable[str], documented: Iterable[str]) -> None:
        self._counts = Counter(term for text in tests for term in _terms(text))
        self._taught = {term for text in documented for term in _terms(text)}
        self._everyday = min((count for _, count in self._counts.most_common(_EVERYDAY_TERMS)), default=1)

    def oddness(self, code: str, excused: Collection[str]) -> float:
        """Each term adds up to one: nothing if it is in everyday use or in the docs, one if thirty times rarer."""
        terms = sorted(set(_terms(code)) - self._taught - set(excused))
        rarities = (math.log(self._everyday / max(1, self._counts[term]), 30) for term in terms)
        return sum(min(1, max(0, rarity)) for rarity in rarities)


def _terms(text: str) -> list[str]:
    return [member or argument for member, argument in _TERM.findall(text)]
