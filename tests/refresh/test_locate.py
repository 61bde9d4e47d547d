import pytest

from docagent.adopt import Choices, adopt
from docagent.errors import InputError
from docagent.update.locate import by_package


@pytest.mark.parametrize("name", ["readme.md", "Readme.MARKDOWN", ".github/README.md", "docs/readme.md"])
def test_the_readme_that_github_shows_is_used_and_never_shadowed(make_repo, name):
    root = make_repo({name: "# Shop\n", "pyproject.toml": '[project]\nname = "shop"\n'})
    assert by_package([root]) == by_package([root / name.upper()]) == {root: [root / name]}
    assert adopt(root, Choices(hook=False, workflow=False)).files == [name]


@pytest.mark.parametrize(("given", "reason"), [(".", "README.adoc cannot hold"), ("no/such.md", "does not exist")])
def test_what_cannot_be_refreshed_is_named(make_repo, given, reason):
    with pytest.raises(InputError, match=reason):
        by_package([make_repo({"README.adoc": "Shop"}) / given])


def test_a_page_with_two_names_is_refreshed_once(make_repo):
    root = make_repo({"docs/index.md": "# Shop\n"})
    (root / "README.md").symlink_to("docs/index.md")
    assert by_package([root, root / "docs/index.md"]) == {root: [root / "README.md"]}
