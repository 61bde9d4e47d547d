"""The real pre-commit, installing the hooks from a local clone, and real commits."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.support import PROJECT, commit_all, docagent, edit, git, write_files


@pytest.fixture(scope="session")
def hook_source(tmp_path_factory):
    """Today's files as a repository, and one pre-commit home, so that the hook is installed once.

    pip finds the dependencies in the tests' own environment, and so fetches none.
    """
    folder = tmp_path_factory.mktemp("hook")
    clone = folder / "docagent"
    for name in ("docagent", "prompts"):
        shutil.copytree(PROJECT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, clone)
    env = {"PRE_COMMIT_HOME": str(folder / "home"), "PYTHONPATH": sysconfig.get_path("purelib")}
    return commit_all(clone), os.environ | env


@pytest.fixture
def install(readme, hook_source):
    clone, env = hook_source

    def install(*hooks, beside=()):
        repos = [
            {
                "repo": str(clone),
                "rev": git(clone, "rev-parse", "HEAD").strip(),
                "hooks": [{"id": id_} for id_ in hooks],
            },
            {"repo": "local", "hooks": list(beside)},
        ]
        (readme.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": repos}))
        readme.mark("api").refresh()
        commit_all(readme.root)
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=readme.root, env=env, check=True)
        return lambda root, *flags: subprocess.run(
            ["git", "commit", "-m", "Change", *flags], cwd=root, env=env, capture_output=True, text=True
        )

    return install


def change_the_api(root):
    edit(root / "splitbill/settle.py", "def settle(group: Group", "def settle(group: Group, fee=0")


def assert_stopped_then_passed(commit, root, *flags):
    first = commit(root, *flags)
    assert first.returncode == 1 and "the api section was updated" in first.stderr, first.stderr
    if not flags:
        git(root, "add", "README.md")
    second = commit(root, *flags)
    assert second.returncode == 0, second.stderr
    assert "fee=0" in git(root, "show", "HEAD:README.md")


def test_unstaged_edits_and_untracked_files_stay_out_of_the_readme(readme, install):
    commit = install("docagent-readme")
    change_the_api(readme.root)
    git(readme.root, "add", "-u")
    edit(readme.root / "splitbill/group.py", "def balances(self", "def balances(self, unfinished=1")
    (readme.root / "splitbill/draft.py").write_text("def unfinished(): ...\n")
    assert_stopped_then_passed(commit, readme.root)
    assert "unfinished" not in readme.text
    assert git(readme.root, "status", "--short") == " M splitbill/group.py\n?? splitbill/draft.py\n"


def test_commit_all_in_a_linked_worktree(readme, install, tmp_path):
    commit = install("docagent-readme")
    git(readme.root, "worktree", "add", "-q", tmp_path / "linked")
    change_the_api(tmp_path / "linked")
    assert_stopped_then_passed(commit, tmp_path / "linked", "-a")
    assert "fee=0" not in readme.text


@pytest.mark.parametrize(
    "formatter",
    [[sys.executable, "-m", "mdformat", "--wrap", "40"], ["prettier", "--write"]],
    ids=["mdformat", "prettier"],
)
def test_a_formatter_as_the_second_hook(readme, install, formatter):
    if not shutil.which(formatter[0]):
        pytest.skip(f"{formatter[0]} is not on PATH")
    hook = {"id": "format", "name": "format", "language": "system", "always_run": True, "pass_filenames": False}
    commit = install("docagent-readme", beside=[hook | {"entry": shlex.join([*formatter, "README.md"])}])
    change_the_api(readme.root)
    assert_stopped_then_passed(commit, readme.root, "-a")
    assert "| --- | --- | --- |" not in readme.text


def test_the_check_hook_stops_a_broken_example(readme, install):
    commit = install("docagent-check")
    edit(readme.path, "trip.balances()", "trip.balance()")
    stopped = commit(readme.root, "-a")
    assert stopped.returncode == 1 and "README.md:" in stopped.stderr and "balances" in stopped.stderr


def test_the_first_commit_after_init_goes_through_and_a_new_fault_does_not(splitbill, hook_source):
    clone, env = hook_source
    old_fault = "# Guide\n\n```python\nimport splitbill\n\nsplitbill.gone()\n```\n"
    commit_all(write_files(splitbill, {"docs/guide.md": old_fault}))
    assert docagent("init", "--source", clone, cwd=splitbill).returncode == 0
    git(splitbill, "add", "-A")
    write_files(splitbill, {"docs/draft.md": "[Later](later.md)\n"})

    def run(*command):
        return subprocess.run(command, cwd=splitbill, env=env, capture_output=True, text=True)

    run(sys.executable, "-m", "pre_commit", "install")
    first = run("git", "commit", "-m", "Adopt docagent")
    assert first.returncode == 0 and "Let through 2 findings" in first.stderr, first.stderr
    assert "splitbill.Group" in git(splitbill, "show", "HEAD:README.md")
    in_ci = run(sys.executable, "-m", "pre_commit", "run", "--all-files")
    assert in_ci.returncode == 1 and "gone" in in_ci.stdout
    edit(splitbill / "docs/guide.md", "# Guide\n", "# Guide\n\nSee [more](more.md).\n")
    second = run("git", "commit", "-am", "Link")
    assert second.returncode == 1 and "more.md" in second.stderr and "gone" not in second.stderr
