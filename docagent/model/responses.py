"""The Responses wire format, which OpenAI's current models need for tools. The server keeps no state."""

from collections.abc import Iterable
from dataclasses import asdict

from pydantic import BaseModel

from docagent.model.failures import Failure, Refusal
from docagent.model.protocol import Call, Message, Reply, Request
from docagent.model.wire import EMPTY_TURN, Json, Text, present, replayable, usage_in

PATH = "/responses"
REQUIRED = frozenset({"model", "input", "tools", "store"})

_SMALLEST_OUTPUT_CAP = 16


class _Part(BaseModel):
    text: Text = ""
    refusal: Text = ""


class _Item(BaseModel):
    type: str
    content: list[_Part] | None = None
    call_id: Text = ""
    name: Text = ""
    arguments: Text = ""
    encrypted_content: Text = ""


class _Incomplete(BaseModel):
    reason: Text = ""


class _Response(BaseModel):
    output: list[_Item]
    status: Text = ""
    incomplete_details: _Incomplete | None = None


def body(request: Request, without: set[str]) -> Json:
    fields = {
        "model": request.model,
        "input": [item for message in request.messages for item in _items(message)],
        # Left unsaid, `strict` would make every optional argument required.
        "tools": [{"type": "function", **asdict(tool), "strict": False} for tool in request.tools],
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "max_output_tokens": request.max_output and max(request.max_output, _SMALLEST_OUTPUT_CAP),
        "temperature": request.temperature,
        "reasoning": None if request.may_think else {"effort": "none"},
        "prompt_cache_key": request.cache_key,
        "stream": True,
    }
    return present(fields, without)


def _items(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
    if message.role != "assistant":
        return [{"role": message.role, "content": message.text}]
    if message.native and "type" in message.native[0]:
        return [_with_replayable_arguments(item) for item in message.native]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": replayable(call.arguments)}
        for call in message.calls
    ]
    said = {"type": "message", "role": "assistant", "content": message.text or EMPTY_TURN}
    return [said, *calls] if message.text or not calls else calls


def _with_replayable_arguments(item: Json) -> Json:
    arguments = item.get("arguments")
    return item | {"arguments": replayable(arguments)} if isinstance(arguments, str) else item


def assemble(events: Iterable[Json]) -> Json:
    finished = []
    ending = Failure("the reply stopped before its end")
    for event in events:
        match event:
            case {"type": "response.output_item.done", "item": item}:
                finished.append(item)
            case {"type": "response.failed", "response": dict(response)} if not response.get("error"):
                ending = Failure.reported(None)  # Azure gives the reason in the next event.
            case {"type": "response.completed" | "response.incomplete" | "response.failed", "response": dict(response)}:
                return response | {"output": response.get("output") or finished}
            case {"type": "error"}:
                raise Failure.reported(event)
    raise ending


def read(body: Json) -> Reply:
    if body.get("error") or body.get("status") == "failed":
        raise Failure.reported(body.get("error"))
    response = _Response.model_validate(body)
    parts = [part for item in response.output if item.type == "message" for part in item.content or ()]
    if refusal := "".join(part.refusal for part in parts):
        raise Refusal(refusal)
    if response.incomplete_details and response.incomplete_details.reason == "content_filter":
        raise Refusal("the provider's content filter stopped the reply")
    calls = [Call(item.call_id, item.name, item.arguments) for item in response.output if item.type == "function_call"]
    cut_off = response.status == "incomplete"
    native = body["output"] if not cut_off and _can_replay(response.output) else []
    message = Message("assistant", "".join(part.text for part in parts), tuple(calls), native=native)
    return Reply(message, usage_in(body), cut_off)


def _can_replay(items: list[_Item]) -> bool:
    """With nothing stored, reasoning is accepted back only in its encrypted form, and before what it led to."""
    reasoning = [item for item in items if item.type == "reasoning"]
    return bool(items) and all(item.encrypted_content for item in reasoning) and items[-1].type != "reasoning"
