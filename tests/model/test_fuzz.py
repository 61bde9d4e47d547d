"""Damaged replies end in a reply that can be used and sent back, or in a clean error. DOCAGENT_TEST_CASES scales it."""

import json
import os
import random
from contextlib import suppress
from dataclasses import replace

import httpx2
import pytest

from docagent.model import chat, responses
from docagent.model.calls import BadCall, arguments_of
from docagent.model.endpoint import configured_endpoint
from docagent.model.failures import Failure
from docagent.model.protocol import Request
from docagent.model.tidy import tidied
from docagent.model.transport import parse
from tests.model.samples import TOOLS, WRITE_FILE, answered
from tests.model.test_calls import ARGUMENTS, SHAPES
from tests.scripted import ToolCall, chat_reply, responses_reply, stream

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 1000))
REQUEST = Request("m", (), TOOLS, None, (), None, None)
SENT = httpx2.Request("POST", "http://localhost")
VALUES = [None, True, -1, 0, 10**30, 1.5, float("nan"), "", "error", "length", "\ud800", "429", [], {}, [{}], [[]], [1]]
VALUES += [{"text": "a", "type": "b"}, [{"text": "a", "index": 0}], {"message": None, "code": []}]
KEYS = ["error", "refusal", "reasoning", "reasoning_details", "function_call", "tool_calls", "content", "type", "echo"]
SNIPPETS = [*'{}[]",:\\\n', "\\u12", "\\ud800", "<think>", "</parameter>", "<function=a><parameter=b>", "9" * 5000]


def damaged_text(generator, text):
    for _ in range(generator.randrange(3)):
        start = generator.randint(0, len(text))
        end = generator.choice([start, start + 1, start + 20, len(text)])
        text = text[:start] + generator.choice(["", *SNIPPETS]) + text[end:]
    return text


def damaged(generator, value, rate):
    if generator.random() < rate:
        return generator.choice(VALUES)
    if isinstance(value, list):
        return [damaged(generator, item, rate) for item in value if generator.random() > rate]
    if isinstance(value, dict):
        extra = {generator.choice(KEYS): generator.choice(VALUES)} if generator.random() < rate * 5 else {}
        return {key: damaged(generator, item, rate) for key, item in value.items() if generator.random() > rate} | extra
    return value


def damaged_response(generator, build):
    text = damaged_text(generator, generator.choice(SHAPES) % ARGUMENTS)
    calls = {str(n): ToolCall("write_file", damaged_text(generator, ARGUMENTS)) for n in range(generator.randrange(3))}
    body, events = build(text, calls, (100, 10), generator.random() < 0.2)
    rate = generator.choice([0, 0.005, 0.02, 0.1])
    if generator.random() < 0.5:
        content, headers = json.dumps(damaged(generator, body, rate)), {}
    else:
        sent = stream([damaged(generator, event, rate) for event in events])
        content, headers = "".join(sent.body), sent.headers
    content = damaged_text(generator, content) if generator.random() < 0.2 else content
    return httpx2.Response(200, request=SENT, headers=headers, content=content.encode(errors="surrogatepass"))


def survives(wire, build, seed):
    try:
        reply = tidied(parse(wire, damaged_response(random.Random(seed), build)), REQUEST)
    except Failure as failure:
        assert len(str(failure.explained(configured_endpoint(None))).splitlines()) == 2
        return False
    written = [reply.message.text]
    for call in reply.message.calls:
        written += [call.name, call.arguments]
        with suppress(BadCall):
            written.append(arguments_of(call, WRITE_FILE)["content"])
    "".join(written).encode()
    json.dumps(wire.body(replace(REQUEST, messages=answered(reply)), set()))
    return True


@pytest.mark.parametrize(("wire", "build"), [(chat, chat_reply), (responses, responses_reply)])
def test_damaged_replies_give_only_clean_errors(wire, build):
    assert {survives(wire, build, seed) for seed in range(CASES)} == {True, False}
