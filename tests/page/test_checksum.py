import shutil
import subprocess
import sys

import mdformat
import pytest

from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.stamps import Stamp

SECTION = """\
Title
-----

Some __bold__ and *slanted* words, a [link](a.md "Title"), `code|bar` and snake_case, in a line long enough to wrap.
日本語の文章です。

* one
* two

| Name | What it does |
| --- | --- |
| `a \\| b` | Adds \\*all\\* |

~~~python
for item in items:
    add(item, 'a b')
total()
~~~

```js
const f = x => { return {"a": 1.50, b: 'it\\'s'} }
```

```text output
a   1
```
"""
# As Prettier 3 and Ruff print them.
RESTYLED = {
    "const f = x => { return {\"a\": 1.50, b: 'it\\'s'} }": 'const f = (x) => {\n  return { a: 1.5, b: "it\'s" };\n};',
    "add(item, 'a b')": 'add(\n        item,\n        "a b",\n    )',
    "日本語の": "日本語\nの",
}


@pytest.mark.parametrize("wrap", ["keep", "no", 30])
@pytest.mark.parametrize("extensions", [(), ("gfm",)])
def test_mdformat_is_no_edit(wrap, extensions):
    formatted = mdformat.text(SECTION, options={"wrap": wrap}, extensions=extensions)
    assert formatted != SECTION
    assert checksums(formatted) == checksums(SECTION)


@pytest.mark.skipif(not shutil.which("prettier"), reason="prettier is not on PATH")
def test_prettier_is_no_edit():
    command = ["prettier", "--parser=markdown", "--prose-wrap=always", "--print-width=30"]
    formatted = subprocess.check_output(command, input=SECTION, encoding="utf-8")
    assert "(x) =>" in formatted
    assert checksums(formatted) == checksums(SECTION)


@pytest.mark.parametrize(("old", "new"), RESTYLED.items())
def test_restyled_code_is_no_edit(old, new):
    assert old in SECTION
    assert checksums(SECTION.replace(old, new)) == checksums(SECTION)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Some", "Many"),
        ("words,", "words"),
        ("*slanted*", "slanted"),
        ("a.md", "b.md"),
        ("-----", "====="),
        ("* two", "two"),
        ("Adds", "Sums"),
        ("文章", "文書"),
        ("'a b'", "'ab'"),
        ("total()", "    total()"),
        ("total()", "total"),
        ("total()", "total()  # why"),
        ("~~~python", "~~~python skip"),
        ("1.50", "1.55"),
        ("a   1", "a 1"),
        ("* one", "<!-- note -->\n* one"),
        ("* one", "[mine]: https://example.com\n\n* one"),
    ],
)
def test_a_real_edit_is_caught(old, new):
    assert old in SECTION
    assert checksums(SECTION.replace(old, new)) != checksums(SECTION)


@pytest.mark.parametrize(
    ("tag", "old", "new"),
    [
        ("python", "a + b * c", "(a + b) * c"),
        ("python", "a - b - c", "a - (b - c)"),
        ("python", "print(name, owed)", "print((name, owed))"),
        ("python", "add((1))", "add((1,))"),
        ("python", "add(['a' 'b'])", "add(['a', 'b'])"),
        ("pycon", ">>> not a or b", ">>> not (a or b)"),
        ("js", "await get().text", "(await get()).text"),
        ("ts", "const n: number = a + b * c", "const n: number = (a + b) * c"),
    ],
)
def test_brackets_and_commas_that_change_the_meaning_are_an_edit(tag, old, new):
    old, new = (f"```{tag}\n{code}\n```" for code in (old, new))
    assert Stamp.of(old).author_of(new, new) is Author.PERSON


def test_a_stamp_that_is_blind_to_grouping_still_knows_its_text():
    assert Stamp(*checksums(SECTION, grouped=False)).author_of(SECTION, SECTION) is Author.DOCAGENT


def test_prose_and_code_have_a_checksum_each():
    old = checksums(SECTION)
    reworded, recoded = checksums(SECTION.replace("Some", "Many")), checksums(SECTION.replace("a   1", "a   2"))
    assert (reworded.prose != old.prose, reworded.code != old.code) == (True, False)
    assert (recoded.prose != old.prose, recoded.code != old.code) == (False, True)


UNTIDY = (
    r'''## Try it:

See https://example.com/a_b and ` spaced `, or [ this ](a.md).

1. One
1. Two

```python
import os; import sys
class Cart():
    ' One line. '
    def add(self,item = 0XFF,price=1.E3,tax=.5,z=2J):
      """Add it.

      More.
      """
      if item: return u'a' 'b'
      for (key, value) in item.items(): print(F'{key+1} {value["a"]:>{width}}', R'\d', '\xAB', 'it\'s')   #why
      return (yield)
    def stub(self):
        ...
with (open("a")) as first, open("a-name-that-is-long-enough-to-wrap") as second, open("and-another-name") as third:
    total = first.read().strip().splitlines() + \
        second.read().strip().splitlines() + third.read().strip().splitlines()[1 :-1]
```

```pycon
>>> for x in ['a','b']: print( x )
a
b
>>> {'one': 1, 'a key that is long enough to wrap the line': 2, 'and another key like that one': 3, 'four': 4}['one']
1
```

```console
$ pip install shop
```

```text
'''
    + "a\tb  \n```\n"
)


@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "ruff", "format", "--isolated", "--preview"], ["blacken-docs"], ["markdownlint", "--fix"]],
    ids=["ruff", "blacken-docs", "markdownlint"],
)
def test_a_formatter_of_code_or_a_linter_is_no_edit(tmp_path, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on PATH")
    page = tmp_path / "page.md"
    page.write_text(UNTIDY)
    subprocess.run([*command, page.name], cwd=tmp_path, capture_output=True)
    assert page.read_text() != UNTIDY
    assert checksums(page.read_text()) == checksums(UNTIDY)
