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


def broken(make_repo, source, readme, changes):
    """The lines of the findings, once a library whose README passed has been changed."""
    root = make_repo(
        {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "shop.py": source, "README.md": readme}
    )
    assert not check_pages(load_options(root)).findings
    for old, new in changes.items():
        edit(root / "shop.py", old, new)
    return [each.line for each in check_pages(load_options(root)).findings]


def test_an_unquoted_result_is_told_from_a_remark(make_repo):
    source = """\
def flat(text):
    return text.replace("-", "").lower()
def camel(text):
    return text.title().replace("-", "")
def plural(word):
    return {"mouse": "mice", "goose": "geese"}.get(word, word + "s")
"""
    readme = """\
```python
from shop import camel, flat, plural
flat("foo-barBaz")  # foobarbaz
camel("foo-bar")  # FooBar
plural("mouse")  # mice
plural("goose")  # geese
plural("cat")  # cats
flat("A")  # lowercase
print(camel("b"))  # optional
plural("dog")  # the usual way
```
"""
    changes = {".lower()": "[1:]", 'text.title().replace("-", "")': "0", '"mice"': '"mouses"'}
    assert broken(make_repo, source, readme, changes) == [3, 4, 5]


def test_a_method_is_missed_on_an_object_that_could_not_be_made(make_repo):
    source = """\
class Store:
    def __init__(self, path):
        self.file = open(path)
    def __getattr__(self, name):
        return getattr(self.file, name)
    def search(self, word):
        return []
    def shop(self):
        return 1
"""
    readme = """\
```python
import re
from shop import Store
store = Store("/path/to/store.json")
store.search("a")
pattern = re.compile(my_pattern)
pattern.search("a")
```
```python
store.shop()
```
"""
    assert broken(make_repo, source, readme, {"def search": "def look_for", "def shop": "def owner"}) == [5, 10]


def test_typescript_hides_nothing_behind_an_overload_or_an_object_with_no_prototype(make_repo):
    source = """\
export function read(text: string, options: { many: true }): object;
export function read(text: string, options?: { strict?: boolean }): object;
export function read(text: string, options?: object) {
  return Object.assign(Object.create(null), { [text]: 1 });
}
"""
    readme = '```js\nimport { read } from "shop";\nread("a"); // { a: 1 }\nread("a", { strict: true });\n```\n'
    root = make_repo({"package.json": '{"name": "shop"}', "src/index.ts": source, "README.md": readme})
    assert not check_pages(load_options(root)).findings
    edit(root / "src/index.ts", "]: 1", "]: 2")
    edit(root / "src/index.ts", "strict", "exact")
    assert [each.line for each in check_pages(load_options(root)).findings] == [3, 4]


def test_a_crash_is_not_left_to_the_reader_for_a_chance_word_or_another_class(make_repo):
    source = """\
class Base:
    def run(self):
        raise NotImplementedError
class Rule(Base):
    pass
class Engine:
    def start(self):
        return 1
def start(rule):
    return Engine().start()
def size():
    return 2
def load():
    return open("stock.json")
"""
    blocks = (
        "import shop\nshop.size()  # It is immutable.",
        "class Mine(shop.Rule):  # It joins the table.\n    pass\nshop.start(Mine())",
        "class Unfinished(shop.Rule):\n    pass\nUnfinished().run()",
        "shop.load()  # It reads your stock.",
    )
    readme = "".join(f"```python\n{code}\n```\n" for code in blocks)
    changes = {"return 1": "raise NotImplementedError", "return 2": "open('table.dat')"}
    assert broken(make_repo, source, readme, changes) == [3, 8]
