"""A failure in a person's example is a finding on direct evidence, or because the line passed a month ago."""

import pytest

from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.check.pages import block
from tests.support import commit_all, docagent, edit, git, write_files

SHOP = """\
import os

class Cart:
    def __init__(self):
        self.items = []
    def add(self, item):
        if item in self.items:
            raise ValueError(f"{item} is there")
        self.items.append(item)
    def size(self):
        return len(self.items)

def price(item):
    if item not in ("jam", "tea"):
        raise LookupError(item)
    return 3

def stock():
    return ["jam", "tea"]

def shelf():
    return {"jam": 1}

def spawn():
    return os.newer_call()

class Till:
    def __init__(self):
        self.open(cash=0)

def misspelt():
    return amuont

if os.environ.get("WITH_TAX"):
    def tax():
        return 1
"""
FILES = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "shop.py": SHOP}
CART = block("cart = shop.Cart()")
DIRECT = {
    "value": block("shop.price('jam')  # 4"),
    "empty": block(">>> shop.shelf()\n{}"),
    "name": block("shop.prize('jam')"),
    "prose": "See `shop.stocks`.",
    "keyword": block("def later():\n    shop.price(name='jam')"),
    "promise": block(">>> shop.price('egg')\n3"),
    "assertion": block("assert shop.price('jam') == 4"),
    "misuse": block("shop.stock().first"),
    "slip": block("shop.misspelt()"),
    "override": block("class Mine(shop.Till):\n    def open(self):\n        print('open')\nMine()"),
    "reference": "See {func}`~shop.barter`.",
    "built_on": CART + block("cart.add('jam')\ncart.size()  # 2"),
}
IN_DOUBT = {
    "alternatives": CART + block("cart.add('jam')") + block("cart.add('tea')\ncart.size()  # => 1"),
    "placeholder": block("shop.price('your item')"),
    "order": block(">>> shop.stock()\n['tea', 'jam']"),
    "described": block(">>> shop.stock()\n<all that is for sale>"),
    "wording": block(">>> shop.price('egg')\nTraceback (most recent call last):\nLookupError: no egg"),
    "made_up": block("from shop import whatever"),
    "unlinked": "One day: {func}`!shop.barter`.",
    "remarked": block(">>> shop.price('egg')\n# We have none.\n>>> shop.price('jam')\n3"),
    "wrong_type": block("sum(shop.stock())"),
    "runtime": block("shop.spawn()"),
    "conditional": block("from shop import tax"),
    "sketched_call": block("def later():\n    shop.price()"),
}
# With no past to go by, these are still no findings.
GRAVE = block("item = 'jam'") + block("item = 'tea'") + block("shop.price(item)")


def pages(texts):
    return {f"docs/{name}.md": text for name, text in texts.items()}


def long_ago(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
        return commit_all(root)


def flagged(root):
    return {each.file.removeprefix("docs/").removesuffix(".md") for each in check_pages(load_options(root)).findings}


def test_what_has_long_failed_is_a_finding_only_on_direct_evidence(tmp_path):
    root = long_ago(write_files(tmp_path, FILES | pages(DIRECT | IN_DOUBT)))
    assert flagged(root) == DIRECT.keys()
    report = check_pages(load_options(root))
    assert {each.file for each in report.unchecked if "long been so" in each.message} == pages(IN_DOUBT).keys()
    in_doubt = {each.file for each in report.examples if each.state == "in doubt"}
    assert in_doubt >= pages(IN_DOUBT).keys() - {"docs/runtime.md", "docs/unlinked.md"}
    edit(root / "shop.py", "return 3", "return 1 + 2")  # Now the earlier version must be run to learn the same.
    assert flagged(root) == DIRECT.keys()


def test_a_new_example_gets_no_benefit_of_a_slight_doubt(tmp_path):
    root = long_ago(write_files(tmp_path, FILES))
    write_files(root, pages(IN_DOUBT))
    assert flagged(root) == IN_DOUBT.keys()
    assert flagged(commit_all(root)) == IN_DOUBT.keys()


@pytest.mark.parametrize("first_commit", [long_ago, commit_all])
def test_a_line_that_used_to_pass_is_a_finding_whatever_the_doubt(tmp_path, first_commit):
    texts = {
        "grave": GRAVE,
        "announced": block("shop.price('tea')  # It raises an error for an unknown item."),
        "order": block(">>> shop.stock()\n['jam', 'tea']"),
    }
    root = first_commit(write_files(tmp_path, FILES | pages(texts)))
    assert not flagged(root)
    edit(root / "shop.py", '("jam", "tea")', '("jam",)')
    edit(root / "shop.py", '["jam", "tea"]', '["tea", "jam"]')
    assert flagged(root) == texts.keys()
    assert flagged(commit_all(root)) == texts.keys()


def test_a_name_that_left_long_ago_is_a_finding_and_one_that_never_was_is_listed(tmp_path):
    texts = {"code": block("shop.stock()"), "prose": "See `shop.stock`.", "planned": "One day: `shop.barter`."}
    root = long_ago(write_files(tmp_path, FILES | pages(texts)))
    edit(root / "shop.py", "def stock", "def wares")
    assert flagged(long_ago(root)) == {"code", "prose"}
    edit(root / "shop.py", "return 3", "return 1 + 2")
    assert flagged(root) == {"code", "prose"}


def test_a_name_that_a_star_import_may_bring_has_not_left(make_repo):
    page = block("from os.path import *\nstart(yours)\ndef later():\n    return basename('a')")
    root = make_repo(FILES | {"shop.py": "def basename(path):\n    return path\n"} | pages({"star": page}))
    edit(root / "shop.py", "basename", "label")
    assert not flagged(root)


def test_an_old_doubt_does_not_cover_a_new_fault_on_its_line(tmp_path):
    root = long_ago(write_files(tmp_path, FILES | pages({"order": IN_DOUBT["order"]})))
    edit(root / "shop.py", '["jam", "tea"]', "None")
    assert flagged(root) == {"order"}


def test_a_recent_example_has_a_past_too_and_keeps_it_under_a_new_caption(tmp_path):
    root = long_ago(write_files(tmp_path, FILES))
    commit_all(write_files(root, pages({"grave": GRAVE, "endless": block("shop.stock()")})))
    edit(root / "shop.py", '("jam", "tea")', '("jam",)')
    edit(root / "shop.py", 'return ["jam", "tea"]', "while True: print('jam' * 9999)")
    edit(root / "docs/grave.md", block("shop.price(item)"), "Then:\n\n" + block("shop.price(item)"))
    assert flagged(root) == {"grave", "endless"}


def test_a_shallow_clone_reports_all_but_the_grave_doubts(tmp_path):
    root = long_ago(
        write_files(tmp_path / "full", FILES | pages({"grave": GRAVE, "plain": block("shop.price('tea')")}))
    )
    edit(root / "shop.py", '("jam", "tea")', '("jam",)')
    git(tmp_path, "clone", "-q", "--depth=1", commit_all(root).as_uri(), "shallow")
    assert flagged(tmp_path / "shallow") == {"plain"}


def test_one_cause_is_printed_once_with_its_other_places(make_repo):
    texts = dict.fromkeys("ab", DIRECT["name"]) | dict.fromkeys("cd", DIRECT["value"])
    printed = docagent("check", cwd=make_repo(FILES | pages(texts))).stdout
    assert printed.count("has no attribute 'prize'") == 1 and "\n    Also at docs/b.md:2\n" in printed
    assert "3 findings at 4 places in 4 pages" in printed


def test_a_page_about_another_version_is_listed(make_repo):
    report = check_pages(load_options(make_repo(FILES | pages({"upgrading": DIRECT["name"], "index": "Hello"}))))
    assert (report.findings, [each.file for each in report.unchecked]) == ([], ["docs/upgrading.md"])


def test_a_slip_at_a_prompt_is_a_finding_when_it_is_new(tmp_path):
    slips = {"open": ">>> shop.price('jam'\n3\n>>> shop.price('tea')\n3", "quote": ">>> shop.price('jam)\n3"}
    sketches = {"gap": ">>> shop.price(<your item>)\n3", "magic": ">>> %time shop.stock()", "plain": "shop.price("}
    root = long_ago(write_files(tmp_path, FILES))
    write_files(root, pages({name: block(code) for name, code in (slips | sketches).items()}))
    assert flagged(root) == slips.keys()
    assert not flagged(long_ago(root))


def test_a_fence_that_mixes_includes_has_each_finding_at_its_own_line(make_repo):
    page = block('--8<-- "setup_code.py"\nshop.prize("jam")\n--8<--\nmore.py\n--8<--\nshop.price("jam")  # 4')
    included = {"docs/setup_code.py": "import shop\n" * 9, "docs/more.py": "\nshop.stock()\nshop.stocks()\n"}
    report = check_pages(load_options(make_repo(FILES | included | pages({"mixed": page}))))
    places = [(each.file, each.line) for each in report.findings]
    assert places == [("docs/mixed.md", 3), ("docs/mixed.md", 7), ("docs/more.py", 3)]


@pytest.mark.parametrize("first_commit", [long_ago, commit_all])
def test_a_comment_that_gave_the_result_to_the_letter_must_still_do_so(tmp_path, first_commit):
    source = "def size(): return '2.5 GB'\ndef gap(): return '3 kg'\ndef state(): return 'paid in full'\n"
    results = {
        "unit": "print(shop.size())  # 2.5 GB",
        "returned": "shop.size()  # 2.5 GB",
        "spacing": "print(shop.gap())  # 3 kg",
        "words": "print(shop.state())  # paid in full",
    }
    remarks = {"remark": "print(shop.state())  # as the bank has it", "reworded": results["words"]}
    texts = {name: block(code) for name, code in (results | remarks).items()}
    root = first_commit(write_files(tmp_path, FILES | {"shop.py": source} | pages(texts)))
    report = check_pages(load_options(root))
    assert (report.findings, report.unchecked) == ([], [])
    (root / "shop.py").write_text(source.replace("2.5 GB", "big").replace("3 kg", "3kg").replace("paid in full", "ok"))
    edit(root / "docs/reworded.md", "paid in full", "a word for it")
    assert flagged(root) == results.keys()


def test_an_import_from_the_wrong_module_is_direct_evidence(tmp_path):
    top = "import os\nif os.environ.get('WITH_TAX'):\n    from shop.extras import tax"
    source = {"shop/__init__.py": top, "shop/extras.py": "class Bag: ...\ndef tax(): ..."}
    texts = {"amiss": block("from shop import Bag"), "conditional": IN_DOUBT["conditional"]}
    files = {"pyproject.toml": FILES["pyproject.toml"]} | source | pages(texts)
    assert flagged(long_ago(write_files(tmp_path, files))) == {"amiss"}


@pytest.mark.parametrize(
    ("file", "page"),
    [
        (
            "docs/a.md",
            block(">>> def cost(item):\n>>>     item += ''\n>>>     return shop.price(item)\n>>> cost('jam')\n4"),
        ),
        ("docs/a.md", block("def cost(item: Callable):\n    return shop.price(item)\ncost('jam')  # 4")),
        ("tour.md", "---\njupyter:\n  jupytext:\n    formats: ipynb,md\n---\n\n" + DIRECT["value"]),
    ],
    ids=["one prompt for all lines", "a name from typing", "a notebook in Markdown"],
)
def test_an_example_in_a_loose_form_runs_to_its_result(tmp_path, file, page):
    files = FILES | {"README.md": "Hello", "notes.md": DIRECT["value"], file: page}
    [finding] = check_pages(load_options(long_ago(write_files(tmp_path, files)))).findings
    assert finding.file == file and finding.detail.endswith("+3")
