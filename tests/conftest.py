import os
import shutil
import signal

import pytest

from docagent import sandbox
from tests.support import PROJECT, commit_all, require_sandbox, write_files

# These import modules that Windows lacks, or stand in for a runner's bash.
collect_ignore = ["sandbox", "action"] if os.name == "nt" else []


def pytest_xdist_auto_num_workers():
    """Many tests mostly wait, for a server, a reloader or a time limit."""
    return (os.cpu_count() or 1) + 2


@pytest.fixture(autouse=True)
def skipped_without_a_sandbox(monkeypatch):
    """Where there is no sandbox, a test is skipped at the moment that it opens one."""
    if not sandbox.available():
        monkeypatch.setattr(sandbox.Sandbox, "__enter__", lambda _: require_sandbox())


@pytest.fixture(autouse=True, scope="session")
def isolated_user(tmp_path_factory, worker_id):
    """No test sees the developer's key, git settings or cache. Workers share one cache, as a user's runs do."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's children would ignore Ctrl-C.
    home = tmp_path_factory.mktemp("user")
    this_run = home.parent if worker_id == "master" else home.parent.parent
    (home / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            inherited = name.startswith(("OPENAI_", "DOCAGENT_", "GIT_", "GITHUB_", "PRE_COMMIT"))
            if inherited and not name.startswith(("GIT_SSL", "DOCAGENT_TEST_")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("XDG_CACHE_HOME", str(this_run / "cache"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each command would compile docagent again.
        yield


@pytest.fixture
def make_repo(tmp_path):
    """Commits the given files to a new git repository and returns its root."""
    return lambda files: commit_all(write_files(tmp_path / "repo", files))


@pytest.fixture
def splitbill(tmp_path):
    """The sample library, as a git repository with no tutorial."""
    ignore = shutil.ignore_patterns("tutorial*", "__pycache__")
    return commit_all(shutil.copytree(PROJECT / "examples" / "splitbill", tmp_path / "splitbill", ignore=ignore))
