"""Python written for another purpose becomes a program that a reader can paste."""

from textwrap import dedent

import pytest

from docagent.settings import Options
from docagent.survey import survey
from tests.support import write_files

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "shop/__init__.py": "from shop._cart import Cart, EmptyError, price\n",
    "shop/_cart.py": dedent('''
        class EmptyError(Exception):
            """Nothing is in the cart."""

        class Cart:
            def add(self, item): ...
            def total(self): ...
            async def pay(self): ...

        def price(item): ...
        '''),
}


@pytest.fixture
def found(tmp_path):
    def find(origin, files):
        options = Options(write_files(tmp_path, SHOP | {name: dedent(text) for name, text in files.items()}))
        repo = options.open_repo()
        facts = survey(repo, options)
        snippets = facts.language.snippets(repo, facts.library, facts.ranked, facts.documented(repo))
        return [each.code for each in snippets if each.origin == origin]

    return find


def readme(*blocks):
    return {"README.md": "".join(f"```python\n{dedent(block).strip()}\n```\n\n" for block in blocks)}


def program(text):
    return dedent(text).lstrip()


def test_a_session_prints_what_it_showed_and_gains_its_import(found):
    session = """
        >>> cart = Cart()  # doctest: +SKIP
        >>> cart.add("tea")
        >>> cart.total()
        3
        >>> cart.add(None)
        Traceback (most recent call last):
        TypeError: no
        """
    assert found("readme", readme(session))[0] == program("""
        from shop import Cart

        cart = Cart()
        cart.add("tea")
        print(cart.total())
        """)


def test_claimed_results_go_and_explanations_stay(found):
    block = """
        import os
        from shop import price

        # Prices are in cents.
        price('tea')  # => 250
        print(price('jam'))  # never negative
        # 410
        """
    assert found("readme", readme(block)) == [
        program("""
        from shop import price

        # Prices are in cents.
        print(price('tea'))
        print(price('jam'))  # never negative
        """)
    ]


def test_a_block_takes_only_what_it_needs_from_earlier_blocks(found):
    first = 'import shop\nunused = 1\ncart = shop.Cart()\nfor item in "ab":\n    cart.add(item)\nprint(cart)'
    assert found("readme", readme(first, "print(cart.total())"))[-1] == program("""
        import shop

        cart = shop.Cart()
        for item in "ab":
            cart.add(item)

        print(cart.total())
        """)


def test_top_level_await_gets_an_event_loop(found):
    [code] = found("readme", readme("print(await Cart().pay())"))
    assert code.endswith("async def main():\n    print(await Cart().pay())\n\n\nasyncio.run(main())\n")


@pytest.mark.parametrize(
    "block",
    ["print(price(mystery))", "print(Cart()._items)", "print(1 + 1)", "def f(:", "import pytest\npytest.x(Cart)"],
)
def test_what_cannot_be_an_example_of_the_library_is_left_out(found, block):
    assert found("readme", readme(block)) == []


def test_fixtures_and_the_first_parameters_are_written_out(found):
    files = {
        "tests/conftest.py": """
            import pytest
            from shop._cart import Cart

            @pytest.fixture(name="cart")
            def make_cart():
                made = Cart()
                made.add("tea")
                yield made
                made.close()
            """,
        "tests/test_cart.py": """
            import pytest

            @pytest.mark.parametrize("item, expected", [("jam", 7), ("egg", 4)])
            def test_total(cart, item, expected):
                cart.add(item)  # noqa: X1
                assert isinstance(cart, object)
                assert expected == cart.total()
            """,
    }
    assert found("test", files) == [
        program("""
        from shop import Cart

        cart = Cart()
        cart.add("tea")

        cart.add("jam")
        print(cart.total())
        """)
    ]


def test_a_unittest_case_loses_its_self_and_shows_its_error(found):
    suite = """
        import unittest
        import shop

        class CartTest(unittest.TestCase):
            def setUp(self):
                self.cart = shop.Cart()

            def test_total(self):
                with self.assertRaises(shop.EmptyError) as caught:
                    self.cart.total()
                self.assertIn("empty", str(caught.exception))
                self.cart.add('''tea
                leaves''')
                self.assertEqual(self.cart.total(), 3)

            def test_add(self):
                self.assertEqual(self.price("tea"), shop.Cart().add(1))
        """
    assert found("test", {"tests/test_cart.py": suite}) == [
        program("""
        import shop

        cart = shop.Cart()

        try:
            cart.total()
        except shop.EmptyError as error:
            print(error)
        cart.add('''tea
                leaves''')
        print("total:", cart.total())
        """)
    ]


@pytest.mark.parametrize(
    "test",
    [
        "def test_price_regression():\n    assert price('tea') == 2",
        "def test_price(monkeypatch):\n    assert price('tea') == 2",
        "def test_price():\n    assert price(sample) == 2",
        "@pytest.mark.xfail\ndef test_price():\n    assert price('tea') == 2",
    ],
)
def test_edge_cases_and_tests_that_need_the_suite_are_left_out(found, test):
    header = "import pytest\nfrom shop import price\nfrom .support import sample\n"
    assert found("test", {"tests/test_price.py": header + test}) == []


def test_a_docstring_gives_its_literal_block(found):
    source = '''
        def discount(amount):
            """Take a tenth off::

                discount(Decimal("5.00"))

            :param amount: What was asked.
            """
        '''
    expected = 'from decimal import Decimal\n\nfrom shop.sale import discount\n\nprint(discount(Decimal("5.00")))\n'
    assert expected in found("docstring", {"shop/sale.py": source})


def test_set_up_calls_come_from_the_repository(found):
    files = {"shop/boot.py": "def setup(): ...\n", "tests/conftest.py": "from shop import boot\n\nboot.setup()\n"}
    plain, prepared = found("readme", files | readme("print(price('tea'))"))
    assert "setup" not in plain
    assert prepared == "from shop import boot, price\n\nboot.setup()\n\nprint(price('tea'))\n"


def test_the_tour_borrows_plain_arguments_from_tests_that_cannot_run(found):
    suite = "from shop import price\n\ndef test_it(database):\n    check(price('tea'), price(database))\n"
    assert "from shop import price\n\nprint(price('tea'))\n" in found("tour", {"tests/test_price.py": suite})


def test_the_tour_lends_a_value_to_a_parameter_of_the_same_name(found):
    expected = "from shop import Cart\n\nmy_cart = Cart()\nprint(my_cart.add('tea'))\n"
    assert expected in found("tour", readme("print(price('tea'))"))


def test_a_result_pasted_as_code_is_never_printed_as_if_it_were_real(found):
    assert found("readme", readme("price('tea')\n250")) == ["from shop import price\n\nprint(price('tea'))\n"]


def test_a_huge_suite_still_gives_the_tests_of_a_main_name(found):
    filler = "from shop import price\n" + f"\n\ndef test_filler():\n    pass  # {'x' * 100}\n" * 3_000
    wanted = "\n\nclass PriceTests:\n    def test_tea(self):\n        assert price('tea') == 2\n"
    files = {"tests/test_a.py": filler, "tests/test_b.py": filler, "tests/test_c.py": filler + wanted}
    assert found("test", files) == ["from shop import price\n\nprint(price('tea'))\n"]
