import json
import time

import pytest

from docagent.errors import ModelError
from docagent.model import transport
from docagent.model.calls import BadCall, arguments_of
from docagent.model.protocol import Message, Usage
from tests.model.samples import ASK, GET_FILE, TOOLS, WRITE_FILE, answered
from tests.scripted import CutOff, Raw, ToolCall, call, chat_reply, responses_reply, stream


def deltas(*pieces, finish="stop"):
    events = [{"choices": [{"delta": piece}]} for piece in pieces]
    return stream([*events, {"choices": [{"finish_reason": finish}]}])


def piece(name=None, arguments=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def test_text_and_several_calls_arrive_and_are_answered(serve, wire):
    server, model = serve([["見ます", call("get_file", path="a"), call("get_file", path="b")], "Done."], wire=wire)
    reply = model.complete(ASK, TOOLS)
    assert reply.message.text == "見ます"
    assert [arguments_of(made, GET_FILE) for made in reply.message.calls] == [{"path": "a"}, {"path": "b"}]
    assert model.complete(answered(reply), TOOLS).message.text == "Done."
    assert json.dumps(server.requests[1]).count('"call_2"') == 2


def test_a_server_may_ignore_stream(serve, wire):
    body, _ = (chat_reply if wire == "chat" else responses_reply)("Hello.", {}, (30, 2))
    body["usage"]["prompt_tokens_details" if wire == "chat" else "input_tokens_details"] = {"cached_tokens": 20}
    reply = serve([Raw(body)], wire=wire)[1].complete(ASK)
    assert (reply.message.text, reply.usage) == ("Hello.", Usage(30, 2, cached=20))


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0}, {"prompt_tokens": -5}, {"prompt_tokens": "many"}, 7])
def test_missing_usage_is_estimated(serve, usage):
    reply = serve([Raw({"choices": [{"message": {"content": "Hello there."}}], "usage": usage})])[1].complete(ASK)
    assert reply.usage == Usage(input=7, output=3, estimated=True)


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("get_file", '{"path": "a"}', id="1", index=0), piece("get_file", '{"path": "b"}', id="2", index=0)],
        [piece("get_file", {"path": "a"}), piece("get_file", {"path": "b"})],
        [piece("get_file", index=0), piece("get_file", '{"path": "b"}', index=1), piece(None, '{"path":"a"}', index=0)],
        [
            piece("get_file", '{"path"', id="1", index=0),
            piece("get_file", ': "a"}', id="1", index=0),
            piece("get_file", '{"path": "b"}', id="2", index=1),
        ],
    ],
    ids=["one index", "no index or id", "interleaved", "name repeated"],
)
def test_calls_are_assembled_however_they_are_streamed(serve, pieces):
    calls = serve([deltas(*pieces)])[1].complete(ASK, TOOLS).message.calls
    assert [arguments_of(made, GET_FILE)["path"] for made in calls] == ["a", "b"]
    assert len({made.id for made in calls} - {""}) == 2


def test_provider_fields_are_echoed_back(serve):
    signature = {"google": {"thought_signature": "abc"}}
    first = deltas(
        {"reasoning_content": "Let me ", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "a"}]},
        {"reasoning_content": "look.", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "b"}]},
        {"reasoning_details": [{"type": "reasoning.encrypted", "index": 0, "data": "xyz"}]},
        piece("get_file", "{}", id="1", index=0),
        piece(index=0, extra_content=signature),
    )
    server, model = serve([first, "Done."])
    model.complete(answered(model.complete(ASK, TOOLS)), TOOLS)
    echoed = server.requests[1]["messages"][2]
    assert echoed["reasoning_content"] == "Let me look."
    assert [detail.get("text") or detail["data"] for detail in echoed["reasoning_details"]] == ["ab", "xyz"]
    assert echoed["tool_calls"][0]["extra_content"] == signature


def test_reasoning_that_is_not_encrypted_is_not_replayed(serve):
    body, _ = responses_reply("Hello.", {}, (9, 2))
    del body["output"][0]["encrypted_content"]
    server, model = serve([Raw(body), "Done."], wire="responses")
    model.complete(answered(model.complete(ASK)))
    assert server.requests[1]["input"][2:] == [{"type": "message", "role": "assistant", "content": "Hello."}]


@pytest.mark.parametrize(
    "reply",
    [
        ToolCall("write_file", '{"path": "t.md", "content": "# Ha'),
        CutOff(ToolCall("write_file", '{"path": "t.md", "content": "# Ha')),
        CutOff(call("write_file", path="t.md", content="# Ha")),
        'Here: {"name": "write_file", "arguments": {"path": "t.md", "content": "# Ha',
    ],
    ids=["finish reason stop", "finish reason length", "closed by the server", "in text"],
)
def test_cut_arguments_are_never_completed_and_do_not_spoil_the_next_request(serve, wire, reply):
    server, model = serve([reply, "Sorry."], wire=wire)
    first = model.complete(ASK, TOOLS)
    with pytest.raises(BadCall, match="cut_off"):
        arguments_of(first.message.calls[0], WRITE_FILE)
    model.complete(answered(first), TOOLS)
    sent = server.requests[1]
    replayed = sent["messages"][2]["tool_calls"][0]["function"] if wire == "chat" else sent["input"][-2]
    assert isinstance(json.loads(replayed["arguments"]), dict)


def test_a_reply_as_long_as_its_cap_was_cut_off_whatever_the_server_says(serve):
    _, model = serve([Raw(responses_reply("Once upon a", {}, (30, 16))[0])], wire="responses")
    assert model.complete(ASK, max_output=16).cut_off


def test_a_call_in_text_is_a_call_only_when_tools_were_offered(serve, wire):
    text = 'Sure!\n```json\n{"name": "get_file", "arguments": {"path": "a"}}\n```'
    _, model = serve([text, text], wire=wire)
    message = model.complete(ASK, TOOLS).message
    assert (message.text, [made.name for made in message.calls]) == ("", ["get_file"])
    assert model.complete(ASK).message.text == text


def test_an_empty_reply_is_returned_and_replayed_in_a_form_that_servers_accept(serve, wire):
    server, model = serve(["", "Hello."], wire=wire)
    reply = model.complete(ASK)
    assert reply.message.text == ""
    model.complete([*answered(reply), Message("user", "Go on.")])
    assert server.requests[1]["messages" if wire == "chat" else "input"][2]["content"]


def test_thoughts_and_text_past_a_stop_are_dropped(serve, wire):
    _, model = serve([CutOff("<think>Hm. END</think>\nprint(1)\nEND and more")], wire=wire)
    reply = model.complete(ASK, stop=["END"])
    assert (reply.message.text, reply.cut_off) == ("print(1)\n", False)


def test_odd_characters_survive_in_both_directions(serve):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "\u2028"}]
    _, model = serve([deltas({"content": "\ud83d"}, {"content": "\ude00"}, {"content": parts}, {"content": "\ud83d"})])
    assert model.complete([Message("user", "caf\udce9.py")]).message.text == "😀\u2028\ufffd"


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ("chat", {"choices": [{"message": {"refusal": "I cannot."}}]}),
        ("chat", {"choices": [{"message": {"content": "Half"}, "finish_reason": "content_filter"}]}),
        ("responses", {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}]}),
        ("responses", {"output": [], "status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
    ],
)
def test_a_refusal_ends_the_run_at_once(serve, wire, body):
    server, model = serve([Raw(body)], wire=wire)
    with pytest.raises(ModelError, match="declined"):
        model.complete(ASK)
    assert len(server.requests) == 1


def dripping(pause, count):
    for _ in range(count):
        yield {"choices": [{"delta": {"content": "x"}}]}
        time.sleep(pause)
    yield "[DONE]"


def test_a_slow_reply_may_take_longer_than_the_timeout(serve, monkeypatch):
    monkeypatch.setenv("DOCAGENT_TIMEOUT", "1")
    assert serve([stream(dripping(0.05, 25))])[1].complete(ASK).message.text == "x" * 25


def test_silence_is_a_failure_that_is_not_waited_for_twice(serve, monkeypatch):
    monkeypatch.setenv("DOCAGENT_TIMEOUT", "0.2")
    server, model = serve([stream(dripping(2, 1))])
    with pytest.raises(ModelError, match="DOCAGENT_TIMEOUT"):
        model.complete(ASK)
    assert len(server.requests) <= 1


def test_a_reply_without_end_is_stopped(serve, monkeypatch):
    monkeypatch.setattr(transport, "MOST_EVENTS", 100)
    with pytest.raises(ModelError, match="does not end"):
        serve([stream(dripping(0, 1000))])[1].complete(ASK)
