"""People's pages."""

import pytest

from tests.check.pages import TRIP, block

FRAGMENTS = [
    "Group.add(payer, amount, *, among=None) -> Expense",
    "trip = Group(load_members())\ntrip.add(...)\nprint(trip.total())",
    "from myproject import settings\nGroup(open('members.txt'))",
    "    def balance(self):\n        return self.group.balances()[self.name]",
    "Group([]).add('Zoe', '1')  # raises an error",
    "import os\nGroup([os.environ['ME']])",
    "name = input()",
    ">>> split('1', 2)",
    ">>> Group([]).add('Zoe', '1')\nTraceback (most recent call last):\n...\nUnknownMemberError: Zoe is not ...",
    "from splitbill.money import Group  # This won't work.",
    ">>> import datetime\n>>> datetime.date.today()\ndatetime.date(2013, 5, 7)",
    ">>> import warnings\n>>> len(split('1', 2)) + len([warnings.warn('Old')])\n3",
    "print(len(split('1', 2)))  # 2\nlen(split('1', 2))  # 1\nprint(split('1', 2))  # two shares",
    "import datetime\nprint({'at': str(datetime.datetime.now()), 'n': len(split('1', 2))})\n# {'n': 2, 'at': '2014'}",
    ">>> trip = load()\n>>> trip.anything\n3",
]


def lines(findings):
    return [finding.line for finding in findings]


def test_fragments_never_fail_for_being_incomplete(gate):
    prose = "Your `myapp.views`, `helper()` and [site](https://example.net/x).\n\n"
    commands = block("$ python app.py\nHello\n$ ls\napp.py", "console")
    assert gate.review("README.md", prose + commands + "".join(map(block, FRAGMENTS))) == []


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("members = load()\nsplitbill.Groups(members)", 3, "Groups"),
        ("def view(request):\n    return split(request.amount, parts=2)", 3, "parts"),
        ("this is not Python\nfrom splitbill.bills import Group", 3, "splitbill.bills"),
        ("raise SystemExit\nGroup([]).add('Ana')", 3, "amount"),
        ("Group(['Ana']).add('Zoe', '1')", 2, "Zoe is not in the group"),
        ("print(len(split('1', 2)))  # 3", 2, "not what the example prints"),
        ("len(split('1', 2))\n# => 3", 3, "not what the example prints"),
        (">>> len(split('1', 2))\n3", 3, "not what the example prints"),
    ],
)
def test_a_fragment_is_checked_as_far_as_it_can_be(gate, code, line, message):
    [finding] = gate.review("README.md", block(code))
    assert (finding.file, finding.line) == ("README.md", line)
    assert message in finding.message


def test_marks_in_comments(gate):
    page = (
        f"<!-- docagent: setup\n{block(TRIP)}-->\n\n"
        + block(">>> trip.total()\nDecimal('8.00')", "pycon")
        + "<!-- docagent: skip -->\n"
        + block("trip.leave()")
        + "<!-- docagent: raises -->\n"
        + block("trip.add('Zoe', '1')")
        + "<!-- docagent: skpi -->\n"
    )
    assert lines(gate.review("README.md", page)) == [12, 25]


def test_restructured_text(gate):
    page = "Use :func:`splitbill.divide`::\n\n    splitbill.split('1')\n\n"
    page += ".. code-block:: console\n\n    $ splitbill A=1 --fair\n"
    assert lines(gate.review("docs/guide.rst", page)) == [1, 3, 7]


def test_a_block_is_not_blamed_for_an_alternative_before_it(gate):
    rounding = block("import decimal\ndecimal.getcontext().prec = 2")
    assert gate.review("README.md", rounding + block(">>> print(split('10', 1)[0])\n10.00", "pycon")) == []
