import json
import shutil
import subprocess
import sys

import mdformat
import pytest

from docagent.errors import InputError
from tests.support import commit_all, docagent, edit, git

NEW_FUNCTION = '\n\ndef refund(amount):\n    """Pay someone back."""\n'


def add_function(root):
    with (root / "splitbill/__init__.py").open("a") as file:
        file.write(NEW_FUNCTION + '\n\n__all__ += ["refund"]\n')


def test_a_second_run_writes_nothing_even_in_a_fresh_clone(readme, tmp_path):
    people = readme.text
    assert readme.mark("install", "quickstart", "api", "cli", "structure").refresh().written == [readme.path]
    assert readme.text.startswith(people)
    for expected in (
        "Requires Python 3.11",
        "```text",
        "`splitbill.Group.add`",
        "usage: splitbill",
        "flowchart",
    ):
        assert expected in readme.text
    git(commit_all(readme.root), "clone", "-q", ".", tmp_path / "clone")
    again = docagent("refresh", "--check", cwd=tmp_path / "clone")
    assert (again.returncode, again.stdout) == (0, "Nothing to update.\n")


def test_check_and_dry_run_show_the_diff_and_write_nothing(readme):
    readme.mark("api").refresh()
    add_function(readme.root)
    before = readme.text
    checked = docagent("refresh", "--check", cwd=readme.root)
    assert checked.returncode == 1
    assert "+| [`splitbill.refund`](splitbill/__init__.py) | `refund(amount)` | Pay someone back. |" in checked.stdout
    dry = docagent("refresh", "--dry-run", "--json", cwd=readme.root)
    assert (dry.returncode, json.loads(dry.stdout)["stale"], readme.text) == (0, True, before)


def test_a_formatter_and_refresh_do_not_fight(readme):
    readme.mark("install", "api", "structure").refresh()
    formatted = mdformat.text(readme.text, options={"wrap": 50}, extensions=["gfm"])
    assert formatted != readme.text
    readme.path.write_text(formatted)
    result = readme.refresh()
    assert (result.diff, result.notes) == ("", [])


def test_an_edited_section_is_checked_and_kept_until_forced(readme):
    readme.mark("install").refresh()
    generated = readme.text
    edit(readme.path, "Requires Python", "Call `splitbill.setle`. Requires Python")
    edited = readme.text
    result = readme.refresh()
    assert readme.text == edited
    assert ["splitbill.setle" in edited.split("\n")[finding.line - 1] for finding in result.findings] == [True]
    readme.refresh(force=True)
    assert readme.text == generated


@pytest.mark.parametrize("kind", ["api", "overview"])
def test_text_between_unstamped_markers_is_a_persons(readme, kind):
    edit(readme.mark(kind).path, "<!-- docagent:end", "My own words.\n<!-- docagent:end")
    result = readme.refresh(run=False)
    assert "My own words." in readme.text
    assert not result.diff and result.notes


def test_a_merge_that_kept_the_wrong_stamp_heals(readme):
    readme.mark("api").refresh()
    old_stamp = readme.text[readme.text.index("<!-- docagent:stamp") :]
    add_function(readme.root)
    readme.refresh()
    merged = readme.text
    readme.path.write_text(merged[: merged.index("<!-- docagent:stamp")] + old_stamp)
    readme.refresh()
    assert readme.text == merged


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("apii", "Use api"),
        ("api many", "number of rows"),
        ("cli rm -rf", "no command `rm`"),
        ("step", "tutorial"),
        ("install with uv", "no instruction"),
    ],
)
def test_a_bad_marker_changes_nothing(readme, kind, message):
    before = readme.mark("install", kind).text
    line = before.count("\n") - 1
    with pytest.raises(InputError, match=f"README.md:{line}: .*{message}"):
        readme.refresh()
    assert readme.text == before


def test_each_page_of_a_monorepo_describes_its_own_package(make_repo):
    api = "<!-- docagent:begin api -->\n<!-- docagent:end -->\n"
    files = {"packages/tea/Readme.MD": api, "packages/jam/docs/api.md": api}
    for name in ("tea", "jam"):
        files[f"packages/{name}/pyproject.toml"] = f'[project]\nname = "{name}"\nversion = "1"\n'
        files[f"packages/{name}/{name}/__init__.py"] = "def make(): ...\n"
    root = make_repo(files)
    assert docagent("refresh", "packages/tea", "packages/jam/docs/api.md", cwd=root).returncode == 0
    assert "[`tea.make`](tea/__init__.py)" in (root / "packages/tea/Readme.MD").read_text()
    assert "[`jam.make`](../jam/__init__.py)" in (root / "packages/jam/docs/api.md").read_text()


def test_two_runs_at_once_leave_one_whole_result(readme, tmp_path):
    alone = shutil.copytree(readme.mark("api", "structure").root, tmp_path / "alone")
    command = [sys.executable, "-m", "docagent", "refresh"]
    runs = [
        subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL) for root in (alone, readme.root, readme.root)
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert readme.text == (alone / "README.md").read_text()


def test_an_idle_run_parses_nothing(readme):
    readme.mark("api").refresh()
    docagent("refresh", cwd=readme.root)
    idle = docagent("refresh", cwd=readme.root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert idle.stdout == "Nothing to update.\n"
    assert "docagent.update.refresh" in idle.stderr
    assert not [name for name in ("markdown_it", "tree_sitter", "docagent.survey") if name in idle.stderr]


def test_source_that_does_not_parse_never_empties_a_section(readme):
    readme.mark("api").refresh()
    before = readme.text
    (readme.root / "splitbill/__init__.py").write_text('"""Never closed.\n\nfrom splitbill.group import Group\n')
    with pytest.raises(InputError, match=r"__init__\.py:1"):
        readme.refresh()
    assert readme.text == before
