"""A remembered pass saves runs, and never changes an answer."""

import logging

import pytest

from docagent.check import memory, runner
from docagent.check.report import check_pages
from docagent.run import plan
from docagent.sandbox import client
from docagent.settings import load_options
from tests.check.pages import block
from tests.support import commit_all, write_files

FILES = {
    "pyproject.toml": '[project]\nname = "jars"\nversion = "1"',
    "jars/__init__.py": "def count():\n    return 2\n",
    "README.md": block(">>> import jars\n>>> jars.count()\n2", "pycon") + "[More](docs/more.md#sums)",
    "docs/more.md": "# Sums\n\n" + block(">>> import jars\n>>> jars.count() + 1\n3", "pycon"),
}


@pytest.fixture
def root(tmp_path):
    commit_all(write_files(tmp_path, FILES))
    return tmp_path


@pytest.fixture
def check(root, monkeypatch):
    """Returns the findings, and how many times a page was really run."""
    runs, follow = [], runner.follow
    monkeypatch.setattr(runner, "follow", lambda *given: runs.append(given) or follow(*given))

    def check():
        runs.clear()
        return [f"{each.file}:{each.line}" for each in check_pages(load_options(root)).findings], len(runs)

    assert check() == ([], 2)
    return check


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_only_what_a_change_can_affect_runs_again(root, check, caplog):
    with caplog.at_level(logging.INFO):
        caplog.clear()
        assert check() == ([], 0) and "Checking" not in caplog.text
    edit(root / "docs/more.md", "+ 1\n3", "+ 2\n4")
    assert check() == ([], 1)
    edit(root / "docs/more.md", "# Sums", "# Adding")
    assert check() == (["README.md:7"], 0)
    edit(root / "jars/__init__.py", "2", "5")
    assert {"README.md:4", "docs/more.md:6"} <= set(check()[0])


def test_a_fault_in_prose_is_remembered(root, check):
    edit(root / "README.md", "#sums", "#gone")
    assert [check(), check()] == [(["README.md:7"], 0)] * 2


@pytest.mark.parametrize(
    ("example", "slowness", "is_remembered"),
    [
        (">>> jars.count()\n4", 1.0, True),
        (">>> jars.count()\n4", 3.0, False),
        (">>> jars.cuont()", 3.0, True),
        (">>> jars.count(1)", 3.0, True),
        (">>> assert jars.count() == 4", 1.0, False),
        (">>> import time\n>>> print(f'jars: {jars.count()} at {time.time()}')\nlids: 4 at 1.5", 1.0, False),
    ],
)
def test_a_failure_is_remembered_only_if_chance_had_no_part(root, check, monkeypatch, example, slowness, is_remembered):
    monkeypatch.setattr(memory, "machine_slowness", lambda: slowness)
    write_files(root, {"docs/more.md": "# Sums\n\n" + block(f">>> import jars\n{example}", "pycon")})
    findings, runs = check()
    assert len(findings) == 1 and runs > 0
    assert check() == (findings, 0 if is_remembered else runs)
    edit(root / "README.md", "[More]", "[Sums]")
    assert check() == (findings, 0 if is_remembered else runs)


@pytest.mark.parametrize(("slowness", "runs_again"), [(1.0, 0), (3.0, 1)])
def test_a_stopped_example_is_remembered_only_from_a_quiet_machine(root, check, monkeypatch, slowness, runs_again):
    monkeypatch.setattr(plan, "STATEMENT_SECONDS", 0.3)
    monkeypatch.setattr(memory, "machine_slowness", lambda: slowness)
    write_files(root, {"docs/wait.md": block("import time\ntime.sleep(60)")})
    assert check_pages(load_options(root)).stopped == 1
    assert check() == ([], runs_again)


def test_another_version_behind_the_same_command_runs_everything_again(check, monkeypatch):
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "nightly")
    assert check() == ([], 2)


def test_what_could_not_run_for_lack_of_a_sandbox_runs_once_there_is_one(root, check, monkeypatch):
    edit(root / "jars/__init__.py", "2", "5")
    with monkeypatch.context() as patch:
        patch.setattr(client, "available", lambda: False)
        assert check() == ([], 0)
    assert "README.md:4" in check()[0]


def test_pages_that_are_type_checked_together_keep_their_own_findings(root):
    calls = {f"docs/{number}.md": f"jars.count({number})" if number % 2 else "jars.count()" for number in range(12)}
    write_files(root, {page: block(f"import jars\ndef later():\n    {call}") for page, call in calls.items()})
    found = {each.file for each in check_pages(load_options(root)).findings}
    assert found == {f"docs/{number}.md" for number in range(1, 12, 2)}


def test_a_page_that_the_library_reads_counts_as_its_source(root, check):
    code = (
        'from pathlib import Path\ndef count():\n    return int(Path(__file__).parent.with_name("JARS.md").read_text())'
    )
    write_files(root, {"jars/__init__.py": code, "JARS.md": "2"})
    assert check()[0] == []
    write_files(root, {"JARS.md": "7"})
    assert "README.md:4" in check()[0]


def test_a_slip_in_the_library_is_found_under_a_heading_that_sounds_like_old_code(root):
    page = "# Jar removal\n\n" + block("import jars\njars.count()")
    write_files(root, {"jars/__init__.py": "def count():\n    return totl\n", "README.md": page})
    assert "totl" in str(check_pages(load_options(root), [root / "README.md"]).findings)


def test_a_run_that_lacked_a_package_is_not_remembered_and_later_ones_are(root, check, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    page = block("pip install jars-plugin", "sh") + block("import jars_plugin")
    write_files(root, {"docs/more.md": f"# Sums\n\n{page}"})
    assert check()[1] > 0 and check()[1] > 0
    write_files(root, FILES)
    check()
    assert check() == ([], 0)
