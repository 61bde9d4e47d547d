import pytest

from docagent.page import parse
from docagent.page.document import Mark

APP = """\
import shop

# --8<-- [start:pay]
# #region paying
shop.pay()
# #endregion paying
# --8<-- [end:pay]

class Cart:
    @property
    def total(
        self,
    ):
        return 1

    def other(self): ...
"""
FILES = {
    "examples/app.py": APP,
    "examples/one.py": "run()\n",
    "README.md": "# Shop\n\n<!-- from -->\n\n```python\nrun()\n```\n\n[a](b.md)\n",
    "docs/loop.md": '```python\nrun()\n```\n\n--8<-- "docs/loop.md"\n',
}


def read(text, ending=".md", files=FILES):
    return parse(text, ending, file=f"docs/guide/page{ending}", include=files.get)


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        (".rst", ".. literalinclude:: ../../examples/one.py\n   :linenos:\n"),
        (".rst", ".. literalinclude:: /../examples/one.py\n"),
        (".rst", ".. include:: ../../examples/one.py\n   :code: python\n"),
        (".md", "```{literalinclude} ../../examples/one.py\n---\nlanguage: python\n---\n```"),
        (".md", ":::{literalinclude} ../../examples/one.py\n:::"),
        (".md", '```python\n--8<-- "examples/one.py"\n```'),
        (".md", "```python\n--8<--\nexamples/one.py\n--8<--\n```"),
        (".md", "```Python hl_lines='1'\n{!> ../examples/one.py !}\n```"),
        (".md", "{* ../../examples/one.py ln[1] hl[1] *}"),
        (".md", "::: code-group\n<<< @/../examples/one.py{1} [one]\n:::"),
        (".md", "```python\n{{#include ../../examples/one.py}}\n```"),
        (".mdx", "```python file=../../examples/one.py\n```"),
        (".mdx", "<include>../../examples/one.py</include>"),
    ],
)
def test_an_included_file_is_a_block(ending, text):
    page = read(text, ending)
    [block] = page.blocks
    assert (block.code, block.tag, block.file, block.line) == ("run()\n", "python", "examples/one.py", 1)
    assert (block.filename, page.unread) == (None, ())


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        ("<<< @/examples/app.py#paying", 5, "shop.pay()\n"),
        ('```python\n--8<-- "examples/app.py:pay"\n```', 4, "# #region paying\nshop.pay()\n# #endregion paying\n"),
        ('```python\n--8<-- "examples/app.py:5:5"\n```', 5, "shop.pay()\n"),
        ("```{literalinclude} /examples/app.py\n:lines: 1,5\n```", 1, "import shop\n\n\n\nshop.pay()\n"),
        ("```{literalinclude} /examples/app.py\n:start-after: #region\n:end-before: #end\n```", 5, "shop.pay()\n"),
        (
            "```{literalinclude} /examples/app.py\n:pyobject: Cart.total\n```",
            10,
            "@property\ndef total(\n    self,\n):\n    return 1\n",
        ),
    ],
)
def test_a_part_of_a_file_keeps_its_lines(text, line, code):
    assert [(block.line, block.code) for block in read(text).blocks] == [(line, code)]


def test_a_fence_may_mix_its_own_lines_with_a_file():
    [block] = read('```python\nif x:\n    --8<-- "examples/one.py"\n```').blocks
    assert (block.code, block.file) == ("if x:\n    run()\n", None)


@pytest.mark.parametrize(
    "text",
    [
        '--8<-- "README.md"',
        "```{include} ../../README.md\n:start-after: <!-- from -->\n```",
        '{%\n  include-markdown "../../README.md"\n  start="<!-- from -->"\n%}',
        "<!--@include: ../../README.md-->",
    ],
)
def test_an_included_page_gives_its_examples(text):
    page = read(text)
    assert ([(block.file, block.line) for block in page.blocks], page.links) == ([("README.md", 6)], ())


def test_a_page_that_includes_itself_is_read_once():
    assert len(read('--8<-- "docs/loop.md"').blocks) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('```python\n--8<-- "gone.py"\n```', "gone.py, which is missing"),
        ("<<< @/examples/app.py#gone", "a part of"),
        ("<CodeBlock language='js'>{source}</CodeBlock>", "<CodeBlock>"),
        ("```{ipython}\nIn [1]: 1\n```", "IPython"),
    ],
)
def test_what_cannot_be_read_is_listed(text, reason):
    page = read(f"Text.\n\n{text}")
    [unread] = page.unread
    assert (page.blocks, unread.line) == ((), 3)
    assert reason in unread.text


def test_no_path_outside_the_repository_is_asked_for():
    asked = []
    parse("{* ../../../outside.py *}\n\n{* /inside.py *}", file="docs/a.md", include=asked.append)
    assert [each for each in asked if "side" in each] == ["docs/inside.py", "inside.py"]
    assert not any(each.startswith(("..", "/")) for each in asked)


@pytest.mark.parametrize("tag", ["html+jinja", "liquid2", "njk", ""])
def test_a_templates_own_include_is_its_code(tag):
    page = read(f"```{tag}\n" + '{% include "base.html" %}\n```')
    assert (len(page.blocks), page.unread) == (1, ())


@pytest.mark.parametrize("ending", [".mdx", ".md"])
def test_fences_inside_components(ending):
    text = (
        '<Tabs items={["a", "b"]}>\n  <Tab\n    title="a > b">\n    Text:\n    ```ts twoslash\n    one()\n    ```\n'
        '  </Tab>\n\n    <Tab title="b">\n      ```ts\n      two()\n      ```\n    </Tab>\n</Tabs>\n'
    )
    assert [(block.code, block.line, block.options) for block in parse(text, ending).blocks] == [
        ("one()\n", 6, ("twoslash",)),
        ("two()\n", 12, ()),
    ]


def test_sphinx_groups():
    text = "".join(
        f".. {directive}\n\n   {code}\n\n"
        for directive, code in [
            ("testcleanup:: a", "clean()"),
            ("testsetup:: *", "prepare()"),
            ("testcode:: a", "print(1)"),
            ("doctest:: b\n   :options: +NORMALIZE_WHITESPACE, -ELLIPSIS", ">>> 2"),
            ("testoutput:: a\n   :options: +ELLIPSIS", "1"),
        ]
    )
    blocks = parse(text, ".rst").blocks
    assert [(block.group, block.code.strip(), block.options) for block in blocks] == [
        ("a", "prepare()", ()),
        ("b", "prepare()", ()),
        ("a", "print(1)", ("+ELLIPSIS",)),
        ("b", ">>> 2", ("+NORMALIZE_WHITESPACE", "-ELLIPSIS")),
        ("a", "clean()", ("cleanup",)),
    ]
    assert (blocks[2].shown.text, blocks[4].marks) == ("1\n", {Mark.SETUP})


@pytest.mark.parametrize("comment", ["<!--- {} --->", "<!-- {} -->", "% {}"])
def test_sybils_marks(comment):
    hidden = "invisible-code-block: python\n" + ("%   x = 1" if "%" in comment else "x = 1\n")
    words = ["skip: next", "skip: start", "other", "skip: end", "clear-namespace", hidden]
    blocks = parse("".join(f"{comment.format(each)}\n\n```python\nx\n```\n\n" for each in words)).blocks
    assert [" ".join(block.marks) for block in blocks] == ["skip", "skip", "skip", "", "fresh", "setup", ""]
    assert blocks[5].code == "x = 1\n"


def test_the_marks_of_pytest_examples():
    infos = ['{test="skip" lint="skip"}', 'test="xfail - later"', '{requires="3.12" group="models"}']
    skipped, failing, other = parse("".join(f"```python {info}\nx\n```\n" for info in infos)).blocks
    assert (skipped.marks, failing.marks) == ({Mark.SKIP}, {Mark.RAISES})
    assert (other.options, other.group) == (("requires=3.12",), "models")


@pytest.mark.parametrize(
    "setting", ["examples # ours", "['other', \"examples\"]", "\n      - other\n      - ./examples"]
)
def test_mkdocs_says_where_included_files_lie(setting):
    settings = f"markdown_extensions:\n- markdown_include.include:\n    base_path: {setting}\n- toc\n"
    page = "```python\n{!one.py!}\n```"
    assert [each.file for each in read(page, files=FILES | {"mkdocs.yml": settings}).blocks] == ["examples/one.py"]
    assert not read(page, files=FILES | {"mkdocs.yml": "site_name: examples"}).blocks
