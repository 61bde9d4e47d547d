import time
import traceback
from email.utils import formatdate

import pytest

from docagent.errors import ModelError
from docagent.model import connect
from docagent.model.protocol import ContextOverflowError, ToolsUnsupportedError
from docagent.settings import Options
from tests.model.samples import ASK, TOOLS, answered
from tests.scripted import KEY, Raw, ScriptedModel, failure, stream


def test_a_rate_limit_is_waited_out_as_told(serve, wire, waits):
    told = [{"Retry-After": "7"}, {"Retry-After": "9", "retry-after-ms": "250"}]
    told.append({"Retry-After": formatdate(time.time() + 100, usegmt=True)})
    _, model = serve([*(failure(429, headers=headers) for headers in told), "Hello."], wire=wire)
    assert model.complete(ASK).message.text == "Hello."
    assert waits == [7, 0.25, pytest.approx(80, abs=20)]


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "soon"}])
def test_an_endless_rate_limit_is_given_up(serve, waits, headers):
    server, model = serve(lambda _: failure(429, headers=headers))
    with pytest.raises(ModelError, match="Wait and run again"):
        model.complete(ASK)
    assert len(server.requests) == 5
    assert waits == sorted(waits)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (failure(429, type="insufficient_quota"), "no credit"),
        (failure(429, code="credit_balance_exhausted"), "no credit"),
        (failure(429, code="project_spend_limit_exceeded"), "no credit"),
        (failure(429, code="organization_usage_limit_exceeded"), "no credit"),
        (failure(400, "Your credit balance is too low"), "no credit"),
        (failure(200, "Pay up", code=402), "no credit"),
        (failure(429, headers={"Retry-After": "3600"}), "wait of 3600 s"),
        (failure(500, headers={"x-should-retry": "false"}), "HTTP 500"),
        (failure(401), "DOCAGENT_API_KEY"),
        (failure(402, "Use fewer max_tokens: you can only afford 12"), "covers a reply of only 12 tokens"),
        (failure(200, "Flagged", code="bio_policy"), "declined: Flagged"),
        (failure(400, "Flagged", code="content_policy_violation"), "declined: Flagged"),
        (Raw("<html>Not found</html>", 404), "/v1"),
        (Raw([{"error": {"message": "Bad model", "code": 400}}], 400), "Bad model"),
    ],
)
def test_what_cannot_pass_is_not_retried(serve, wire, reply, remedy):
    server, model = serve([reply], wire=wire)
    with pytest.raises(ModelError, match=remedy) as raised:
        model.complete(ASK)
    assert len(server.requests) == 1
    assert len(str(raised.value).splitlines()) == 2


@pytest.mark.parametrize(
    "broken",
    [
        lambda: failure(503),
        lambda: failure(200, code=502),
        lambda: Raw(None),
        lambda: Raw(""),
        lambda: Raw("<html>Sign in</html>"),
        lambda: Raw({"choices": []}),
        lambda: Raw({"choices": "none", "output": 5}),
        lambda: Raw('{"choices": [', headers={"Content-Length": "500"}),
        lambda: stream([{"choices": [{"delta": {"content": "Half"}}]}]),
        lambda: stream(["[DONE]"]),
        lambda: stream(['{"choices": [{"del']),
        lambda: stream([{"error": {"message": "Overloaded"}}]),
        lambda: stream([{"type": "error", "choices": [{"finish_reason": "error"}]}]),
    ],
)
def test_a_broken_reply_is_asked_for_again(serve, wire, broken):
    assert serve([broken(), "Whole."], wire=wire)[1].complete(ASK).message.text == "Whole."


def test_a_server_that_is_gone_is_named_without_its_password(tmp_path):
    with ScriptedModel() as server:
        url = server.url.replace("//", "//me:hunter22@")
    with pytest.raises(ModelError, match="server is running") as raised:
        connect(Options(tmp_path, base_url=url, model="m")).complete(ASK)
    assert server.url in str(raised.value)
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_no_error_or_note_holds_the_key(serve, status, caplog):
    caplog.set_level("INFO", "docagent")
    _, model = serve(lambda _: failure(status, f"{'x' * 280} {KEY} is wrong"))
    with pytest.raises(ModelError) as raised:
        model.complete(ASK)
    assert KEY[:12] not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_a_redirect_is_not_followed(serve):
    with ScriptedModel(["Hello."]) as other:
        moved = Raw("", 307, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(ModelError, match="redirects"):
            serve([moved], props=moved)[1].complete(ASK)
    assert not other.visits


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("temperature", failure(400, "Unsupported value", param="temperature")),
        ("stop", failure(400, "Unsupported parameter: 'stop' is not supported with this model.")),
        ("stream", failure(400, "Your organization must be verified to stream this model.")),
        ("stream_options", Raw({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra input"}]}, 422)),
        ("max_tokens", failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")),
    ],
)
def test_a_rejected_parameter_is_dropped_and_stays_dropped(serve, name, complaint):
    server, model = serve(lambda request: complaint if name in request else "Hello.")
    for _ in range(2):
        assert model.complete(ASK, max_output=99, stop=["END"], temperature=0.2).message.text == "Hello."
    assert [name in request for request in server.requests] == [True, False, False]
    assert server.requests[-1].get("max_tokens", server.requests[-1].get("max_completion_tokens")) == 99


def test_store_false_is_never_dropped(serve):
    server, model = serve(lambda _: failure(400, param="store"), wire="responses")
    with pytest.raises(ModelError):
        model.complete(ASK)
    assert [request["store"] for request in server.requests] == [False]


def test_a_rejected_echo_is_dropped(serve):
    thoughtful = Raw({"choices": [{"message": {"content": "Hi.", "reasoning": "Hm."}}]})
    server, model = serve([thoughtful, failure(400, "messages.2: property 'reasoning' is unsupported"), "Done."])
    assert model.complete(answered(model.complete(ASK))).message.text == "Done."
    assert server.requests[2]["messages"][2] == {"role": "assistant", "content": "Hi."}


def test_a_rejected_system_message_joins_the_first_user_message(serve):
    server, model = serve([failure(400, "System role not supported"), "Hello."])
    model.complete(ASK)
    assert server.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nWrite the page."}]


def test_an_output_cap_above_the_models_own_is_left_out_that_once(serve):
    complaint = "'max_tokens' is too large: 9000. This model's maximum context length is 4096 tokens"
    server, model = serve([failure(400, complaint), "Hello.", "Hello."])
    model.complete(ASK, max_output=9000)
    model.complete(ASK, max_output=50)
    assert [request.get("max_tokens") for request in server.requests] == [9000, None, 50]


def test_a_model_that_needs_responses_gets_it_unless_the_user_chose(serve):
    complaint = failure(400, "Function tools are not supported here. Use /v1/responses.", param="reasoning_effort")
    server, model = serve([complaint, "Hello."])
    assert model.complete(ASK, TOOLS).message.text == "Hello."
    assert server.visits[-1][0] == "/v1/responses"
    with pytest.raises(ModelError, match="--wire responses"):
        serve([complaint], wire="chat")[1].complete(ASK, TOOLS)


@pytest.mark.parametrize(
    ("reply", "context"),
    [
        (failure(400, "Too long", code="context_length_exceeded"), None),
        (failure(400, "This model's maximum context length is 8192 tokens. You requested 9000."), 8192),
        (failure(400, "Too long", type="exceed_context_size_error", n_ctx=4096), 4096),
        (failure(500, "the request exceeds the available context size (2048 tokens)"), 2048),
        (failure(400, "prompt is too long: 210000 tokens > 200000 maximum"), 200_000),
        (failure(429, "Request too large for m on tokens per min (TPM): Limit 6000, Requested 21000"), 6000),
        (Raw({"status": "failed", "error": {"code": "context_length_exceeded", "message": "Too long"}}), None),
    ],
)
def test_an_overflow_tells_the_context_where_the_server_does(serve, wire, reply, context):
    server, model = serve([reply], wire=wire)
    with pytest.raises(ContextOverflowError) as raised:
        model.complete(ASK)
    assert (raised.value.context, len(server.requests)) == (context, 1)


def test_an_overflow_inside_a_responses_stream_is_an_overflow(serve):
    failed = {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}
    with pytest.raises(ContextOverflowError):
        serve([stream([failed])], wire="responses")[1].complete(ASK)


@pytest.mark.parametrize(
    "reply",
    [
        failure(400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        failure(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        failure(500, "tools param requires --jinja flag"),
        failure(404, "No endpoints found that support tool use."),
        failure(400, "`tool calling` is not supported with this model"),
    ],
)
def test_rejected_tools_are_told_apart(serve, reply):
    with pytest.raises(ToolsUnsupportedError):
        serve([reply])[1].complete(ASK, TOOLS)


def in_a_stream(error, **headers):
    """As Azure reports a failure: first with no reason, and then with it."""
    failed = {"type": "response.failed", "response": {"status": "failed", "error": None}}
    reply = stream([failed, {"type": "error", "error": error}])
    reply.headers |= headers
    return reply


@pytest.mark.parametrize(
    ("error", "headers"),
    [
        ({"code": "rate_limit_exceeded", "message": "Slow down"}, {"Retry-After": "40"}),
        ({"type": "too_many_requests", "message": "Slow down", "headers": {"Retry-After": 40}}, {}),
        ({"code": "rate_limit_exceeded", "message": "Please retry after 40 seconds."}, {}),
    ],
)
def test_a_rate_limit_inside_a_stream_is_waited_out_as_told(serve, waits, error, headers):
    _, model = serve([in_a_stream(error, **headers), "Hello."], wire="responses")
    assert (model.complete(ASK).message.text, waits) == ("Hello.", [40])


def test_the_reason_that_follows_an_empty_failure_is_given(serve):
    server, model = serve([in_a_stream({"code": "insufficient_quota", "message": "Spent"})], wire="responses")
    with pytest.raises(ModelError, match="Spent"):
        model.complete(ASK)
    assert len(server.requests) == 1


def test_a_shorter_reply_is_asked_for_when_the_credit_covers_one(serve):
    too_dear = failure(402, "This needs more credits, or fewer max_tokens: you can only afford 5432.")
    server, model = serve([too_dear, "Hello.", too_dear, too_dear])
    assert model.complete(ASK, max_output=16_000).message.text == "Hello."
    with pytest.raises(ModelError, match="5432"):
        model.complete(ASK, max_output=16_000)
    assert [request["max_tokens"] for request in server.requests] == [16_000, 5432] * 2
