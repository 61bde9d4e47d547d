"""Both wire formats against a real llama.cpp server. Opt in with DOCAGENT_TEST_SERVER=http://127.0.0.1:8080/v1."""

import os

import pytest

from docagent.model import connect
from docagent.model.protocol import Call, ContextOverflowError, Message
from docagent.settings import Options
from tests.model.samples import TOOLS

URL = os.environ.get("DOCAGENT_TEST_SERVER")
STORY = [Message("system", "You are helpful."), Message("user", "Write a long story about a lighthouse.")]

pytestmark = pytest.mark.skipif(not URL, reason="DOCAGENT_TEST_SERVER is not set")


@pytest.fixture
def model(tmp_path, wire):
    return connect(Options(tmp_path, base_url=URL, wire=wire))


def test_a_conversation_keeps_to_its_output_cap(model):
    first = model.complete(STORY, max_output=16, temperature=0)
    second = model.complete([*STORY, first.message, Message("user", "Go on.")], max_output=16, temperature=0)
    assert first.message.text and second.message.text
    assert first.cut_off
    assert first.usage.output == 16
    assert first.usage.input < second.usage.input
    assert not second.usage.estimated


def test_a_past_call_with_broken_arguments_is_accepted(model):
    past = [
        Message("assistant", calls=(Call("a1", "get_file", '{"path": "REA'),)),
        Message("tool", "Cut", call_id="a1"),
    ]
    story = [Message("user", "Write a long story about a lighthouse. " * 30)]
    assert model.complete([*story, *past], TOOLS, max_output=16).usage.input


def test_the_server_reports_an_overflow_that_our_count_misses(model):
    context = model.abilities().context
    numbers = "123" * (context // 2)  # One token in three here, where small models take a digit at a time.
    with pytest.raises(ContextOverflowError, match="HTTP 400") as raised:
        model.complete([Message("user", numbers)], max_output=16)
    assert raised.value.context == context
