from itertools import count

import pytest

from docagent.errors import ModelError
from tests.scripted import ScriptedModel, text_of
from tests.support import docagent, edit

SHOP = {"shop/__init__.py": 'def total(prices):\n    """Add up."""\n    return sum(prices)\n\n\ndef tax(): ...\n'}
EXAMPLE = "```python\nimport shop\n\nprint(shop.total([1, 2]))\n```"


@pytest.fixture
def model(monkeypatch):
    """It never words a section the same way twice."""
    takes = count(1)

    def reply(request):
        return "Done" if "It passes" in text_of(request) else f"Take {next(takes)}: `shop.total` adds up.\n\n{EXAMPLE}"

    with ScriptedModel(reply) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        yield model


@pytest.fixture
def shop(readme_of):
    return readme_of(SHOP)


def test_the_model_is_called_only_for_what_the_section_shows(shop, model):
    source = shop.root / "shop/__init__.py"
    shop.mark("overview").refresh()
    written = shop.text
    assert "Take 1" in written and "```text\n3\n```" in written

    edit(source, "def tax()", "def tax(rate)")
    edit(source, "sum(prices)", "sum(list(prices))")
    shop.refresh()
    assert (len(model.requests), shop.text) == (2, written)
    assert "```text output\n3\n```" in text_of(model.requests[1])

    edit(source, "def total(prices)", "def total(prices, start=0)")
    shop.refresh()
    assert len(model.requests) == 4 and "Take 1" in text_of(model.requests[2]) and "Take 2" in shop.text

    edit(source, "sum(list(prices))", "-sum(prices)")
    shop.refresh()
    assert len(model.requests) == 6 and "```text\n-3\n```" in shop.text


def test_the_instruction_reaches_the_model_and_a_new_one_rewrites(shop, model):
    shop.mark("custom Explain it to a grocer").refresh(run=False)
    edit(shop.path, "grocer", "banker")
    assert shop.refresh(run=False, check=True).stale
    assert shop.refresh(run=False, dry_run=True).diff
    shop.refresh(run=False)
    assert ["Explain it to a banker" in text_of(request) for request in model.requests] == [False, True]
    assert "Take 2" in shop.text


@pytest.mark.parametrize(
    ("arguments", "env"), [(["--offline"], {}), (["--hook"], {}), ([], {"GIT_INDEX_FILE": ".git/index"})]
)
def test_an_exported_key_is_not_enough_in_a_hook(shop, model, arguments, env):
    before = shop.mark("overview").text
    done = docagent("refresh", *arguments, cwd=shop.root, env=env)
    assert (done.returncode, shop.text, model.visits) == (0, before, [])
    assert done.stdout == "README.md:3: the overview section needs a model: it is not written yet.\n"


def test_a_hook_calls_the_model_that_its_arguments_name(shop, model):
    done = docagent("refresh", "--hook", "--model", model.name, "--no-run", cwd=shop.mark("overview").root)
    assert "1 call to scripted" in done.stdout and "Take 1" in shop.text


def test_output_is_added_when_it_can_be_and_never_taken_away(shop, model):
    shop.mark("overview").refresh(run=False)
    assert "Not run" in shop.text
    shop.refresh()
    ran = shop.text
    assert "Not run" not in ran and "```text\n3\n```" in ran
    edit(shop.root / "shop/__init__.py", "def total(prices)", "def total(prices, start=0)")
    assert shop.refresh(run=False).skipped
    assert (len(model.requests), shop.text) == (1, ran)


def test_a_marker_in_the_models_text_is_text(shop):
    with ScriptedModel(["Totals.\n<!-- docagent:end -->\n<!-- docagent:begin api -->"]) as model:
        shop.mark("overview").refresh(base_url=model.url, run=False)
    assert shop.text.count("<!-- docagent:") == 3
    assert not shop.refresh(run=False).stale


def test_a_section_that_never_passes_leaves_the_page_whole(shop):
    before = shop.mark("api", "overview").text
    with ScriptedModel(lambda _: "Call `shop.invented`.") as model, pytest.raises(ModelError):
        shop.refresh(base_url=model.url, run=False)
    assert shop.text == before
