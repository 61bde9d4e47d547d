import pytest

from docagent.page.document import Author
from docagent.run import plan
from docagent.run.outcomes import Status
from tests.check.pages import TRIP, block, console, said, saved, shows


def test_steps_share_a_real_main_and_get_their_output(gate):
    code = (
        "import pickle, subprocess, sys\nclass Note: pass\n"
        "print(type(pickle.loads(pickle.dumps(Note()))).__module__, trip.total())\n"
        "print('\\x1b[31mwarning\\x1b[0m', file=sys.stderr)\nsubprocess.run(['echo', 'child'])\nsys.exit(0)\nprint(1)"
    )
    first, second = gate.judge([block(TRIP), block(code)])
    assert (first.passed, first.ran, first.printed) == (True, 1, False)
    assert second.passed
    assert second.text == block(code) + shows("__main__ 9.00\nwarning\nchild")


def test_long_output_does_not_crowd_out_the_next_blocks(gate):
    _, later = gate.judge([block("print(str(len('')) * 20_000)"), block("print(len('ok'))")])
    assert later.text.endswith(shows("2"))


def test_a_session_is_filled_in_and_then_left_alone(gate):
    typed = ">>> from splitbill import split\n>>> for share in split('1', 2):\n...     print(share)\n...\n"
    [verdict] = gate.judge([block(typed + "\n>>> len(split('1', 3))", "pycon")])
    assert verdict.text == block(typed + "0.50\n0.50\n\n>>> len(split('1', 3))\n3", "pycon")
    [again] = gate.judge([verdict.text])
    assert (again.passed, again.text, again.unseen) == (True, verdict.text, ())


def test_a_named_file_is_saved_when_reached_and_imported_again(gate):
    def version(ways):
        return saved(f"from splitbill import split\nSHARES = split('6', {ways})", "app.py")

    use = block("import app\nprint(len(app.SHARES))")
    first, second = gate.judge([version(2) + use, version(3) + use])
    assert first.text.endswith(shows("2"))
    assert second.text.endswith(shows("3"))


def test_console_blocks_keep_their_folder_and_variables(gate):
    session = "$ pip install splitbill\n$ mkdir trip && cd trip\n$ export WHO=Ana\n$ splitbill $WHO=3 \\\n> Ben=1"
    script = "# Where are we?\nfor n in 1 2; do\n  echo $WHO $n\ndone\npwd"
    [verdict] = gate.judge([block(session, "console") + block(script, "bash")])
    assert verdict.text == (
        block(session + "\nBen pays Ana 1.00", "console")
        + block(script, "bash")
        + shows("Ana 1\nAna 2\n/path/to/project/trip")
    )


def test_typed_input_shows_as_in_a_terminal(gate):
    ask = "from splitbill import split\nprint(split(input('Amount: '), 1))"
    in_process, by_command, unanswered = gate.judge(
        [
            block(ask, 'python stdin="2\\n"'),
            saved(ask, "ask.py") + block("python ask.py", 'sh stdin="2\\n"'),
            block(ask),
        ]
    )
    assert in_process.text.endswith(shows("Amount: 2\n[Decimal('2.00')]"))
    assert by_command.text.endswith(shows("Amount: 2\n[Decimal('2.00')]"))
    assert "stdin=" in said(unanswered)


def test_fresh_forgets_names_and_keeps_files(gate):
    saving = block(TRIP + "open('total', 'w').write(str(trip.total()))")
    _, fresh = gate.judge([saving, block("print('trip' in globals(), open('total').read())", "python fresh")])
    assert fresh.text.endswith(shows("False 9.00"))


def test_an_error_on_purpose_shows_its_last_line(gate):
    mistake = "trip.add('Zoe', '1')"
    _, marked, command, wrong_call, unmarked, invented, no_error = gate.judge(
        [
            block(TRIP),
            block(mistake, "python raises"),
            saved(TRIP + mistake, "app.py") + block("$ python app.py", "console raises"),
            block("trip.add('Ana')", "python raises"),
            block(mistake),
            block("trip.remove('Ana')", "python raises"),
            block("trip.total()", "python raises"),
        ]
    )
    error = "splitbill.group.UnknownMemberError: Zoe is not in the group"
    assert marked.text.endswith(shows(error))
    assert command.text.endswith(f"$ python app.py\n{error}\n```\n\n")
    assert marked.passed and command.passed and wrong_call.passed
    assert error in said(unmarked) and "/path/to/site-packages/splitbill/group.py" in said(unmarked)
    assert "remove" in said(invented)
    assert "ran without an error" in said(no_error)


def test_steps_that_pass_do_so_without_those_that_fail(gate):
    failing, dependent, independent = gate.judge(
        [block(TRIP + "Group.leave()"), block("print(trip.total())"), block("import splitbill")]
    )
    assert "leave" in said(failing)
    assert "depends on another that failed" in said(dependent) and "NameError" in said(dependent)
    assert independent.passed


def test_a_persons_step_stays_in_and_keeps_its_text(gate):
    theirs = block(TRIP + "trip.leave()") + block("print(settings.DEBUG)")
    first, second = gate.judge([theirs, block("print(trip.total())")], authors=[Author.PERSON])
    assert [finding.line for finding in first.findings] == [5]
    assert first.text == theirs
    assert second.passed


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("while True: pass", "ran for more than"),
        ("while True: print('x' * 9999)", "printed more than"),
        ("import ctypes\nctypes.string_at(0)", "ended the interpreter"),
    ],
)
def test_a_runaway_block_does_not_take_later_ones_with_it(gate, monkeypatch, code, why):
    monkeypatch.setattr(plan, "STATEMENT_SECONDS", 1.5 if "pass" in code else 20)
    _, runaway, later = gate.judge([block("total = 9"), block(code), block("print(total)")])
    assert why in said(runaway)
    assert later.passed and later.text.endswith(shows("9"))


def test_what_a_stopped_block_left_unread_is_not_the_next_ones_output(gate):
    flood = block("import os, time\nwhile True: os.write(1, b'x' * 6_000_000); time.sleep(30)")
    review = gate.examine("README.md", "\n".join([block("total = 9"), flood, block(">>> print(total)\n9")]))
    assert review.findings == []
    assert [each.message for each in review.unchecked] == ["the example was stopped: it printed more than a megabyte"]


def test_output_at_a_prompt_may_start_with_a_gap(gate):
    [verdict] = gate.judge(
        [block(">>> from splitbill import split\n>>> print(split('42', 1)[0], '| done')\n... | done")]
    )
    assert verdict.passed and "\n42.00 | done\n" in verdict.text


def test_a_key_that_no_terminal_shows_is_no_varying_output(gate):
    [verdict] = gate.judge([block("import time\nprint('\\x04' * (time.time_ns() // 1000 % 997) + 'done')")])
    assert verdict.passed and verdict.text.endswith(shows("done"))


def test_a_slow_import_is_not_a_hang(gate, monkeypatch):
    monkeypatch.setattr(plan, "STATEMENT_SECONDS", 1.5)
    assert gate.judge([block("import splitbill.slow")])[0].passed


def test_each_snippet_starts_clean_and_survives_the_others(gate):
    dirty = "import splitbill\nsplitbill.mark = 1\nopen('left', 'w').close()"
    probe = "import os, splitbill\nprint(hasattr(splitbill, 'mark'), os.listdir())"
    outcomes = gate.try_each([dirty, "import os\nos.abort()", "1 / 0", probe])
    assert [outcome.status for outcome in outcomes] == [Status.RAN, Status.RAISED, Status.RAISED, Status.RAN]
    assert outcomes[-1].output == "False []\n"


def test_an_example_does_not_see_that_it_is_watched(gate):
    code = "import splitbill, sys\nsys.settrace(sys.gettrace())\nprint(sys.gettrace(), splitbill.split('9', 2)[0])"
    in_file = saved(code, "look.py") + console("$ python look.py", "None 4.50")
    verdicts = gate.judge([block(code) + shows("None 4.50"), in_file], once=True)
    assert list(map(said, verdicts)) == ["", ""] and all(each.called for each in verdicts)


@pytest.mark.parametrize("first", ["total = 9", "print(9)", "import splitbill"])
def test_a_broken_second_line_at_a_prompt_does_not_pass_as_output(gate, first):
    assert gate.examine("README.md", block(f">>> import splitbill\n>>> {first}\n... splitbill.split(9,")).findings
