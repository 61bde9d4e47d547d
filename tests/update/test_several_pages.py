"""Pages on a topic, translations and requested changes, in any format and place."""

import re
import shutil

import pytest

from docagent.errors import InputError, ModelError
from docagent.page import parse
from docagent.page.sections import Section, split
from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.pages import EIGHT_STEPS, GROUP, INTRO, JOIN, SHORT, SPLIT, TOTAL, page_of, run, step, write
from tests.scripted import ScriptedModel, failure, text_of
from tests.support import commit_all, docagent, edit, git, write_files

TOPIC = ["# Latecomers\n\nPeople arrive late.", GROUP, JOIN, TOTAL.replace("90.00", "0.00")]


def bodies(page):
    return [part.body for part in split(page.read_text(encoding="utf-8"), page.name) if isinstance(part, Section)]


def code_and_output(page):
    return [(block.code, block.shown and block.shown.text) for body in bodies(page) for block in parse(body).blocks]


def model(request):
    """Translates, and spoils the code as it does so; or mends a renamed method."""
    text = text_of(request)
    [*_, section] = re.findall(r"(?s)<section>\n(.*?)\n</section>", text)
    if "Translate this" in text:
        return re.sub(r"(?m)^(#+) ", r"\1 訳 ", section).replace("print(", "表示(")
    page = re.search(r"The page is (\S+)\.", text)[1]
    return write(section.replace("trip.join", "trip.invite").replace("`join`", "`invite`"), path=page)


def translate(root, output="ja.md", replies=model):
    return run(root, replies, translates="tutorial.md", language="Japanese", output=output)


def test_a_rename_changes_only_its_steps_in_a_tutorial_a_topic_page_and_a_translation(root, readme):
    _, requests = run(root, [write(*TOPIC, path="docs/late.md"), "Done"], topic="Latecomers", output="docs/late.md")
    assert "one subject" in text_of(requests[0])
    translate(root, "docs/ja/index.md")
    readme.mark("api").refresh()
    commit_all(root)
    pages = [root / name for name in ("tutorial.md", "docs/late.md", "docs/ja/index.md")]
    before = list(map(bodies, pages))
    assert "[README](../../README.md)" in before[2][-1]
    edit(root / "splitbill/group.py", "def join(", "def invite(")

    with ScriptedModel(model) as server:
        assert docagent("refresh", "--all", "--check", cwd=root, env=server.env).returncode == 1
        done = docagent("refresh", "--all", cwd=root, env=server.env)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(server.requests) == 2
        for page, old in zip(pages, before, strict=True):
            assert bodies(page) == [body.replace("trip.join", "trip.invite") for body in old] != old
        assert code_and_output(pages[2]) == code_and_output(pages[0])
        assert "Group.invite" in readme.text
        commit_all(root)
        assert (
            docagent("refresh", "--all", "--language", "French", cwd=root, env=server.env).stdout
            == "Nothing to update.\n"
        )
    assert (len(server.requests), git(root, "status", "--porcelain")) == (2, "")


def test_a_tutorial_that_stays_stale_fails_the_run_but_not_a_hook(root):
    edit(commit_all(root) / "splitbill/group.py", "def join(", "def invite(")
    by_hand, hook = (docagent("refresh", "--all", *more, cwd=root) for more in ([], ["--hook"]))
    assert (by_hand.returncode, hook.returncode) == (1, 0)
    assert "tutorial.md:" in by_hand.stdout and by_hand.stdout == hook.stdout


def test_a_translation_follows_added_reworded_and_deleted_steps_and_keeps_a_persons_prose(root):
    translate(root)
    edit(root / "ja.md", "## 訳 Add it up", "## 合計")
    edit(root / "tutorial.md", "## Add it up", "## Sum it")
    edit(root / "tutorial.md", "## Settle up", "## Pay up")
    edit(root / "tutorial.md", "<!-- docagent:end -->\n", "<!-- docagent:end -->\n\n## Thanks\n\nTo all.\n")
    run(root, [write("## Share a tip")], revise="Drop the tip.")
    assert write_tutorial(load_options(root, output="ja.md"), check_only=True).stale
    result, requests = run(root, model, output="ja.md")
    titles = [body.partition("\n")[0] for body in bodies(root / "ja.md")]
    assert titles[3] == "## 合計"
    assert titles[-4:] == [
        "## 訳 Misspell a name",
        "## 訳 Pay up",
        "## 訳 Recap",
        "## 訳 Thanks",
    ]
    assert len(requests) == 2 and "original changed" in result.notes[0]
    assert not run(root, [], output="ja.md")[0].written


def test_a_translation_that_stops_halfway_writes_nothing_and_is_not_paid_for_again(root):
    def tired(request):
        return failure(401) if "<section>\n## Add it up" in text_of(request) else model(request)

    with pytest.raises(ModelError):
        translate(root, replies=tired)
    assert not (root / "ja.md").exists()
    result, requests = translate(root)
    assert (len(requests), result.repairs) == (len(EIGHT_STEPS) - 3, 0)
    assert len(bodies(root / "ja.md")) == len(EIGHT_STEPS)


@pytest.mark.parametrize("reply", ["訳せません。", "# 旅\n\n`splitbill.invented` です。\n\n```sh\npip\n```"])
def test_a_translation_with_another_shape_or_an_invented_name_is_refused(root, reply):
    with pytest.raises(ModelError, match="failed 3 times"):
        translate(root, replies=lambda _: reply)


def test_a_requested_change_touches_only_its_steps_costs_little_and_lasts(splitbill):
    new, _ = run(splitbill, [write(*EIGHT_STEPS), "Done"])
    before = bodies(splitbill / "tutorial.md")
    tip = SPLIT.replace('"1.00"', '"2.00"').replace("0.34 0.33 0.33", "0.67 0.67 0.66")
    people = step("Count the people", "print(len(trip.members))", "2")
    revised, [request] = run(splitbill, [write(TOTAL, people, tip)], revise="Make the tip 2.00 with `split`.")
    assert "The first shares take the spare cents" in text_of(request)
    assert [body for body in bodies(splitbill / "tutorial.md") if body not in before] == [people, tip]
    assert bodies(splitbill / "tutorial.md").index(people) == 4
    small, large = (result.spend.usage.input + result.spend.usage.output for result in (revised, new))
    assert small <= large / 3
    again, requests = run(splitbill, [])
    assert (again.written, requests) == (False, []) and "2.00 with" not in page_of(splitbill)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [([TOTAL], "changed no section"), ([f"{INTRO}\n\nHello.", TOTAL.replace("total()", "sum()")], "unfinished")],
)
def test_a_requested_change_is_made_whole_or_not_at_all(root, sent, cause):
    before = page_of(root)
    with pytest.raises(ModelError, match=cause):
        run(root, [write(*sent), "Done"], revise="Say hello.")
    assert page_of(root) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--topic Tips", "--output"),
        ("--topic Tips --output tips.md", "need a model"),
        ("--translate tutorial.md --output ja.md", "--language"),
        ("--revise Shorter --output none.md", "Write it first"),
        ("--revise Shorter --language French", "another run"),
        ("--translate ../secret.md --language French --output fr.md", "outside"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(root, arguments, cause):
    done = docagent("tutorial", *arguments.split(), cwd=root)
    assert done.returncode == 2 and cause in done.stderr


def test_only_docagents_own_tutorial_can_be_translated(root):
    with pytest.raises(InputError, match="cannot translate README"):
        run(root, [], translates="README.md", language="French", output="fr.md")


@pytest.mark.parametrize("ending", ["mdx", "rst", "ipynb"])
def test_a_page_in_another_format_is_written_and_updated(splitbill, ending):
    page = splitbill / f"start.{ending}"
    run(splitbill, [write(*SHORT, JOIN, path=page.name), "Done"], output=page.name)
    assert not run(splitbill, [], output=page.name)[0].written
    edit(page, "Welcome a friend", "Welcome my friend")
    before = bodies(page)
    edit(splitbill / "splitbill/group.py", "def join(", "def invite(")
    run(splitbill, model, output=page.name)
    assert bodies(page) == [body.replace("trip.join", "trip.invite") for body in before] != before


def test_a_page_in_a_monorepos_docs_is_found_from_its_package(splitbill, tmp_path):
    top = write_files(tmp_path / "mono", {"mkdocs.yml": "site_name: Mono\n", "docs/index.md": "# Mono\n"})
    package = shutil.copytree(splitbill, top / "packages/splitbill", ignore=shutil.ignore_patterns(".git"))
    write_files(package, {"docagent.toml": 'output = "../../docs/start.md"'})
    commit_all(top)
    result, _ = run(package, [write(*SHORT, path="../../docs/start.md"), "Done"])
    assert result.notes[0].endswith('mkdocs.yml: - "Split the cost of a trip": start.md')
    edit(package / "splitbill/group.py", "Add up everything", "Sum all")
    for folder in (top, package):
        assert "Group.total changed" in docagent("refresh", "--all", "--check", cwd=folder).stdout
    edit(package / "splitbill/group.py", "def total(", "def spent(")
    assert "\ndocs/start.md:" in "\n" + docagent("check", "packages/splitbill", cwd=top).stdout


@pytest.mark.parametrize("output", ["src/a.md", ".github/docs/a.md", "docs/../../a.md", "../docs/a.md", "/docs/a.md"])
def test_settings_cannot_put_the_page_just_anywhere(splitbill, output):
    with pytest.raises(InputError):
        load_options(write_files(splitbill, {"docagent.toml": f'output = "{output}"'}))


@pytest.mark.parametrize("source", ["", "https://github.com/ana/splitbill"])
def test_a_page_in_a_site_links_to_no_file_outside_it(splitbill, source):
    api = "<!-- docagent:begin api -->\n<!-- docagent:end -->\n"
    write_files(splitbill, {"mkdocs.yml": "site_name: Bills\n", "docs/api.md": api})
    if source:
        edit(
            splitbill / "pyproject.toml", "[project.scripts]", f'[project.urls]\nSource = "{source}"\n[project.scripts]'
        )
    write_tutorial(load_options(splitbill, output="docs/start.md"))
    assert docagent("refresh", "docs/api.md", cwd=splitbill).returncode == 0
    start, api = ((splitbill / "docs" / name).read_text() for name in ("start.md", "api.md"))
    assert "](../" not in start + api and "`splitbill.Group`" in api
    assert (f"({source}/blob/HEAD/splitbill/group.py)" in api) == bool(source)


@pytest.mark.parametrize(("settings", "is_kept"), [("", False), ("markdown_extensions: [pymdownx.superfences]", True)])
def test_code_stands_in_a_list_only_where_the_site_can_show_it(splitbill, settings, is_kept):
    write_files(splitbill, {"mkdocs.yml": f"site_name: Bills\n{settings}"})
    listed = "## Count\n\n1. Run this:\n\n   ```python\n   print(len(trip.members))\n   ```"
    _, requests = run(splitbill, [write(*SHORT, listed, path="docs/a.md"), "Done", "Done"], output="docs/a.md")
    assert ("## Count" in (splitbill / "docs/a.md").read_text()) == is_kept
    assert ("inside a list" in text_of(requests[1])) != is_kept
