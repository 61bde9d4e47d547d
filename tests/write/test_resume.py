import os
import signal
import subprocess
import sys
import threading

import pytest

from docagent.errors import ModelError
from tests.pages import EIGHT_STEPS, SHORT, page_of, run, write
from tests.scripted import ScriptedModel, failure, text_of
from tests.support import edit, git


def one_step_a_call(request):
    """Sends the first section that the conversation does not hold yet."""
    after_the_reading = text_of(request).partition("Write tutorial.md")[2]  # The README has a heading in common.
    seen = after_the_reading + str([message.get("tool_calls") for message in request["messages"]])
    missing = [text for text in EIGHT_STEPS if text.partition("\n")[0] not in seen]
    return write(missing[0], append=True) if missing else "Done"


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_killed_halfway_does_not_pay_again(splitbill, stop, status):
    halfway, killed = threading.Event(), threading.Event()

    def replies(request):
        if len(model.requests) == 6:
            halfway.set()
            killed.wait(60)
        return one_step_a_call(request)

    with ScriptedModel(replies) as model:
        command = [sys.executable, "-m", "docagent", "tutorial", splitbill]
        process = subprocess.Popen(command, env=os.environ | model.env, stderr=subprocess.PIPE, text=True)
        assert halfway.wait(120)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        killed.set()
    assert process.returncode == status
    assert git(splitbill, "status", "--porcelain") == ""

    result, requests = run(splitbill, one_step_a_call, review=False)
    calls_of_a_whole_run = len(EIGHT_STEPS) + 1
    assert calls_of_a_whole_run - len(requests) == 5
    assert result.steps_run == 8


def test_a_dry_run_is_not_paid_for_twice(splitbill):
    dry, _ = run(splitbill, [write(*SHORT), "Done"], dry_run=True)
    assert not (splitbill / "tutorial.md").exists()
    real, requests = run(splitbill, [])
    assert (requests, real.diff) == ([], dry.diff)


def test_deleting_the_page_asks_for_a_new_one(splitbill):
    run(splitbill, [write(*SHORT), "Done"])
    (splitbill / "tutorial.md").unlink()
    run(splitbill, [write(*EIGHT_STEPS), "Done"])
    assert "Settle up" in page_of(splitbill)


def test_a_draft_for_an_older_api_is_dropped(splitbill):
    with pytest.raises(ModelError):
        run(splitbill, [write(*SHORT, append=True), failure(401)])
    edit(splitbill / "splitbill/group.py", "Add up everything", "Sum all")
    _, requests = run(splitbill, [write(*SHORT), "Done"])
    assert "## Add it up" not in text_of(requests[0])
