"""Whatever fails and whenever, the page is the old one or the whole new one, and nothing is left behind."""

import os
import random
import subprocess
import sys
import time

import psutil
import pytest

from docagent.errors import ModelError
from tests.pages import SHORT, page_of, run, write
from tests.scripted import CutOff, Raw, ScriptedModel, ToolCall, failure, stream
from tests.support import git, write_files

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 8))
OLD = "# My own page\n"


def good_reply(request):
    return write(*SHORT) if "tools" in request and "Everything passes" not in str(request) else "Done"


def bad_replies():
    return [
        failure(500),
        failure(429),
        failure(401),
        failure(429, type="insufficient_quota"),
        failure(400, code="context_length_exceeded"),
        Raw(None),
        Raw("<html>Bad gateway</html>"),
        Raw({"error": {"message": "Overloaded", "code": 502}}),
        Raw({"choices": []}),
        stream([{"choices": [{"delta": {"content": "# Half a"}}]}, "{broken"]),
        CutOff(write(*SHORT)),
        ToolCall("write_file", write(*SHORT).arguments[:300]),
        "",
    ]


@pytest.fixture
def new_page(splitbill):
    run(splitbill, good_reply)
    return page_of(splitbill)


def assert_whole(root, new_page):
    assert page_of(root) in (OLD, new_page)
    assert git(root, "status", "--porcelain", "--ignored") == "?? tutorial.md\n"


def test_a_server_that_fails_at_random(splitbill, new_page):
    for seed in range(CASES):
        chance = random.Random(seed)
        write_files(splitbill, {"tutorial.md": OLD})

        def reply(request, chance=chance):
            return chance.choice(bad_replies()) if chance.random() < 0.5 else good_reply(request)

        try:
            run(splitbill, reply, force=True, wire=chance.choice(["chat", "responses"]))
        except ModelError:
            assert page_of(splitbill) == OLD
        else:
            assert page_of(splitbill) == new_page
        assert_whole(splitbill, new_page)


def test_a_run_killed_at_a_random_moment(splitbill, new_page):
    command = [sys.executable, "-m", "docagent", "tutorial", splitbill, "--force"]
    with ScriptedModel(good_reply) as model:
        write_files(splitbill, {"tutorial.md": OLD})
        started = time.monotonic()
        subprocess.run(command, env=os.environ | model.env, check=True, capture_output=True)
        whole_run = time.monotonic() - started
        for seed in range(CASES // 4):
            write_files(splitbill, {"tutorial.md": OLD})
            process = psutil.Popen(command, env=os.environ | model.env, stderr=subprocess.DEVNULL)
            time.sleep(random.Random(seed).uniform(0, whole_run))
            children = process.children(recursive=True)
            process.kill()
            process.wait()
            _, alive = psutil.wait_procs(children, timeout=10)
            assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
            assert_whole(splitbill, new_page)
