"""Changes that let a reader down without a plain error or a plainly marked result."""

from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.check.pages import block, shows
from tests.check.test_evidence import FILES, flagged, long_ago, pages
from tests.support import edit, write_files


def test_a_line_that_used_to_pass_is_a_finding_even_if_it_now_seems_to_lack_something(tmp_path):
    bodies = {
        "exits": "raise SystemExit(2)",
        "variable": "return os.environ['SHOP_HOME']",
        "asks": "return input()",
        "file": "return open('/home/me/stock.json')",
    }
    texts = {name: block(f">>> shop.{name}()\n1") for name in bodies}
    texts |= {"renamed": block("cart = shop.Cart()") + block("cart.size()"), "fragment": block("shop.price(yours)")}
    before = "import os\n" + "".join(f"def {name}():\n    return 1\n" for name in bodies)
    after = "".join(f"def {name}():\n    {body}\n" for name, body in bodies.items())
    root = long_ago(write_files(tmp_path, FILES | {"shop.py": before + FILES["shop.py"]} | pages(texts)))
    write_files(root, {"shop.py": after + FILES["shop.py"]})
    edit(root / "docs/renamed.md", "cart = ", "basket = ")
    assert flagged(root) == {*bodies, "renamed"}


def test_a_changed_data_file_beside_the_page_is_no_old_fault(tmp_path):
    texts = pages({"data": block(">>> int(open('n.csv').read())\n1")}) | {"docs/n.csv": "1"}
    root = long_ago(write_files(tmp_path, FILES | texts))
    assert flagged(write_files(root, {"docs/n.csv": "2"})) == {"data"}


def test_results_that_are_shown_loosely_still_count(tmp_path):
    wrong = {
        "paragraph": block("print('Stock')") + shows("Stock\n\njam 3"),
        "sentence": block("print('Total:', shop.price('jam'))  # Total: 4"),
        "dice": block(">>> import random\n>>> random.random()\n0.5\n>>> shop.price('jam')\n4"),
        "no_error": block("shop.price('jam')  # raises LookupError"),
        "slip": block("from shop import stock\nstok()"),
    }
    right = {
        "paragraphs": block("print('Stock\\n\\njam 3')") + shows("Stock\n\njam 3"),
        "remark": block(">>> shop.price('jam')\n3\n\nThat is cheap."),
        "comments": block("print('Total:', 3)  # Total: 3\nprint(shop.price('jam'))  # Since version 2"),
        "only_dice": block(">>> import random\n>>> random.random()\n0.5\n>>> shop.price('jam')\n3"),
        "may_raise": block("shop.price('jam')  # raises LookupError for what is not sold"),
        "raises": block("shop.price('egg')  # raises LookupError"),
        "readers": block("from shop import stock\nmy_stock()\nprint(stocks)"),
    }
    assert flagged(write_files(tmp_path, FILES | pages(wrong | right))) == wrong.keys()


def test_a_broken_import_is_not_excused_by_a_longer_word_on_the_page(tmp_path):
    library = {"shop.py": "def fractional():\n    import fraction\n"}
    assert flagged(write_files(tmp_path, FILES | library | pages({"lazy": block("shop.fractional()")}))) == {"lazy"}


def test_a_fragment_that_calls_a_renamed_function_is_told_that_it_has_left(tmp_path):
    root = long_ago(write_files(tmp_path, FILES | pages({"bare": block("stock()")})))
    edit(root / "shop.py", "def stock", "def wares")
    [finding] = check_pages(load_options(root)).findings
    assert finding.message == "`stock` is no longer in the public API of shop"
