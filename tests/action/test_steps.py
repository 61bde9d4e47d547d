"""The steps of action.yml, run by bash as a runner would."""

import json
import os
import shutil
from contextlib import closing

import pytest

from tests.action.runner import ACTION, TOKEN, GitHub, in_bash
from tests.scripted import KEY, ScriptedModel, failure
from tests.support import PROJECT, git, write_files


def test_no_script_holds_an_expression():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


def test_all_three_modes_and_its_own_commit(splitbill, tmp_path):
    with closing(GitHub(splitbill, tmp_path)) as github:
        start = github.tip()
        checked = github.run(execute=in_bash, mode="check")
        assert (checked.status, checked.outputs["stale"]) == (1, "true")
        assert any(line.startswith("::error file=tutorial.md") for line in checked.commands)
        assert git(checked.workspace, "status", "--porcelain") == ""

        proposed = github.run(execute=in_bash, offline="true")
        assert proposed.status == 0, proposed.log
        assert proposed.outputs["pull-request-url"] == f"{github.url}/pull/1"
        assert "splitbill" in github.show(github.pulls[0]["head"], "tutorial.md")
        assert github.tip() == start

        committed = github.run(execute=in_bash, mode="commit", offline="true")
        assert (committed.status, committed.outputs["commit"]) == (0, github.tip())
        assert "tutorial.md" in json.loads(committed.outputs["files"])
        assert "+<!-- docagent:step " in committed.summary

        with ScriptedModel() as model:
            again = github.run(execute=in_bash, mode="commit", base_url=model.url, api_key=KEY)
        assert (again.status, again.outputs["changed"], model.visits) == (0, "false", [])
        assert github.tip() == committed.outputs["commit"]


def test_inputs_and_repository_files_are_never_run_and_secrets_stay_put(github, tmp_path):
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')"
    write_files(github.author, {"git.py": trap, "docagent/__init__.py": trap})
    github.push()
    spy = write_files(tmp_path / "bin", {"git": f'#!/bin/sh\nenv >>{tmp_path}/seen\nexec {shutil.which("git")} "$@"\n'})
    (spy / "git").chmod(0o755)
    result = github.run(
        execute=in_bash,
        env={"PATH": f"{spy}{os.pathsep}{os.environ['PATH']}", "GH_TOKEN": TOKEN},
        tutorial="false",
        offline="true",
        api_key=KEY,
        instructions=f'"; touch {tmp_path}/sprung; $(touch {tmp_path}/sprung)',
    )
    assert (result.status, len(github.pulls)) == (0, 1), result.log
    assert not (tmp_path / "sprung").exists()
    exposed = [(tmp_path / "seen").read_text(), result.log, result.summary, git(result.workspace, "config", "--list")]
    assert not [secret for secret in (KEY, TOKEN) for text in exposed if secret in text]


def test_a_key_that_the_job_exports_reaches_the_model(github):
    with ScriptedModel([failure(401)]) as model:
        result = github.run(execute=in_bash, env=model.env)
    assert result.status == 3
    assert model.visits[-1][1]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.skipif(not os.environ.get("DOCAGENT_TEST_INSTALL"), reason="DOCAGENT_TEST_INSTALL is not set")
def test_the_install_step_gives_a_working_docagent(github, tmp_path):
    """Opt-in, since it downloads every dependency."""
    copy = shutil.copytree(PROJECT, tmp_path / "action", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    result = github.run(execute=in_bash, install=copy, mode="commit", offline="true", tutorial="false")
    assert (result.status, result.outputs["commit"]) == (0, github.tip()), result.log
