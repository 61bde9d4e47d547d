"""Cuts a test suite that is too big to parse down to the tests of the most used names."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from docagent.languages.api import Definition

_MOST_CHARACTERS, _OPENING_CHARACTERS = 1_000_000, 8_000
_TEST_NAME = re.compile(r"^(?:class (\w*Test\w*)|(?:async )?def (test\w*))", re.MULTILINE)
_TOP_LEVEL = re.compile(r"(?<=\n\n)(?=@|class |def |async def )")
_METHOD = re.compile(r"(?<!:)\n\n {4}(?:@|def |async def )")


def excerpts(texts: Mapping[str, str], ranked: Sequence[Definition]) -> dict[str, str]:
    """Texts by path. Every line that is kept keeps its number."""
    if sum(map(len, texts.values())) <= _MOST_CHARACTERS:
        return dict(texts)
    ranks = {_stem(each.name): rank for rank, each in reversed(list(enumerate(ranked)))}

    def best_rank(path: str) -> int:
        names = [PurePosixPath(path).stem, *("".join(match) for match in _TEST_NAME.findall(texts[path]))]
        return min(ranks.get(_stem(name), len(ranked)) for name in names)

    kept, room = {}, _MOST_CHARACTERS
    for path in sorted(texts, key=best_rank):
        if room > 0:
            kept[path] = _excerpt(texts[path], ranks)
            room -= len(kept[path])
    return kept


def _excerpt(text: str, ranks: Mapping[str, int]) -> str:
    """The helpers, the first tests, and the opening of each test class that is named after a ranked name."""
    parts, tests_kept = [], 0
    for part in _TOP_LEVEL.split(text):
        end = len(part)
        if test := _TEST_NAME.search(part):
            later = _METHOD.search(part, _OPENING_CHARACTERS)
            is_wanted = tests_kept < _OPENING_CHARACTERS / 2 or _stem(test[1] or test[2]) in ranks
            end = 0 if not is_wanted else later.start() if later else end
            tests_kept += end
        parts.append(part[:end] + "\n" * part.count("\n", end))
    return "".join(parts)


def _stem(name: str) -> str:
    """`FormsTestCase`, `test_forms` and `Form` all give "form"."""
    return re.sub(r"test(case|s)?|_", "", name.lower()).removesuffix("s")
