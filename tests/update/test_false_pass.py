"""`refresh` never passes a README that is not true."""

import os
import random
import shutil
import subprocess

import pytest

from docagent import cache
from docagent.check.report import check_pages
from docagent.errors import DocagentError, InputError, ModelError
from docagent.plan import plan
from docagent.settings import load_options
from tests.scripted import CutOff, ScriptedModel, text_of
from tests.support import commit_all, docagent, edit, git, write_files

PANTRY = {
    "README.md": "# Shop\n\n```python\nfrom shop import price\n\nprint(price('tea'))\n```\n",
    "shop/__init__.py": 'from .recipes import PRICES\n\n\ndef price(name):\n    """Ask."""\n    return PRICES[name]\n',
    "shop/recipes/__init__.py": 'PRICES = {"tea": 3}\n',
}


@pytest.fixture
def shop(readme_of):
    readme = readme_of(PANTRY).mark("quickstart", "api")
    readme.refresh()
    commit_all(readme.root)
    return readme


@pytest.mark.parametrize("fault", ["def broken(:\n", "from shop.nowhere import x\n", "PRICES = prices\n"])
def test_a_broken_library_fails_the_hook(shop, fault):
    write_files(shop.root, {"shop/recipes/__init__.py": fault})
    done = docagent("refresh", "--hook", cwd=shop.root)
    assert done.returncode != 0 and "shop/recipes/__init__.py" in done.stdout + done.stderr


def test_an_edited_table_is_still_held_to_the_source(readme):
    readme.mark("api").refresh()
    edit(readme.path, "Record an expense.", "Note an expense.")
    assert readme.refresh(check=True).findings == []
    edit(readme.root / "splitbill/settle.py", "def settle(group: Group", "def settle(group: Group, fee=0")
    edit(readme.root / "splitbill/group.py", "def join(", "def invite(")
    rows = [readme.text.split("\n")[finding.line - 1] for finding in readme.refresh(check=True).findings]
    assert sorted(row.split("`")[1] for row in rows) == ["splitbill.Group.join", "splitbill.settle"]


def test_an_edited_install_section_keeps_its_prose_and_is_held_to_the_manifest(readme):
    readme.mark("install").refresh()
    edit(readme.path, "Requires Python", "You will need Python")
    edit(readme.root / "pyproject.toml", ">=3.11", ">=3.10")
    [finding] = readme.refresh().findings
    assert "You will need" in readme.text.split("\n")[finding.line - 1]


def conflict(readme, mine, theirs):
    """Two real branches, each of which changed the library and refreshed the README."""
    commit_all(readme.root)
    for branch, change in (("theirs", theirs), ("mine", mine)):
        git(readme.root, "checkout", "-q", "-b", branch, "main")
        change()
        readme.refresh()
        git(readme.root, "commit", "-qam", branch)
    subprocess.run(["git", "merge", "theirs"], cwd=readme.root, capture_output=True)
    assert "<<<<<<<" in readme.text


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("delete_a_stamp", [False, True])
def test_a_conflict_in_a_computed_section_is_mended(readme, delete_a_stamp, style):
    readme.mark("api").refresh()
    git(readme.root, "config", "merge.conflictStyle", style)
    conflict(
        readme,
        lambda: edit(readme.root / "splitbill/settle.py", "settle(group: Group", "settle(group: Group, fee=0"),
        lambda: edit(readme.root / "splitbill/group.py", "balances(self", "balances(self, exact=1"),
    )
    if delete_a_stamp:
        edit(readme.path, next(line for line in readme.text.splitlines(True) if "docagent:stamp" in line), "")
    assert readme.refresh(check=True).stale
    assert readme.refresh().updated
    assert "fee=0" in readme.text and "exact=1" in readme.text
    assert not any(sign in readme.text for sign in ("<<<<", "====", ">>>>", "||||"))
    assert readme.refresh(check=True).notes == []


def test_a_conflict_in_a_persons_words_is_refused(readme):
    readme.mark("api").refresh()
    conflict(
        readme,
        lambda: edit(readme.path, "| Name |", "Mine.\n\n| Name |"),
        lambda: edit(readme.path, "| Name |", "Theirs.\n\n| Name |"),
    )
    with pytest.raises(InputError, match="merge conflict"):
        readme.refresh()


def test_a_conflict_with_a_row_that_a_person_edited_is_refused(readme):
    readme.mark("api").refresh()
    conflict(
        readme,
        lambda: edit(readme.root / "splitbill/settle.py", "settle(group: Group", "settle(group: Group, fee=0"),
        lambda: edit(readme.path, "settle(group: Group", "settle(our_group: Group"),
    )
    with pytest.raises(InputError, match="merge conflict"):
        readme.refresh()


def test_a_conflict_in_a_tutorial_is_refused(root):
    edit(
        root / "tutorial.md", "## Add it up\n", "## Add it up\n\n<<<<<<< HEAD\nMine.\n=======\nTheirs.\n>>>>>>> other\n"
    )
    done = docagent("tutorial", root)
    assert done.returncode == 2 and "merge conflict" in done.stderr


def test_a_reply_that_is_cut_off_is_asked_for_differently_and_only_once(readme):
    with ScriptedModel(lambda _: CutOff("A long")) as model, pytest.raises(ModelError, match="cut off"):
        readme.mark("overview").refresh(base_url=model.url, run=False)
    first, second = map(text_of, model.requests)
    assert "at most 200 words" in second.removeprefix(first)


def test_a_section_remembers_its_language(readme):
    with ScriptedModel(["費用を分けます。"]) as model:
        readme.mark("overview").refresh(base_url=model.url, language="Japanese", run=False)
        assert not readme.refresh(base_url=model.url, run=False).diff
    assert readme.refresh(check=True, language="English", run=False).stale


def answer(readme):
    try:
        result = readme.refresh(check=True, install=False)
        options = load_options(readme.root, install=False)
        others = check_pages(options, [readme.path]).findings, plan(options.open_repo(), options).text
    except DocagentError as error:
        return str(error)
    return result.diff, result.findings, result.skipped, result.notes, others


def damage(folder, chance):
    for file in sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()):
        data = file.read_bytes()
        file.unlink()
        if spoiled := chance.choice([None, data, data[: len(data) // 2], data[:-9] + chance.randbytes(9)]):
            file.write_bytes(spoiled)


def test_a_warm_a_cold_and_a_damaged_cache_give_the_same_answer(shop, tmp_path, monkeypatch):
    changes = [
        {"shop/recipes/__init__.py": 'PRICES = {"tea": 4}\n'},
        {"shop/recipes/__init__.py": "from tests.prices import PRICES\n", "tests/prices.py": 'PRICES = {"tea": 5}\n'},
        {"shop/recipes/__init__.py": "PRICES = {}\n"},
        {"shop/__init__.py": PANTRY["shop/__init__.py"].replace("Ask.", "Tell.")},
        {"tests/prices.py": 'PRICES = {"tea": 6}\n'},
        {"NOTES.md": "Nothing that matters."},
    ]
    chance = random.Random(0)
    for case in range(int(os.environ.get("DOCAGENT_TEST_CASES", 4))):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "warm"))
        shop.refresh(install=False)
        shop.refresh(check=True, install=False)
        write_files(shop.root, changes[0] if case == 0 else chance.choice(changes))
        warm = answer(shop)
        damage(cache.folder(), chance)
        damaged = answer(shop)
        shutil.rmtree(cache.folder())
        assert warm == damaged == answer(shop), case
