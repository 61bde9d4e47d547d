"""What holds for every format, on pages made at random."""

import os
import random
import re

import pytest

from docagent.page import parse
from docagent.page.markdown import fence
from docagent.page.sections import Section, join, settled, split
from docagent.page.stamps import Stamp

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 60))
ENDINGS = [".md", ".mdx"]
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


class ShortStamp(Stamp):
    def encode(self):
        return "v2 abcdef"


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


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_saved_page_reads_as_the_markdown_that_was_written(ending):
    file = f"tutorial{ending}"
    for seed in range(CASES):
        rng = random.Random(seed)
        steps = [random_step(rng) for _ in range(2)]
        page = join([Section.new("step", step, Stamp("x"), file) for step in steps], file)
        written = [example for step in steps for example in examples(parse(step, ours=True))]
        parts = split(page, file)
        sections = [part for part in parts if isinstance(part, Section)]

        assert examples(parse(page, ending)) == written, seed
        assert [example for each in sections for example in examples(parse(each.body))] == written, seed
        assert [each.body for each in sections] == [settled(step, file) for step in steps], seed
        assert all(settled(each.body, file) == each.body for each in sections), seed
        again = [part.rewritten(part.body, part.stamp) if part in sections else part for part in parts]
        assert join(parts, file, page) == join(again, file, page) == page, seed
