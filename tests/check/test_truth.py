"""What must not get past the gate, even though it runs to the end."""

import socket

import pytest

from docagent.check.labels import label
from docagent.run.outcomes import Reason
from tests.check.pages import TRIP, block, said, saved, shows

REFUSED = {
    "def unused():\n    trip.addd('Ana', '1')": "Did you mean `splitbill.Group.add`",
    "def unused():\n    trip.add('Ana', '1', between=[])": "The real signature: `splitbill.Group.add`: def add(self",
    "def unused():\n    trip.leave()  # type: ignore": "leave",
    "def unused():\n    hooks.calll(print)": "Did you mean `splitbill.hooks.call`",
    "later = lambda: trip.leave()": "leave",
    "def hook():\n    return {}['key']\nprint(hooks.call(hook))": "KeyError: 'key' (the code that called it hid",
    "print(hooks.respond(lambda: None))": "an error was logged",
    "try:\n    trip.leave()\nexcept AttributeError as error:\n    print(error)": "leave",
    "try:\n    trip.add('Zoe', '1')\nexcept Exception:\n    pass": "swallows",
    "from contextlib import suppress\nwith suppress(Exception):\n    trip.total()": "swallows",
    "class Expense:\n    pass": "defines its own `Expense`",
    "Group.total = lambda self: 3": "patches the library",
    "from unittest import mock\nwith mock.patch('splitbill.settle'):\n    pass": "patches the library",
    "hooks._registry": "`_registry` is private",
    "total = '9.00'\nprint(f'Total: {total}')": "only prints text",
    "print(trip.total())  # 4.50": "this comment shows `4.50`",
    "trip.total()\n# => Decimal('4.50')": "this comment shows",
    "print(trip.total())\n# Output:\n# 4.50": "this comment shows `4.50`",
    "def unused(group):\n    return group.export_to_spreadsheet()": "has `export_to_spreadsheet`",
    "raise ConnectionError('Network is unreachable')": "ConnectionError",
}
ACCEPTED = [
    "print(hooks.Ledger().opened)",
    "print(trip.total())  # 9.00\nprint(trip.members, '# 3')  # 2 people",
    "def unused():\n    return hooks.legacy(print)",
    "class Ledger:\n    total = trip.total()",
    "def hook():\n    raise ValueError('no')\nprint(hooks.call(hook), hooks.call(lambda: hooks.stop()))",
    "try:\n    trip.add('Zoe', '1')\nexcept ValueError as error:\n    print(error)",
    "class Team(Group):\n    def _size(self):\n        return len(self.members)\nprint(Team([])._size())",
]


@pytest.fixture(scope="module")
def verdicts(gate):
    codes = [*ACCEPTED, *REFUSED]
    return dict(zip(codes, gate.judge([block(TRIP), *map(block, codes)])[1:], strict=True))


@pytest.mark.parametrize("code", REFUSED)
def test_refused(verdicts, code):
    assert REFUSED[code] in said(verdicts[code])


@pytest.mark.parametrize("code", ACCEPTED)
def test_accepted(verdicts, code):
    assert said(verdicts[code]) == ""


def test_marks_and_fences_do_not_get_a_models_text_past_the_gate(gate):
    steps = {
        block("import splitbill\nsplitbill.divide()", "python skip"): "divide",
        f"<!-- docagent: setup\n{block(TRIP)}-->": "hidden setup",
        "You get:\n\n" + shows("9.00"): "nothing checks this",
        block("import splitbill\nsplitbill.divide()", ""): "divide",
        block("import splitbill\nsplitbill.divide()", "python shown"): "divide",
        block("import splitbill", "python file=unseen.py"): "readers cannot see the name",
        block("import splitbill\nsplitbill.divide()", "diff"): "nothing checks this",
        block("pip install splitbil", "console"): "the package is named `splitbill`",
        block("def settle(): ...", "python file=splitbill.py"): "would hide the library",
        block("x", "text file=../outside.txt"): "outside the reader's folder",
        block("def broken(:", "python file=broken.py"): "SyntaxError",
        block("$ echo Ben pays Ana", "console"): "only prints text",
        block("$ splitbil Ana=1", "console"): "command not found",
        block("pip install split-bill", "sh"): "the package is named `splitbill`",
    }
    for expected, verdict in zip(steps.values(), gate.judge(list(steps)), strict=True):
        assert expected in said(verdict)


LOGS = "import logging\nfrom splitbill import hooks, split\n"
RATIO = "from splitbill import hooks\nresult = hooks.attempt(lambda: 1 / 0)\n"
OWN_ERROR = LOGS + "def hook():\n    raise TypeError('no way')\nhooks.respond(hook)"


@pytest.mark.parametrize(
    "step",
    [
        block(RATIO + "print(result)"),
        block(RATIO + "print(result)") + shows("division by zero"),
        block(RATIO, "python raises"),
        block(OWN_ERROR),
        block(OWN_ERROR.replace("respond", "call"), "python raises"),
        block(LOGS + "hooks.respond(lambda: None)") + shows("...\nTypeError: object of type 'NoneType' has no len()"),
        block(LOGS + "try:\n    split('1', 0)\nexcept ZeroDivisionError:\n    logging.exception('Nobody')"),
    ],
)
def test_an_error_may_be_handled_on_purpose(gate, step):
    [verdict] = gate.judge([step], once=True)
    assert said(verdict) == "" and gate.judge([verdict.text], once=True)[0].passed


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (block(RATIO + "print(result is None)"), "mark the block `raises`"),
        (block(RATIO + "print('A', result, 'Z', sep='\\n')") + shows("A\n...\nZ"), "hid the error"),
        (block(RATIO.replace("1 / 0", "totl") + "print(result)"), "NameError"),
        (block(RATIO.replace("1 / 0", "totl"), "python raises"), "NameError"),
        (block(RATIO.replace("1 / 0", "hooks.Ledger().close()") + "print(result)"), "close"),
    ],
)
def test_an_unseen_error_or_a_mistake_is_not_on_purpose(gate, step, fault):
    assert fault in said(gate.judge([step], once=True)[0])


def test_an_error_hidden_inside_a_command_is_found(gate):
    app = saved("from splitbill import hooks\nprint(hooks.call(lambda: [][0]))", "app.py")
    [verdict] = gate.judge([app + block("$ python app.py", "console")])
    assert "IndexError" in said(verdict)


def test_what_cannot_run_is_labelled_and_still_checked(gate):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        fetch = block(f"from splitbill import hooks\nrate = hooks.rate('{url}')")
        steps = [fetch, block("print(rate)"), block(f"$ curl {url}", "console")]
        verdicts = gate.judge([*steps, fetch + shows("1.1"), block(f"hooks.rate('{url}')\nhooks.rates()")])
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [(verdict.passed, verdict.not_run) for verdict in verdicts[:3]] == [(True, 1)] * 3
    assert [verdict.text for verdict in verdicts[:3]] == [f"{fetch}{label(Reason.NETWORK, 'English')}\n\n", *steps[1:]]
    assert verdicts[3].output_only and verdicts[3].output_removed and verdicts[3].text == fetch
    assert "rates" in said(verdicts[4])
    assert gate.judge([verdicts[0].text]) == verdicts[:1]


@pytest.mark.parametrize(
    ("prose", "fault"),
    [
        ("Write `from splitbill import Ledger, settle`.", "`splitbill.Ledger` is not"),
        ("Call `settle(trip, rounds=3)`.", "takes no `rounds`"),
        ("Set `ROUND_UP_CENTS`.", "`ROUND_UP_CENTS` is not"),
        ("Call `merge_groups`.\n\n" + block("print(trip.total())  # Or merge_groups."), "`merge_groups` is not"),
    ],
)
def test_inventions_in_prose(gate, prose, fault):
    assert fault in said(gate.judge([block(TRIP), prose])[1])


def test_what_the_sandbox_withholds_is_labelled(gate):
    [verdict] = gate.judge([block("import subprocess, splitbill\nsubprocess.run(['no-such-program'])")])
    assert verdict.passed and label(Reason.SYSTEM, "English") in verdict.text


def test_a_model_cannot_claim_that_code_was_not_run(gate):
    [verdict] = gate.judge([block(TRIP) + label(Reason.NETWORK, "English")])
    assert verdict.text == block(TRIP).rstrip()


def test_without_running_names_are_checked_and_the_page_says_so(open_gate):
    with open_gate(run=False, language="ja") as gate:
        right, wrong = gate.judge([block(TRIP + "1 / 0"), block("trip.add(amount='1')")])
    assert right.passed and "> 未実行" in right.text
    assert "payer" in said(wrong)
