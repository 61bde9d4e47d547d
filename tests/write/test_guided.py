import re

import pytest

from docagent.errors import ModelError
from tests.pages import page_of, run
from tests.scripted import failure, text_of
from tests.support import edit

NO_TOOLS = {"chat_template_caps": {"supports_tools": False}, "default_generation_settings": {"n_ctx": 32768}}
SMALL_CONTEXT = {"default_generation_settings": {"n_ctx": 4096}}


def small_model(request):
    """Invents a name at first, copies the working code when told that it failed, and explains."""
    if "tools" in request:
        return failure(400, "This model does not support tools")
    last = request["messages"][-1]["content"]
    if "tell the reader" in last:
        return "It does the sum. You can see the result. And then it rambles on"
    working = re.search(r"This code works:\n(```python\n.*?\n)```", text_of(request), re.DOTALL)
    return working[1] if working and "That failed" in last else "```python\nfrom splitbill import Ledger\n```"


@pytest.mark.parametrize(
    ("props", "reason"),
    [(NO_TOOLS, "cannot call tools"), (SMALL_CONTEXT, "only 4,096 tokens"), (None, "Switching to the guided writer")],
)
def test_the_guided_writer_is_chosen_from_what_the_server_says_or_does(splitbill, caplog, props, reason):
    result, requests = run(splitbill, small_model, props=props)
    assert (result.writer, result.steps_run >= 5) == ("guided", True)
    assert reason in caplog.text
    page = page_of(splitbill)
    assert "It does the sum. You can see the result.\n" in page
    assert "Ledger" not in page
    assert len({request["messages"][0]["content"] for request in requests if "tools" not in request}) == 1


def test_it_sees_the_real_output_and_revises_only_a_stale_step(splitbill):
    _, requests = run(splitbill, small_model, writer="guided")
    assert any("Ana 50.00" in request["messages"][-1]["content"] for request in requests)
    edit(splitbill / "splitbill/money.py", "Divide an amount", "Cut an amount")
    result, requests = run(splitbill, small_model, writer="guided")
    assert (len(requests), result.written, result.stale) == (3, True, False)
    assert "Cut an amount" in text_of(requests[0])


def test_a_model_whose_examples_never_run_writes_no_page(splitbill):
    with pytest.raises(ModelError, match="Only 0 of the 3"):
        run(splitbill, lambda _: "I like this library.", writer="guided")
    assert not (splitbill / "tutorial.md").exists()
