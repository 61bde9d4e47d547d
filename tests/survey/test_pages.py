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


SITE = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "2.0"\nurls.Documentation = "https://docs.example.org"',
    "docs/index.md": "# Shop",
    "docs/guide/cart.md": "# Cart",
    "docs/guide/till.md": "# Till",
    "docs/moved.md": "---\nslug: /elsewhere\n---\n",
}


@pytest.mark.parametrize(
    ("evidence", "till"),
    [
        ({"README.md": "See https://docs.example.org/en/stable/guide/cart.html#add."}, "en/stable/guide/till.html"),
        ({"README.md": "[Carts](https://docs.example.org/guide/cart)"}, "guide/till"),
        ({"mkdocs.yml": "site_url: https://docs.example.org/shop"}, "shop/guide/till/"),
        ({"mkdocs.yml": "site_url: 'https://docs.example.org/'\nuse_directory_urls: false"}, "guide/till.html"),
    ],
)
def test_the_addresses_of_the_docs_pages(surveyed, evidence, till):
    addresses = surveyed(LIBRARY | SITE | evidence).doc_addresses
    assert f"https://docs.example.org/{till}" in addresses
    assert not any("moved" in address or "index" in address for address in addresses)


@pytest.mark.parametrize("cited", ["https://other.example.org/guide/cart/", "https://docs.example.org/1.4/guide/cart/"])
def test_no_address_is_made_up_from_another_site_or_version(surveyed, cited):
    assert not any("till" in address for address in surveyed(LIBRARY | SITE | {"README.md": cited}).doc_addresses)
