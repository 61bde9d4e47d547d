"""The offline writer's steps, judged by the real gate."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from docagent.check import Gate
from docagent.page import parse
from docagent.settings import Options
from docagent.survey import survey
from docagent.update.writers.offline import propose, quickstart
from tests.support import PROJECT, write_files

SAMPLE = PROJECT / "examples" / "splitbill"
GREETER = {
    "pyproject.toml": '[project]\nname = "greeter"\nversion = "1"\n',
    "greeter.py": '''
_word = "Hello"

def greet(name):
    """Greets someone by name.

    >>> greet("Ana")
    'Hello, Ana'
    """
    return f"{_word}, {name}"

def choose_word(word):
    """Set the greeting for every later call."""
    global _word
    _word = word
    return f"Now saying {word}"

def make_token(length, alphabet="ab"):
    return object()
''',
}


@contextmanager
def opened(root, **chosen):
    options = Options(root, **chosen)
    repo = options.open_repo()
    facts = survey(repo, options)
    with Gate(repo, facts, options) as gate:
        yield repo, facts, gate, options


@pytest.fixture(scope="module")
def sample():
    with opened(SAMPLE) as arguments:
        yield arguments


@pytest.fixture(scope="module")
def steps(sample):
    return propose(*sample)


def titles(steps):
    return [step.splitlines()[0].removeprefix("## ") for step in steps]


def test_the_readme_comes_first_and_the_error_and_command_last(steps):
    assert titles(steps)[0] == "Record what people paid"
    assert "A `Group` keeps the expenses of its members." in steps[0]
    assert titles(steps)[-2:] == ["Handle `UnknownMemberError`", "Use the command line"]
    assert len(set(titles(steps))) == len(steps) >= 6


def test_a_docstring_gives_the_heading_and_the_prose(steps):
    [step] = [step for step in steps if "settle(trip)" in step]
    assert titles([step]) == ["List the payments that clear every balance"]
    assert "Use `settle` to list the payments" in step


def test_every_step_passes_the_gate_and_prints(sample, steps):
    assert all(verdict.passed and verdict.printed for verdict in sample[2].judge(steps))


def test_each_step_runs_alone_when_pasted(steps):
    for block in (block for step in steps for block in parse(step).blocks if block.tag == "python"):
        done = subprocess.run([sys.executable, "-B", "-"], input=block.code, cwd=SAMPLE, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.strip()


def test_the_choice_is_the_same_each_time(sample, steps):
    assert propose(*sample) == steps


def test_only_wanted_names_get_steps(sample):
    [step] = propose(*sample, wanted=sample[1].resolve("Group.total"))
    assert "lunch.total()" in step


def test_covered_names_get_no_step(sample):
    steps = propose(*sample, covered={"splitbill.settle"})
    assert steps
    assert not any("settle(" in step or "--help" in step for step in steps)


def test_the_quickstart_is_the_readme_example(sample):
    assert quickstart(*sample) + "\n" in (SAMPLE / "README.md").read_text(encoding="utf-8")


def test_without_running_only_examples_written_for_readers_are_used():
    with opened(SAMPLE, run=False) as arguments:
        page = "".join(propose(*arguments))
    assert "trip.balances().items()" in page
    assert "lunch.total()" in page
    assert "settle(trip)" not in page


def test_a_small_library_with_global_state_and_a_stale_readme(tmp_path):
    example = "```python\nimport greeter\nprint(greeter.choose_word('Hi'))\n```\n"
    readme = f"# greeter\n\nUse it in place of `greeter.vanished`:\n\n{example}"
    with opened(write_files(tmp_path, GREETER | {"README.md": readme})) as arguments:
        steps = propose(*arguments)
        verdicts = arguments[2].judge(steps)
    assert all(verdict.passed for verdict in verdicts)
    [greeting] = [verdict.text for verdict in verdicts if 'greet("Ana")' in verdict.text]
    assert "```python fresh" in greeting
    assert "Hello, Ana" in greeting
    assert "Use it in place of greeter.vanished:" in steps[0]
    assert "alphabet='ab'" in verdicts[-1].text


def test_a_readme_program_is_saved_and_run_with_its_answers(tmp_path):
    readme = (
        "# greeter\n\n```python\nimport greeter\nprint(greeter.greet(input('Your name: ')))\n```\n\n"
        "```\n$ python ask.py\nYour name: Ben\nHello, Ben\n```\n"
    )
    with opened(write_files(tmp_path, GREETER | {"README.md": readme})) as arguments:
        first = arguments[2].judge(propose(*arguments, count=1))[0]
    assert "```python file=ask.py" in first.text
    assert "$ python ask.py\nYour name: Ben\nHello, Ben\n" in first.text


def test_a_language_that_cannot_run_gets_its_readme_examples(tmp_path):
    files = {
        "go.mod": "module example.com/greeter\n",
        "greeter.go": 'package greeter\n\n// Greet greets.\nfunc Greet(name string) string { return "Hi " + name }\n',
        "README.md": '# greeter\n\n## Greet someone\n\n```go\nfmt.Println(greeter.Greet("Ana"))\n```\n',
    }
    with opened(write_files(tmp_path, files)) as arguments:
        [verdict] = arguments[2].judge(propose(*arguments))
    assert verdict.text.startswith("## Greet someone")
    assert '```go\nfmt.Println(greeter.Greet("Ana"))' in verdict.text
    assert (verdict.passed, verdict.not_run) == (True, 1)


def test_an_example_that_holds_a_secret_is_not_copied(tmp_path):
    token = "ghp_" + "a1B2c3" * 6
    readme = f"# greeter\n\n```python\nimport greeter\nprint(greeter.greet('{token}'[:3]))\n```\n"
    with opened(write_files(tmp_path, GREETER | {"README.md": readme})) as arguments:
        assert 'greet("Ana")' in quickstart(*arguments)
