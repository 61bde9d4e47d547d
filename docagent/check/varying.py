"""Output that varies. What differs between two runs may differ on the page, and the rest must match."""

import re
import time
from collections.abc import Iterator
from difflib import SequenceMatcher

from docagent.check import output

_TIME = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_TOKEN = re.compile(rf"\d{{4}}[-/]\d\d[-/]\d\d(?:[T ]{_TIME})?|{_TIME}|\w+(?:(?<=[\da-f])-\w+|(?<=\d)\.\d+)*|\s+|.")
_IN_ANY_VALUE = frozenset(".:+-/=")
_RECENT_MINUTES = 5
# "1 passed in 0.02s", Node's "(1.2ms)" and "duration_ms 41.5", and an HTTP response's date.
_PLAINLY_VARIES = re.compile(r"(?im)(?:\bin |\()\d+\.\d+ ?m?s\b|\bduration_ms:? [\d.]+|^date: \w{3}, .* GMT\s*$")

Item = str | frozenset[str]  # A character, or a stretch that varies: letters, digits and these signs.


def shows_the_time(printed: str) -> bool:
    """A database or a compiled program reads a clock that the second run cannot move."""
    return bool(output.ADDRESS.search(printed)) or any(map(_is_now, _TOKEN.findall(printed) if ":" in printed else ()))


def surprising_part(printed: str) -> str:
    """Without what no reader expects to match, which needs no note."""
    return _PLAINLY_VARIES.sub("", printed)


def fits(shown: str, printed: str, again: str, *, loose: bool) -> bool:
    if output.has_other_strings(shown, printed):
        return False
    items: list[Item] = []
    for piece in _pieces(printed.strip(), again.strip()):
        items += [piece] if isinstance(piece, frozenset) else output.squeezed(piece) if loose else piece
    if loose:
        return any(_matches(output.squeezed(text).split(output.GAP), items) for text in output.readings(shown))
    return _matches(output.pieces_of(shown.strip()), items)


def _is_now(token: str) -> bool:
    minutes = (time.strftime("%H:%M:", time.gmtime(time.time() - 60 * back)) for back in range(_RECENT_MINUTES))
    is_today = not re.match(r"\d{4}", token) or token.replace("/", "-").startswith(time.strftime("%F", time.gmtime()))
    return ":" in token and is_today and any(re.search(rf"(?<![:\d]){minute}\d\d", token) for minute in minutes)


def _pieces(first: str, second: str) -> Iterator[Item]:
    ours, theirs = _TOKEN.findall(first), _TOKEN.findall(second)
    pairs = list(zip(ours, theirs, strict=False))
    if len(ours) != len(theirs):
        pairs = []
        for change, start, end, other_start, other_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
            if change == "equal":
                pairs += zip(ours[start:end], ours[start:end], strict=True)
            else:
                pairs.append(("".join(ours[start:end]), "".join(theirs[other_start:other_end])))
    steady = ""
    for token, other in pairs:
        if token == other and not (output.ADDRESS.fullmatch(token) or _is_now(token)):
            steady += token
        else:
            yield from (steady, _IN_ANY_VALUE.union(token, other))
            steady = ""
    yield steady


def _matches(pieces: list[str], items: list[Item]) -> bool:
    """Follows every place in the run that the page's text could have reached. A gap may skip any part of the run."""
    places = _past_varying({0}, items)
    for number, piece in enumerate(pieces):
        if number and places:
            places = set(range(min(places), len(items) + 1))
        for character in piece:
            after = set()
            for place in places - {len(items)}:
                item = items[place]
                if item == character:
                    after.add(place + 1)
                elif isinstance(item, frozenset) and (character.isalnum() or character == "_" or character in item):
                    after.add(place)
            places = _past_varying(after, items)
    return len(items) in places


def _past_varying(places: set[int], items: list[Item]) -> set[int]:
    reached = set(places)
    for place in places:
        while place < len(items) and isinstance(items[place], frozenset):
            reached.add(place := place + 1)
    return reached
