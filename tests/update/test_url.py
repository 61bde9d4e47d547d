"""A git URL as the library."""

import json

import pytest

from tests.pages import FINISH, SHORT, write
from tests.scripted import ScriptedModel, text_of
from tests.support import commit_all, docagent, edit, git, write_files


@pytest.fixture
def here(tmp_path):
    return write_files(tmp_path / "here", {"README.md": "Mine\n"})


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_page_goes_to_the_current_folder_and_is_kept_true_there(splitbill, here):
    files = {"docagent.toml": 'output = "README.md"', "tutorial.md": "Their own page\n"}
    url = commit_all(write_files(splitbill, files)).as_uri()
    assert json.loads(docagent("plan", url, "--json", cwd=here).stdout)["name"] == "splitbill"
    assert "Wrote tutorial.md" in docagent("tutorial", url, cwd=here).stdout
    assert names(here) == ["README.md", "tutorial.md"] and git(splitbill, "status", "--porcelain") == ""
    assert "](README.md)" not in (here / "tutorial.md").read_text()
    assert "is up to date" in docagent("tutorial", url, cwd=here).stdout
    assert "tutorial.md" in docagent("log", ".", cwd=here).stdout
    edit(splitbill / "pyproject.toml", 'name = "splitbill"', 'name = "sharebill"')
    commit_all(splitbill)
    assert "sharebill" in docagent("plan", url, cwd=here).stdout


def test_a_link_to_a_file_of_the_clone_is_sent_back(splitbill, here):
    mended = FINISH.replace("[README](README.md)", "README")
    with ScriptedModel([write(*SHORT, FINISH), write(mended, append=True), "Done"]) as model:
        done = docagent("tutorial", splitbill.as_uri(), "--no-review", cwd=here, env=model.env)
    assert done.returncode == 0 and "outside the repository" in text_of(model.requests[1])
    assert mended in (here / "tutorial.md").read_text()


def test_no_hook_of_the_clone_runs(splitbill, here):
    write_files(splitbill, {".githooks/post-checkout": f"#!/bin/sh\ntouch {here}/ran\n"})
    (splitbill / ".githooks/post-checkout").chmod(0o755)
    settings = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ".githooks"}
    assert docagent("plan", commit_all(splitbill).as_uri(), cwd=here, env=settings).returncode == 0
    assert names(here) == ["README.md"]


def test_an_address_with_no_repository_is_refused_without_showing_its_password(here):
    with ScriptedModel() as server:
        url = server.url.replace("//", "//ana:hunter2@")
        done = docagent("plan", url, cwd=here, env={"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"})
    assert done.returncode == 2 and f"Cannot clone {server.url}: repository" in done.stderr
    assert "hunter2" not in done.stderr
