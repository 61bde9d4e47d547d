import re
import shutil
import subprocess
import sys

import pytest

from docagent.errors import InputError


def test_a_definition_gets_the_path_that_users_import(api):
    found = api(
        {
            "shop/__init__.py": "import os\nfrom .cart import Cart\nfrom ._till import pay as checkout\n",
            "shop/cart.py": "from ._till import pay\nclass Cart:\n    def add(self): ...\n    def _sum(self): ...\n",
            "shop/_till.py": "def pay(): ...\ndef hidden(): ...\n",
        }
    )
    assert set(found) == {"shop", "shop.cart", "shop.Cart", "shop.Cart.add", "shop.checkout"}
    assert (found["shop.Cart"].aliases, found["shop.Cart"].exported) == (("shop.cart.Cart",), True)


def test_all_limits_a_module_and_what_a_star_takes_from_it(api):
    found = api(
        {
            "shop/__init__.py": "from ._a import *\nfrom ._b import *\n",
            "shop/_a.py": "__all__ = ['one']  # not 'other'\n__all__ += ['two']\n"
            "def one(): ...\ndef two(): ...\ndef other(): ...\n",
            "shop/_b.py": "from . import *\ndef three(): ...\n",
        }
    )
    assert set(found) == {"shop", "shop.one", "shop.two", "shop.three"}


@pytest.mark.parametrize(
    "files",
    [
        {"shop/__init__.py": "if TYPE_CHECKING:\n    from ._cart import Cart\n"},
        {"shop/__init__.py": "try:\n    from ._cart import Cart\nexcept ImportError:\n    Cart = None\n"},
        {"shop/__init__.py": "__all__ = ['Cart']\ndef __getattr__(name): ...\n"},
        {"shop/__init__.py": "_LAZY = {'Cart': '._cart'}\ndef __getattr__(name): ...\n"},
        {"shop/__init__.py": "from . import _cart\nCart = _cart.Cart\n"},
        {"shop/__init__.py": "from . import _cart\nfrom ._cart import *\n__all__ = _cart.__all__ + ['x']\n"},
        {"shop/__init__.py": "__getattr__ = attach()\n", "shop/__init__.pyi": "from ._cart import Cart as Cart\n"},
    ],
)
def test_lazy_and_conditional_exports(api, files):
    assert api(files | {"shop/_cart.py": "class Cart: ...\n"})["shop.Cart"].file == "shop/_cart.py"


def test_aliases_inheritance_and_instances_resolve(surveyed):
    found = surveyed(
        {
            "shop.py": """
class _Base:
    def __init__(self, size: int = 1):
        self.size = size
    def clear(self): ...
class Field(_Base):
    def warning(self): ...
    warn = warning
class String(Field): ...
Str = String
default = String()
warn = default.warning
if __name__ == "__main__":
    demo = 1
"""
        }
    )

    def path(name):
        return [definition.path for definition in found.resolve(name)]

    assert path("Str") == path("shop.Str()") == ["shop.String"]
    assert path("shop.Str.warn") == path("default.warning") == ["shop.Field.warning"]
    assert path("String.clear") == ["shop.Field.clear"]
    assert path("String.size") == ["shop.Field.size"]
    assert path("demo") == path("String.missing") == []
    assert found.resolve("String")[0].signature == "class String(size: int = 1)"
    assert found.resolve("shop.warn")[0].kind == "function"
    assert found.nearest("shop.Strng")[0].path == "shop.String"


def test_an_instance_of_a_private_class_has_its_methods(api):
    found = api(
        {
            "shop/__init__.py": "from ._log import Logger as _Logger\nlogger = _Logger()\n",
            "shop/_log.py": "class Logger:\n    def add(self, sink): ...\n",
        }
    )
    assert found["shop.logger.add"].signature == "def add(self, sink)"


def test_tests_inside_a_package_are_uses_and_its_test_helpers_are_api(surveyed):
    names = ["__init__", "test/client", "test_utils", "test/cart_test", "test_cart", "tests/helpers"]
    library = surveyed({f"shop/{name}.py": "" for name in names}).library
    assert set(library.sources) == {f"shop/{name}.py" for name in names[:3]}
    assert set(library.tests) == {f"shop/{name}.py" for name in names[3:]}


def test_signatures(api):
    found = api(
        {
            "shop/__init__.py": """
@overload
def get(key: int) -> int: ...
def get(key, /, *rest, flag=-1, **more):
    "The real one."
async def first[T](items: list[T]) -> T: ...
type Pair[T] = tuple[T, T]
@dataclass
class Item:
    name: str
    price: int = 0
    kinds: ClassVar[int] = 3
    @property
    def total(self): ...
    @total.setter
    def total(self, value): ...
""",
            "shop/fast.pyi": "def add(a: int, b: int = ...) -> int: ...\n",
        }
    )
    assert found["shop.get"].signature == "def get(key, /, *rest, flag=-1, **more)"
    assert found["shop.get"].doc == "The real one."
    assert found["shop.first"].signature == "async def first[T](items: list[T]) -> T"
    assert found["shop.Pair"].kind == "type"
    assert found["shop.Item"].signature == "class Item(name: str, price: int = 0)"
    assert found["shop.Item.total"].kind == "property"
    assert found["shop.fast.add"].signature == "def add(a: int, b: int = ...) -> int"


UNTIDY = """
LIMITS = {'low':1,'high':0XFF,'scale':1E3,'one':(1,)}
def order(item : 'Item', count:int=1, # how many
          note='it\\'s', mark=u'#', key=lambda x:-x, shape=(1,2,), *, rate=.5, window=2**8,
          kind: Union[SomeLongTypeName, AnotherLongTypeName] | YetAnotherLongTypeName | None=None,
          )->SomeLongTypeName|AnotherLongTypeName|YetAnotherLongTypeName:
  '''  Order it.  

  Twice:
      indented
  '''
"""  # noqa: W291


@pytest.mark.parametrize("style", ["line-length=30", "line-length=200", "format.quote-style='single'"])
def test_a_formatter_changes_no_signature_or_docstring(api, style):
    ruff = shutil.which("ruff", path=sys.prefix + "/bin") or "ruff"
    command = [ruff, "format", "--isolated", "--config", style, "-"]
    formatted = subprocess.run(command, input=UNTIDY, capture_output=True, text=True, check=True).stdout
    assert formatted != UNTIDY
    before, after = ([(d.signature, d.doc) for d in api({"shop.py": text}).values()] for text in (UNTIDY, formatted))
    assert before == after


def test_cycles_and_syntax_errors_leave_the_rest_readable(api):
    found = api(
        {
            "shop/__init__.py": "from .a import x\nfrom . import a\np = q\nq = p\n",
            "shop/a.py": "from .b import x, B\nclass A(B): ...\ndef fine(): ...\nprint 'old'\nvalue = = 1\n",
            "shop/b.py": "from .a import x, A\nclass B(A): ...\n",
            "shop/deep.py": "x = " + "[" * 3000 + "]" * 3000,
        }
    )
    assert {"shop.a.A", "shop.a.fine", "shop.b.B"} <= set(found)


def test_a_huge_line_is_skipped_with_its_reason(api, caplog):
    found = api({"shop/__init__.py": "def buy(): ...\n", "shop/data.py": f"DATA = '{'x' * 1_000_000}'\n"})
    assert "shop.buy" in found
    assert "Skipped: shop/data.py has a line of more than" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1", "utf-8-sig"])
def test_source_in_another_encoding(api, encoding):
    text = 'def buy():\r\n    """Paie le café et la crème."""\r\n'
    assert api({"shop.py": text.encode(encoding)})["shop.buy"].doc == "Paie le café et la crème."


@pytest.mark.parametrize(
    "fault", ['"""Open\n', "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> main\n", "sizes = [1,\n", "def cut(a)\n"]
)
def test_a_source_file_that_cannot_be_parsed_is_named(surveyed, caplog, fault):
    found = surveyed({"shop.py": f'import os\n{fault}def buy():\n    """Pays."""\n'})
    assert re.search(r"shop.py:[24]: ", caplog.text)
    with pytest.raises(InputError, match=r"shop.py:[24]: "):
        found.require_intact()


@pytest.mark.parametrize(
    "newer", ["class Box[T = int]: ...", "lazy import json", 'x = f"{d["a"]}"', "x = t'{a}'", "x = [*a for a in b]"]
)
def test_newer_syntax_is_no_damage(surveyed, newer):
    assert surveyed({"shop.py": f"{newer}\ndef buy(): ...\n"}).library.damage == ()


def test_a_name_tagged_as_private_is_not_public(surveyed):
    code = 'class Till:\n    def wire(self):\n        """:meta private:"""\n    def pay(self): ...\n'
    library = surveyed({"shop.py": code}).library
    assert ([each.name for each in library.definitions], library.internal) == (["Till", "pay", "shop"], {"wire"})
