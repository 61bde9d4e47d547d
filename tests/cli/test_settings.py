import pytest

from docagent.errors import InputError
from docagent.settings import load_options
from tests.support import write_files


@pytest.mark.parametrize(
    "files",
    [
        {"docagent.toml": "budget = 900\nlanguage = 'ja'"},
        {"Docagent.toml": "[docagent]\nbudget = 900\nlanguage = 'ja'"},
        {"docagent.toml": "budget = 900\n[tool.docagent]\nlanguage = 'ja'"},
        {"docagent.toml": "# Nothing yet.", "pyproject.toml": "[tool.docagent]\nbudget = 900\nlanguage = 'ja'"},
        {"pyproject.toml": "[tool]\ndocagent = {\n  budget = 900,\n  language = 'ja',\n}"},
    ],
)
def test_settings_are_found_however_they_are_laid_out(tmp_path, files):
    options = load_options(write_files(tmp_path, files))
    assert (options.budget, options.language) == (900, "ja")


def test_a_broken_pyproject_matters_only_if_it_may_hold_settings(tmp_path):
    assert load_options(write_files(tmp_path, {"pyproject.toml": "[tool.other]\na = ="})).budget == 24_000
    with pytest.raises(InputError, match=r"pyproject\.toml is not valid TOML.*line 2"):
        load_options(write_files(tmp_path, {"pyproject.toml": "[tool.docagent]\na = ="}))


def test_the_output_takes_the_letter_case_of_what_exists(tmp_path):
    write_files(tmp_path, {"Tutorial.md": "Mine.", "Docs/Guide.MD": "Mine too."})
    assert load_options(tmp_path).output == "Tutorial.md"
    assert load_options(tmp_path, output="docs/guide.md").output == "Docs/Guide.MD"
    assert load_options(tmp_path, output="docs/New/page.md").output == "Docs/New/page.md"


def test_the_output_may_be_named_through_a_link_to_the_root(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    assert load_options(tmp_path / "link", output=str(tmp_path / "link/docs/a.md")).output == "docs/a.md"
    with pytest.raises(InputError, match="is outside"):
        load_options(tmp_path / "link", output="../a.md")


def test_what_examples_need_and_what_check_leaves_out(tmp_path):
    packages = ["requests", "pytest>=8, <10", "uvicorn[standard]==0.30.*", "@types/node@^22.1", "chart.js@4"]
    settings = f"extras = ['full']\npackages = {packages}\nexclude = ['docs/old/', '!keep.md']"
    options = load_options(write_files(tmp_path, {"docagent.toml": settings}))
    assert (options.extras, options.packages, options.exclude) == (("full",), (*packages,), ("docs/old/", "!keep.md"))


@pytest.mark.parametrize(
    "item",
    [
        *("--index-url=http://localhost", "-e .", ".", "../shop", "owner/project", "shop @ http://localhost/shop"),
        *("shop-1.0-py3-none-any.whl", "shop.TGZ", "shop.tar.gz[a]", "shop@1.tgz", "shop@file:..", "shop@npm:other"),
        *("shop other", "shop\\n", ""),
    ],
)
def test_a_setting_cannot_say_where_a_package_comes_from(tmp_path, item):
    with pytest.raises(InputError, match="in `packages` is not"):
        load_options(write_files(tmp_path, {"docagent.toml": f'packages = ["{item}"]'}))
