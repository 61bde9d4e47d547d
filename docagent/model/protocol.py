"""What writers need from a model, whichever wire format carries it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from docagent.errors import ModelError


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str  # As the model sent them: not always JSON.
    cut_off: bool = False  # The reply ran out here. Some servers close the JSON, so it may look whole.


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0
    cached: int = 0  # Part of `input`.
    estimated: bool = False  # The server reported none, so docagent counted.
    cache_written: int = 0  # Part of `input`, which some providers bill at a higher rate.


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # The call that a tool message answers.
    native: list[dict[str, Any]] = field(default_factory=list)  # The provider's own form, which it wants back.


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Message]
    tools: Sequence[Tool]
    max_output: int | None
    stop: Sequence[str]
    temperature: float | None
    cache_key: str | None
    may_think: bool = True


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage
    cut_off: bool = False


@dataclass(frozen=True)
class Abilities:
    """What the server says of itself, without a completion."""

    tools: bool = True
    context: int | None = None


class ContextOverflowError(ModelError):
    def __init__(self, message: str, context: int | None = None) -> None:
        super().__init__(message)
        self.context = context


class ToolsUnsupportedError(ModelError):
    """The server rejected `tools`, or dropped them from the prompt."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause.strip()}\nUse --writer guided, or a model that can call tools.")


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def abilities(self) -> Abilities: ...

    def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool] = (),
        *,
        max_output: int | None = None,
        stop: Sequence[str] = (),
        temperature: float | None = None,
    ) -> Reply:
        """`stop` and `temperature` are hints for small models; a server that rejects them is asked without.

        A call that the model wrote as text comes back as a call, like any other.
        """
