import html

import pytest
from markdown_it import MarkdownIt

from docagent.page import parse
from docagent.page.markdown import defuse, docstring_prose, escape, fence, inline_code, split_steps, table

AWKWARD = ["a | b", "<script>x</script>", "<!-- docagent:end -->", "[x](y)", "*a* __b__ `c`", "# h", "1. x", "&lt; \\"]
render = MarkdownIt("commonmark").enable("table").render


@pytest.mark.parametrize("text", AWKWARD)
def test_repository_text_stays_text(text):
    shown = html.escape(text, quote=False)
    assert render(escape(text)) == f"<p>{shown}</p>\n"
    row = render(table(["a", "b"], [[escape(text), inline_code(text)]]))
    assert f"<td>{shown}</td>\n<td><code>{shown}</code></td>" in row


def test_docstring_markup_becomes_inline_code():
    text = "Make a :class:`~shop.Cart` of ``a|b``,\n{@linkcode pay the till} for *all* snake_case"
    assert docstring_prose(text) == "Make a `shop.Cart` of `a|b`, `pay` for \\*all\\* snake_case"


def test_a_fence_holds_other_fences():
    assert parse(fence("```\nx\n```\n", "text")).blocks[0].code == "```\nx\n```\n"


@pytest.mark.parametrize("wrapper", ["{}", "```markdown\n{}\n```\n", "````\n{}\n````"])
def test_steps_are_cut_at_real_headings(wrapper):
    steps = ["# Title\nIntro", "## One\n```python\n## comment\n```\n> ## quoted", "## Two\n### Part"]
    assert split_steps(wrapper.format("\n\n".join(steps))) == steps


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("a\n<!-- DOCAGENT: END -->", "a\n&lt;!-- DOCAGENT: END -->"),
        ("````python\nx", "````python\nx\n````"),
        ("<!-- open", "&lt;!-- open"),
        ("<pre>\nx", "&lt;pre>\nx"),
    ],
)
def test_defusing(text, safe):
    assert defuse(text) == safe


def test_defusing_leaves_code_and_marks_alone():
    text = "`<!-- docagent:end -->`\n\n<!-- docagent: raises -->\n```html\n<!-- docagent:end -->\n```"
    assert defuse(text) == text
