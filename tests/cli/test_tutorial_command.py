import json

import pytest

from docagent.cli.terminal import inert
from docagent.settings import load_options
from tests.pages import SHORT, page_of, step, write
from tests.scripted import KEY, ScriptedModel, call, failure
from tests.support import docagent, write_files


def test_with_no_key_the_offline_writer_says_so(splitbill):
    done = docagent("tutorial", splitbill)
    assert done.returncode == 0
    assert "No model is in use" in done.stderr
    assert done.stdout.startswith(f"Wrote {splitbill / 'tutorial.md'} with the offline writer.")
    assert "Left out" not in done.stdout
    assert "without a model" in page_of(splitbill)
    assert page_of(splitbill).count("```text") >= 4
    assert done.stdout.endswith("set OPENAI_API_KEY or --base-url and run again.\n")
    assert docagent("check", cwd=splitbill).returncode == 0


def test_the_summary_and_the_log_tell_what_happened(splitbill, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))  # Or another worker's run may be the last.
    replies = [call("get_file", path="README.md"), write(*SHORT, step("Guess", "print(trip.debts())")), f"Bye {KEY}"]
    with ScriptedModel(replies) as model:
        done = docagent("tutorial", splitbill, "--json", env=model.env)
    result = json.loads(done.stdout)
    assert (result["written"], result["steps_run"], result["spend"]["calls"]) == (True, 3, 3)
    assert "splitbill/group.py" in result["files_read"]
    log = docagent("log").stdout
    assert all(
        text in log for text in ("get_file(path='README.md')", "FAILED   Guess", "passed   Add it up", "tokens in")
    )
    raw = docagent("log", splitbill, "--json").stdout
    assert [event["event"] for event in json.loads(raw)].count("reply") == 3
    assert KEY not in raw + log + done.stderr


def test_confirm_asks_before_spending_and_before_writing(splitbill):
    with ScriptedModel([write(*SHORT), "Done"]) as model:
        declined = docagent("tutorial", splitbill, "--confirm", env=model.env, stdin="n\n")
        assert "Expected cost" in declined.stderr
        assert model.requests == []
        previewed = docagent("tutorial", splitbill, "--confirm", env=model.env, stdin="y\nn\n")
        assert "+## Add it up" in previewed.stderr
        assert not (splitbill / "tutorial.md").exists()
        assert docagent("tutorial", splitbill, "--confirm", env=model.env, stdin="y\n").returncode == 0
    assert len(model.requests) == 2
    assert "## Add it up" in page_of(splitbill)


def test_a_failing_server_is_exit_3(splitbill):
    with ScriptedModel([failure(401, f"Bad key {KEY}")]) as model:
        done = docagent("tutorial", splitbill, env=model.env)
    assert (done.returncode, done.stdout) == (3, "")
    assert "Traceback" not in done.stderr
    assert KEY not in done.stderr + docagent("log", splitbill).stdout


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["missing"], "not a folder"),
        ({}, ["--output", "../elsewhere.md"], "is outside"),
        ({}, ["--budget", "5"], "holds no source"),
        ({"docagent.toml": 'base-url = "http://127.0.0.1:1"'}, [], "may not set `base-url`"),
        ({"docagent.toml": 'output = "setup.py"'}, [], "cannot be a page"),
        ({"docagent.toml": "budgit = 9000"}, [], "Use budget"),
        ({"pyproject.toml": '[tool.docagent]\nbudget = "many"'}, [], "whole number"),
        ({"docagent.toml": "budget ="}, [], "not valid TOML"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(tmp_path, files, arguments, cause):
    done = docagent("tutorial", *arguments, cwd=write_files(tmp_path, files))
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert cause in line


def test_a_repository_cannot_raise_the_spending_cap(tmp_path):
    write_files(tmp_path, {"docagent.toml": "max-tokens = 9_000_000\nbudget = 9000"})
    assert (load_options(tmp_path).max_tokens, load_options(tmp_path).budget) == (300_000, 9000)
    assert load_options(tmp_path, max_tokens=400_000, budget=None).max_tokens == 400_000


def test_text_cannot_steer_a_terminal_or_a_workflow():
    assert inert("\x1b[2Ja\n::error::b\n  ::add-mask::c") == "\\x1b[2Ja\n: :error::b\n  : :add-mask::c"
    assert inert("std::vector x[::2]") == "std::vector x[::2]"


def test_the_summary_lists_a_saved_file_that_nothing_runs(splitbill):
    def saved(title, name):
        return step(title, "from splitbill import split", prose=f"Save `{name}`.", info=f"python file={name}")

    use = step("Use it", "import used\n\nprint(*used.split('1.00', 2))", "0.50 0.50")
    with ScriptedModel([write(*SHORT, saved("Keep", "idle.py"), saved("Help", "used.py"), use), "Done"]) as model:
        done = docagent("tutorial", splitbill, "--no-review", env=model.env)
    assert "5 run, 1 checked but not run" in done.stdout
    assert "Not run   Keep: nothing on the page runs or imports this file\n" in done.stdout
