"""What only a run can tell a stamp: the names that were called, the pictures, and the runtime."""

import shutil
import subprocess
import sys

import pytest

from docagent.errors import InputError
from docagent.languages.python.environment import interpreters
from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.pages import SHORT, page_of, run, step, write
from tests.support import edit, git, write_files

TWO_SEARCHES = '''\
class Table:
    def search(self, query):
        """Find rows."""
        return [query.field]


class Query:
    field = "name"

    def search(self, pattern):
        """Match a field."""


class Database:
    def __getattr__(self, name):
        return getattr(Table(), name)
'''


def test_a_stamp_names_what_the_step_really_called(splitbill):
    source = write_files(splitbill, {"splitbill/db.py": TWO_SEARCHES}) / "splitbill/db.py"
    code = "from splitbill.db import Database, Query\n\ndb = Database()\nprint(db.search(Query()))"
    run(splitbill, [write(*SHORT, step("Look it up", code, "['name']")), "Done"])
    edit(source, "Match a field", "Match any field")
    assert write_tutorial(load_options(splitbill), check_only=True).outdated == []
    edit(source, "Find rows", "Find at most ten rows")
    assert write_tutorial(load_options(splitbill)).outdated == ["Look it up: splitbill.db.Table.search changed"]


CHART = """\
bar = f'<rect width="{trip.total()}" height="9"/>'
with open("spent.svg", "w") as file:
    file.write(f'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="9">{bar}</svg>')"""
DRAWING = step("Draw it", CHART).replace("\n\nNotice", "\n\n![What was spent](spent.svg)\n\nNotice")


@pytest.fixture
def drawn(splitbill):
    """A page whose last example shows the total only in a picture."""
    return [SHORT[0], SHORT[1], step("Pay", 'trip.add("Ana", "90")\nprint(len(trip.expenses))', "1"), DRAWING]


def test_a_picture_is_saved_replaced_and_removed_with_its_step(splitbill, drawn):
    folder = splitbill / "tutorial-images"
    assert (
        "Binary files"
        in run(splitbill, [write(*drawn, SHORT[1].replace("Start", "Restart")), "Done"], dry_run=True)[0].diff
    )
    assert git(splitbill, "status", "--porcelain") == ""
    result, _ = run(splitbill, [])
    [picture] = folder.iterdir()
    assert result.files == [splitbill / "tutorial.md", picture]
    assert f"(tutorial-images/{picture.name})" in page_of(splitbill)
    assert not run(splitbill, [])[0].files

    edit(splitbill / "splitbill/group.py", "0 * CENT)\n\n    def balances", "100 * CENT)\n\n    def balances")
    assert write_tutorial(load_options(splitbill), check_only=True).stale and "90.00" in picture.read_text()
    assert run(splitbill, [])[0].files == [picture] and "91.00" in picture.read_text()

    write_files(folder, {"mine.png": b"A person's."})
    assert picture in run(splitbill, [write("## Draw it")], revise="Draw nothing.")[0].files
    assert [file.name for file in folder.iterdir()] == ["mine.png"]


def test_a_persons_file_in_a_pictures_place_is_not_replaced(splitbill, drawn):
    write_files(splitbill, {"tutorial-images/spent.svg": "Mine."})
    with pytest.raises(InputError, match="did not save it"):
        run(splitbill, [write(*drawn), "Done"])
    assert (splitbill / "tutorial-images/spent.svg").read_text() == "Mine."


@pytest.fixture
def pythons(tmp_path):
    """Two versions whose argparse words its help differently."""
    found = {
        each.version >= (3, 13): each.executable for each in interpreters.installed(tmp_path) if each.version >= (3, 11)
    }
    if len(found) < 2:
        pytest.skip("This needs a Python before 3.13, and one since.")
    return str(found[False]), str(found[True])


def test_contributors_on_two_pythons_agree_on_a_commands_help(readme, pythons):
    old, new = pythons
    cli = readme.root / "splitbill/cli.py"
    edit(cli, "    paid = dict", '    parser.add_argument("-t", "--tip", help="a tip to add")\n    paid = dict')
    readme.mark("cli").refresh(python=old)
    assert "-t TIP, --tip TIP" in readme.text
    edit(cli, "import argparse", "import argparse  # Another commit.")
    assert not readme.refresh(python=new, check=True).stale
    edit(cli, "a tip to add", "a tip for the host")
    assert readme.refresh(python=new).written and "-t, --tip TIP" in readme.text
    assert not readme.refresh(python=old, check=True).stale


def test_other_output_of_another_python_is_rewritten_at_most_once(readme_of, pythons):
    old, new = pythons
    source = (
        'import sys\n\n\ndef age():\n    """Say it."""\n    return "new" if sys.version_info >= (3, 13) else "old"\n'
    )
    example = "```python\nfrom shop import age\n\nprint(age())\n```\n"
    readme = readme_of({"shop/__init__.py": source, "README.md": example}).mark("quickstart")
    readme.refresh(python=old)
    assert not readme.refresh(python=new).written
    written = []
    for commit, python in enumerate([new, old, new, old]):
        write_files(readme.root, {"shop/__init__.py": f"{source}# Commit {commit}\n"})
        written.append(bool(readme.refresh(python=python).written))
    assert written == [True, False, False, False]
    write_files(readme.root, {"shop/__init__.py": source.replace('"old"', '"aged"')})
    assert readme.refresh(python=old, check=True).stale


def test_a_rebuilt_environment_is_seen_with_a_warm_cache(readme_of):
    source = 'from tariff import PRICE\n\n\ndef price():\n    """Say it."""\n    return PRICE\n'
    example = "```python\nfrom shop import price\n\nprint(price())\n```\n"
    readme = readme_of({"shop/__init__.py": source, "README.md": example, ".gitignore": ".venv\n"}).mark("quickstart")

    def rebuild(price):
        shutil.rmtree(readme.root / ".venv", ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", readme.root / ".venv"], check=True)
        write_files(next(readme.root.glob(".venv/lib/*/site-packages")), {"tariff.py": f"PRICE = {price}\n"})

    rebuild(3)
    assert readme.refresh().written and not readme.refresh(check=True).stale
    rebuild(4)
    assert readme.refresh(check=True).stale
