"""The Chat Completions wire format, which nearly every compatible server speaks."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from secrets import token_hex

from pydantic import BaseModel, ConfigDict, Field

from docagent.model.failures import Failure, Refusal
from docagent.model.protocol import Call, Message, Reply, Request
from docagent.model.wire import EMPTY_TURN, Json, Text, present, replayable, usage_in

PATH = "/chat/completions"
REQUIRED = frozenset({"model", "messages", "tools"})

_STREAMED_IN_PIECES = {"reasoning", "reasoning_content", "text", "summary", "thinking"}


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Function(BaseModel):
    name: Text = ""
    arguments: Text = ""


class _ToolCall(_Open):
    index: int | None = None
    id: Text = ""
    type: Text = ""
    function: _Function = Field(default_factory=_Function)


class _Part(BaseModel):
    text: Text = ""


class _Message(_Open):
    role: Text = ""
    content: str | list[_Part] | None = None
    refusal: Text = ""
    tool_calls: list[_ToolCall] | None = None
    function_call: _Function | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""

    @property
    def calls(self) -> list[_ToolCall]:
        return self.tool_calls or ([_ToolCall(function=self.function_call)] if self.function_call else [])


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: object = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None


def body(request: Request, without: set[str]) -> Json:
    messages = _system_as_user(request.messages) if "system" in without else request.messages
    # Ollama ignores max_completion_tokens, and newer OpenAI models reject max_tokens.
    cap = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
    fields = {
        "model": request.model,
        "messages": [_message(message, without) for message in messages],
        "tools": [{"type": "function", "function": asdict(tool)} for tool in request.tools],
        cap: request.max_output,
        "stop": list(request.stop),
        "temperature": request.temperature,
        # Ollama and OpenAI go by the first of these, llama.cpp and vLLM by the second.
        "reasoning_effort": None if request.may_think else "none",
        "chat_template_kwargs": None if request.may_think else {"enable_thinking": False},
        "prompt_cache_key": request.cache_key,
        "stream": True,
        "stream_options": None if "stream" in without else {"include_usage": True},
    }
    return present(fields, without)


def _system_as_user(messages: Sequence[Message]) -> Sequence[Message]:
    match messages:
        case [Message(role="system") as system, Message(role="user") as user, *rest]:
            return [replace(user, text=f"{system.text}\n\n{user.text}"), *rest]
    return messages


def _message(message: Message, without: set[str]) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if message.role != "assistant":
        return {"role": message.role, "content": message.text}
    extras = {item.get("call_id"): present(item["echo"], without) for item in message.native if "echo" in item}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": replayable(call.arguments)}}
        | extras.get(call.id, {})
        for call in message.calls
    ]
    said: Json = (
        {"content": message.text or None, "tool_calls": calls} if calls else {"content": message.text or EMPTY_TURN}
    )
    return {"role": "assistant"} | said | extras.get(None, {})


def assemble(events: Iterable[Json]) -> Json:
    texts: list[str] = []
    calls: list[_ToolCall] = []
    extras: Json = {}
    refusal, finish_reason, usage = "", None, None
    for event in events:
        if event.get("type") == "done":
            finish_reason = finish_reason or ("stop" if any(texts) or calls else None)
            break
        usage = event.get("usage") or usage
        choice = _choice(event)
        finish_reason = choice.finish_reason or finish_reason
        delta = choice.delta or choice.message or _Message()
        texts.append(delta.text)
        refusal += delta.refusal
        _merge(extras, delta.model_extra or {})
        for piece in delta.calls:
            _add_piece(calls, piece)
    if finish_reason is None:
        raise Failure("the reply stopped before its end")
    message = extras | {"content": "".join(texts), "refusal": refusal, "tool_calls": calls}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _add_piece(calls: list[_ToolCall], piece: _ToolCall) -> None:
    """Some servers give every call the same index, or none. A new id or a new name then starts a new call."""
    call = next((call for call in reversed(calls) if piece.index in (None, call.index)), None)
    named_again = call and call.function.name and piece.function.name
    if call is None or (named_again and (piece.id != call.id if piece.id else piece.index is None)):
        calls.append(piece)
        return
    call.id = call.id or piece.id
    call.function.name = call.function.name or piece.function.name
    call.function.arguments += piece.function.arguments
    _merge(call.model_extra if call.model_extra is not None else {}, piece.model_extra or {})


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        match whole.get(key), value:
            case str(start), str() if key in _STREAMED_IN_PIECES:
                whole[key] = start + value
            case dict(start), dict():
                _merge(start, value)
            case [*_, dict(last)], [dict(first), *rest] if _continues(last, first):
                _merge(last, first)
                whole[key] += rest
            case list(start), list():
                start += value
            case _ if value or (key not in whole and value is not None):
                whole[key] = value


def _continues(last: Json, first: Json) -> bool:
    same_block = all(last.get(key) == first.get(key) for key in ("type", "index"))
    return same_block and not _STREAMED_IN_PIECES.isdisjoint(last)


def read(body: Json) -> Reply:
    choice = _choice(body)
    if choice.finish_reason == "content_filter":
        raise Refusal("the provider's content filter stopped the reply")
    if choice.message is None:
        raise Failure("the reply holds no message")
    if choice.message.refusal:
        raise Refusal(choice.message.refusal)
    calls = []
    native: list[Json] = [{"echo": _echo(choice.message)}]
    for sent in choice.message.calls:
        calls.append(Call(sent.id or token_hex(5)[:9], sent.function.name, sent.function.arguments))
        native.append({"call_id": calls[-1].id, "echo": _echo(sent)})
    message = Message("assistant", choice.message.text, tuple(calls), native=[item for item in native if item["echo"]])
    return Reply(message, usage_in(body), cut_off=choice.finish_reason in ("length", "model_length", "max_tokens"))


def _echo(part: _Open) -> Json:
    """Fields of the provider's own, such as thoughts and signatures: some reject the next turn without them."""
    return {key: value for key, value in (part.model_extra or {}).items() if value and key != "annotations"}


def _choice(body: Json) -> _Choice:
    choice = (_Completion.model_validate(body).choices or [_Choice()])[0]
    if choice.error or choice.finish_reason == "error":
        raise Failure.reported(choice.error)
    return choice
