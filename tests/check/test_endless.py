"""Examples that never end cost a page little time, and hide nothing."""

from docagent.run import plan, session
from tests.check.pages import block


def test_only_the_first_get_their_whole_time_and_only_once(gate, monkeypatch):
    monkeypatch.setattr(plan, "STATEMENT_SECONDS", 10.0)
    runs, run = [], session._Session.run
    monkeypatch.setattr(session._Session, "run", lambda *given: runs.append(run(*given)) or runs[-1])
    endless = "".join(block(f"time.sleep({seconds})") for seconds in (997, 998, 999))
    review = gate.examine("README.md", block("import time") + endless + block("import splitbill\nlen('ab')  # 3"))
    assert [each.line for each in review.findings] == [19]
    assert [each.line for each in review.unchecked if "was stopped" in each.message] == [6, 10, 14]
    first, *later = ([each.reply.why.split()[-2] for each in records if each.reply.why] for records in runs)
    assert first == ["10", "10", "1"] and {seconds for each in later for seconds in each} == {"1"}
