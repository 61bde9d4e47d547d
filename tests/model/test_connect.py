import subprocess
import sys

import pytest

from docagent.errors import InputError, ModelError
from docagent.model import connect, endpoint, model_name
from docagent.model.prices import cost
from docagent.model.protocol import Usage
from docagent.settings import DEFAULT_MODEL, Options
from tests.model.samples import ASK, TOOLS, answered
from tests.scripted import KEY, ScriptedModel, call, failure


def test_nothing_configured_is_no_model(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "DOCAGENT_MODEL"):
        monkeypatch.setenv(name, "")
    assert connect(Options(tmp_path)) is None
    assert model_name(Options(tmp_path)) is None


def test_offline_outranks_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert connect(Options(tmp_path, offline=True)) is None


def test_a_named_model_needs_a_key_or_a_server(tmp_path):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        connect(Options(tmp_path, model="some-model"))


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://localhost", "http://", "http://localhost:port", "http://a..b"]
)
def test_an_unusable_url_is_bad_input(tmp_path, url):
    with pytest.raises(InputError, match="base URL"):
        connect(Options(tmp_path, base_url=url))


def test_a_mangled_key_is_refused_without_being_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    with pytest.raises(InputError) as raised:
        connect(Options(tmp_path))
    assert KEY not in str(raised.value)


def test_a_key_alone_means_openai_over_responses_with_nothing_stored(tmp_path, monkeypatch):
    with ScriptedModel([call("get_file", path="a.py"), "Done."]) as server:
        monkeypatch.setattr(endpoint, "OPENAI_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        first = connect(Options(tmp_path)).complete(ASK, TOOLS)
        connect(Options(tmp_path)).complete(answered(first), TOOLS)
    before, after = server.requests
    assert [path for path, _ in server.visits] == ["/v1/responses"] * 2
    assert server.visits[0][1]["Authorization"] == f"Bearer {KEY}"
    assert (before["model"], before["store"]) == (DEFAULT_MODEL, False)
    assert before["include"] == ["reasoning.encrypted_content"]
    assert before["prompt_cache_key"] == after["prompt_cache_key"]
    assert after["input"][:2] == before["input"]
    assert after["input"][2]["encrypted_content"] == "sealed"


def test_openai_over_chat_gets_its_own_name_for_the_output_cap(tmp_path, monkeypatch):
    with ScriptedModel(["Done."]) as server:
        monkeypatch.setattr(endpoint, "OPENAI_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        connect(Options(tmp_path, wire="chat")).complete(ASK, max_output=50)
    assert server.requests[0]["max_completion_tokens"] == 50
    assert "max_tokens" not in server.requests[0]


def test_another_server_gets_chat_completions_with_no_key_and_no_proxy(tmp_path, monkeypatch):
    with ScriptedModel(["Hello."], name="only-one") as server, ScriptedModel() as proxy:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/")
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        assert connect(Options(tmp_path)).complete(ASK, max_output=50).message.text == "Hello."
    assert server.visits[-1][0] == "/v1/chat/completions"
    assert (server.requests[0]["model"], server.requests[0]["max_tokens"]) == ("only-one", 50)
    assert not proxy.visits


@pytest.mark.parametrize(
    ("listing", "error", "message"),
    [
        ({"data": [{"id": "small"}, {"id": "large"}]}, InputError, "small, large.\nName one with --model"),
        ({"data": []}, InputError, "lists no model"),
        (None, InputError, "lists no model"),
        (failure(401), ModelError, "DOCAGENT_API_KEY"),
    ],
)
def test_a_server_without_exactly_one_model_needs_a_name(serve, listing, error, message):
    server, model = serve(model=None, pages={"/v1/models": listing})
    with pytest.raises(error, match=message):
        model.complete(ASK)
    assert not server.requests


def test_connecting_imports_nothing_heavy(tmp_path):
    program = (
        "import sys, pathlib, docagent.model as m, docagent.settings as s\n"
        "assert m.connect(s.Options(pathlib.Path(), base_url=sys.argv[1], model='m')).name == 'm'\n"
        "print(*{'openai', 'httpx2', 'pydantic', 'tiktoken'} & set(sys.modules))"
    )
    with ScriptedModel() as server:
        done = subprocess.run([sys.executable, "-c", program, server.url], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), server.visits) == ("", [])


def test_cost_counts_cached_tokens_for_less():
    assert 0 < cost(DEFAULT_MODEL, Usage(10_000, 100, cached=9000)) < cost(DEFAULT_MODEL, Usage(10_000, 100))


@pytest.mark.parametrize(
    ("name", "url"),
    [("no-such-model", None), (None, None), (DEFAULT_MODEL, "http://localhost:1/v1"), (DEFAULT_MODEL, "http://a.test")],
)
def test_an_unknown_or_self_hosted_model_has_no_cost(name, url):
    assert cost(name, Usage(10_000, 100), url) is None


OPENAIS = "sk-proj-" + "made-up"
HOSTED, PLAIN, LOCAL = "https://models.example/v1", "http://models.example/v1", "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("base_url", "variables", "sent"),
    [
        (None, {"OPENAI_API_KEY": OPENAIS, "DOCAGENT_API_KEY": "own"}, OPENAIS),
        (None, {"DOCAGENT_API_KEY": "own"}, "own"),
        ("http://api.openai.com/v1", {"OPENAI_API_KEY": OPENAIS}, ""),
        ("https://api.openai.com.example/v1", {"OPENAI_API_KEY": OPENAIS}, ""),
        ("https://a.api.openai.com:x@models.example/v1", {"OPENAI_API_KEY": OPENAIS}, ""),
        *((url, {"OPENAI_API_KEY": KEY}, "") for url in (HOSTED, PLAIN, LOCAL)),
        *((url, {"OPENAI_API_KEY": OPENAIS, "DOCAGENT_API_KEY": "own"}, "own") for url in (HOSTED, PLAIN, LOCAL)),
        (None, {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": HOSTED}, KEY),
        (None, {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": PLAIN}, ""),
        (None, {"OPENAI_API_KEY": OPENAIS, "OPENAI_BASE_URL": HOSTED}, ""),
        (LOCAL, {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": HOSTED}, ""),
        ("https://api.openai.com/v1", {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": HOSTED}, KEY),
    ],
)
def test_which_key_a_server_would_get(monkeypatch, base_url, variables, sent):
    """Only the choice is made: nothing connects."""
    monkeypatch.setattr(endpoint, "_withheld", variables)
    assert endpoint.configured_endpoint(base_url).key == sent


def test_another_server_gets_nothing_of_the_openai_account_and_the_remedy_says_so(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}\nAuthorization: Bearer {KEY}")
    with ScriptedModel([failure(401)]) as server, pytest.raises(ModelError, match=r"Set DOCAGENT_API_KEY.*is not sent"):
        connect(Options(tmp_path, base_url=server.url)).complete(ASK)
    assert KEY not in "".join(str(headers) for _, headers in server.visits)
