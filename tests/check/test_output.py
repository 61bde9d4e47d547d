import time

import pytest

from docagent.check import output
from docagent.check.labels import VARIES, label
from tests.check.pages import TRIP, block, said, shows

TOTAL = block(TRIP + "print('Total:', trip.total())")


@pytest.mark.parametrize("wrong", [shows("Total: 10.00"), "You see\n\n" + block("Total: 10.00", "json")])
def test_predicted_output_is_corrected_and_the_difference_shown(gate, wrong):
    [verdict] = gate.judge([TOTAL + wrong])
    assert verdict.output_only
    assert "-Total: 10.00\n    +Total: 9.00" in said(verdict)
    assert verdict.text.endswith(shows("Total: 9.00")) and "10.00" not in verdict.text


def test_dots_become_the_real_text(gate):
    [verdict] = gate.judge([TOTAL + shows("Total: ...")])
    assert verdict.passed and verdict.text == TOTAL + shows("Total: 9.00")


def test_output_in_a_list_stays_in_the_list(gate):
    item = "1. Add up:\n\n" + "".join(f"   {line}" for line in TOTAL.rstrip().splitlines(True))
    [verdict] = gate.judge([item + "\n2. Pay."])
    assert verdict.text == item + "\n\n   ```text output\n   Total: 9.00\n   ```\n\n2. Pay."


def test_what_varies_is_noted_and_never_stale_but_a_changed_number_is(gate):
    code = block(
        TRIP + "import datetime, os, random, tempfile, time, uuid\n"
        "print(f'{time.perf_counter() - time.perf_counter():.0f}'.strip('-'), 'seconds')\n"
        "print(datetime.datetime.now(), object(), uuid.uuid4(), 'total', trip.total())\n"
        "print(random.random(), {'a', 'b', 'c', 'd'}, tempfile.mkdtemp(), os.getcwd(), datetime.date.today().year)"
    )
    [first] = gate.judge([code])
    assert first.text.endswith(f" /path/to/project {time.gmtime().tm_year}\n```\n\n{label(VARIES, 'English')}\n\n")
    rerun = first.text.replace("import datetime", "import  datetime").replace("0 seconds", "2 seconds")
    [second] = gate.judge([rerun])
    assert second.passed and second.text == rerun
    [changed] = gate.judge([rerun.replace("total 9.00", "total 8.00")])
    assert changed.output_only and "total 9.00" in changed.text


def test_a_writer_need_say_only_once_that_output_varies(gate):
    code = block(TRIP + "import uuid\nprint(uuid.uuid4(), trip.total())")
    first, second = gate.judge([f"Your key will differ:\n\n{code}", code])
    assert second.printed and label(VARIES, "English") not in first.text + second.text


def test_output_is_capped_and_cannot_close_its_fence(gate):
    code = "print('```', 'a' * 9, sep='\\n')\nfor n in range(500): print(n)"
    [verdict] = gate.judge([block(code)])
    assert "````text output\n```\n" in verdict.text and verdict.text.endswith("\n77\n...\n````\n\n")
    assert gate.judge([verdict.text])[0].text == verdict.text


@pytest.mark.parametrize(
    ("shown", "printed", "agree"),
    [
        ('{"b": 2,\n "a": 1}', "{'a': 1, 'b': 2}", True),
        ("[1, 2]  # sorted", "[1, 2]", True),
        ("<Group at 0x10a2b3c4d>", "<Group at 0x7f00aa00bb00>", True),
        (
            "Traceback (most recent call last):\n...\nStop: no",
            "Traceback (most recent call last):\n  ...\na.Stop: no",
            True,
        ),
        ("{'a': 2, 'b': 1}", "{'a': 1, 'b': 2}", False),
        ("[2, 1]", "[1, 2]", False),
        ("[{'b': {2, 1}, 'a': (1, 2)}]", "[{'a': (1, 2), 'b': {1, 2}}]", True),
        ("{'b': ':)', 'a': '['}", "{'a': '[', 'b': ':)'}", True),
        ("[{'id': 'a', 'n': 1}, {'id': 'b', 'n': 2}]", "[{'id': 'b', 'n': 1}, {'id': 'a', 'n': 2}]", False),
        ("[{'n': 1}, {'n': 2}]", "[{'n': 2}, {'n': 1}]", False),
        ("{'top': [1, 2, 3, 4]}", "{'top': [1, 3, 2, 4]}", False),
        ("1 ... 4", "1 2 3", False),
    ],
)
def test_output_as_people_type_it(shown, printed, agree):
    assert output.fits(shown, printed, loose=True) is agree


def test_a_number_in_a_comment_may_be_shortened_but_not_wrong(gate):
    true = ["2 / 3  # 0.67", "2 / 3  # 0.666", "0.1 + 0.2  # 0.3", "1 / 8  # 0.13", "1e-7 / 3  # 3.3e-08"]
    false = ["1998 / 100  # 19.99", "209 / 100  # 2.0", "191 / 100  # 2.0", "2 / 1000  # 1e-07"]
    findings = gate.review("README.md", block("\n".join([*true, *false])))
    assert [each.line for each in findings] == [7, 8, 9, 10]


def test_guesses_are_filled_in_where_output_is_also_shortened(gate):
    code = block(TRIP + "for n in range(9):\n    print('row', n, trip.total())")
    [verdict] = gate.judge([code + shows("row 0 ...\n...\nrow 4 ...\n...\nrow ... 9.00")])
    assert verdict.passed and verdict.text == code + shows("row 0 9.00\n...\nrow 4 9.00\n...\nrow 8 9.00")
    assert gate.judge([verdict.text])[0].unseen == ()
    assert output.filled("a ...\nb ...", f"a {'x' * 200}\nb 1\n") == "a ...\nb 1\n"
