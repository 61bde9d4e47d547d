import pytest

from docagent.check.imports import misnamed_package
from docagent.languages.api import Manifest
from docagent.run.installs import without_setup
from tests.check.pages import TRIP, block, said

FINE = """`Group` `splitbill.Group.add()` `trip.total()` `among` `among=["Ana"]` `Group.members` `trip` `print()` `None`
`ValueError` `dict.items()` `os.getcwd()` `app.py` `splitbill.toml` `--verbose` `"Ana"` `9.00` `Ana` `pip install .`
`splitbill.money.CENT` `Group.__init__` [a](README.md#record-what-people-paid) [b](splitbill/group.py#L21-L24)
[c](splitbill/) [d](#second-step) [e](https://splitbill.test/guide#top) [f](https://splitbill.test/stable/api/)
If you meet `trip.pay()` or `Group.tally` in older examples, they were removed in 1.0. There is no `trip.save()`.
Give a full address, from `http://localhost` on.
Name yours `my_trip` or `MyLedger`. After `const [paid, setPaid] = start()`, call `setPaid`."""
WRONG = {
    "Open http://localhost:8000/.": "no server of the page is there",
    "`splitbill.setle()`": "Did you mean `splitbill.settle`",
    "`Group.totl`": "Did you mean `splitbill.Group.total`",
    "`trip.add_many()`": "add_many",
    "`ExpenseBook`": "ExpenseBook",
    "`trip.pay()` was replaced by `trip.spend()`.": "spend",
    "`trip.spend()` fails if the payer does not exist.": "spend",
    "`trip.spend()` returns the expense that was removed.": "spend",
    "Call `trip.spend()`. The old way was removed.": "spend",
    "[a](splitbill/groups.py)": "Did you mean `splitbill/group.py`",
    "[a](splitbill/group.py#L900)": "past the end",
    "[a](README.md#record-what-they-paid)": "Did you mean `record-what-people-paid`",
    "[a](#third-step)": "no heading",
    "[a](../elsewhere.md)": "no file",
    "[a](https://splitbill.test/guides)": "not an address that the repository gives",
    "See https://splitbill.test/api.": "not an address that the repository gives",
}


def test_true_names_and_links_pass(gate):
    assert list(map(said, gate.judge([block(TRIP) + FINE, "## Second step"]))) == ["", ""]


@pytest.mark.parametrize("prose", WRONG)
def test_invented_names_and_links_do_not(gate, prose):
    [verdict] = gate.judge([block(TRIP) + prose])
    assert WRONG[prose] in said(verdict)
    assert [finding.line for finding in verdict.findings] == [7]


def test_links_start_from_the_page(gate):
    assert gate.judge(["[a](../README.md)"], page="docs/tutorial.md")[0].passed


@pytest.mark.parametrize(
    ("command", "wrong"),
    [
        ("pip install PyYAML", False),
        ("python3 -m pip install -U 'pyyaml[c]>=6' requests", False),
        ("uv add pyyaml-include", False),
        ("pip install -r yaml.txt -e .", False),
        ("pip install git+https://example.com/yaml.git", False),
        ("pip install yaml", True),
        ("cd app && poetry add pyyml", True),
        ("sudo pip3 install py-yaml==6", True),
    ],
)
def test_install_commands_name_the_package(command, wrong):
    assert "install" not in without_setup(command) and "add" not in without_setup(command)
    assert bool(misnamed_package(command, Manifest("PyYAML", modules=("yaml",)))) is wrong
