from itertools import pairwise

import pytest

from docagent.plan import plan
from docagent.plan.estimate import Rates, estimate
from docagent.settings import load_options
from docagent.update.writers.review import as_readers_see, asks_for_changes
from tests.pages import BALANCES, EXPENSE, GROUP, MISTAKE, SHORT, TOTAL, page_of, run, step, write
from tests.scripted import failure, text_of
from tests.support import write_files

REVIEW = "1. Show who owes what."
BROKEN = BALANCES.replace("balances()", "debts()")


def test_the_reviewer_sees_only_the_page_and_the_writer_revises_it_with_a_repair(splitbill):
    script = [write(*SHORT, MISTAKE), "Done", REVIEW, write(*SHORT, BROKEN), write(BALANCES, append=True)]
    result, requests = run(splitbill, script)
    review = requests.pop(2)
    assert "tools" not in review
    assert "Anna" in text_of(review).rpartition("```text\n")[2]
    assert not any(hidden in text_of(review) for hidden in ("python raises", "text output", "def balances"))
    assert REVIEW in text_of(requests[2])
    for earlier, later in pairwise(requests):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]
    assert "-45.00" in page_of(splitbill)
    assert "Misspell" not in page_of(splitbill)
    assert (result.spend.calls, result.repairs, result.review) == (5, 1, "the page was revised once")


def test_a_reviewer_with_nothing_to_ask_costs_no_revision(splitbill):
    result, requests = run(splitbill, [write(*SHORT), "**Merge.**"])
    assert (len(requests), result.review) == (2, "asked for no change")


@pytest.mark.parametrize(
    "replies",
    [
        [failure(401)],
        [REVIEW, "Done"],
        [REVIEW, write(*SHORT[:3], BROKEN, TOTAL.replace("Add it up", "Sum")), "Done"],
        [REVIEW, *[write(*SHORT, BROKEN)] * 5],
        [REVIEW, write(GROUP, EXPENSE, BALANCES), "Done"],
        [REVIEW, write(*SHORT, step("See who owes", 'print(trip.balances()["Ben"])')), failure(401)],
    ],
    ids=["no review", "declined", "a step fails", "out of turns", "no opening", "output unseen"],
)
def test_unless_all_of_a_revision_passes_the_page_that_passed_stands(splitbill, replies):
    result, requests = run(splitbill, [write(*SHORT), *replies])
    assert len(requests) == len(replies) + 1
    assert (result.written, result.steps_run, result.left_out) == (True, 3, [])
    assert "Add it up" in page_of(splitbill)
    assert "See who owes" not in page_of(splitbill)


def test_no_review_is_bought_when_the_cap_leaves_no_room_to_revise(splitbill, caplog):
    result, requests = run(splitbill, [write(*SHORT), REVIEW], max_tokens=7_000)
    assert (result.written, len(requests)) == (True, 1)
    assert "--max-tokens" in caplog.text


def test_a_repository_can_turn_the_review_off_and_the_estimate_follows(splitbill):
    reviewed = load_options(splitbill)
    write_files(splitbill, {"docagent.toml": "review = false\n"})
    _, requests = run(splitbill, [write(*SHORT), REVIEW])
    assert len(requests) == 1
    reading, rates = plan(reviewed.open_repo(), reviewed), Rates("any", (1e-6, 1e-7, 1e-5))
    assert estimate(reading, load_options(splitbill), rates).dollars < estimate(reading, reviewed, rates).dollars


def test_readers_see_no_marks_or_comments():
    page = "- Save it:\n\n  ```python file=a.py append\n  x = 1\n  ```\n\n<!-- docagent:skip -->\n````md\n```a b\n````"
    assert as_readers_see(page) == "- Save it:\n\n  ```python\n  x = 1\n  ```\n\n\n````md\n```a b\n````"


@pytest.mark.parametrize(
    ("review", "asks"),
    [
        ("", False),
        ("Yes, I would merge it as it is.", False),
        ("Merge, but:\n**1.** Cut the recap.", True),
        ("The second section uses a file that the page never told me to save anywhere.", True),
    ],
)
def test_a_review_asks_for_changes_in_any_form(review, asks):
    assert asks_for_changes(review) is asks
