"""What holds for every format, on pages made at random."""

import os
import random
import re

import pytest

from docagent.page import parse
from docagent.page.formats import format_of
from docagent.page.markdown import fence
from docagent.page.markers import Marked
from docagent.page.sections import settled, split
from docagent.page.syntax import block_tokens
from docagent.repo import Repo

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 60))
ENDINGS = [".md", ".mdx", ".rst", ".ipynb"]
PROSE = [
    "Plain words, with `code`, *stress* and **weight**.",
    "It prints:",
    "A set is {1, 2}, a < b, 3<4, snake_case_ and a|b, in `{x} <y>`.",
    "import this first, and see <https://example.com/a_b>::",
    "日本語の`code`と**強調**です。",
    "See [the `guide`](https://example.com/guide) and **`bold code`**.",
    "![A chart](pictures/chart.png)",
    "### Details",
    "- One\n- Two\n  - Nested",
    "1. First\n2. Second",
    "> A note\n> in two lines.",
    "| Sign | Cause |\n| --- | --- |\n| `a` | b |",
    ".. not a comment, *and `a``b` \\* c*",
]
CODE = [
    ("python", "", "total = 1\n\nprint(total)"),
    ("python", "raises", "raise ValueError('-->')"),
    ("python", 'stdin="Ana --> */ \\"`\\n"'.replace("`", "\\x60"), "input()"),
    ("python", "file=shop/app.py", "print('```')"),
    ("python", "append file=app.py", "    def more(self):\n        pass"),
    ("python", "shown", "connect()"),
    ("pycon", "", ">>> 1 + 1\n2\n>>> if x:\n...     y()\n...\n>>> z = 1"),
    ("console", "", "$ cd shop\n$ python app.py\nHello\n$ export A=1"),
    ("sh", "", "pip install shop"),
    ("diff", "file=app.py", "-a\n+b\n c"),
    ("csv", "file=data.csv", "a,b\n1,2"),
    ("go", "file=main.go", "func main() {\n\tgo()\n}"),
    ("text", "", "shop/\n  app.py"),
    ("text", "", "words"),
]
OUTPUTS = ["1", "   a  b\n0  1  2", ">>> odd", "$ 5", "a\tb", "  indented", "{/* x */}\n```"]


def random_step(rng):
    parts = ["## A `step`"]
    for _ in range(rng.randrange(1, 8)):
        if rng.random() < 0.5:
            parts.append(rng.choice(PROSE))
            continue
        tag, words, code = rng.choice(CODE)
        in_comment = words and ">" not in words and rng.random() < 0.3
        block = [f"<!-- docagent: {words} -->", fence(code, tag)] if in_comment else [fence(code, f"{tag} {words}")]
        if rng.random() < 0.5:
            block += [*rng.choices(PROSE[:3], k=rng.choice([0, 0, 1, 2])), fence(rng.choice(OUTPUTS), "text output")]
        text = "\n\n".join(block)
        parts.append("1. In a list:\n\n" + re.sub(r"(?m)^(?=.)", "   ", text) if rng.random() < 0.15 else text)
    return "\n\n".join(parts)


def examples(document):
    return [
        (block.tag, block.code, block.filename, block.marks, block.stdin, block.shown and block.shown.text)
        for block in document.blocks
    ]


def page_of(steps, ending, stamp="Ab3+x9Qz"):
    form = format_of(ending)
    return form.join([form.filled(Marked("step"), form.from_markdown(step), stamp) for step in steps], "")


def shape(page, ending):
    return ["people" if isinstance(part, str) else part.kind for part in format_of(ending).cut(page, "page")]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_saved_page_reads_as_the_markdown_that_was_written(ending):
    form = format_of(ending)
    for seed in range(CASES):
        rng = random.Random(seed)
        steps = [random_step(rng) for _ in range(2)]
        page = page_of(steps, ending, rng.choice(["v1 text=0", "Ab3+x9Qz"]))
        written = [example for step in steps for example in examples(parse(step, ours=True))]
        parts = form.cut(page, "page")
        sections = [part for part in parts if isinstance(part, Marked)]
        bodies = [form.to_markdown(section.saved) for section in sections]

        assert examples(parse(page, ending)) == written, seed
        assert [example for body in bodies for example in examples(parse(body))] == written, seed
        assert bodies == [settled(step, ending) for step in steps] == [settled(body, ending) for body in bodies], seed
        assert [form.from_markdown(body, old.saved) for body, old in zip(bodies, sections, strict=True)] == [
            section.saved for section in sections
        ], seed
        assert form.join(parts, page) == page, seed


@pytest.mark.parametrize("ending", [".md", ".mdx"])
def test_a_fence_carries_only_its_language(ending):
    for seed in range(CASES):
        page = page_of([random_step(random.Random(seed))], ending)
        assert all(re.fullmatch(r"\w*", token.info) for token in block_tokens(page) if token.type == "fence"), seed


def test_a_step_costs_one_comment_and_a_mark_another():
    step = "## One\n\n```python file=a.py\nx\n```\n\n```python\ny\n```\n\n```text output\n1\n```"
    assert page_of([step, "## Two"], ".md") == (
        "<!-- docagent:step Ab3+x9Qz -->\n\n## One\n\n<!-- docagent: file=a.py -->\n\n```python\nx\n```\n\n"
        "```python\ny\n```\n\n```text\n1\n```\n\n<!-- docagent:step Ab3+x9Qz -->\n\n## Two\n\n<!-- docagent:end -->\n"
    )


@pytest.mark.parametrize(("ending", "mine"), [(".md", "## Mine\n"), (".mdx", "## Mine\n"), (".rst", "Mine\n----\n")])
def test_a_heading_that_a_person_adds_ends_a_step(ending, mine):
    form = format_of(ending)
    page = re.sub(r"(Words\.\n\n)", rf"\1{mine}\nText.\n\n", page_of(["## A\n\nWords."] * 2, ending))
    first, between, second, last = parts = form.cut(page, "page")
    assert (between, form.to_markdown(second.saved)) == (f"{mine}\nText.\n\n", "## A\n\nWords.")
    assert form.join(parts, page) == page
    for kept in ([first, between, last], [first, "Plain.\n\n", second, last]):
        assert shape(form.join(kept, page), ending)[:2] == ["step", "people"]


def test_parts_with_three_markers_become_one_comment_each():
    form = format_of(".md")
    old = page_of(["## A", "## B"], ".md", "v1 text=0") + "Mine.\n"
    parts = [part if isinstance(part, str) else form.filled(part, part.saved, "Ab3+x9Qz") for part in form.cut(old, "")]
    assert form.join(parts, old) == page_of(["## A", "## B"], ".md") + "\nMine.\n"


@pytest.mark.parametrize(
    ("ending", "theirs"),
    [
        (".md", "- a\n  - b {x}"),
        (".mdx", '<Note kind="tip">\n\nPress <Key k={1} /> {/* why */} now.\n\n</Note>\n\n{/* a\nb */}'),
        (".rst", "See :func:`~a.b`, `c`_ and\n|d| [1]_::\n\n    e\n\n.. note:: Mine.\n\n* a\n* b\n\nterm\n   means"),
    ],
)
def test_a_persons_markup_survives_a_change_to_the_code(ending, theirs):
    form = format_of(ending)
    saved = f"{theirs}\n\n{form.from_markdown(fence('old()', 'python'))}"
    assert form.from_markdown(form.to_markdown(saved).replace("old()", "new()"), saved) == saved.replace("old", "new")


@pytest.mark.parametrize("ending", ENDINGS)
def test_replacing_a_line_changes_no_other(ending):
    form = format_of(ending)
    for seed in range(CASES):
        page = page_of([random_step(random.Random(seed)), "1. x\n\n   ```python\n   a\n\n   b\n   ```"], ending)
        *others, block = parse(page, ending).blocks
        [line] = [each for each in form.lines(page) if each.number == block.line + 2]
        new = form.with_lines(page, {line: line.text.replace("b", "if c:") + "\n" + line.text.replace("b", "    d")})
        *same, changed = parse(new, ending).blocks
        assert (same, changed.code) == (others, "a\n\nif c:\n    d\n"), seed
        lines, at = page.splitlines(keepends=True), block.line + 1
        assert new.startswith("".join(lines[:at])) and new.endswith("".join(lines[at + 1 :])), seed


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("intro", ["# Shop\n\nWords.", "# Shop", "Words."])
def test_a_tutorial_is_known_by_its_start(ending, intro, tmp_path):
    form = format_of(ending)
    sections = [
        form.filled(Marked(kind), form.from_markdown(text), "v2 a")
        for kind, text in [("intro", intro), ("step", "## A")]
    ]
    page = form.join(sections, "")
    (tmp_path / f"guide{ending}").write_text(page)
    assert [form.to_markdown(part.saved) for part in form.cut(page, "page")] == [intro, "## A"]
    assert form.join(form.cut(page, "page"), page) == page
    assert page.startswith("# Shop") is (ending in (".md", ".mdx") and "Shop" in intro)
    assert Repo(tmp_path).own_pages == [f"guide{ending}"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_line_of_a_section_is_found_on_the_page(ending):
    form = format_of(ending)
    saved = form.from_markdown('# A\n\n```python raises\nsame()\n```\n\nText.\n\n```python\nsame()\nlast("x")\n```')
    page = form.join([form.filled(Marked("intro"), saved, "v1 text=0")], "")
    [section] = split(page, f"page{ending}")
    lines = [section.page_line(block.line) for block in parse(section.body).blocks]
    assert lines == [block.line for block in parse(page, ending).blocks]


def test_spaces_at_the_ends_of_lines_change_nothing_in_restructuredtext():
    form = format_of(".rst")
    saved = form.from_markdown("## A\n\n1. x\n\n   ```python raises\n   y\n   ```\n\n> z\n\n![a](b.png)")
    assert form.to_markdown(saved.replace("\n", " \r\n")) == form.to_markdown(saved)
