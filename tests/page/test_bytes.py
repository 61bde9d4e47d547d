"""Bytes outside docagent's sections never change, in any format, encoding or line ending."""

import json
import random
import re

import pytest

from docagent.page.formats import format_of
from docagent.page.markers import Marked
from docagent.repo.userfile import UserFile
from tests.page.test_formats import CASES, random_step

SAVED_AS = [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]
PEOPLES = {
    ".md": ["```\n<!-- docagent:end -->\n```\n", "<div>\n  x\n</div>\n", "* a\n  * b\n"],
    ".mdx": ["```\n{/* docagent:end */}\n```\n", "import A from 'a'\n", "<A b={1}>\n    c {d}\n</A>\n", "{/* e */}\n"],
    ".rst": ["::\n\n   .. docagent:end\n", "Title\n=====\n", ".. note::\n\tTab\n", ".. a comment\n"],
}
ANYWHERE = ["Trailing spaces  \n", "\n", "Form\ffeed\n", "Café 日本語\n"]


def text_page(ending, rng):
    form = format_of(ending)
    before, after = ("\n".join(rng.choices(PEOPLES[ending] + ANYWHERE, k=4)) + "\n" for _ in range(2))
    begin, end = (form.comment(f"docagent:{word}") + "\n" for word in ("begin api", "end"))
    return before + begin, "", (end + "\n" + after)[: rng.choice([None, -1])]


def notebook_page(ending, rng):
    form = format_of(ending)
    cell = {"source": ["Café 日本語\n", "x"], "cell_type": "markdown", "metadata": {"n": 1.50}}
    before, after = (json.dumps(cell, indent=rng.choice([None, 4]), ensure_ascii=rng.random() < 0.5) for _ in range(2))
    ours = form.filled(Marked("step"), form.from_markdown("## Old"), "old").inside
    return f'{{"nbformat":4,\n"cells" : [ {before} ,\n', ours, f' ,\n{after}],\n  "metadata": {{"x": 1e3}} }}'


@pytest.mark.parametrize("ending", [*PEOPLES, ".ipynb"])
def test_bytes_outside_the_sections_never_change(ending, tmp_path):
    form, path = format_of(ending), tmp_path / f"page{ending}"
    for seed in range(CASES):
        rng = random.Random(seed)
        (encoding, bom), endings = rng.choice(SAVED_AS), rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
        before, inside, after = (notebook_page if ending == ".ipynb" else text_page)(ending, rng)
        head, middle, tail = (
            re.sub("\n", lambda _, rng=rng, endings=endings: rng.choice(endings), text).encode(encoding)
            for text in (bom + before, inside, after)
        )
        path.write_bytes(head + middle + tail)
        file, saved = UserFile(path, tmp_path), form.from_markdown(random_step(rng))
        parts = [part if isinstance(part, str) else form.filled(part, saved, "new") for part in form.cut(file.text, "")]

        assert file.replace(form.join(parts, file.text)), seed

        assert path.read_bytes().startswith(head) and path.read_bytes().endswith(tail), seed
        [section] = [part for part in form.cut(UserFile(path, tmp_path).text, "") if isinstance(part, Marked)]
        assert (section.stamp, form.to_markdown(section.saved)) == ("new", form.to_markdown(saved)), seed
