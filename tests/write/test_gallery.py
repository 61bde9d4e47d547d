import pytest

from docagent.page.sections import Section, split
from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.support import PROJECT

PAGES = sorted(PROJECT.glob("examples/*/tutorial-*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_the_page_is_unedited_fresh_and_still_runs(page):
    sections = [part for part in split(page.read_text(encoding="utf-8"), page.name) if isinstance(part, Section)]
    assert not any(section.edited for section in sections)
    result = write_tutorial(load_options(page.parent, output=page.name), check_only=True)
    assert (result.stale, result.findings, result.steps_not_run) == (False, [], 0)
    assert result.steps_run >= 4
