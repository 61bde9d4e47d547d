"""What release 0.1.0 stored, in released/, opens whole. Those files are never written again."""

import json
import re
import shutil
from pathlib import Path

import pytest

from docagent.page.document import Author
from docagent.page.sections import Section, split
from docagent.settings import load_options
from docagent.update.refresh import refresh
from docagent.update.tutorial import write_tutorial
from tests.pages import TOTAL, run, write
from tests.scripted import ScriptedModel, text_of
from tests.support import PROJECT, commit_all, docagent, edit

RELEASED = Path(__file__).parent / "released"
GALLERY = sorted(RELEASED.glob("*/tutorial-*.md"))


def library_with(tmp_path, *files):
    name = files[0].parent.name
    ignore = shutil.ignore_patterns("tutorial*", "__pycache__", "node_modules")
    root = shutil.copytree(PROJECT / "examples" / name, tmp_path / name, ignore=ignore)
    for file in files:
        shutil.copy(file, root)
    return commit_all(root)


@pytest.fixture
def project(tmp_path):
    """With settings, a README that has every kind of section, a tutorial, and another one in Japanese."""
    names = ("docagent.toml", "README.md", "guide.md", "ja.md")
    return library_with(tmp_path, *(RELEASED / "splitbill" / name for name in names))


def sections(page):
    return [part for part in split(page.read_text(encoding="utf-8"), page.name) if isinstance(part, Section)]


def as_read(text):
    """Without comments, blank lines, or the words after a fence's language."""
    return re.sub(r"(?m)^<!-- docagent.*|(?<=```)(\w*) .*", r"\1", text).split()


def assert_converted(page, old):
    text = page.read_text(encoding="utf-8")
    assert "stamp v1" not in text
    assert as_read(text) == as_read(old)
    assert {section.author for section in sections(page)} == {Author.DOCAGENT}


@pytest.mark.parametrize("released", GALLERY, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_a_gallery_page_is_fresh_and_is_converted_with_no_model_call(tmp_path, released):
    root = library_with(tmp_path, released)
    page, old = root / released.name, released.read_text(encoding="utf-8")
    checked = write_tutorial(load_options(root, output=page.name), check_only=True)
    assert (checked.stale, checked.findings, checked.steps_not_run) == (False, [], 0)

    def update():
        if "offline" in page.name:
            return write_tutorial(load_options(root, output=page.name)), []
        return run(root, [], output=page.name)

    result, requests = update()
    assert (result.written, result.stale, requests) == (True, False, [])
    assert_converted(page, old)
    assert not update()[0].written


def test_a_readme_is_converted_by_refresh_and_not_by_a_hook_or_a_check(project):
    old = (project / "README.md").read_text(encoding="utf-8")
    for flag in ("--check", "--hook"):
        done = docagent("refresh", flag, "--json", cwd=project)
        assert (done.returncode, json.loads(done.stdout)["diff"], json.loads(done.stdout)["outdated"]) == (0, "", [])
    with ScriptedModel() as model:
        assert refresh(load_options(project, base_url=model.url)).written
        assert not refresh(load_options(project, base_url=model.url)).written
    assert model.requests == []
    assert len(sections(project / "README.md")) == 7
    assert_converted(project / "README.md", old)


def test_a_page_whose_language_is_only_a_digest_keeps_it(project):
    old = (project / "ja.md").read_text(encoding="utf-8")
    assert run(project, [], output="ja.md")[1] == []
    assert_converted(project / "ja.md", old)
    assert run(project, [], output="ja.md", language="Japanese", instructions="初心者向けに。")[1] == []
    assert write_tutorial(load_options(project, output="ja.md", language="French"), check_only=True).stale


def test_a_step_that_was_stale_is_still_stale_and_an_edited_one_is_still_theirs(project):
    edit(project / "guide.md", "## Start a group", "## Start my group")
    edit(project / "splitbill/group.py", "Add up everything", "Sum all")
    theirs = str(sections(project / "guide.md")[1])
    assert write_tutorial(load_options(project)).outdated == ["Add it up: splitbill.Group.total changed"]
    _, [request] = run(project, [write(TOTAL, path="guide.md")])
    assert "For people who travel with friends." in text_of(request)
    page = (project / "guide.md").read_text(encoding="utf-8")
    assert theirs in page and page.count("stamp v1") == 1
    assert "Source:" not in sections(project / "guide.md")[3].body
    assert not run(project, [])[0].written


def test_a_link_to_source_that_moved_is_dropped_with_no_model_call(project):
    (project / "splitbill/group.py").rename(project / "splitbill/people.py")
    for name in ("__init__", "settle"):
        edit(project / f"splitbill/{name}.py", "splitbill.group", "splitbill.people")
    assert run(project, [])[1] == []
    assert "group.py" not in (project / "guide.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "tutorial . --output new.md --offline --no-install --dry-run --budget 5000 --max-tokens 9000 --json",
        "tutorial --language English --writer agent --wire chat --no-run",
        "refresh README.md . --dry-run --force --offline --no-run",
        "plan --json",
        "check",
        "init --dry-run --source https://example.com/docagent --revision v1",
    ],
)
def test_its_documented_commands_still_work(project, command):
    done = docagent(*command.split(), cwd=project)
    assert done.returncode == 0, done.stdout + done.stderr
