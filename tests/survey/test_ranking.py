import json

import pytest

from docagent.languages.python.api import library
from docagent.page import parse
from docagent.page.sections import Section, join
from docagent.page.stamps import Stamp
from docagent.survey import gather

LIBRARY = {
    "shop/__init__.py": """
def audit(): ...
def refund(): ...
def buy(): ...
class Till:
    def open(self): ...
class Cart:
    def open(self): ...
    def total(self): ...
"""
}
BUYS = "import shop\nshop.buy()\n"
NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": "code", "source": ["%pip install shop\n", "import shop\n", "shop.buy()"]}]}
)


def paths(definitions):
    return [definition.path for definition in definitions]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("README.md", f"```python\n{BUYS}```\n"),
        ("Readme.RST", "Use::\n\n    >>> from shop import buy\n    >>> buy()\n"),
        ("docs/guide.md", f"```python\n{BUYS}```\n"),
        ("examples/first.py", BUYS),
        ("notebooks/first.ipynb", NOTEBOOK),
        (
            "tests/test_shop.py",
            "from shop import (\n    buy as purchase,\n)\ndef test_it():\n    purchase()\n    # buy()\n",
        ),
    ],
)
def test_each_kind_of_use_counts_and_can_be_shown(surveyed, file, text):
    found = surveyed(LIBRARY | {file: text})
    assert found.ranked[0].path == "shop.buy"
    usage = found.usages_of(found.ranked[0])[0]
    assert "buy()" in "".join(found.text(file).split("\n")[usage.start - 1 : usage.end])


def test_the_readme_outranks_a_test_and_another_package_counts_for_nothing(surveyed):
    tests = "import os, shop\nfrom bank import audit\nshop.refund()\naudit()\nos.open()\n"
    found = surveyed(LIBRARY | {"README.md": BUYS, "tests/test_a.py": tests})
    assert paths(found.ranked[:2]) == ["shop.buy", "shop.refund"]
    assert not any(found.uses(definition) for definition in found.ranked[2:])


@pytest.mark.parametrize(
    "code", ["from shop import Cart\nx = Cart()\nx.open()\n", "def test_it(cart):\n    cart.open()\n"]
)
def test_a_method_call_goes_to_the_class_in_use(surveyed, code):
    found = surveyed(LIBRARY | {"tests/test_a.py": code})
    assert [bool(found.uses(each)) for each in found.resolve("open")] == [True, False]
    assert found.resolve("open")[0].path == "shop.Cart.open"


def test_docagents_own_text_is_no_source(surveyed):
    code = "```python\nimport shop\nshop.audit()\n```"
    written = Section.new("quickstart", code, Stamp.of(code))
    page = f"<!-- docagent:begin intro -->\n{code}\n"
    found = surveyed(LIBRARY | {"README.md": join([written, f"\n{BUYS}"]), "tutorial.md": code, "docs/other.md": page})
    assert not found.uses(found.resolve("audit")[0])
    assert "audit" not in found.text("README.md")
    assert found.ranked[0].path == "shop.buy"


def test_settings_choose_what_is_taught(surveyed, caplog):
    found = surveyed(LIBRARY | {"README.md": BUYS}, teach=("refund", "refnud"), avoid=("Cart", "shop.au*"))
    assert paths(found.ranked) == ["shop.refund", "shop.buy", "shop.Till", "shop.Till.open"]
    assert "`refnud`, which is not in the public API. Nearest: shop.refund" in caplog.text


def test_teaching_follows_the_readme_with_a_class_before_its_methods(surveyed):
    readme = "import shop\nshop.refund()\ncart.total()\nshop.Cart()\nshop.buy()\n"
    found = surveyed(LIBRARY | {"README.md": readme, "tests/test_a.py": BUYS})
    assert paths(found.taught[:4]) == ["shop.refund", "shop.Cart", "shop.Cart.total", "shop.buy"]


def test_names_in_a_page(surveyed):
    page = parse(
        "Call `refund()`, not `print`.\n\n```python\nimport shop\nx = shop.Till()\nx.open()\n[].append(1)\n```\n"
    )
    assert paths(surveyed(LIBRARY).named_in(page)) == ["shop.Till", "shop.Till.open", "shop.refund"]


def test_a_step_may_call_a_method_of_what_an_earlier_step_made(surveyed):
    found = surveyed({"shop.py": "class Group:\n    def join(self, name): ...\n"})
    step = parse('```python\ntrip.join("Ana")\n```\n')
    assert found.named_in(step) == []
    assert paths(found.named_in(step, found.resolve("Group"))) == ["shop.Group.join"]


def test_only_a_changed_file_is_parsed_again(surveyed, monkeypatch):
    surveyed(LIBRARY | {"shop/extra.py": "def one(): ...\n"})
    parsed, outline = [], library.outline
    monkeypatch.setattr(library, "outline", lambda file, text: parsed.append(file) or outline(file, text))
    assert surveyed({"shop/extra.py": "def three(): ...\n"}).resolve("three")
    assert parsed == ["shop/extra.py"]


def test_an_edit_inside_a_function_keeps_the_ranking_and_moves_the_lines(surveyed, monkeypatch):
    before = surveyed({"shop.py": "def audit(): ...\ndef buy(): ...\n", "README.md": BUYS})
    monkeypatch.setattr(gather, "rank", None)
    after = surveyed({"shop.py": "def audit():\n    return 1\ndef buy(): ...\n"})
    assert paths(after.ranked) == paths(before.ranked) == ["shop.buy", "shop.audit"]
    assert after.ranked[0].start == 3


@pytest.mark.parametrize(
    "edit", [{"tests/test_it.py": BUYS}, {"shop.py": "def audit(): ...\ndef buy():\n    'Pays.'\n"}]
)
def test_a_changed_use_or_docstring_is_ranked_again(surveyed, edit):
    files = {"shop.py": "def audit(): ...\ndef buy(): ...\n", "tests/test_it.py": ""}
    assert surveyed(files).ranked[0].name == "audit"
    assert surveyed(edit).ranked[0].name == "buy"


def test_files_shared_among_workers_all_come_back_with_their_notes(surveyed, caplog):
    modules = {f"shop/m{number}.py": f"def f{number}(): ...\n" for number in range(250)}
    found = surveyed(modules | {"shop/a.py": b"\0\1\2" * 9, "shop/b.py": b"\0\1\2" * 9})
    assert len(found.ranked) == 250
    assert all(f"shop/{name}.py is binary" in caplog.text for name in "ab")


def test_deprecated_names_and_modules_come_last(surveyed):
    files = {
        "shop/a.py": '"""**Deprecated**: use the till."""\ndef old():\n    """Old."""\n',
        "shop/b.py": 'def gone():\n    """Gone.\n\n    .. deprecated:: 2.0\n    """\n',
        "shop/c.py": 'def kept():\n    """Kept.\n\n    .. deprecated:: 2.0\n        The ``size`` parameter.\n    """\n',
    }
    assert surveyed(files).ranked[0].name == "kept"
    assert "shop.b.gone" not in paths(surveyed({"README.md": "gone()"}).taught)
