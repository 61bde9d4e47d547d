from contextlib import ExitStack

import pytest

from docagent.model import client, connect
from docagent.settings import Options
from tests.scripted import KEY, ScriptedModel


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    slept = []
    monkeypatch.setattr(client, "sleep", slept.append)
    return slept


@pytest.fixture(params=["chat", "responses"])
def wire(request):
    return request.param


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a scripted server, and returns it with a model that is connected to it."""
    monkeypatch.setenv("DOCAGENT_API_KEY", KEY)
    with ExitStack() as stack:

        def start(replies=(), *, wire=None, model="scripted", **pages):
            server = stack.enter_context(ScriptedModel(replies, **pages))
            return server, connect(Options(tmp_path, base_url=server.url, wire=wire, model=model))

        yield start
