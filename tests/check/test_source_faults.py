"""Faults in a library's source that once left its README passing."""

from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.support import edit

SOURCE = """\
def slug(text):
    return text.replace(" ", "-")


def total(prices):
    return sum(prices)


def comma(number):
    return f"{number:,}"


def pair():
    return ("a", "b c")


def shout(text):
    return text.upper()


class Cart:
    def add_all(self, rows):
        pass
"""
README = """\
```python
slug("a b")
# a-b

slug("c")  # lowercase
```

```python
print(total(my_prices), my_helper(1))
```

```python
my_cart.add_all([])
my_cart.my_method()
```

```python
comma(1000)
```

These assume `import shop as s`.

```pycon
>>> s.pair()
('a','b c')
```

```python
shout("a")
```

```python
slug("http://a b")  # http://a-b
slug("c")  # https://example.com/slugs
```
"""


def test_a_page_that_takes_its_imports_for_granted_does_not_hide_them(make_repo):
    root = make_repo(
        {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "shop.py": SOURCE, "README.md": README}
    )
    assert not check_pages(load_options(root)).findings
    changes = {
        '"-"': '"_"',
        "total": "add_up",
        "add_all": "extend",
        'return f"{number:,}"': "raise NotImplementedError",
    }
    changes |= {'"b c"': '" b c"', "text.upper()": "{}.get(text).upper()"}
    for old, new in changes.items():
        edit(root / "shop.py", old, new)
    findings = check_pages(load_options(root)).findings
    assert [each.line for each in findings] == [3, 9, 13, 18, 25, 29, 33]
    assert findings[1].message == "`total` is no longer in the public API of shop"
