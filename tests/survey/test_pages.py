import pytest

from docagent.languages.layout import is_history

LIBRARY = {"shop.py": "def audit(): ...\ndef buy(): ...\n"}


@pytest.mark.parametrize(
    "name",
    ["exchange-rates", "newsletter", "release-a-lock", "authorship", "security", "migrations", "upgrade-headers"],
)
def test_a_page_whose_name_only_resembles_history_is_read(surveyed, name):
    assert surveyed(LIBRARY | {f"docs/{name}.md": "```python\nbuy()\n```\n"}).ranked[0].name == "buy"


@pytest.mark.parametrize(
    "page",
    [
        *("CHANGELOG.md", "CHANGES", "History.rst", "CHANGELOG-1.x.md", "changelog.d/12.md", "docs/releases/6.1.txt"),
        *("docs/whats-new-in-2.0.md", "UPGRADING.md", "docs/migration-guide.md", "docs/migrating_to_v2.mdx"),
    ],
)
def test_history(page):
    assert is_history(page)
