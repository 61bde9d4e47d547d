import pytest

from docagent.page import parse
from docagent.page.document import Mark


def test_marks_for_files_and_snippets():
    added, changed, shown = parse(
        "<!-- docagent: append file=a.py -->\n```python\nx\n```\n```diff file=a.py\n-x\n```\n```python shown\ny\n```"
    ).blocks
    assert (added.marks, added.filename, shown.marks) == ({Mark.APPEND}, "a.py", {Mark.SHOWN})
    assert (changed.tag, changed.filename) == ("diff", "a.py")


def test_images_have_their_lines():
    page = parse('a\n![x](a.png) [y](b.md)\n\n<img src="c.png">\n\n![z][d]\n\n```{figure} e.png\n```\n\n[d]: d.png\n')
    assert [(each.text, each.line) for each in page.images] == [("a.png", 2), ("c.png", 4), ("d.png", 6), ("e.png", 8)]
    assert parse("Text.\n\n.. image:: a.png\n", ".rst").images[0].line == 3


def test_a_block_knows_the_paragraph_above_it():
    page = parse("One.\n\nTwo:\n\n<!-- docagent: raises -->\n```sh\na\n```\n```sh\nb\n```\nThree\n## H\n```sh\nc\n```")
    assert [block.before for block in page.blocks] == ["Two:", "", ""]


@pytest.mark.parametrize(
    ("above", "code", "hidden"),
    [
        ("Save this as `shop/app.py`.\n\nIt is short:", "x", False),
        ("## shop/app.py", "x", False),
        ("In the folder `shop`, create app.py.", "x", False),
        ("次をshop/app.pyに保存します。", "x", False),
        ("", "# shop/app.py", False),
        ("", "--- a/shop/app.py\n+++ b/shop/app.py", False),
        ("Save this as `app.py`:", "x", True),
        ("Save this as `shop/myapp.py`:", "x", True),
        ("Save this <!-- shop/app.py -->:", "x", True),
        ("See `shop/app.py`.\n\n```sh\nls\n```", "x", True),
        ("", "open('shop/app.py')", True),
    ],
)
def test_whether_a_reader_sees_the_file_name(above, code, hidden):
    assert parse(f"{above}\n\n```python file=shop/app.py\n{code}\n```").blocks[-1].hidden_name is hidden


def test_a_caption_shows_the_name():
    [block] = parse(".. code-block:: python\n   :caption: app.py\n\n   x\n", ".rst").blocks
    assert (block.filename, block.before, block.hidden_name) == ("app.py", "app.py", False)


@pytest.mark.parametrize(
    ("above", "tag", "first", "name"),
    [
        ("", "python", "# app.py", "app.py"),
        ("", "ts", "// src/index.ts", "src/index.ts"),
        ("", "html", "<!-- File: templates/a.html -->", "templates/a.html"),
        ("Save this as `app.py`:", "python", "x", "app.py"),
        ("Create a file called `main.py` with:", "python", "x", "main.py"),
        ("**`config.toml`**", "toml", "x", "config.toml"),
        ("", "python", "# os.path", None),
        ("", "js", "// Node.js", None),
        ("", "python", "# see app.py", None),
        ("Add this to `settings.py`:", "python", "x", None),
        ("Save it as `app.py`, and run it:", "sh", "python app.py", None),
        ("Save that as `app.py`. Now use it:", "python", "import app", None),
    ],
)
def test_a_name_is_suggested_only_when_it_is_clear(above, tag, first, name):
    [block] = parse(f"{above}\n\n```{tag}\n{first}\n```").blocks
    assert (block.suggested_name, block.filename) == (name, None)


@pytest.mark.parametrize(
    ("after", "is_output"),
    [
        ("```text\n1\n```", True),
        ("The total\nis small:\n\n```\n1\n```", True),
        ("One.\n\nTwo.\n\n```text\n1\n```", False),
        ("```text\nshop/\n  app.py\n```", False),
        ("```text file=a.txt\n1\n```", False),
        ("```text shown\n1\n```", False),
    ],
)
def test_a_plain_fence_is_output_only_in_docagents_text(after, is_output):
    text = f"```python\nx\n```\n\n{after}\n"
    assert bool(parse(text, ours=True).blocks[0].shown) is is_output
    page = parse(f"<!-- docagent:begin step -->\n{text}<!-- docagent:end -->\n{text}")
    assert [bool(block.shown) for block in page.blocks if block.tag == "python"] == [is_output, False]
