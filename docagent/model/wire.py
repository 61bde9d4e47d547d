"""What the wire formats have in common."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, Protocol

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, NonNegativeInt, ValidationError

from docagent.model.protocol import Reply, Request, Usage

Json = dict[str, Any]

# Some servers send arguments as an object, or as null, where the format has a string.
Text = Annotated[str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, dict) else value or "")]

# Servers reject an assistant turn that holds nothing, and many also reject two user turns in a row.
EMPTY_TURN = "..."


class WireFormat(Protocol):
    PATH: str
    REQUIRED: frozenset[str]  # The fields that are sent even if the server complains of them.

    def body(self, request: Request, without: set[str]) -> Json:
        """`without` holds what the server has rejected, by the names that its complaints use."""

    def assemble(self, events: Iterable[Json]) -> Json:
        """The body that the server would have sent had it not streamed. `{"type": "done"}` stands for [DONE]."""

    def read(self, body: Json) -> Reply: ...


def _count(*paths: tuple[str, ...]) -> Any:
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*path) for path in paths)))


class _Usage(BaseModel):
    input: NonNegativeInt | None = _count(("prompt_tokens",), ("input_tokens",))
    output: NonNegativeInt | None = _count(("completion_tokens",), ("output_tokens",))
    cached: NonNegativeInt | None = _count(
        ("prompt_tokens_details", "cached_tokens"), ("input_tokens_details", "cached_tokens")
    )
    cache_written: NonNegativeInt | None = _count(
        ("prompt_tokens_details", "cache_write_tokens"), ("input_tokens_details", "cache_write_tokens")
    )


def usage_in(body: Json) -> Usage:
    """Zeros stand for figures that are missing or make no sense."""
    try:
        return Usage(**_Usage.model_validate(body.get("usage")).model_dump(exclude_none=True))
    except ValidationError:
        return Usage()


def replayable(arguments: str) -> str:
    """Servers parse past calls to fill their chat template, and fail the request if one is not a JSON object."""
    try:
        value = json.loads(arguments, strict=False)
    except (ValueError, RecursionError):
        return "{}"
    if not isinstance(value, dict):
        return "{}"
    return arguments if arguments.isprintable() else json.dumps(value, ensure_ascii=False)


def present(fields: Json, without: set[str]) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, []) and name not in without}
