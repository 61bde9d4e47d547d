import os
import random
from contextlib import suppress

import pytest

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.markdown import defuse, split_steps
from docagent.page.sections import Section, join, settled, split, without_sections
from docagent.page.stamps import Format1, Stamp

BEGIN, END = "<!-- docagent:begin api -->\n", "<!-- docagent:end -->\n"
STAMP = "<!-- docagent:stamp v1 text=0123456789 -->\n"


def sections(text):
    return [part for part in split(text, "README.md") if isinstance(part, Section)]


@pytest.mark.parametrize(
    "text",
    [
        "<!--docagent:begin api-->\n<!--docagent:end-->",
        "  <!--  DocAgent : BEGIN   API  -->  \r\n<!-- DOCAGENT:END api -->\r\n",
        f"<details>\n<summary>API</summary>\n{BEGIN}{END}</details>\n",
        f"A paragraph.\n{BEGIN}{END}- a list\n",
    ],
)
def test_markers_as_people_type_them(text):
    assert [(section.kind, section.argument) for section in sections(text)] == [("api", "")]
    assert join(split(text, "README.md")) == text


def test_an_instruction_may_wrap():
    [section] = sections(f"x\n\n<!-- docagent:begin custom: Compare\n  it with Y -->\n\nMine.\n{END}")
    assert (section.kind, section.argument, section.line, section.body_line) == ("custom", "Compare it with Y", 3, 6)
    assert section.edited


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{BEGIN}```\n",
        f"- a\n  ~~~\n  {END}  ~~~\n",
        f"    {END}",
        f"Use `{BEGIN.strip()}`.",
        f"<pre>\n{END}</pre>",
    ],
)
def test_a_marker_in_code_is_text(text):
    assert split(text, "README.md") == [text]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"x\n{BEGIN}text\n", "2: this section never ends"),
        (f"{BEGIN}```\nunclosed\n{END}", "1: this section never ends"),
        (f"{BEGIN}{BEGIN}{END}{END}", "2: the section that begins at line 1"),
        (f"{BEGIN}{END}{END}", "3: this end marker has no begin"),
        (f"{BEGIN}{STAMP}{STAMP}{END}", "3: this section already has a stamp"),
        (f"<!-- docagent:begin -->\n{END}", "1: this marker names no kind"),
        (f"<!-- docagent:begin api\nMy text.\n{END}", "1: a marker must end"),
        (f"a\nb {BEGIN}{END}", "2: a marker must"),
        (f"{BEGIN.strip()}{END}", "1: a marker must"),
        (f"- item\n  {BEGIN}  {END}", "2: a marker must"),
        (f"{BEGIN}<!-- docagent:stamp text -->\n{END}", "2: this stamp is damaged"),
        (f"{BEGIN}<!-- docagent:stamp v3 anything -->\n{END}", r"2: a newer docagent .* Upgrade"),
    ],
)
def test_bad_markers_are_refused_with_their_line(text, message):
    with pytest.raises(InputError, match=f"README.md:{message}"):
        split(text, "README.md")


def test_text_added_after_the_stamp_is_an_edit():
    page = str(Section.new("api", "Text.", Stamp.of("Text.")))
    assert not sections(page)[0].edited
    [section] = sections(page.replace(END, f"Mine.\n{END}"))
    assert section.edited
    assert section.body.split() == ["Text.", "Mine."]


def test_only_stamped_sections_are_blanked():
    assert without_sections(f"a\n{BEGIN}ours\n{STAMP}{END}{BEGIN}b\n{END}") == f"a\n\n\n\n\n{BEGIN}b\n{END}"


def test_any_value_is_safe_in_a_stamp():
    asked = {"language": "日本語", "instructions": "a=b+c --!>\n*/ 100% {x}-", "topic": ""}
    stamp = Stamp.of("x", names=frozenset({"a/_", "bcd"}), is_first=True, asked=asked, known=frozenset({"ab", "cd"}))
    assert not any(danger in stamp.encode() for danger in ("--", "*/", "<", ">", "{", "\n"))
    assert sections(str(Section.new("step", "x", stamp)))[0].stamp == stamp


def test_a_page_from_the_first_release_still_opens_unedited():
    [section] = sections(
        f"{BEGIN}## Pay *now*\n\n- See [`pay`](a.py).\n\n```python\nif x:\n    pay('a', 1.50)\n```\n\n"
        "```text output\n1\n```\n"
        "<!-- docagent:stamp v1 text=6807474cdb writer=offline recipe=r names=a.b:12,a.c:34 known=k1,k2 later=1 -->\n"
        f"{END}"
    )
    assert section.stamp.format_1 == Format1("6807474cdb", {"a.b": "12", "a.c": "34"}, "offline", "r", ("k1", "k2"))
    assert not section.edited


PIECES = [
    *[BEGIN, END, STAMP, BEGIN + END, BEGIN.upper(), "<!--docagent:begin x", "<!-- docagent:stamp v", "names=a,", "9"],
    *["<!-- docagent: setup\n", "<!--", "-->", "<div>", "<pre>", "</pre>", "<?", "<![CDATA[", "```", "~~~~", "`", "\\"],
    *["\n", "\n", "\n\n", "\r\n", "\r", "\t", " ", "    ", "> ", "- ", "1. ", "## ", "---\n", "a: b\n", "|a|\n|-|\n"],
    *[
        "!!! note\n",
        '=== "a"\n',
        "```{note}\n",
        "```{eval-rst}\n",
        ".. ",
        "code-block::",
        "::",
        ">>> ",
        "docagent: setup",
    ],
    *["[", "](", ")", "![", "[a]: ", "text", "語", "\0", "\f", "\x85", "\u2028", "\xa0", "\ufeff"],
]


def test_random_pages_split_cleanly_or_are_refused():
    for seed in range(int(os.environ.get("DOCAGENT_TEST_CASES", 1000))):
        check_random_page(seed)


def check_random_page(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(PIECES, k=rng.randrange(30)))
    parse(text), parse(text, ".rst"), split_steps(text)
    body = defuse(text)
    stamp = Stamp.of(settled(body, "README.md"))
    [section] = sections(str(Section.new("api", body, stamp)))
    assert not section.edited, repr(text)
    try:
        parts = split(text, "README.md")
    except InputError as error:
        assert str(error).startswith("README.md:"), repr(text)
        return
    assert join(parts) == text
    filled = [part.rewritten(body, stamp) if isinstance(part, Section) else part for part in parts]
    with suppress(InputError):  # New blank lines can end the raw HTML that hid a broken marker.
        assert join(split(join(filled), "README.md")) == join(filled), repr(text)
