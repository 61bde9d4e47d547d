"""Every model call goes through here, to be capped, counted and recorded."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from docagent.errors import ModelError
from docagent.model import accounting, prices
from docagent.model.protocol import ContextOverflowError, Message, Model, Reply, Tool, Usage
from docagent.settings import Options
from docagent.update.transcript import Transcript
from docagent.wording import counted

LONGEST_REPLY = 32_000
SHORTEST_USEFUL_REPLY = 300
TOKENS_AROUND_A_MESSAGE = 8


class CapReachedError(ModelError):
    """The run may spend no more. What has passed so far still counts."""


@dataclass(frozen=True)
class Spend:
    model: str
    calls: int
    usage: Usage
    cost: float | None  # In dollars, where the model has a published price.

    def __str__(self) -> str:
        about = "about " if self.usage.estimated else ""
        cached = f" ({self.usage.cached:,} cached)" if self.usage.cached else ""
        price = "price unknown" if self.cost is None else f"about ${self.cost:.2f}"
        return (
            f"{counted(self.calls, 'call')} to {self.model}: "
            f"{about}{self.usage.input:,} tokens in{cached}, {self.usage.output:,} out, {price}"
        )


class Meter:
    def __init__(self, model: Model, options: Options, transcript: Transcript) -> None:
        self.model = model
        self.context: int | None = None
        self._options = options
        self._transcript = transcript
        self._usages: list[Usage] = []
        self._recorded: list[Message] = []

    @property
    def spend(self) -> Spend:
        costs = [prices.cost(self.model.name, usage, self._options.base_url) for usage in self._usages]
        total = Usage(
            input=sum(usage.input for usage in self._usages),
            output=sum(usage.output for usage in self._usages),
            cached=sum(usage.cached for usage in self._usages),
            cache_written=sum(usage.cache_written for usage in self._usages),
            estimated=any(usage.estimated for usage in self._usages),
        )
        return Spend(self.model.name, len(costs), total, None if None in costs else sum(filter(None, costs)))

    def ask(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, max_output: int = LONGEST_REPLY, **hints: Any
    ) -> Reply:
        max_output = min(max_output, self.require_room(messages, tools, reply=min(max_output, SHORTEST_USEFUL_REPLY)))
        new = [message for message in messages if not any(message is old for old in self._recorded)]
        self._transcript.record("request", messages=list(map(_plain, new)), tools=[tool.name for tool in tools])
        reply = self.model.complete(messages, tools, max_output=max_output, **hints)
        self._transcript.record("reply", **_plain(reply.message), usage=asdict(reply.usage), cut_off=reply.cut_off)
        self._recorded += [*new, reply.message]
        self._usages.append(reply.usage)
        return reply

    def require_room(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, reply: int, before: int = 0
    ) -> int:
        """The longest reply that the caps allow, if `before` more tokens are spent first. Raises below `reply`."""
        prompt = accounting.size(messages, tools) + TOKENS_AROUND_A_MESSAGE * len(messages)
        spent = before + sum(usage.input + usage.output for usage in self._usages)
        room = self._options.max_tokens - spent - prompt
        if room < reply:
            raise CapReachedError(
                f"The next call would pass --max-tokens {self._options.max_tokens:,}. Raise it to go on."
            )
        if self.context:
            # Other tokenizers take up to a quarter more tokens for source code.
            room = min(room, self.context - prompt * 5 // 4)
            if room < reply:
                raise ContextOverflowError(
                    f"The prompt does not fit the server's context of {self.context:,} tokens. Give it a larger one.",
                    self.context,
                )
        return room


def _plain(message: Message) -> dict[str, object]:
    return {name: value for name, value in asdict(message).items() if name != "native"}
