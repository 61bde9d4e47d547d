import shutil

import pytest

from docagent.errors import InputError
from docagent.page import parse
from tests.go.shop import SHOP, surveyed
from tests.support import docagent, write_files


def api(folder, files):
    return {each.path: each for each in surveyed(folder, files).library.definitions}


def test_the_api_is_what_another_module_can_reach(tmp_path):
    others = {
        "gen.go": "//go:build ignore\n\npackage main\n\nfunc Generate() {}\n",
        "_old/old.go": "package old\n\nfunc Old() {}\n",
        "plugin/go.mod": "module example.com/shop/plugin\n",
        "plugin/plugin.go": "package plugin\n\nfunc Load() {}\n",
    }
    cart = {f"shop.Cart.{name}" for name in ("Owner", "Add", "Total", "Pay", "Label")}
    top = {f"shop.{name}" for name in ("Cart", "Receipt", "Receipt.Print", "Size", "Small", "Large", "NewCart")}
    assert set(api(tmp_path, SHOP | others)) == {"shop", "tax", "tax.On"} | cart | top


@pytest.mark.parametrize("spell", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_definition_has_its_signature_and_comment(tmp_path, spell):
    found = api(tmp_path, {name: spell(text) for name, text in SHOP.items()})
    assert found["shop.NewCart"].doc == "NewCart makes an empty cart."
    assert found["shop.Cart.Add"].signature == "func (c *Cart) Add(price int)"
    assert found["shop.Cart.Owner"].doc == "Who pays."
    assert (found["shop.Large"].signature, found["shop.Large"].doc) == ("const Large Size", "Large needs a van.")
    assert found["shop.Cart.Pay"].deprecated
    assert found["tax"].signature == 'package tax // import "example.com/shop/v2/tax"'


def test_two_packages_may_have_one_name(tmp_path):
    found = api(tmp_path, SHOP | {"eu/tax/tax.go": "package tax\n\nfunc On() {}\n"})
    assert [each.file for each in found.values() if each.name == "On"] == ["eu/tax/tax.go", "tax/tax.go"]


def test_uses_are_followed_through_variables_and_aliases(tmp_path):
    code = 'import s "example.com/shop/v2"\nc := s.NewCart()\nr, err := c.Pay()\nr.Print()\n// c.Add(1)\n'
    used = surveyed(tmp_path, SHOP).named_in(parse(f"```go\n{code}```\n"), surely=True)
    assert [each.path for each in used] == ["shop.Cart.Pay", "shop.NewCart", "shop.Receipt.Print"]


def test_an_example_function_is_the_best_use(tmp_path):
    found = surveyed(tmp_path, SHOP)
    assert found.usages_of(found.resolve("tax.On")[0])[0] == ("tax/example_test.go", 10, 13)


def test_plan_needs_no_toolchain(tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    done = docagent("plan", write_files(tmp_path / "shop", SHOP), "--print", env={"PATH": str(tmp_path)})
    assert "go get example.com/shop/v2" in done.stdout, done.stderr


def test_a_file_that_is_cut_short_stops_an_update(tmp_path):
    with pytest.raises(InputError, match=r"more.go:3"):
        surveyed(tmp_path, SHOP | {"more.go": "package shop\n\nfunc A() {\n\nfunc B() {}\n"}).require_intact()


def test_a_module_path_cannot_bring_a_command_into_the_page(tmp_path):
    assert surveyed(tmp_path, SHOP | {"go.mod": "module a.com/x;reboot\n"}).library.manifest.install == ""


def test_a_fragment_becomes_a_program_that_prints(tmp_path):
    found = surveyed(tmp_path, SHOP)
    code = 'import "os"\n\n// A fifth.\ntax.On(50) // 10\nreceipt, err := shop.NewCart().Pay()\n// Output: 10\n'
    assert found.language.notation(found.library).plain(code) == (
        'package main\n\nimport (\n\t"fmt"\n\t"log"\n\n\t"example.com/shop/v2"\n\t"example.com/shop/v2/tax"\n)\n\n'
        "func main() {\n\t// A fifth.\n\tfmt.Println(tax.On(50))\n\treceipt, err := shop.NewCart().Pay()\n"
        "\tif err != nil {\n\t\tlog.Fatal(err)\n\t}\n\tfmt.Println(receipt)\n}"
    )
