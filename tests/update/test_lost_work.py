"""No update removes a step or a person's text unasked, or forgets how a page was asked for."""

import os
import random
import re
from contextlib import suppress

import pytest

from docagent.errors import ModelError
from docagent.page.document import Author
from docagent.page.sections import Section, split
from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.pages import EIGHT_STEPS, EXPENSE, SHORT, SPLIT, TOTAL, page_of, run, step, write
from tests.scripted import failure, text_of
from tests.support import PROJECT, edit, git, write_files


def sections(root):
    parts = split(page_of(root), "tutorial.md")
    return {part.body.partition("\n")[0].lstrip("# "): part for part in parts if isinstance(part, Section)}


def reword(root, title, words):
    edit(root / "tutorial.md", f"## {title}\n\n", f"## {title}\n\n{words}\n\n")


def rename_add(root):
    edit(root / "splitbill/group.py", "def add(", "def record(")


def test_docagents_comments_take_little_of_a_real_page(splitbill):
    released = split((PROJECT / "tests/update/released/splitbill/tutorial-agent.md").read_text(encoding="utf-8"), ".md")
    steps = [part.body.partition("\n\nSource:")[0] for part in released if isinstance(part, Section)]
    run(splitbill, [write(*steps), "Done"])
    comments = "".join(re.findall(r"<!-- docagent.*\n", page_of(splitbill)))
    assert len(sections(splitbill)) == len(steps)
    assert len(comments) <= 0.08 * len(page_of(splitbill).encode())


def test_code_under_a_persons_prose_is_mended_and_the_prose_stays(root):
    reword(root, "Record an expense", "I call `add` for the cabin.")
    before = sections(root)
    rename_add(root)

    def model(request):
        due = re.findall(r"<section>\n(## .*)", text_of(request))[-1]
        return write(*(text.replace(".add(", ".record(") for text in EIGHT_STEPS if text.startswith(due)))

    result, _ = run(root, model)
    after = sections(root)
    assert after["Record an expense"].body == before["Record an expense"].body.replace("trip.add(", "trip.record(")
    assert after["Record an expense"].author is Author.BOTH
    assert after["Add it up"].saved == before["Add it up"].saved
    assert [note for note in result.notes if "Record an expense" in note and "quotes add" in note]
    assert run(root, [])[1] == []


def test_output_under_a_persons_prose_is_mended_with_no_model(root):
    reword(root, "Share a tip", "Ana gets 0.34.")
    edit(root / "splitbill/money.py", "(index < spare)", "0")
    result = write_tutorial(load_options(root))
    assert "Ana gets 0.34." in page_of(root) and "0.33 0.33 0.33" in page_of(root)
    assert [note for note in result.notes if "quotes 0.34" in note]
    assert not write_tutorial(load_options(root)).written


def test_a_persons_prose_is_not_deleted_even_if_the_model_asks(root):
    reword(root, "Welcome a friend", "Chie is my sister.")
    edit(root / "splitbill/group.py", "def join(", "def _join(")
    with suppress(ModelError):
        run(root, [write("## Welcome a friend"), "Done"])
    assert "Chie is my sister." in page_of(root)


def test_steps_after_a_persons_broken_code_are_left_alone(root):
    edit(root / "tutorial.md", '"90", "Cabin"', '"90", "Hut"')
    before = page_of(root)
    rename_add(root)
    result, requests = run(root, [])
    assert (requests, page_of(root)) == ([], before)
    assert 'trip.add("Ana"' in before.split("\n")[result.findings[0].line - 1]


def test_a_step_that_the_model_fails_to_mend_stays_and_is_reported(root):
    before = sections(root)
    edit(root / "splitbill/group.py", "def join(", "def _join(")
    edit(root / "splitbill/money.py", "Divide an amount", "Cut an amount")
    wrong = step("Welcome a friend", 'trip.invite("Chie")')
    result, _ = run(root, [write(wrong, SPLIT.replace("Add this", "Put this")), "Done"])
    assert sections(root)["Welcome a friend"].saved == before["Welcome a friend"].saved
    assert "Put this" in sections(root)["Share a tip"].body
    assert [reason.partition(":")[0] for reason in result.outdated] == ["Welcome a friend"]


def test_real_output_is_not_traded_for_a_run_that_runs_nothing(root):
    before = page_of(root)
    edit(root / "splitbill/group.py", "Add up everything", "Sum all")
    result, requests = run(root, [], run=False)
    assert (requests, page_of(root)) == ([], before)
    assert result.notes


@pytest.mark.parametrize("settings", ["", 'language = "French"\ninstructions = "Be long."'])
def test_a_page_remembers_its_language_and_instructions(splitbill, settings):
    run(splitbill, [write(*SHORT), "Done"], language="Japanese", instructions="For accountants --> only.")
    write_files(splitbill, {"docagent.toml": settings})
    result, requests = run(splitbill, [])
    assert (requests, result.written) == ([], False)
    edit(splitbill / "splitbill/group.py", "Record an expense", "Note an expense")
    _, [request] = run(splitbill, [write(EXPENSE)])
    assert "in Japanese" in text_of(request) and "For accountants --> only." in text_of(request)
    assert not write_tutorial(load_options(splitbill, language="ja"), check_only=True).stale
    assert write_tutorial(load_options(splitbill, language="English"), check_only=True).stale


def test_a_page_follows_the_settings_that_it_came_from(splitbill):
    write_files(splitbill, {"docagent.toml": 'language = "French"'})
    run(splitbill, [write(*SHORT), "Done"])
    for settings, stale in [("", False), ('language = "German"', True), ('language = "English"', True)]:
        write_files(splitbill, {"docagent.toml": settings})
        assert write_tutorial(load_options(splitbill), check_only=True).stale is stale


def test_a_step_that_was_not_brought_to_the_new_language_stays_due(root):
    reword(root, "Recap", "Goodbye.")
    run(root, [write(*(text.replace("Add this", "足す") for text in EIGHT_STEPS[:-2])), "Done"], language="Japanese")
    assert write_tutorial(load_options(root)).outdated == ["Settle up: it is to be written again"]


CHANGES = [
    ("group.py", "def join(", "def invite("),
    ("group.py", "def total(", "def spent("),
    ("group.py", "Record an expense", "Note an expense"),
    ("group.py", "self.members = list(members)", "self.members = list(membres)"),
    ("group.py", "Decimal(amount).quantize(CENT)", "Decimal(amount).quantize(CENT) * 2"),
    ("money.py", "index < spare", "index >= ways - spare"),
]


def test_whatever_changes_and_whatever_the_model_sends_nothing_is_lost(root, eight_steps):
    titles = list(sections(root))
    for seed in range(int(os.environ.get("DOCAGENT_TEST_CASES", 6))):
        chance = random.Random(seed)
        git(root, "checkout", "--", ".")
        write_files(root, {"tutorial.md": eight_steps})
        theirs = [f"My own words, number {index}." for index in range(chance.randint(0, 3))]
        for words in theirs:
            title = chance.choice(titles[1:])
            reword(root, title, chance.choice([words, f"{words}\n\n```python\nmine = 1\n```"]))
        for file, old, new in chance.sample(CHANGES, chance.randint(1, 2)):
            edit(root / "splitbill" / file, old, new)

        def model(_, chance=chance):
            texts = chance.sample(EIGHT_STEPS, 3)
            texts = [text.replace(".join(", ".invite(").replace(".total(", ".spent(") for text in texts]
            spoiled = [text.replace("print(", "prnit(") if chance.random() < 0.3 else text for text in texts]
            return chance.choice([write(*spoiled, append=chance.random() < 0.5)] * 3 + ["Done", "Done", failure(401)])

        with suppress(ModelError):
            run(root, model)
        assert list(sections(root)) == titles, seed
        assert all(words in page_of(root) for words in theirs), seed
        assert page_of(root).count("mine = 1") <= len(theirs), seed


def test_a_persons_comment_outlives_a_change_of_language(splitbill):
    run(splitbill, [write(*SHORT, path="a.rst"), "Done"], output="a.rst")
    page = splitbill / "a.rst"
    page.write_text(page.read_text() + "\n.. Ask Ana about this.\n")
    run(splitbill, [write(*SHORT, path="a.rst"), "Done"], output="a.rst", language="French")
    assert "language=French" in page.read_text() and "Ask Ana" in page.read_text()


def test_a_name_that_is_gone_from_a_persons_prose_is_reported_and_blocks_nothing(root):
    for title, name in [("Start a group", "splitbill.Group.total"), ("Share a tip", "splitbill.split")]:
        reword(root, title, f"Mind `{name}`.")
    edit(root / "splitbill/money.py", "Divide an amount", "Cut an amount")
    edit(root / "splitbill/group.py", "total(", "spent(")
    result, [_] = run(root, [write(TOTAL.replace(".total(", ".spent("))])
    [finding] = result.findings
    assert page_of(root).split("\n")[finding.line - 1] == "Mind `splitbill.Group.total`."
    assert [note for note in result.notes if note.startswith("Share a tip") and "splitbill.split changed" in note]
    assert "trip.spent" in page_of(root)


def test_a_persons_stale_output_does_not_hold_up_later_steps(root):
    edit(root / "tutorial.md", "```text\nready\n", "```text\nsteady\n")
    edit(root / "splitbill/money.py", "index < spare", "index >= ways - spare")
    result, _ = run(root, [write(SPLIT.replace("0.34 0.33 0.33", "0.33 0.33 0.34"))])
    assert len(result.findings) == 1 and "0.33 0.33 0.34" in page_of(root)


def test_new_instructions_do_not_rewrite_a_page_that_no_model_writes(splitbill):
    page = (PROJECT / "tests/update/released/splitbill/tutorial-offline.md").read_text(encoding="utf-8")
    write_files(splitbill, {"tutorial.md": page, "docagent.toml": 'instructions = "Be brief."'})
    assert not write_tutorial(load_options(splitbill), check_only=True).stale


def test_a_step_that_is_left_out_is_told_with_its_own_fault(splitbill):
    wrong = [step("Guess", "print(trip.debts())"), step("Guess again", "print(trip.total())\nprint(trip.loans())")]
    result, _ = run(splitbill, [write(*SHORT, *wrong), "Done", "Done"])
    assert "debts" in result.left_out[0] and "loans" in result.left_out[1]
