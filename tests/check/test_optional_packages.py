"""People's examples get the project's optional packages that they say they lack."""

import pytest

from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.check.pages import block
from tests.sandbox.test_environment import registry, wheel  # noqa: F401

LIBRARY = """\
def size():
    try:
        import ruler
    except ImportError:
        print("Install ruler to measure")
        return None
    return len(ruler.__name__)
"""
IMPORTS = block("import ruler\nlen(ruler.__name__)  # 4")
CALLS = block(">>> size = shop.size()\n>>> size\n5\n>>> size + 1\n7")
GROUP = '[dependency-groups]\ntest = ["ruler", "absent", {include-group = "more"}]'


@pytest.fixture
def check(make_repo, registry):  # noqa: F811
    wheel(registry, "ruler")

    def checked(declared, readme, **options):
        manifest = f'[project]\nname = "shop"\nversion = "1"\n{declared}'
        root = make_repo({"pyproject.toml": manifest, "shop.py": LIBRARY, "README.md": readme})
        report = check_pages(load_options(root, **options))
        return [each.state for each in report.examples], [each.line for each in report.findings]

    return checked


@pytest.mark.parametrize(
    "declared",
    [GROUP, 'optional-dependencies = {sizes = ["ruler>=1"]}', '[tool.poetry.group.test.dependencies]\nruler = "*"'],
)
def test_an_import_of_a_declared_package_runs(check, declared):
    assert check(declared, IMPORTS) == (["ran"], [3])


def test_the_library_asks_for_it_in_its_own_words(check):
    assert check(GROUP, CALLS) == (["ran"], [6])


@pytest.mark.parametrize(
    ("declared", "options"),
    [
        ("", {}),
        ('[dependency-groups]\ntest = ["ruler>=2"]', {}),
        ('[dependency-groups]\na = ["ruler<9"]', {"install": False}),
    ],
)
def test_otherwise_the_example_is_incomplete(check, declared, options):
    assert check(declared, IMPORTS, **options) == (["incomplete"], [])
