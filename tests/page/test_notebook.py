import json

import pytest

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.document import Mark
from docagent.page.formats import format_of
from docagent.page.markers import Marked

STEP = "## Add\n\n```python\nprint(1)\n```\n\n```text output\n1\n```\n\n```pycon\n>>> 1 + 1\n2\n```"
FORM = format_of(".ipynb")


def code(source, *outputs, tags=()):
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "metadata": {"tags": list(tags)}, "outputs": list(outputs), "source": lines}


def notebook(*cells, **layout):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **{"indent": 1, **layout})


def test_cells_are_blocks_with_their_outputs_and_lines():
    printed = {"output_type": "stream", "name": "stdout", "text": ["hello\n"]}
    warned = {"output_type": "stream", "name": "stderr", "text": "careful"}
    value = {"output_type": "execute_result", "execution_count": 1, "data": {"text/plain": ["42"]}}
    prose = {"cell_type": "markdown", "source": ["Text\n", "and `shop.pay`"]}
    text = notebook(prose, code("greet()\nanswer()", printed, warned, value))
    page, lines = parse(text, ".ipynb"), ["", *text.split("\n")]
    [block] = page.blocks
    assert (block.code, block.shown.text, block.value.text) == ("greet()\nanswer()\n", "hello\n", "42\n")
    assert "greet" in lines[block.line] and "hello" in lines[block.shown.line] and "pay" in lines[page.names[0].line]


def test_what_ipython_adds():
    page = parse(
        notebook(
            code("%matplotlib inline\n!pip install x\n%time run()\nrun?"),
            code("fail()", {"output_type": "error", "ename": "E", "evalue": ""}),
            code("slow()", tags=["skip-execution"]),
            code("%%writefile -a a.py\nx = 1"),
            code("%%sql\nselect 1"),
        ),
        ".ipynb",
    )
    magics, failing, skipped, saved = page.blocks
    assert magics.code == "pass  # %matplotlib inline\npass  # !pip install x\nrun()\npass  # run?\n"
    assert [block.marks for block in (failing, skipped, saved)] == [{Mark.RAISES}, {Mark.SKIP}, {Mark.APPEND}]
    assert (saved.filename, saved.code, saved.hidden_name) == ("a.py", "x = 1\n", False)
    assert [each.text for each in page.unread] == ["it needs IPython's %%sql"]


@pytest.mark.parametrize("text", ["{", "[]", '{"worksheets": []}', "[" * 100_000], ids=len)
def test_a_broken_notebook_is_refused_by_name(text):
    with pytest.raises(InputError, match=r"a\.ipynb (is not valid|has no list)"):
        parse(text, ".ipynb", file="a.ipynb")


def test_cells_of_the_wrong_shape_are_passed_over():
    odd = [1, None, [], {"cell_type": "code", "source": 3}, {"cell_type": "code", "source": "x", "outputs": [1, {}]}]
    assert [block.code for block in parse(notebook(*odd), ".ipynb").blocks] == ["x\n"]


def test_running_a_notebook_is_no_edit():
    saved = json.loads(FORM.join([FORM.filled(Marked("step"), FORM.from_markdown(STEP), "abc")], ""))
    saved["cells"][2] |= {
        "execution_count": 2,
        "outputs": [{"output_type": "execute_result", "execution_count": 2, "data": {"text/plain": ["2"]}}],
    }
    [section] = FORM.cut(json.dumps(saved, indent=1), "a.ipynb")
    assert FORM.to_markdown(section.saved) == STEP
    assert '"execution_count": 2' in FORM.from_markdown(STEP.replace("Add", "Sum"), section.saved)


@pytest.mark.parametrize(("shown", "value"), [("shop.cart.Empty: no items", "no items"), ("shop.cart.Empty", "")])
def test_running_a_cell_that_raises_a_librarys_error_is_no_edit(shown, value):
    step = f"## Pay\n\n```python raises\npay()\n```\n\n```text output\n{shown}\n```"
    saved = json.loads(FORM.join([FORM.filled(Marked("step"), FORM.from_markdown(step), "abc")], ""))
    saved["cells"][1]["outputs"] = [{"output_type": "error", "ename": "Empty", "evalue": value, "traceback": []}]
    [section] = FORM.cut(json.dumps(saved, indent=1), "a.ipynb")
    assert FORM.to_markdown(section.saved) == step
