"""No prose stands beside output that its writer never saw, or after a step that it leans on is gone."""

import pytest

from docagent.settings import load_options
from docagent.update.prose import with_code_of
from docagent.update.tutorial import write_tutorial
from tests.pages import EIGHT_STEPS, JOIN, SHORT, page_of, run, step, write
from tests.scripted import text_of
from tests.support import edit

FORTY = step("Buy a boat", 'trip.add("Zoe", "40")\nprint(trip.totall())', "130.00")


@pytest.mark.parametrize(
    "leaning",
    [
        step("Count again", "print(trip.total())", prose="With the forty more, it is a hundred and thirty."),
        step("Count again", "print(trip.total())", "90.00", prose="The last step made it grow."),
        step("Count again", "print(trip.total())", "90.00", prose="It includes what Zoe paid."),
    ],
    ids=["predicts no output", "looks back", "quotes it"],
)
def test_a_step_that_leans_on_a_dropped_one_goes_with_it(splitbill, leaning):
    result, _ = run(splitbill, [write(*SHORT, FORTY, leaning, JOIN), "Done", "Done"])
    assert [reason.partition(":")[0] for reason in result.left_out] == ["Buy a boat", "Count again"]
    assert "Count again" not in page_of(splitbill) and "Welcome a friend" in page_of(splitbill)


def test_prose_that_leans_on_a_deleted_step_is_revised(splitbill):
    recap = "## Recap\n\nYou settled a trip, and welcomed Chie."
    run(splitbill, [write(*SHORT, JOIN, recap), "Done"])
    edit(splitbill / "splitbill/group.py", "def join(", "def _join(")
    _, requests = run(splitbill, [write("## Welcome a friend"), write("## Recap\n\nYou settled a trip.")])
    assert 'leans on "Welcome a friend"' in text_of(requests[1])
    assert "Chie" not in page_of(splitbill)


def test_output_that_the_writer_did_not_live_to_see_is_not_saved(splitbill, monkeypatch):
    monkeypatch.setattr("docagent.update.writers.agent.MOST_TURNS", 1)
    result, _ = run(splitbill, [write(*SHORT, step("Count the people", "print(len(trip.members), trip.total())"))])
    assert result.left_out == ["Count the people: its writer never saw its output"]


def test_prose_may_not_tell_of_output_that_was_removed(splitbill):
    told = step("Pay", "print(trip.total())", "delivered", prose="The output says that it was delivered.")
    result, requests = run(splitbill, [write(*SHORT, told), "Done", "Done"], run=False)
    assert "prose must tell of none" in text_of(requests[1])
    assert "delivered" not in page_of(splitbill) and len(result.left_out) == 1


def test_a_step_that_begins_to_print_is_stale(splitbill):
    quiet = step("Welcome a friend", 'trip.join("Chie")', prose="It says nothing.")
    run(splitbill, [write(*SHORT, quiet), "Done"])
    before = page_of(splitbill)
    edit(splitbill / "splitbill/group.py", "self.members.append(name)", 'print("Hello", name)')
    assert write_tutorial(load_options(splitbill)).outdated[0].startswith("Welcome a friend")
    assert page_of(splitbill) == before


def test_the_model_is_shown_what_may_replace_a_name_that_is_gone(root):
    edit(root / "splitbill/group.py", "def join(", "def invite(")
    _, [request] = run(root, [write(*(text.replace(".join(", ".invite(") for text in EIGHT_STEPS))])
    assert "def invite(self, name: str)" in text_of(request)


def test_code_moves_under_other_prose_block_for_block():
    mine = "Mine.\n\n- Item:\n\n    ```python\n    a()\n    ```\n\n    ```text output\n    1\n    ```\n\n"
    mine += "```sh\nb\n```\n\nEnd."
    other = "Other.\n\n```python\nc()\n\nd()\n```\n\n```python raises\ne()\n```\n\n```text output\nError\n```"
    assert with_code_of(mine, other) == (
        "Mine.\n\n- Item:\n\n    ```python\n    c()\n\n    d()\n    ```\n\n"
        "```python raises\ne()\n```\n\n```text output\nError\n```\n\nEnd."
    )
