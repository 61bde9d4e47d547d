import pytest

from tests.support import edit

SHOP = {
    "shop/__init__.py": '''\
def total(prices):
    """Add up prices.

    >>> from shop import total
    >>> prices = [1, 2]
    >>> total(prices)
    3
    """
    return sum(prices)
''',
}


@pytest.fixture
def shop(readme_of):
    readme = readme_of(SHOP).mark("quickstart")
    readme.refresh()
    assert "```text\n3\n```" in readme.text
    return readme


def test_the_output_follows_the_code_and_a_broken_example_is_replaced(shop):
    source = shop.root / "shop/__init__.py"
    edit(source, "sum(prices)", "sum(prices) * 100")
    shop.refresh()
    assert "```text\n300\n```" in shop.text

    source.write_text(SHOP["shop/__init__.py"].replace("total", "amount"))
    shop.refresh()
    assert "amount(prices)" in shop.text and "total" not in shop.text


def test_an_example_with_no_replacement_is_reported_and_kept(shop):
    before = shop.text
    (shop.root / "shop/__init__.py").write_text("")
    result = shop.refresh()
    assert shop.text == before
    assert "total" in before.split("\n")[result.findings[0].line - 1]


@pytest.mark.parametrize("limit", [{"run": False}, {"install": False}])
def test_what_cannot_run_is_skipped_and_the_rest_is_updated(shop, limit):
    before = shop.text
    edit(shop.root / "pyproject.toml", 'version = "1"', 'version = "1"\ndependencies = ["shop-needs-this"]')
    edit(shop.root / "shop/__init__.py", "def total", "import shop_needs_this\n\n\ndef total")
    result = shop.mark("api").refresh(**limit)
    assert shop.text.startswith(before) and "shop.total" in shop.text
    assert len(result.skipped) == 1 and not result.findings


def test_a_hook_keeps_an_example_that_only_lacks_an_optional_package(shop):
    before = shop.text
    edit(shop.root / "shop/__init__.py", "    return sum", "    import shop_needs_this\n\n    return sum")
    assert "shop/__init__.py" in shop.refresh(install=False).findings[0].message
    edit(
        shop.root / "pyproject.toml", 'version = "1"', 'version = "1"\noptional-dependencies.all = ["shop-needs-this"]'
    )
    result = shop.refresh(install=False)
    assert (shop.text, len(result.skipped), result.findings) == (before, 1, [])


def test_help_follows_the_command(readme):
    readme.mark("cli").refresh()
    edit(readme.root / "splitbill/cli.py", "what each person paid", "who paid how much")
    readme.refresh()
    assert "who paid how much" in readme.text and "what each person paid" not in readme.text


def test_a_long_help_is_shown_whole(readme):
    options = "[parser.add_argument(f'--option-{n}') for n in range(20)]\n    paid = dict("
    edit(readme.root / "splitbill/cli.py", "paid = dict(", options)
    readme.mark("cli").refresh()
    assert "  --option-19 OPTION_19\n" in readme.text
    assert not readme.refresh().written
