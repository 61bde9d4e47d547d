"""With no model. In these files `«old|new»` is a change: a commit's in the source, and the repair's in a page."""

import json
import shutil

import pytest

from tests.fix.conftest import PYPROJECT, fix, saved, versions
from tests.support import docagent

SOURCE = {
    "shop/__init__.py": '''\
def «total|add_up»(prices, «tax|rate»=0):
    """Adds prices.

    >>> «total|add_up»([1, 2])
    3"""
    return sum(prices) + «tax|rate»


class «Cart|Basket»:
    def __init__(self, «owner|buyer»="me"):
        self.who, self.rows = «owner|buyer», []

    def «load|fill»(self, rows):
        self.rows += rows
        return len(self.rows)


class Van:
    def load(self, weight):
        return weight * 2
''',
    "shop/text.py": "def keep(a):\n    return a\n«\n\ndef slug(text):\n    return text.lower()\n|»",
    "shop/words.py": "def other():\n    return 0\n«|\n\ndef slug(text):\n    return text.lower()\n»",
}
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "metadata": {}, "source": ["Use `«total|add_up»()`."]},
        {
            "cell_type": "code",
            "metadata": {},
            "outputs": [],
            "source": 'import shop\nx = shop.«total|add_up»([1])  # "é"',
        },
    ],
    "nbformat": 4,
}
PAGES = {
    "README.md": """\
# Shop

The total comes from `«total|add_up»()`, with a `«tax|rate»` argument. See [it](#«total|add_up»). `total.py` is a file.
A form sends `field=tax` and `action=load`.

## `«total|add_up»()`

```python
import json
from shop import «Cart|Basket», Van, «total|add_up»

print("total", «total|add_up»([1, 2], «tax|rate»=1))  # total 4
print(f"{«total|add_up»([5])}", dict(owner=1))
cart = «Cart|Basket»(«owner|buyer»="you")
print(Van().load(cart.«load|fill»([1])), json.load)
```

`shop.«Cart|Basket».«load|fill»` fills it, and `Van.load` does not.

- In a list:

  ```pycon
  «|>>> from shop.words import slug
  »>>> from shop.text import keep«, slug|»
  >>> slug(keep("A"))
  'a'
  ```

## Migrating from 0.9

```python
total([1])
```
""",
    "docs/guide.rst": """\
Guide
=====

Call :func:`~shop.«total|add_up»`.

.. literalinclude:: first.py

.. code-block:: python

   import shop.text, shop.words
   shop.«text|words».slug("B")
""".replace("\n", "\r\n"),
    "docs/first.py": "from shop import «total|add_up»\n\ntotals = «total|add_up»(\n    [1],\n    «tax|rate»=2,\n)\n",
    "docs/own.mdx": "<Tab>\n\n```py\nimport shop\ntotal = shop.«total|add_up»([1])\nprint(total)\n```\n\n"
    "</Tab>\n\n`total` is 1.\n",
    "docs/fragment.md": "```python\nprint(«total|add_up»(prices), helper(my_van.load(1)))\n```\n",
    "docs/book.ipynb": json.dumps(NOTEBOOK, indent=1, ensure_ascii=False),
}


def renamed(history, source, pages, *later):
    (old_source, new_source), (old_pages, new_pages) = versions(source), versions(pages)
    return history(old_source | old_pages, new_source, *later), new_source, new_pages


def test_names_and_keywords_are_followed_in_every_format(history):
    root, source, pages = renamed(history, PYPROJECT | SOURCE, PAGES)
    (root / "shop/__init__.py").write_text(source["shop/__init__.py"].replace(">>> add_up", ">>> total"))
    result = fix(root)
    assert saved(root, pages) == pages
    assert saved(root, source) == source
    assert not result["findings"]
    assert {"file": "docs/first.py", "line": 5, "message": "`tax` is now `rate`", "detail": ""} in result["repairs"]


def test_prose_changes_only_where_it_is_written_as_code_and_the_rest_is_listed(history):
    source = """\
class «ULID|Ident»:
    def «to_text|spelled»(self):
        return "ab"
class «SemVer|Release»:
    def number(self):
        return 1, 2
def «make_one|build»(«sep|gap»=""):
    return «sep|gap».join("ab")
"""
    page = """\
A `ULID` is a sortable identifier.
The `«ULID|Ident»` class, or class `«ULID|Ident»`, or [`«ULID|Ident»`](#use) instances, or {class}`«ULID|Ident»`.
Call `«ULID|Ident»()`, `«ULID|Ident».«to_text|spelled»`, `shop.«ULID|Ident»` or `«make_one|build»`.
We follow SemVer, so each tag is a valid `SemVer`.
A file may start with `sep=;`. Pass `«make_one|build»(«sep|gap»="-")`.

## Use

```python
from shop import «ULID|Ident», «SemVer|Release», «make_one|build»

print(«ULID|Ident»().«to_text|spelled»(), «SemVer|Release»().number(), «make_one|build»(«sep|gap»="-"))
```
"""
    root, _, pages = renamed(history, PYPROJECT | {"shop.py": source}, {"README.md": page})
    listed = [note.partition(" is now")[0] for note in fix(root)["notes"] if "may mean something else" in note]
    assert saved(root, pages) == pages
    assert listed == ["README.md:1: `ULID`", "README.md:4: `SemVer`", "README.md:5: `sep`"]


def test_a_name_is_followed_through_commits_and_through_its_deprecation(history):
    body = "def {}(prices):\n    return sum(prices) * 2\n"
    stand_in = "def first(prices):\n    return second(prices)\n"
    page = "Caf\xe9 au lait, s'il vous pla\xeet.\n\n```python\nfrom shop import {0}\nprint({0}([1]))\n```\n"
    root = history(
        PYPROJECT | {"shop/__init__.py": body.format("first"), "README.md": page.format("first").encode("cp1252")},
        {"shop/__init__.py": body.format("second") + stand_in},
        {"shop/__init__.py": body.format("second")},
        {"shop/__init__.py": body.format("third")},
        {},
    )
    assert "+from shop import third" in docagent("fix", "--dry-run", cwd=root).stdout
    assert docagent("fix", "--confirm", cwd=root, stdin="n\n").returncode == 1
    assert "A hook never" in docagent("fix", cwd=root, env={"PRE_COMMIT": "1"}).stderr
    assert "`docagent fix`" in docagent("check", cwd=root).stdout
    assert (root / "README.md").read_bytes() == page.format("first").encode("cp1252")
    assert docagent("fix", "--confirm", cwd=root, stdin="y\n").returncode == 0
    assert (root / "README.md").read_bytes() == page.format("third").encode("cp1252")


def test_a_method_that_is_now_inherited_keeps_its_path(history):
    source = """\
class «Cart|Base»:
    def size(self):
        return len([self])
«|class Cart(Base):
    pass
»def «total|add_up»(prices):
    return sum(prices) * 2
"""
    page = "See `shop.Cart.size`.\n\n```python\nimport shop\nprint(shop.«total|add_up»([1]), shop.Cart.size)\n```\n"
    root, _, pages = renamed(history, PYPROJECT | {"shop.py": source}, {"README.md": page})
    assert not fix(root)["findings"]
    assert saved(root, pages) == pages


def test_a_name_is_followed_though_no_error_names_it_and_a_docstring_keeps_the_word(history):
    source = """\
class Span:
    '''It may be atomic.'''
    def __getattr__(self, name):
        raise AttributeError
    @property
    def «atomic|whole»(self):
        return len([self]) == 1
"""
    page = "```pycon\n>>> import shop\n>>> span = (lambda: shop.Span())()\n>>> span.«atomic|whole»\nTrue\n```\n"
    root, _, pages = renamed(history, PYPROJECT | {"shop.py": source}, {"README.md": page})
    assert not fix(root)["findings"]
    assert saved(root, pages) == pages


def test_what_only_looks_like_a_rename_is_left(history):
    source = """\
«def parse_date(text):\n    return text.split("-")|def parse_dates(texts):\n    return list(texts)»
«def upper(text):\n    return text.upper()|def lower(text):\n    return text.lower()»
«def is_even(n):\n    return n % 2 == 0|def is_odd(n):\n    return n % 2 == 1»
«def largest(rows):\n    return max(rows)|def smallest(rows):\n    return min(rows)»
«def one(a):\n    return [a]|def twin(a):\n    return [a]\ndef other_twin(a):\n    return [a]»
def wait(«seconds|millis»=1):
    return «seconds * 1000|millis»
def log(«verbose|quiet»=False):
    if «verbose|quiet»:
        «print(1)|return»
"""
    calls = [
        "parse_date('1')",
        "upper('a')",
        "is_even(1)",
        "largest([1])",
        "one(1)",
        "wait(seconds=2)",
        "log(verbose=1)",
    ]
    page = "".join(f"```python\nimport shop\nshop.{call}\n```\n\n" for call in calls)
    root, _, pages = renamed(history, PYPROJECT | {"shop/__init__.py": source}, {"README.md": page})
    assert len(fix(root)["findings"]) == len(calls)
    assert saved(root, pages) == pages


def test_links_follow_moved_files_and_a_moved_page(history):
    old, new = versions(
        {
            "README.md": "[a](«docs/a.md|docs/start/b.md»#title), [b][ref], "
            "![c](«./pics/c.svg|./docs/c.svg»), [d](gone.md)\n"
            "\n[ref]: «docs/a.md|docs/start/b.md»\n",
            "moved": "# Title\n\nWords.\n\nMore words.\n\nStill more words.\n\n[Home](«../|../../»README.md)\n",
        }
    )
    root = history(
        PYPROJECT | {"shop.py": "", "README.md": old["README.md"], "docs/a.md": old["moved"], "pics/c.svg": "<svg/>"},
        {"docs/a.md": None, "docs/start/b.md": old["moved"], "gone2.md": "# Near\n"},
        {"pics/c.svg": None, "docs/c.svg": "<svg/>"},
    )
    assert ["gone.md" in each["message"] for each in fix(root)["findings"]] == [True]
    assert list(saved(root, ["README.md", "docs/start/b.md"]).values()) == list(new.values())


def test_changed_output_is_written_only_when_asked(history):
    page = """\
```pycon
>>> from shop import price, rows
>>> price()
«1|2»

>>> print(rows())
a
«|<BLANKLINE>
c
»b
```

> ```python
> print(price())  # => «1|2»
> ```

```python
print(rows())
```

Output:

```
a
«|
c
»b
```
"""
    source = 'def price():\n    """\n    >>> price()\n    ?\n    """\n    return «1|2»\n'
    source += 'def rows():\n    return "a«|\\n\\nc»\\nb"\n'
    root, source, pages = renamed(history, PYPROJECT | {"shop.py": source.replace("?", "1")}, {"README.md": page})
    result = fix(root)
    assert (len(result["findings"]), result["diff"]) == (5, "")
    assert "--outputs" in result["notes"][0]
    assert not fix(root, "--outputs")["findings"]
    assert saved(root, pages) == pages
    assert (root / "shop.py").read_text() == source["shop.py"].replace("    1\n", "    2\n")


TYPESCRIPT = {
    "package.json": '{"name": "shop", "version": "1.0.0", "type": "module", "exports": "./src/index.ts"}',
    "src/index.ts": """\
interface Options { «round|whole»?: boolean }
export function «total|addUp»(prices: number[], options: Options = {}): { sum: number } {
  const sum = prices.reduce((a, b) => a + b);
  return { sum: options.«round|whole» ? Math.ceil(sum) : sum };
}
class Till { «open|unlock»() { return 1; } again() { return this.«open|unlock»(); } }
export const till = () => new Till();
export class Cart {
  «size|count»(): number { return 7; }
}
""",
    "README.md": """\
The function `«total|addUp»` adds.

```ts
import { Cart, till, «total|addUp» } from "shop";

till().«open|unlock»();
console.log(«total|addUp»([1.5], { «round|whole»: true }).sum); // 2
console.log(new Cart().«size|count»(), new Set().size, { total: 1 });
```

```js
import { «total|addUp» } from "https://cdn.invalid/shop@1";
```

```js
«total|addUp»([1]);
```
""",
}
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "shop.go": "package shop\n\ntype Cart struct {\n\t«Size|Count» int\n}\n\n"
    "func «Total|AddUp»(cart Cart) int {\n\treturn cart.«Size|Count» + 1\n}\n",
    "text/text.go": "package text\n\nfunc Keep() {}\n«\nfunc Slug(a string) string {\n\treturn a + a\n}\n|»",
    "words/words.go": "package words\n«|\nfunc Slug(a string) string {\n\treturn a + a\n}\n»",
    "README.md": """\
```go
package main

import (
	"fmt"

	"example.com/shop"
	"example.com/shop/«text|words»"
)

func main() {
	fmt.Println("Total", shop.«Total|AddUp»(shop.Cart{«Size|Count»: 1}), «text|words».Slug("a"))
}
```
""",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod «text|words» {\n    pub fn slug() -> u8 {\n        3\n    }\n}\n\npub struct Cart;\n\n"
    "impl Cart {\n    pub fn «size|weight»(&self) -> u8 {\n        7\n    }\n}\n\n"
    "pub fn «total|add_up»(a: u8) -> u8 {\n    a + 1\n}\n",
    "README.md": """\
```rust
use shop::«text|words»::slug;
use shop::{«total|add_up», Cart};

fn main() {
    println!("total {}", «total|add_up»(Cart.«size|weight»() + slug()));
}
```
""",
}


@pytest.mark.parametrize(("program", "files"), [("node", TYPESCRIPT), ("go", GO), ("cargo", RUST)])
def test_other_languages(history, program, files):
    if not shutil.which(program):
        pytest.skip(f"There is no {program}.")
    source = {name: text for name, text in files.items() if name != "README.md"}
    root, _, pages = renamed(history, source, {"README.md": files["README.md"]})
    result = fix(root)
    assert (saved(root, pages), result["findings"]) == (pages, [])
