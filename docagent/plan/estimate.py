"""What writing a tutorial from a reading is expected to cost."""

import os
from typing import NamedTuple

from docagent import cache
from docagent.model import model_name
from docagent.model.protocol import Usage
from docagent.plan.reading import Reading
from docagent.settings import DEFAULT_MODEL, Options

# A run is taken to be a draft, one repair and a closing turn. Each turn is sent everything before it.
_INSTRUCTIONS = 2_000
_REPLIES = (5_000, 3_000, 200)
_VERDICT = 600


class Estimate(NamedTuple):
    model: str
    input_tokens: int
    output_tokens: int
    dollars: float | None  # None where the model has no published price.


def estimate(reading: Reading, options: Options) -> Estimate:
    """With no model configured, it is for the default one."""
    server = options.base_url or os.environ.get("OPENAI_BASE_URL")
    model = model_name(options) or (None if server else DEFAULT_MODEL)
    turns, sent, cached = [], reading.tokens + _INSTRUCTIONS, 0
    for reply in _REPLIES:
        turns.append(Usage(input=sent, output=reply, cached=cached))
        sent, cached = sent + reply + _VERDICT, sent

    def priced() -> Estimate:
        from docagent.model.prices import cost

        costs = [dollars for turn in turns if (dollars := cost(model, turn, options.base_url)) is not None]
        total = round(sum(costs), 4) if costs else None
        return Estimate(model or "the server's model", sum(turn.input for turn in turns), sum(_REPLIES), total)

    return cache.remember(options.root, "estimate", (model, server, turns), priced)
