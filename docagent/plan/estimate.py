"""What writing a tutorial from a reading is expected to cost."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from docagent import cache
from docagent.languages.background import in_background
from docagent.model import model_name
from docagent.plan.reading import Reading
from docagent.settings import DEFAULT_MODEL, Options


class _Turn(NamedTuple):
    """In tokens."""

    written: int  # It stays in the conversation, and so does the answer.
    answer: int


# A run is taken to be two rounds of experiments, the page and a repair; then a review, the revision and a repair.
_BRIEF = 1_400
_THINKING = 1_000  # On each call. It is billed as output.
_EXPERIMENTS, _PAGE, _REPAIR = _Turn(1_200, 1_200), _Turn(3_500, 600), _Turn(900, 200)
_REVIEW = 700


class Rates(NamedTuple):
    model: str
    per_token: tuple[float, ...]  # Dollars for input, cached input and output. Empty with no published price.


class Estimate(NamedTuple):
    model: str
    input_tokens: int
    output_tokens: int
    dollars: float | None


def estimate(reading: Reading, options: Options, known: Rates | None = None) -> Estimate:
    model, per_token = known or _rates(options)
    turns = [_EXPERIMENTS, _EXPERIMENTS, _PAGE, _REPAIR]
    if options.review:
        turns[-1:] = [_Turn(_REPAIR.written, _REPAIR.answer + _REVIEW), _PAGE, _REPAIR]
    # Each turn is sent everything before it, so a cache covers all but one conversation's worth.
    *cached, uncached = accumulate(map(sum, turns[:-1]), initial=reading.tokens + _BRIEF)
    output = sum(turn.written + _THINKING for turn in turns)
    if options.review:
        uncached, output = uncached + _PAGE.written, output + _REVIEW + _THINKING
    dollars = sum(amount * rate for amount, rate in zip((uncached, sum(cached), output), per_token, strict=False))
    return Estimate(model, uncached + sum(cached), output, round(dollars, 4) if per_token else None)


@contextmanager
def pricing(options: Options) -> Iterator[Callable[[], Rates]]:
    """The price table is slow to load, so it loads while the caller works, and once for all repositories."""
    entry = (Path(__file__), "rates", (model_name(options), _server(options), options.budget))
    if known := cache.load(*entry):
        yield lambda: known
    else:
        with in_background(lambda: cache.remember(*entry, lambda: _rates(options)), niceness=10) as rates:
            yield rates


def _rates(options: Options) -> Rates:
    """Prices at about the budget's length. With no model configured, they are the default one's."""
    from docagent.model.prices import cost
    from docagent.model.protocol import Usage

    model, size = model_name(options) or (None if _server(options) else DEFAULT_MODEL), options.budget
    samples = (Usage(input=size), Usage(input=size, cached=size), Usage(output=size))
    costs = [cost(model, usage, options.base_url) for usage in samples]
    return Rates(model or "the server's model", tuple(each / size for each in costs if each is not None))


def _server(options: Options) -> str | None:
    return options.base_url or os.environ.get("OPENAI_BASE_URL")
