import os
import shutil

import pytest

from tests.support import PROJECT, commit_all, write_files


@pytest.fixture(autouse=True, scope="session")
def isolated_user(tmp_path_factory):
    """No test sees the developer's key, git settings or cache."""
    home = tmp_path_factory.mktemp("user")
    (home / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            inherited = name.startswith(("OPENAI_", "DOCAGENT_", "GIT_", "GITHUB_", "PRE_COMMIT"))
            if inherited and not name.startswith(("GIT_SSL", "DOCAGENT_TEST_")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        yield


@pytest.fixture
def make_repo(tmp_path):
    """Commits the given files to a new git repository and returns its root."""
    return lambda files: commit_all(write_files(tmp_path / "repo", files))


@pytest.fixture
def splitbill(tmp_path):
    """The sample library, as a git repository with no tutorial."""
    ignore = shutil.ignore_patterns("tutorial*.md", "__pycache__")
    return commit_all(shutil.copytree(PROJECT / "examples" / "splitbill", tmp_path / "splitbill", ignore=ignore))
