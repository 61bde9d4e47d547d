import os
import sys
import time
from pathlib import Path

from docagent.run.reader import actions
from docagent.run.reader.interpreter import Interpreter
from docagent.run.reader.reader import Reader

ANSWERS_AT_ONCE = """
import os, time
while not os.path.getsize(os.environ["DOCAGENT_REQUESTS"]):
    time.sleep(0.01)
with open(os.environ["DOCAGENT_EVENTS"], "a") as events:
    print('{"event": "done", "failed": false}', file=events)
time.sleep(5)
"""


def test_an_answer_that_comes_before_the_waiting_starts_is_not_missed(tmp_path, monkeypatch):
    def send_on_a_busy_machine(interpreter, request, send=Interpreter.send):
        send(interpreter, request)
        while not Path(os.environ["DOCAGENT_EVENTS"]).read_text():
            time.sleep(0.01)

    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr(Interpreter, "send", send_on_a_busy_machine)
    reader = Reader(tmp_path, [sys.executable, "-c", ANSWERS_AT_ONCE], slowness=1)
    reader.do(actions.Code({}, 1, 0, (), actions.Typing("", "")))
    assert (reader.replies[0].ending, reader.replies[0].why) == (actions.FINISHED, "")
