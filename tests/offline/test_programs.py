"""Fragments, as authors write them, made into whole programs."""

import pytest

from docagent.examples.programs import Completer
from docagent.examples.sources import Example
from docagent.settings import Options
from docagent.survey import survey
from tests.support import PROJECT


def first_program(sample, code, earlier=()):
    options = Options(PROJECT / "examples" / sample)
    repo = options.open_repo()
    facts = survey(repo, options)
    completer = Completer(facts.language.notation(facts.library), [])
    return completer.programs(Example(code, "doc", "guide.md", earlier=tuple(earlier)))[0].code


@pytest.mark.parametrize(
    "written",
    [
        ">>> split('1', 2)\n[1, 0]\n",
        ">>> split('1', 2)  # doctest: +SKIP\n[1, 0]\n>>> split('1', 0)\nTraceback (most recent call last):\nError\n",
        "split('1', 2)  # => [1, 0]\n",
        "split('1', 2)\n# [1,\n#  0]\n",
        "# Result: [1, 0]\nsplit('1', 2)\n",
        "print(split('1', 2))\n# one and nothing\n",
        "assert split('1', 2) == [1, 0]\n",
        "split('1', 2)  # [1, 0]\nsplit('1', 0)  # Raises an error\n",
    ],
)
def test_a_result_that_python_shows_is_printed(written):
    assert first_program("splitbill", written) == "from splitbill import split\n\nprint(split('1', 2))"


@pytest.mark.parametrize(
    "written",
    [
        'convert(1, "kg", "g"); //=> 1000\n',
        'convert(1, "kg", "g");\n/* => 1000 */\n',
        'const { convert } = require("recipe-scale");\n\nconsole.log(convert(1, "kg", "g")); // 1000\n',
    ],
)
def test_a_result_that_typescript_shows_is_printed(written):
    expected = 'import { convert } from "recipe-scale";\n\nconsole.log(convert(1, "kg", "g"));'
    assert first_program("recipe-scale", written) == expected


def test_only_what_a_fragment_leans_on_is_borrowed():
    earlier = ["from splitbill import Group, split\ntrip = Group(['A'])\nother = 1", "trip.join('B')\nprint(trip)"]
    assert first_program("splitbill", "print(settle(trip), Decimal(1))  # Who pays", earlier) == (
        "from decimal import Decimal\nfrom splitbill import Group, settle\n\n"
        "trip = Group(['A'])\ntrip.join('B')\n\nprint(settle(trip), Decimal(1))  # Who pays"
    )


def test_the_authors_alias_is_kept():
    code = first_program(
        "recipe-scale", "const unit: r.Unit = 'g'\nunit // => 'g'", ["import * as r from 'recipe-scale'"]
    )
    assert code == "import * as r from 'recipe-scale'\n\nconst unit: r.Unit = 'g'\nconsole.log(unit)"
