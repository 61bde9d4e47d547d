"""A pass means that a reader gets what the page shows, and right input is not refused."""

import datetime
import json
from textwrap import dedent

import pytest

from docagent.check.labels import VARIES, label
from docagent.page.document import Author
from tests.check.pages import block, console, said, saved, shows
from tests.support import commit_all, docagent, edit, write_files

PANTRY = """
import datetime
import hashlib
import pathlib
import random
import urllib.request
import uuid
from typing import TypedDict

from markdown_it import MarkdownIt


class Order(TypedDict):
    item: str


class Receipt(TypedDict):
    total: int


def send(order: Order) -> Receipt:
    return {"total": len(urllib.request.urlopen("http://pantry.invalid/").read())}


def misspelt():
    amount = 1
    return amuont


def units():
    return (pathlib.Path(__file__).parent / "units.csv").read_text()


def defaults():
    return open("pantry-defaults.ini").read()


def lazy():
    from pantry.helpers import convert


def lazy_typo():
    import jsn


def optional():
    import sortedcontainers


def boom():
    raise RuntimeError("boom")


def load(path):
    return open(path).read()


PREFIX = "PANTRY_"


class Jar:
    pass


def with_lid(jar):
    setattr(jar, "un" + "screw", boom)


def book(day):
    if day < datetime.date.today():
        raise ValueError("that day is past")
    return "booked"


def receipt():
    return {"id": str(uuid.uuid4()), "total": 2, "ref": uuid.uuid4().hex}


def cache_key(text):
    return hashlib.sha256(text.encode()).hexdigest()


def double(number: int) -> int:
    return number * 2


def nothing():
    return None


def pick(items):
    return random.choice(items)


class Form:
    def clean(self, field):
        return getattr(self, f"clean_{field}")()


class Query:
    def search(self):
        return "query"


class Table:
    def search(self):
        return "table"


class Store:
    def __getattr__(self, name):
        return getattr(Table(), name)
"""
FILES = {
    "pyproject.toml": '[project]\nname = "pantry"\nversion = "1"\ndependencies = ["markdown-it-py"]\n'
    'optional-dependencies.sorted = ["sortedcontainers"]\n',
    "pantry/__init__.py": PANTRY,
    "pantry/account.py": 'API_TOKEN = "ghp_' + "k3Vq9Zr7Tn2Wd8Ls5Xb4Jm6Hc1Yf0Gp3Ue7A" + '"\n',
}
USE = "import pantry\n"


@pytest.fixture(scope="module")
def gate(open_gate, tmp_path_factory):
    with open_gate(commit_all(write_files(tmp_path_factory.mktemp("pantry"), FILES))) as opened:
        yield opened


def judge(gate, step, **options):
    [verdict] = gate.judge([step], **options)
    return verdict


@pytest.mark.parametrize("call", ["misspelt", "units", "defaults", "lazy", "lazy_typo"])
@pytest.mark.parametrize(
    "code", ["pantry.{}()  # may raise an error", "try:\n    pantry.{}()\nexcept Exception as error:\n    print(error)"]
)
def test_a_broken_library_is_a_finding_with_its_line(gate, call, code):
    [finding] = gate.review("README.md", block(USE + code.format(call)))
    assert "(in the library, at pantry/__init__.py:" in finding.message


@pytest.mark.parametrize(
    "page",
    [
        block(USE + "pantry.boom()"),
        block(USE + "pantry.nothing().upper()"),
        block(USE + "pantry.double(2)  # 5"),
        block(USE + "total = pantry.double(2)  # 5"),
        block(USE + "total: int = pantry.double(2) + 1\n# => 4"),
        "## Item removal\n\n" + block(USE + "pantry.remove()"),
        "## Rejected orders\n\n" + block(USE + "pantry.double(2)  # 5"),
        "## Legacy databases\n\n" + block(USE + "pantry.remove()"),
        "## Migrating to a larger pantry\n\n" + block(USE + "pantry.remove()"),
        block(USE + "pantry.nothing()  # 'jam'"),
        block(USE + "print(pantry.cache_key('a')[:4])\n#> beef"),
        block(USE + "pantry.boom()  # raises KeyError"),
        saved(USE + "pantry.misspelt()", "app.py") + console("$ python app.py"),
        console("$ python -c 'import pantry; print(pantry.double(2))'", "5"),
    ],
)
def test_a_persons_example_that_no_longer_holds_is_a_finding(gate, page):
    assert len(gate.review("README.md", page)) == 1


@pytest.mark.parametrize("code", ["total = pantry.double(2)  # 4", "size = 5 * 1024  # 5", "jar = pantry.Form()  # 1"])
def test_a_comment_that_explains_an_assignment_is_no_finding(gate, code):
    assert gate.review("README.md", block(USE + code)) == []


@pytest.mark.parametrize("heading", ["Legacy API", "Removed in 2.0", "Migrating to v3", "Jars (removed)"])
def test_old_code_is_listed_as_unchecked(gate, heading):
    review = gate.examine("README.md", f"## {heading}\n\n" + block(USE + "pantry.remove()"))
    assert review.findings == [] and "old or rejected" in review.unchecked[-1].message


def test_a_file_that_the_server_never_loads_did_not_run(gate):
    page = console("$ python -m http.server 8000") + saved(USE + "print(pantry.double(1))", "unused.py")
    verdict = judge(gate, page + console("$ curl -so /dev/null localhost:8000"))
    assert verdict.passed and verdict.not_run == 1


def test_a_method_made_at_run_time_exists_if_it_raises(gate):
    code = "jar = pantry.Jar()\npantry.with_lid(jar)\ntry:\n    {}\nexcept RuntimeError as error:\n    print(error)"
    assert judge(gate, block(USE + code.format("jar.unscrew()")) + shows("boom")).passed
    assert not judge(gate, block(USE + code.format("jar.unscrew().pour()")) + shows("boom")).passed


@pytest.mark.parametrize(("text", "is_noted"), [("1 passed in {}s", False), ("{} jars", True)])
def test_a_duration_needs_no_note(gate, text, is_noted):
    step = block(USE + f"import time\nprint({text!r}.format(time.time() % 1000), pantry.double(1))")
    assert (label(VARIES, "English") in judge(gate, step).text) == is_noted


def test_a_program_is_in_the_foreground_of_its_terminal(gate):
    code = USE + "import os\nprint(os.tcgetpgrp(0) == os.getpgrp(), pantry.double(1))"
    step = block(code) + shows("True 2") + saved(code, "ask.py") + console("$ python ask.py\nTrue 2")
    assert judge(gate, step).passed


def test_tests_that_start_a_server_are_waited_for(gate):
    code = """
        import socket, time, unittest, pantry
        class Test(unittest.TestCase):
            def test_it(self):
                with socket.create_server(("127.0.0.1", 8123)):
                    time.sleep(2.5)
                self.assertEqual(pantry.double(1), 3)
    """
    assert not judge(gate, saved(dedent(code), "test_it.py") + block("python -m unittest", "sh"), once=True).passed


def test_a_gap_that_saves_no_line_is_filled_in_with_the_guesses(gate):
    step = block(USE + "print('..', pantry.double(1), sep='\\n', end=' passed')") + shows("...\n... passed")
    assert "..\n2 passed" in judge(gate, step).text


@pytest.mark.parametrize(("name", "is_right"), [("PANTRY_SHELF", True), ("LARDER_SHELF", False)])
def test_a_variable_with_the_librarys_prefix_is_the_readers_to_name(gate, name, is_right):
    assert judge(gate, f"Set `{name}`.\n\n" + block(USE + "print(pantry.double(1))") + shows("2")).passed == is_right


def test_a_command_with_its_own_pythonpath_is_still_watched(gate):
    code = USE + "try:\n    pantry.misspelt()\nexcept NameError:\n    print(pantry.double(1))"
    assert "amuont" in said(judge(gate, saved(code, "app.py") + console("$ PYTHONPATH=. python app.py\n2")))


def test_a_page_without_its_library_is_refused(tmp_path):
    done = docagent("check", cwd=write_files(tmp_path, {"tutorial.md": block(USE + "pantry.double(2)")}))
    assert done.returncode == 2 and "holds no library" in done.stderr


@pytest.mark.parametrize("code", ["pantry.load('mine.csv')", "pantry.double(yours)"])
def test_what_the_reader_supplies_is_listed_as_unchecked(gate, code):
    review = gate.examine("README.md", block(USE + code))
    assert (review.findings, [each.line for each in review.unchecked]) == ([], [3])


@pytest.mark.parametrize("fault", ["def broken(:", "import pantry.gone", "1 / 0"])
def test_a_library_that_does_not_import_fails_without_downloads_too(splitbill, fault):
    edit(splitbill / "splitbill/money.py", "from decimal", f"{fault.replace('pantry', 'splitbill')}\nfrom decimal")
    done = docagent("check", "--no-install", cwd=splitbill)
    assert done.returncode and "splitbill/money.py" in done.stdout + done.stderr


def test_examples_run_on_todays_clock(gate):
    def booking(days):
        day = datetime.date.today() + datetime.timedelta(days)
        return block(USE + f"import datetime\nprint(pantry.book({day!r}))") + shows("booked")

    assert "that day is past" in said(judge(gate, booking(-2)))
    assert judge(gate, booking(30)).text == booking(30) and gate.review("README.md", booking(30)) == []


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [
        ("{'id': '...', 'total': 2, 'ref': '...'}", True),
        ("{'id': '1b4e28ba-2fa1-11d2-883f-0016d3cca427', 'total': 2, ...}", True),
        ("{'id': '...', 'total': 999, 'ref': '...'}", False),
        ("{'id': '...', 'total': 999, ...}", False),
        ("{..., 'total': 22, 'ref': 'abc'}", False),
    ],
)
def test_dots_excuse_only_what_they_stand_for(gate, shown, is_true):
    page = block(USE + "print(pantry.receipt())") + shows(shown)
    assert (judge(gate, page).passed, not gate.review("README.md", page)) == (is_true, is_true)


def test_dots_on_a_line_of_their_own_shorten_output(gate):
    page = block(USE + "for n in range(200):\n    print(pantry.double(n))") + shows("0\n2\n...\n398")
    assert judge(gate, page).text == page and not judge(gate, page.replace("398", "399")).passed


def test_no_note_is_due_where_dots_leave_out_all_that_varies(gate):
    page = block(USE + "print(*pantry.receipt().values(), sep='\\n')\nprint(1, 2, sep='\\n')") + shows("...\n1\n2")
    assert judge(gate, page).text == page


def test_a_step_that_cannot_run_is_checked_strictly(gate):
    verdict = judge(gate, block(USE + "receipt = pantry.send({'itme': 'jam'})\nprint(receipt['totl'])"))
    assert "itme" in said(verdict) and "totl" in said(verdict)
    assert judge(gate, block(USE + "receipt = pantry.send({'item': 'jam'})\nprint(receipt['total'])")).passed


def test_output_is_real_and_a_secret_of_the_repository_is_refused(gate):
    code = USE + "password = 'Winter2025!x'\nprint('Cache key:', pantry.cache_key('a'), f'password={password}')"
    verdict = judge(gate, block(code))
    assert verdict.passed and "ca978112ca1bbdca" in verdict.text and "password=Winter2025!x" in verdict.text
    leak = judge(gate, block("from pantry import account\nprint(account.API_TOKEN)"))
    assert "a secret that stands in pantry/account.py" in said(leak) and "k3Vq9Zr7" not in repr(leak)


def test_a_files_mode_and_time_are_what_a_reader_gets(gate):
    code = (
        "import os, time\nopen('jar', 'w').close()\nos.chmod('jar', 0o600)\n"
        "print(oct(os.stat('jar').st_mode & 0o777), abs(time.time() - os.path.getmtime('jar')) < 60)"
    )
    assert judge(gate, block(USE + code), once=True).unseen == ("0o600 True\n",)


@pytest.mark.parametrize("choice", ["random.choice(['jam'] * 99 + ['tea'])", "pantry.pick(['jam', 'tea'])"])
def test_a_choice_by_lot_is_noted_even_if_two_runs_agree(gate, choice):
    step = block(f"{USE}import random\nprint({choice})")
    assert label(VARIES, "English") in judge(gate, step).text
    assert label(VARIES, "English") not in judge(gate, f"{step}Your jar may differ.").text


def test_a_seeded_choice_is_not_noted_and_an_impossible_one_is_found(gate):
    code = USE + "import random\n{}print(random.choice(['jam', 'tea']))"
    assert label(VARIES, "English") not in judge(gate, block(code.format("random.seed(1)\n"))).text
    assert not judge(gate, block(code.format("")) + shows("cake")).passed


def test_the_run_tells_which_method_was_called(gate):
    assert judge(gate, block(USE + "print(pantry.Store().search())")).called == {"pantry.Table.search"}


@pytest.mark.parametrize(
    "step",
    [
        block(USE + "n = pantry.double(1)\nprint(sum([n, 100]) // (n + 5))"),
        block(USE + "print(pantry.double('ab'))"),
        block(USE) + "Write a `clean_email()` method on your `Form`. It may use `StateBlock` or `Form.clean_name`.",
        console("$ export API_KEY=abc") + block(USE + "import os\nprint(pantry.double(os.environ['API_KEY']))"),
        block("pip install 'pantry[sorted]'", "sh") + block(USE + "pantry.optional()"),
        block("pip install pantry six", "sh") + block(USE + "import six\nprint(pantry.double(six.PY3))"),
        "The files:\n\n" + block("shop/\n├── app.py\n└── tests/", "text") + block("a --> b", "mermaid"),
        block(USE + "pantry.double(your_number)", "python shown"),
    ],
)
def test_what_is_true_passes(gate, step):
    assert said(judge(gate, step)) == ""


def test_a_persons_install_line_is_followed_when_it_is_needed(gate):
    review = gate.examine(
        "README.md", block("pip install pantry six", "sh") + block("import six\nprint(six.PY3)  # False")
    )
    assert [each.line for each in review.findings] == [7]


def test_a_step_that_fails_through_a_persons_broken_one_is_only_blocked(gate):
    steps = [block(USE + "jars = [1]\njars.append(pantry.doubel(1))"), block("print(jars)") + shows("[1, 2]")]
    apart = block(USE + "print(pantry.double(1))") + shows("3")
    _, leaning, independent = gate.judge([*steps, apart], authors=[Author.PERSON])
    assert (leaning.passed, leaning.blocked, independent.passed, independent.blocked) == (False, True, False, False)


def test_what_was_not_checked_is_counted_and_listed(splitbill):
    write_files(splitbill, {"a.md": block("split(yours, 2)") + "<!-- docagent: skip -->\n" + block("x"), "b.md": "Hi"})
    listed = docagent("check", "a.md", "--list-unchecked", cwd=splitbill).stdout
    assert "a.md:2: NameError" in listed and "a.md:7: not run: it is marked to be skipped" in listed
    assert len(json.loads(docagent("check", "a.md", "--json", cwd=splitbill).stdout)["unchecked"]) == 2
    assert docagent("check", "b.md", cwd=splitbill).stdout.startswith("Nothing was checked")


def test_a_language_that_does_not_run_is_not_called_checked(make_repo):
    files = {"shop.gemspec": 'name = "shop"', "lib/shop.rb": "class Shop\nend\n", "README.md": block("Shop.no", "ruby")}
    printed = docagent("check", cwd=make_repo(files)).stdout
    assert "1 example not checked" in printed and "Nothing was checked" in printed
