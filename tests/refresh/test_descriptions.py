"""An `api` section finds a description wherever the language keeps it, and is filled in MDX too."""

import json
import shutil

import pytest

from tests.support import docagent

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

SECTION = "# API\n\n<!-- docagent:begin api -->\n<!-- docagent:end -->\n"
PACKAGE = json.dumps({"name": "bakery", "version": "1.0.0", "type": "module", "exports": "./src/index.ts"})
OVENS = '''\
class _Oven:
    def heat(self, degrees):
        """Bring it up to temperature."""


class Deck(_Oven):
    """An oven with a stone floor."""

    def heat(self, degrees):
        return degrees
'''
WEIGHTS = """\
export const {
  /** Grams of flour in a loaf. */
  flour,
  /** Grams of water in a loaf. */
  water,
} = { flour: 500, water: 350 };
"""


def refreshed(root, page):
    done = docagent("refresh", page, cwd=root)
    assert done.returncode == 0, done.stderr
    return (root / page).read_text(encoding="utf-8")


def test_a_method_without_a_docstring_has_the_one_that_it_overrides(make_repo):
    files = {"pyproject.toml": '[project]\nname = "bakery"\nversion = "1"\n', "bakery.py": OVENS, "README.md": SECTION}
    [row] = [line for line in refreshed(make_repo(files), "README.md").splitlines() if "heat(" in line]
    assert "Bring it up to temperature" in row


@needs_node
def test_each_name_of_a_destructured_export_has_its_own_comment(make_repo):
    page = refreshed(make_repo({"package.json": PACKAGE, "src/index.ts": WEIGHTS, "README.md": SECTION}), "README.md")
    rows = [line for line in page.splitlines() if "Grams of" in line]
    assert [("flour" in row, "water" in row) for row in rows] == [(True, False), (False, True)]


@needs_node
def test_a_section_in_mdx_is_filled_with_no_html_comment(make_repo):
    section = SECTION.replace("<!--", "{/*").replace("-->", "*/}")
    root = make_repo({"package.json": PACKAGE, "src/index.ts": WEIGHTS, "docs/api.mdx": section})
    page = refreshed(root, "docs/api.mdx")
    assert "Grams of flour" in page and "<!--" not in page
