import shutil

import mdformat
import pytest

from docagent.errors import InputError, ModelError
from docagent.page.sections import Section, split
from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.pages import EIGHT_STEPS, JOIN, SHORT, SPLIT, TOTAL, page_of, run, step, write
from tests.scripted import failure, text_of
from tests.support import PROJECT, edit, write_files


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("first") / "splitbill"
    shutil.copytree(PROJECT / "examples/splitbill", root, ignore=shutil.ignore_patterns("tutorial*"))
    result, _ = run(root, [write(*EIGHT_STEPS), "Done"])
    assert result.steps_run == 8
    return page_of(root), result.spend.usage


@pytest.fixture
def root(splitbill, first_run):
    return write_files(splitbill, {"tutorial.md": first_run[0]})


def changed_headings(before, root):
    sections = [part for part in split(page_of(root), "tutorial.md") if isinstance(part, Section)]
    return [
        section.body.partition("\n")[0]
        for section in sections
        if section.marked.opening + section.marked.inside not in before
    ]


def assert_settled(root, **options):
    before = (root / "tutorial.md").read_bytes()
    result, requests = run(root, [], **options)
    assert (requests, result.written, result.stale) == ([], False, False)
    assert (root / "tutorial.md").read_bytes() == before
    return result


def test_nothing_changed(root):
    assert_settled(root)


def test_only_a_formatter_touched_the_page(root):
    formatted = mdformat.text(page_of(root), options={"wrap": 50}).replace("\n", "\r\n")
    write_files(root, {"tutorial.md": formatted})
    assert_settled(root)


def test_a_body_changed_and_no_result_did(root):
    edit(root / "splitbill/group.py", "self.members.append(name)", "self.members += [name]\n\n")
    assert_settled(root)


def test_a_body_changed_a_result(root):
    before = page_of(root)
    edit(root / "splitbill/money.py", "index < spare", "index >= ways - spare")
    _, [request] = run(root, [write(SPLIT.replace("0.34 0.33 0.33", "0.33 0.33 0.34"))])
    assert "0.33 0.33 0.34" in text_of(request)
    assert changed_headings(before, root) == ["## Share a tip"]
    assert_settled(root)


def test_a_signature_changed(root, first_run):
    before, full = first_run
    edit(root / "splitbill/group.py", "def join(self, name: str)", "def join(self, name: str, *, loud: bool = False)")
    result, [request] = run(root, [write(JOIN.replace("Add this", "Put this"), append=True)])
    assert "loud: bool" in text_of(request)
    assert JOIN in text_of(request)
    assert changed_headings(before, root) == ["## Welcome a friend"]
    assert result.spend.usage.input + result.spend.usage.output <= (full.input + full.output) / 5
    assert_settled(root)


def test_a_docstring_changed_and_the_model_sends_the_whole_page(root):
    before = page_of(root)
    edit(root / "splitbill/group.py", "Add up everything", "Sum all")
    _, requests = run(root, [write(*(text.replace("Add this", "Put this") for text in EIGHT_STEPS))])
    assert len(requests) == 1
    assert changed_headings(before, root) == ["## Add it up"]
    assert_settled(root)


def test_a_renamed_method_comes_back_under_a_new_heading(root):
    before = page_of(root)
    edit(root / "splitbill/group.py", "def join(", "def invite(")
    run(root, [write(JOIN.replace("trip.join", "trip.invite").replace("Welcome", "Invite"))])
    assert changed_headings(before, root) == ["## Invite a friend"]
    assert "Welcome" not in page_of(root)
    assert_settled(root)


def test_steps_that_failed_only_with_an_earlier_one_keep_their_bytes(root):
    before = page_of(root)
    edit(root / "splitbill/group.py", "members: list[str]) -> None", "members: list[str], currency: str) -> None")
    reworded = [text.replace("Add this", "Put this").replace('"Ben"])\n', '"Ben"], "EUR")\n', 1) for text in SHORT]
    _, [request] = run(root, [write(*reworded)])
    assert text_of(request).count("<section>") == 1
    assert changed_headings(before, root) == ["## Start a group"]


def test_a_name_reached_through_an_earlier_steps_alias_is_watched(splitbill):
    aliased = step("Import it", 'import splitbill as sb\n\nprint(sb.Group(["Ana"]).total())')
    tip = step("Share a tip", 'print(*sb.split("1.00", 3))')
    run(splitbill, [write(*SHORT, aliased, tip), "Done"])
    edit(splitbill / "splitbill/money.py", "Divide an amount", "Cut an amount")
    assert write_tutorial(load_options(splitbill)).outdated == ["Share a tip: splitbill.split changed"]


def test_source_that_does_not_parse_is_not_taken_for_a_changed_api(root):
    edit(root / "splitbill/money.py", "CENT = ", "<<<<<<< HEAD\nCENT = 1\n=======\n>>>>>>> other\nCENT = ")
    with pytest.raises(InputError, match=r"money\.py:3: unresolved merge conflict"):
        run(root, [], run=False)


def test_source_that_moved_changes_nothing(root):
    (root / "splitbill/settle.py").rename(root / "splitbill/payments.py")
    edit(root / "splitbill/__init__.py", "splitbill.settle", "splitbill.payments")
    assert_settled(root)


def test_a_step_for_a_removed_name_can_be_deleted(root):
    before = page_of(root)
    edit(root / "splitbill/group.py", "def join(", "def _join(")
    run(root, [write("## Welcome a friend")])
    assert changed_headings(before, root) == []
    assert "Welcome" not in page_of(root)
    assert "\n\n\n" not in page_of(root)


def add_tip(root):
    tip = 'def tip(amount: int) -> int:\n    """Work out a tip."""\n    return amount // 10\n'
    write_files(root, {"splitbill/tips.py": tip, "tests/test_tip.py": "from splitbill import tip\ntip(1)\n"})
    edit(root / "splitbill/__init__.py", "__all__ = [", 'from splitbill.tips import tip\n__all__ = ["tip", ')


def test_a_new_name_gets_a_step_before_the_finish(root):
    before = page_of(root)
    add_tip(root)
    _, [request] = run(root, [write(step("Tip the host", "from splitbill import tip\nprint(tip(90))", "9"))])
    assert "Work out a tip." in text_of(request)
    assert changed_headings(before, root) == ["## Tip the host"]
    assert (
        page_of(root).index("## Settle up") < page_of(root).index("## Tip the host") < page_of(root).index("## Recap")
    )
    assert_settled(root)


def test_a_new_name_that_the_model_passed_over_is_not_paid_for_again(root):
    add_tip(root)
    run(root, lambda _: "It does not fit this project.")
    assert_settled(root)


@pytest.mark.parametrize("change", [{"language": "Japanese"}, {"instructions": "Be brief."}])
def test_a_new_recipe_rewrites_all_but_the_edited_section(root, change):
    edit(root / "tutorial.md", "## Add it up", "## Add it up, my way")
    before = page_of(root)
    again = [text.replace("# ", "# New: ", 1) for text in EIGHT_STEPS if text != TOTAL]
    _, requests = run(root, [write(*again), "Done"], **change)
    assert len(requests) == 2
    assert changed_headings(before, root) == [text.partition("\n")[0] for text in again]
    assert "## Add it up, my way" in page_of(root)
    assert_settled(root, **change)


def test_a_model_rewrites_an_offline_page_and_no_model_never_does_the_reverse(splitbill):
    write_tutorial(load_options(splitbill))
    _, requests = run(splitbill, [write(*EIGHT_STEPS), "Done"], review=False)
    before = page_of(splitbill)
    assert len(requests) == 2
    assert "without a model" not in before
    edit(splitbill / "splitbill/group.py", "Add up everything", "Sum all")
    result = write_tutorial(load_options(splitbill))
    assert result.outdated == ["Add it up: splitbill.Group.total changed"]
    assert page_of(splitbill) == before


def test_an_offline_page_updates_only_what_went_stale(splitbill):
    write_tutorial(load_options(splitbill))
    before = page_of(splitbill)
    assert not write_tutorial(load_options(splitbill)).diff
    edit(splitbill / "splitbill/money.py", "Divide an amount", "Cut an amount")
    write_tutorial(load_options(splitbill))
    assert len(changed_headings(before, splitbill)) == 1
    assert "Cut an amount" in page_of(splitbill)
    assert not write_tutorial(load_options(splitbill)).diff


def test_an_edited_section_is_checked_and_kept_until_forced(root):
    edit(root / "tutorial.md", "print(trip.total())", "print(trip.totall())")
    write_files(root, {"tutorial.md": f"A note of mine.\n\n{page_of(root)}"})
    before = page_of(root)
    [finding] = assert_settled(root).findings
    assert before.splitlines()[finding.line - 1] == "print(trip.totall())"
    run(root, [write(TOTAL)], force=True)
    assert changed_headings(before, root) == ["## Add it up"]
    assert page_of(root).startswith("A note of mine.\n")


@pytest.mark.parametrize("replies", [[failure(401)], [write(TOTAL.replace("total()", "sum()")), "Done"]])
def test_a_failed_update_leaves_the_old_page_whole(root, replies):
    before = page_of(root)
    edit(root / "splitbill/group.py", "Add up everything", "Sum all")
    with pytest.raises(ModelError):
        run(root, replies)
    assert page_of(root) == before


def test_a_page_that_was_not_run_gains_its_output_without_a_model_call(splitbill):
    run(splitbill, [write(*EIGHT_STEPS), "Done"], run=False)
    assert "not run" in page_of(splitbill).lower()
    result, requests = run(splitbill, [])
    assert (requests, result.steps_run) == ([], 8)
    assert "not run" not in page_of(splitbill).lower()
