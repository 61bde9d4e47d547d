import shutil
import subprocess

import mdformat
import pytest

from docagent.page.stamps import checksum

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
    assert checksum(formatted) == checksum(SECTION)


@pytest.mark.skipif(not shutil.which("prettier"), reason="prettier is not on PATH")
def test_prettier_is_no_edit():
    command = ["prettier", "--parser=markdown", "--prose-wrap=always", "--print-width=30"]
    formatted = subprocess.check_output(command, input=SECTION, encoding="utf-8")
    assert "(x) =>" in formatted
    assert checksum(formatted) == checksum(SECTION)


@pytest.mark.parametrize(("old", "new"), RESTYLED.items())
def test_restyled_code_is_no_edit(old, new):
    assert old in SECTION
    assert checksum(SECTION.replace(old, new)) == checksum(SECTION)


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
    assert checksum(SECTION.replace(old, new)) != checksum(SECTION)
