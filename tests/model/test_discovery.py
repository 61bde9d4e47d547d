import pytest

from docagent.errors import ModelError
from docagent.model.protocol import Abilities, ContextOverflowError, Message, ToolsUnsupportedError
from tests.model.samples import ASK, TOOLS
from tests.scripted import CutOff, Raw, chat_reply, failure

LONG = [Message("user", "word " * 6000)]
LOADED = {"models": [{"name": "other", "context_length": 9}, {"name": "scripted:latest", "context_length": 4096}]}


def llama_cpp(**props):
    return {"/props": {"default_generation_settings": {"n_ctx": 8192}, **props}}


def reporting(read, written=2):
    return Raw(chat_reply("Hello, said the model.", {}, (read, written))[0])


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (llama_cpp(chat_template_caps={"supports_tools": False}), Abilities(False, 8192)),
        (llama_cpp(), Abilities(True, 8192)),
        ({"/api/ps": LOADED, "/api/show": {"capabilities": ["completion", "tools"]}}, Abilities(True, 4096)),
        (
            {"/api/ps": {"models": []}, "/api/show": {"capabilities": ["completion"], "parameters": "num_ctx  16384"}},
            Abilities(False, 16384),
        ),
        ({"/api/ps": {"models": []}, "/api/show": {"model_info": {"llama.context_length": 131072}}}, Abilities()),
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 32768}]}}, Abilities(True, 32768)),
        ({"/v1/models": {"data": [{"id": "other", "max_model_len": 32768}]}}, Abilities()),
        ({"/props": Raw("<html>"), "/api/ps": Raw(None), "/v1/models": failure(500)}, Abilities()),
        ({"/props": {"default_generation_settings": {"n_ctx": "big"}, "chat_template_caps": 1}}, Abilities()),
    ],
)
def test_abilities_come_from_the_server_once_and_without_a_completion(serve, pages, expected):
    server, model = serve(pages=pages)
    assert model.abilities() == expected
    visits = len(server.visits)
    model.abilities()
    assert (len(server.visits), server.requests) == (visits, [])


def test_a_prompt_beyond_a_known_context_is_not_sent(serve):
    server, model = serve(pages={"/api/ps": LOADED})
    with pytest.raises(ContextOverflowError) as raised:
        model.complete(LONG)
    assert (raised.value.context, server.requests) == (4096, [])


def test_ollamas_context_is_learnt_once_it_has_loaded_the_model(serve):
    server, model = serve([reporting(20)], pages={"/api/ps": lambda: LOADED if server.requests else {"models": []}})
    with pytest.raises(ContextOverflowError):
        model.complete(LONG)
    assert model.abilities().context == 4096


def test_a_server_that_was_still_loading_is_asked_again(serve):
    props = llama_cpp(chat_template_caps={"supports_tools": False})["/props"]
    server, model = serve(["An invented page."], props=lambda: props if server.requests else failure(503))
    with pytest.raises(ToolsUnsupportedError):
        model.complete(ASK, TOOLS)
    assert model.abilities() == Abilities(False, 8192)


def test_usage_shows_silent_truncation(serve):
    with pytest.raises(ContextOverflowError) as raised:
        serve([reporting(2048, 6)])[1].complete(LONG)
    assert raised.value.context == 2048


def test_a_prompt_that_exactly_fills_the_context_was_cut_to_it(serve):
    with pytest.raises(ContextOverflowError):
        serve([reporting(8191, 6)], pages=llama_cpp())[1].complete(LONG)


@pytest.mark.parametrize(("read", "written"), [(5200, 6), (9000, 6), (100, 6), (2048, 1)])
def test_another_tokenizer_or_placeholder_usage_is_not_truncation(serve, read, written):
    assert serve([reporting(read, written)])[1].complete(LONG, TOOLS).usage.input == read


def test_usage_shows_dropped_tools_beside_a_short_prompt(serve):
    with pytest.raises(ToolsUnsupportedError):
        serve([reporting(22, 6)])[1].complete(ASK, TOOLS)


def thinker(request):
    is_told_not_to = "none" in (request.get("reasoning_effort"), request.get("reasoning", {}).get("effort"))
    return "Hello." if is_told_not_to else CutOff("<think>Let me see")


def test_ollama_is_asked_not_to_think_only_when_the_reply_must_be_short(serve, wire):
    _, model = serve(thinker, wire=wire, pages={"/api/ps": LOADED})
    assert [model.complete(ASK, max_output=cap).message.text for cap in (90, 260, 2000)] == ["Hello.", "Hello.", ""]


def test_another_server_is_asked_not_to_think_once_thoughts_have_used_up_a_reply(serve, wire):
    _, model = serve(thinker, wire=wire)
    assert [model.complete(ASK, max_output=90).message.text for _ in range(2)] == ["", "Hello."]


def test_a_model_that_cannot_stop_thinking_is_not_asked_again(serve):
    _, model = serve([CutOff("<think>Let me see")], pages={"/api/ps": LOADED})
    with pytest.raises(ModelError, match="whole reply on thoughts"):
        model.complete(ASK, max_output=90)
