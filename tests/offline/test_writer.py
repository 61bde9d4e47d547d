"""The offline writer's steps, judged by the real gate."""

import shutil
import subprocess
import sys

import pytest

from docagent.errors import InputError
from docagent.page import parse
from docagent.settings import Options
from docagent.update.tutorial import write_tutorial
from docagent.update.writers.offline import propose, quickstart, whole_page
from tests.support import PROJECT, edit, write_files

SAMPLE = PROJECT / "examples" / "splitbill"
GREETER = {
    "pyproject.toml": '[project]\nname = "greeter"\nversion = "1"\n',
    "greeter.py": '''
_word = "Hello"

def greet(name):
    """Greets a person by their name.

    >>> greet("Ana")
    'Hello, Ana'
    """
    return f"{_word}, {name}"

def choose_word(word):
    """Set the greeting for every later call."""
    global _word
    _word = word
    return f"Saying {word}"

def count(names):
    """Count the people who are to be greeted.

    >>> count(["Ana"])
    1
    """
    return len(names)
''',
}


def python(code):
    return f"```python\n{code}\n```\n\n"


def greeter(folder, readme="", **others):
    return write_files(folder, GREETER | {"README.md": f"# greeter\n\n{readme}"} | others)


def titles(steps):
    return [step.splitlines()[0].removeprefix("## ") for step in steps]


def written_page(root):
    write_tutorial(Options(root, offline=True))
    return (root / "tutorial.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def sample(opened):
    return opened(SAMPLE)


def test_the_readme_comes_first_then_docstrings_then_the_command(sample):
    steps = whole_page(*sample[:3])
    assert titles(steps) == [
        "Record what people paid",
        "Settle up",
        "Share a cost among some of the group",
        "Use `split`",
        "Use `Group.total`",
        "Use the command line",
    ]
    assert "A `Group` keeps the expenses of its members." in steps[0]
    assert "Group" not in steps[1]  # It goes on from the first step.
    assert all(verdict.passed and verdict.printed for verdict in sample[2].judge(steps))


def test_a_name_that_two_modules_share_gets_a_step_from_each_docstring(opened, tmp_path):
    doc = "Gives the size of a thing.\n\n    >>> from pair.{0} import size\n    >>> size({1})\n    {1}\n    "
    source = f'def size(thing):\n    """{doc}"""\n    return thing'
    files = {f"pair/{name}.py": source.format(name, number) for number, name in enumerate(("left", "right"), 1)}
    root = write_files(tmp_path, files | {"pair/__init__.py": "", "pyproject.toml": '[project]\nname = "pair"'})
    repo, facts, gate, options = opened(root)
    for wanted in facts.resolve("size"):
        [step] = propose(repo, facts, gate, options, wanted=[wanted])
        assert f"from {wanted.path.rpartition('.')[0]} import size" in step


def test_the_command_step_shows_a_long_help(splitbill):
    options = "[parser.add_argument(f'--option-{n}') for n in range(8)]\n    paid = dict("
    edit(splitbill / "splitbill/cli.py", "paid = dict(", options)
    write_tutorial(Options(splitbill, offline=True))
    assert "  --option-7 OPTION_7\n" in (splitbill / "tutorial.md").read_text(encoding="utf-8")


def test_each_proposed_step_runs_alone_when_pasted(sample):
    blocks = [block for step in propose(*sample) for block in parse(step).blocks]
    assert len(blocks) == 5
    for block in blocks:
        done = subprocess.run([sys.executable, "-B", "-"], input=block.code, cwd=SAMPLE, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.strip()


def test_only_wanted_names_get_steps(sample):
    [step] = propose(*sample, wanted=sample[1].resolve("Group.total"))
    assert "lunch.total()" in step


def test_the_quickstart_is_the_readmes_first_example(sample):
    assert quickstart(*sample) + "\n" in (SAMPLE / "README.md").read_text(encoding="utf-8")


def test_without_running_the_same_examples_are_used(opened, sample):
    assert propose(*opened(SAMPLE, run=False)) == propose(*sample)


def test_a_page_does_not_open_in_the_middle_of_a_story(opened, tmp_path):
    readme = "## Connect\n\n" + python("name = 'Ana'") + "## Close the connection\n\n" + python("print(greet(name))")
    assert sorted(titles(propose(*opened(greeter(tmp_path, readme))))) == ["Use `count`", "Use `greet`"]


def test_a_step_that_an_earlier_one_disturbs_is_left_out(opened, tmp_path):
    root = greeter(tmp_path, python("import greeter\nprint(greeter.choose_word('Hi'))"))
    assert titles(whole_page(*opened(root)[:3])) == ["A first example", "Use `count`"]


def test_a_number_that_an_earlier_step_changes_is_noticed(opened, tmp_path):
    counter = "_calls = []\n\ndef tick():\n    _calls.append(1)\n    return len(_calls)\n"
    first, second = python("print('first', tick())"), python("print('second', tick())")
    readme = f"## Tick\n\n{first}## Count from the start\n\nOn a first call, the count is 1:\n\n{second}"
    assert titles(whole_page(*opened(greeter(tmp_path, readme, **{"greeter.py": counter}))[:3])) == ["Tick"]


def test_a_short_example_file_is_a_step(opened, tmp_path):
    program = '"""Choose the word that greets people."""\nimport greeter\n\nprint(greeter.choose_word("Hi"))\n'
    *_, step = propose(*opened(greeter(tmp_path, **{"examples/01_change_the_word.py": program})))
    assert step.startswith("## Change the word\n\nChoose the word that greets people.\n\n```python\nimport greeter")


def test_a_readme_program_is_saved_and_run_with_its_answers(opened, tmp_path):
    readme = python("import greeter\nprint(greeter.greet(input('Your name: ')))")
    repo, facts, gate, _ = opened(greeter(tmp_path, f"{readme}```\n$ python ask.py\nYour name: Ben\nHello, Ben\n```\n"))
    first = gate.judge(whole_page(repo, facts, gate))[0]
    assert "Save this as `ask.py`" in first.text
    assert "$ python ask.py\nYour name: Ben\nHello, Ben\n" in first.text


def test_a_language_that_cannot_run_gets_its_readme_examples(opened, tmp_path):
    files = {
        "greeter.gemspec": 'Gem::Specification.new { |s| s.name = "greeter" }\n',
        "lib/greeter.rb": 'module Greeter\n  def self.greet(name)\n    "Hi " + name\n  end\nend\n',
        "README.md": '# greeter\n\n## Greet someone\n\n```ruby\nputs Greeter.greet("Ana")\n```\n',
    }
    assert propose(*opened(write_files(tmp_path, files))) == [
        '## Greet someone\n\n```ruby\nputs Greeter.greet("Ana")\n```'
    ]


@pytest.mark.parametrize("argument", [repr("ghp_" + "a1B2c3" * 6) + "[:3]", "greeter._word"])
def test_an_example_with_a_secret_or_a_private_name_is_not_copied(opened, tmp_path, argument):
    root = greeter(tmp_path, python(f"import greeter\nprint(greeter.greet({argument}))"))
    assert "Ana" in quickstart(*opened(root))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("call", ["['~run'](1)", "._run(1)", ".evaluate(1)", '?.["evaluate"](1)'])
def test_internal_members_are_not_taught_however_they_are_spelt(opened, tmp_path, call):
    source = (
        "export class Schema {\n  '~run'(x) { return x }\n  _run(x) { return x }\n"
        "  /** @internal */\n  evaluate(x) { return x }\n  parse(x) { return x }\n}\n"
        "export function schema() { return new Schema() }\n"
    )
    files = {
        "package.json": '{"name": "shapes", "version": "1.0.0", "type": "module", "exports": "./index.js"}',
        "index.js": source,
        "README.md": "".join(f"```js\nconsole.log(schema(){each})\n```\n\n" for each in (call, ".parse(2)")),
    }
    assert "schema().parse(2)" in quickstart(*opened(write_files(tmp_path, files)))


def test_a_library_without_examples_is_told_what_to_add(tmp_path):
    root = greeter(tmp_path, **{"greeter.py": "def greet(name):\n    return name\n"})
    with pytest.raises(InputError, match=r"Add a short one to the README(?s:.*)OPENAI_API_KEY"):
        written_page(root)
    assert not (root / "tutorial.md").exists()


def test_a_step_follows_its_docstring(tmp_path):
    root = greeter(tmp_path)
    assert "Count the people who are to be greeted." in written_page(root)
    edit(root / "greeter.py", "who are to be greeted", "who have been greeted")
    page = written_page(root)
    assert "Count the people who have been greeted." in page
    assert "to be greeted" not in page


def test_a_step_goes_when_its_docstring_changes_and_loses_its_example(tmp_path):
    root = greeter(tmp_path)
    assert "count(" in written_page(root)
    edit(root / "greeter.py", 'are to be greeted.\n\n    >>> count(["Ana"])\n    1', "have left.")
    page = written_page(root)
    assert "count(" not in page
    assert 'greet("Ana")' in page


@pytest.mark.parametrize("claim", ["This prints 1:", "With these names, the count is 1:"])
def test_a_sentence_about_the_old_output_does_not_outlive_it(tmp_path, claim):
    readme = f"## Count people\n\nYou can count a list of names. {claim}\n\n" + python("print(count(['Ana']))")
    root = greeter(tmp_path, readme)
    written_page(root)
    edit(root / "greeter.py", "len(names)", "len(names) + 1")
    page = written_page(root)
    assert "You can count a list of names.\n" in page
    assert claim not in page
    assert "\n2\n" in page
