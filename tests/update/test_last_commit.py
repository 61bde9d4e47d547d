"""While git commits, only the faults that the commit brings count."""

import sys

import pytest

from tests.support import commit_all, docagent, edit, git, write_files

COMMITTING = {"GIT_INDEX_FILE": ".git/index"}
WRONG = "# Shop\n\n```pycon\n>>> import shop\n>>> shop.price()\n3\n```\n"
SHOP = {"pyproject.toml": '[project]\nname = "shop"\n', "shop.py": "def price():\n    return 2\n"}


def test_an_old_fault_may_move_but_not_multiply(make_repo):
    root = make_repo(SHOP | {"docs/a.md": WRONG})
    git(root, "mv", "docs/a.md", "docs/b.md")
    edit(root / "docs/b.md", "# Shop\n", "# Shop\n\nHello.\n")
    assert docagent("check", cwd=root, env=COMMITTING).returncode == 0
    assert docagent("check", cwd=root).returncode == 1
    git(write_files(root, {"docs/c.md": WRONG}), "add", "-A")
    assert docagent("check", cwd=root, env=COMMITTING).returncode == 1


def test_a_change_to_the_library_that_breaks_an_untouched_page_counts_in_a_push_too(make_repo):
    root = make_repo(SHOP | {"README.md": WRONG.replace("3", "2")})
    edit(root / "shop.py", "2", "5")
    assert docagent("check", cwd=root, env=COMMITTING).returncode == 1
    commit_all(root)
    assert docagent("check", cwd=root, env={"PRE_COMMIT_FROM_REF": "HEAD~"}).returncode == 1
    assert docagent("check", cwd=root, env={"PRE_COMMIT_FROM_REF": "HEAD"}).returncode == 0


def test_the_last_commit_is_run_with_the_projects_own_packages(make_repo):
    site = ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)
    files = {".gitignore": ".venv\n", f"{site}/till.py": "", "README.md": WRONG}
    root = make_repo(SHOP | files | {"shop.py": f"import till\n\n{SHOP['shop.py']}"})
    done = docagent("check", "--no-install", cwd=root, env=COMMITTING)
    assert done.returncode == 0 and "Let through 1 finding" in done.stdout


@pytest.mark.parametrize(
    ("command", "status", "note"), [("check", 1, "Let through 1 finding"), ("refresh", 2, "As before this commit")]
)
def test_a_broken_library_stops_only_the_commit_that_breaks_it(make_repo, command, status, note):
    root = make_repo(SHOP | {"README.md": f"{WRONG}\n<!-- docagent:begin api -->\n<!-- docagent:end -->\n"})
    edit(root / "shop.py", "def price():", "def price(]):)")
    assert docagent(command, cwd=root, env=COMMITTING).returncode == status
    done = docagent(command, cwd=commit_all(root), env=COMMITTING)
    assert done.returncode == 0 and note in done.stdout + done.stderr
