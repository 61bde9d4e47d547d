import pytest

ORM = {
    "shop/__init__.py": """
from typing import Self
class Index:
    '''An obscure class with the same method names.'''
    def where(self, condition): '''Limits the index.'''
    def order_by(self, column): '''Sorts the index.'''
class Query:
    def where(self, condition) -> Self: ...
    def order_by(self, column):
        return self
    def fetch(self): ...
    def text(self) -> str: ...
    def strip(self): ...
class Select(Query): ...
class Session:
    def __init__(self):
        self.last = Select()
    def fetch(self): ...
class Model:
    @classmethod
    def select(cls):
        return Select(cls)
def select(table) -> "Select | None": ...
""",
    "docs/indexes.md": "```python\nfrom shop import Index\nIndex()\n```\n",
}


def credited(found, name):
    return [each.owner.removeprefix("shop.") for each in found.resolve(name) if each.owner and found.uses(each)]


@pytest.mark.parametrize(
    "code",
    [
        "select(User).where(f(1))",
        "query = select(User)\nquery = query.order_by(1)\nquery.where(1)",
        "rows = (\n    select(User)  # It's all.\n    .order_by(')')\n    .where(1)\n)",
        "class User(Model): ...\nUser.select().where(1)",
        "class User(Model):\n    def find(self):\n        self.select().where(1)",
        "with Session() as opened:\n    opened.last.where(1)",
        "def narrow(given: Select):\n    given.where(1)",
        ">>> (select(User)\n...     .where(1))",
        "def test_it(rows):\n    rows.where(1)\n    rows.fetch()",
    ],
)
def test_a_method_is_credited_to_the_class_that_receives_the_call(surveyed, code):
    imports = "from shop import Index, Model, Select, Session, select\nIndex()\n"
    assert credited(surveyed(ORM | {"tests/test_a.py": imports + code}), "where") == ["Query"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("unknown().where(1)", "where"),
        ("import numpy\nfrom shop import Index\nvalues = numpy.array([])\nvalues.where(1)", "where"),
        ("from shop import select\nselect(1).text().strip()", "strip"),
        ("import shop\ndb = shop.Session()\nclass User(db.Entity): ...\nUser.fetch()", "fetch"),
        ("from .models import Session\nSession.made().fetch()", "fetch"),
    ],
)
def test_a_call_on_something_else_is_credited_to_nobody(surveyed, code, name):
    assert credited(surveyed(ORM | {"tests/test_a.py": code}), name) == []


def test_a_class_that_hands_calls_on(surveyed):
    code = "from shop import Model\nthing = Model()\nthing.where(1)\nthing.fetch()"
    assert credited(surveyed(ORM | {"README.md": code}), "fetch") == ["Query"]


def test_typescript(surveyed):
    source = """
        export class Reply { text() {} json() {} }
        export class Index { where() {} }
        export class Query { where(): this {} send(): Promise<Response> {} }
        export function select<T>(): Query {}
    """
    test = """
        import { select, Index } from "../index"
        const query = select<User>()
        const answer = await query?.where().send()
        answer.text(); answer.json()
    """
    found = surveyed({"package.json": '{"name": "shop"}', "index.ts": source, "test/a.test.ts": test})
    assert (credited(found, "where"), credited(found, "text")) == (["Query"], [])


def test_a_topic_ranks_its_names_first(surveyed, caplog):
    files = {
        "shop/__init__.py": "def buy(): ...\ndef check_card():\n    'Validates.'\nclass Validator:\n    'Base.'\n",
        "tests/test_a.py": "import shop\nshop.buy()\nshop.check_card()\nshop.Validator()",
        "tests/test_b.py": "import shop\nshop.buy()",
    }
    assert surveyed(files).ranked[0].name == "buy"
    on_topic = surveyed(files, topic="Validating input with the shop")
    assert [each.name for each in on_topic.ranked] == ["Validator", "check_card", "buy"]
    assert surveyed(files, topic="Dragons").ranked[0].name == "buy"
    assert "The reading is general" in caplog.text
