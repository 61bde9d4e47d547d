"""One suite for every language. To add one, put a module with a SAMPLE in samples/."""

import re
import shutil
import time
from importlib import import_module
from pathlib import Path

import pytest

from docagent.check import Gate
from docagent.check.labels import VARIES, label
from docagent.run.outcomes import Reason
from docagent.settings import load_options
from docagent.survey import survey
from tests.check.pages import block, said, shows
from tests.support import commit_all, write_files

LANGUAGES = sorted(path.stem for path in Path(__file__).with_name("samples").glob("[a-z]*.py"))
ADDRESS = "http://localhost:8123"


@pytest.fixture(scope="module", params=LANGUAGES)
def sample(request):
    found = import_module(f"tests.conformance.samples.{request.param}").SAMPLE
    for program in (*found.needs, "curl"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    return found


@pytest.fixture(scope="module")
def gate(sample, tmp_path_factory):
    options = load_options(commit_all(write_files(tmp_path_factory.mktemp("pantry"), sample.files)))
    repo = options.open_repo()
    with Gate(repo, survey(repo, options), options) as opened:
        if not opened.runtime:
            pytest.skip("needs a sandbox")
        yield opened


def saved(sample, code):
    setup = block("\n".join(sample.setup), "sh") if sample.setup else ""
    return f"{setup}Save this as `{sample.file}`:\n\n" + block(code.strip(), f"{sample.tag} file={sample.file}")


def console(*lines):
    return block("\n".join(lines), "console")


def judge(gate, step):
    [verdict] = gate.judge([step], once=True)
    return verdict


def test_true_output_is_filled_in_and_false_output_is_found(gate, sample):
    code = block(sample.prints_five, sample.tag)
    filled = judge(gate, code)
    assert (said(filled), filled.text, filled.unseen) == ("", code + shows("5"), ("5\n",))
    wrong = judge(gate, code + shows("6"))
    assert wrong.output_only and wrong.text == filled.text
    assert ["not what the example prints" in each.message for each in gate.review("README.md", code + shows("6"))] == [
        True
    ]


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("calls_invented", "(?i)totl"),
        ("hides_invented", "(?i)totl"),
        ("wrong_arguments", "(?i)total|argument"),
        ("refused", "no such weight"),
        ("comment_says_six", "6"),
    ],
)
def test_faults_are_found_whoever_wrote_them(gate, sample, program, message):
    code = block(getattr(sample, program), sample.tag)
    assert re.search(message, said(judge(gate, code)))
    assert re.search(message, "\n".join(map(str, gate.review("README.md", code))))


def test_a_crash_in_the_library_is_never_the_readers(gate, sample):
    [finding] = gate.review("README.md", block(sample.crashes_library, sample.tag))
    assert re.search(rf"{re.escape(sample.source)}:\d+", finding.message)


def test_an_error_on_purpose_is_shown(gate, sample):
    verdict = judge(gate, block(sample.refused, f"{sample.tag} raises"))
    assert said(verdict) == "" and "no such weight" in verdict.unseen[0]
    assert "without an error" in said(judge(gate, block(sample.prints_five, f"{sample.tag} raises")))


def test_fixed_text_is_refused(gate, sample):
    assert "only prints text" in said(judge(gate, block(sample.prints_fixed_text, sample.tag)))
    assert "only prints text" in said(judge(gate, console("$ echo Ben pays Ana")))


def test_the_clock_is_todays_and_what_varies_is_noted(gate, sample):
    code = block(sample.prints_the_time, sample.tag)
    [first] = gate.judge([code])
    assert time.strftime("5 at %Y-%m-%d", time.gmtime()) in first.text and label(VARIES, "English") in first.text
    assert judge(gate, code + shows("5 at 2020-02-02T02:02:02")).passed
    assert not judge(gate, code + shows("6 at ...")).passed
    assert gate.review("README.md", code + shows("6 at ...")) != []


def test_a_file_is_saved_changed_and_run(gate, sample):
    line = next(line for line in sample.prints_five.split("\n") if "2, 3" in line)
    change = f"In `{sample.file}`:\n\n" + block(f"-{line}\n+{line.replace('2, 3', '2, 7')}", f"diff file={sample.file}")
    run = console(f"$ {sample.run}")
    first, second, again = gate.judge([saved(sample, sample.prints_five) + run, change + run, change], once=True)
    assert (said(first), first.unseen, said(second), second.unseen) == ("", ("5\n",), "", ("9\n",))
    assert "has no line" in said(again)


def test_an_export_reaches_the_code(gate, sample):
    verdict = judge(gate, block("export SHELF=top", "sh") + block(sample.prints_variable, sample.tag) + shows("5 top"))
    assert said(verdict) == ""


def test_a_question_is_answered_as_the_page_shows(gate, sample):
    assert said(judge(gate, saved(sample, sample.asks) + console(f"$ {sample.run}", "Grams: 4", "7"))) == ""


def test_a_prompt_is_typed_into(gate, sample):
    if not sample.prompt:
        pytest.skip("the language has no prompt")
    command, *typed = sample.prompt
    verdict = judge(gate, console(f"$ {command}", *typed))
    assert said(verdict) == "" and verdict.text.endswith(f"{typed[-1]}\n5\n```\n\n")


def test_a_server_is_started_called_and_opened(gate, sample):
    start = saved(sample, sample.server) + console(f"$ {sample.run}") + f"Open <{ADDRESS}/>."
    steps = [start, console(f"$ curl {ADDRESS}/", "5"), console(f"$ curl {ADDRESS}/fail"), f"Open {ADDRESS}/nowhere."]
    started, called, failing, missing = gate.judge(steps, once=True)
    assert (said(started), said(called), started.not_run, called.ran) == ("", "", 0, 1)
    assert "500" in said(failing) and "404" in said(missing)


def test_a_picture_is_kept_without_its_script(gate, sample):
    verdict = judge(gate, block(sample.saves_picture, sample.tag) + "![The shelf](shelf.svg)")
    assert said(verdict) == "" and verdict.text.endswith("![The shelf](tutorial-images/shelf.svg)")
    [picture] = verdict.pictures.values()
    assert b'width="5"' in picture and b"script" not in picture


def test_a_remote_service_is_not_called_and_the_page_says_so_once(gate, sample):
    code = block(sample.calls_remote, f"{sample.tag} fresh")
    first, second = gate.judge([code, code], once=True)
    assert (said(first), first.not_run, second.not_run) == ("", 1, 1)
    assert label(Reason.NETWORK, "English") in first.text and second.text == code
