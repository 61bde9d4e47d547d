import pytest

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.document import Mark
from docagent.page.limits import MAX_CHARACTERS


def located(mentions):
    return [(mention.text, mention.line) for mention in mentions]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("```Python\nrun()\n```\n", 2),
        ("1. First\n\n   ```python\n   run()\n   ```\n", 4),
        ("> ~~~python\n> run()\n> ~~~\n", 2),
        ("---\ntitle: x\n---\n```python\nrun()\n```", 5),
        ('=== "Tab"\n\n    !!! note\n        ```python\n        run()\n        ```\n', 5),
        ("```{code-block} python\n:linenos:\n\nrun()\n```\n", 4),
        ("````{note}\nSee:\n```python\nrun()\n```\n````\n", 4),
        (":::{tip}\n```python\nrun()\n```\n:::\n", 3),
        ("```{eval-rst}\n.. testcode::\n\n   run()\n```\n", 4),
        ("``` { .python .annotate }\nrun()\n```\n", 2),
        ("```python{1,3}\nrun()\n```\n", 2),
        ("Text\r\n\r\n```python\r\nrun()\r\n```\r\n", 4),
    ],
)
def test_code_is_found_with_its_line(text, line):
    assert [(block.code, block.tag, block.line) for block in parse(text).blocks] == [("run()\n", "python", line)]


def test_text_after_a_box_is_not_in_it():
    page = parse("!!! note\n\n## After\n\n    indented code\n")
    assert (page.headings[0].text, page.blocks[0].code) == ("After", "indented code\n")


def test_marks_come_from_the_info_string_and_the_comment_before():
    text = '<!-- DocAgent: fresh skpi -->\n\n```python raises file=app.py stdin="Ana\\n"\nx\n```\n```python\ny\n```\n'
    page = parse(text)
    first, second = page.blocks
    assert (first.marks, first.filename, first.stdin) == ({Mark.FRESH, Mark.RAISES}, "app.py", "Ana\n")
    assert (second.marks, second.filename) == (set(), None)
    assert located(page.unknown_marks) == [("skpi", 1)]


@pytest.mark.parametrize(("title", "name"), [("src/app.py", "src/app.py"), ("Python 3.10", None), ("../a.py", None)])
def test_a_title_is_a_file_name_only_if_it_looks_like_one(title, name):
    assert parse(f'```python title="{title}"\nx\n```').blocks[0].filename == name


def test_hidden_setup_is_a_block_and_other_comments_hide_theirs():
    page = parse("<!-- docagent: setup\n```python\nx = 1\n```\n-->\n<!--\n```python\nold\n```\n-->\n```python\nx\n```")
    assert [(block.line, block.marks) for block in page.blocks] == [(3, {Mark.SETUP}), (12, set())]


@pytest.mark.parametrize(
    ("between", "info", "is_shown"),
    [
        ("", "text output", True),
        ("Notice the total.", "output", True),
        ("**Output:**", "", True),
        ("This will print:", "text", True),
        ("This prints something like:", "text", False),
        ("With `--verbose` it prints:", "text", False),
        ("", "text", False),
        ("## Next", "output", False),
    ],
)
def test_shown_output(between, info, is_shown):
    blocks = parse(f"```python\nx\n```\n\n{between}\n\n```{info}\n1\n```\n").blocks
    shown = blocks[0].shown
    assert len(blocks) == (1 if is_shown else 2)
    assert (shown and (shown.text, shown.line, shown.span)) == (("1\n", 8, range(7, 10)) if is_shown else None)


def test_names_and_links_have_exact_lines():
    page = parse(
        "A `long\nspan`, then `b` and {func}`~pkg.c`, {doc}`guide`,\n[link](a.md#x) [other][ref]\n\n"
        '| a |\n| - |\n| `d` |\n\n[ref]: b.md\n[^1]: note\n\n<p>\n<img src="logo.png">\n</p>\n'
    )
    assert located(page.names) == [("long span", 1), ("b", 2), ("pkg.c", 2), ("d", 7)]
    assert located(page.links) == [("a.md#x", 3), ("b.md", 9), ("logo.png", 13)]


def test_anchors_are_githubs():
    page = parse(
        "# The `a.b()` call & more\n## Use\n## Use\n## 🚀 使い方\n## Own {#mine}\n(label)=\n\nx <a name='old'></a>\n"
    )
    assert page.anchors == {"the-ab-call--more", "use", "use-1", "-使い方", "own", "mine", "label", "old"}


@pytest.mark.parametrize(
    ("text", "limit"), [("x" * (MAX_CHARACTERS + 1), "limit"), ("> " * 500 + "x", "nest")], ids=len
)
def test_a_page_past_a_limit_is_refused_by_name(text, limit):
    with pytest.raises(InputError, match=f"big.md.*{limit}"):
        parse(text, file="big.md")
