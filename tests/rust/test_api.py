import pytest

from docagent.errors import InputError
from docagent.languages.rust import Rust
from docagent.settings import Options
from docagent.survey import survey
from tests.support import commit_all, docagent, write_files

PACKAGE = '[package]\nname = "tea-shop"\nversion = "1.2.0"\nedition = "2021"\n'


@pytest.fixture
def surveyed(tmp_path):
    def run(files, folder=""):
        options = Options(commit_all(write_files(tmp_path, {"Cargo.toml": PACKAGE} | files)) / folder)
        return survey(options.open_repo(), options)

    return run


@pytest.fixture
def api(surveyed):
    return lambda files: {each.path.removeprefix("tea_shop."): each for each in surveyed(files).library.definitions}


def test_public_is_what_a_pub_path_reaches(api):
    found = api(
        {
            "src/lib.rs": """
mod cart;
pub mod till;
pub mod prelude { pub use crate::till::open; }
pub use cart::{Cart as Basket, prices::*};
pub(crate) fn inner() {}
#[doc(hidden)] pub fn secret() {}
#[cfg(test)] pub mod tests { pub fn helper() {} }
#[path = "odd/place.rs"] pub mod moved;
pub use other_crate::Foreign;
""",
            "src/cart.rs": """
pub mod prices;
/// Holds things.
pub struct Cart { pub size: u8, sum: u32 }
pub struct Unreached;
""",
            "src/cart/prices.rs": """
pub const TAX: u8 = 1;
fn own() {}
impl super::Cart { pub fn total(&self) {} fn recount() {} }
""",
            "src/till/mod.rs": "pub fn open() {}\npub enum Coin { Penny, Pound(u8) }",
            "src/odd/place.rs": "pub type Money = u32;",
            "src/unlinked.rs": "pub fn stray() {}",
        }
    )
    assert {path for path, each in found.items() if each.kind != "module"} == {
        *("Basket", "Basket.size", "Basket.total", "TAX", "Foreign", "moved.Money"),
        *("till.open", "till.Coin", "till.Coin.Penny", "till.Coin.Pound"),
    }
    assert (found["Basket"].doc, found["Basket"].file, found["Basket"].start) == ("Holds things.", "src/cart.rs", 3)
    assert found["Basket.total"].file == "src/cart/prices.rs"
    assert found["till.open"].aliases == ("tea_shop.prelude.open",)


def test_a_type_has_the_methods_of_its_traits(surveyed):
    code = """
pub trait Priced { fn price(&self) -> u32; }
pub trait Sold: Priced {}
pub struct Tea;
impl Sold for Tea {}
impl std::fmt::Display for Tea { fn fmt(&self) {} }
"""
    found = surveyed({"src/lib.rs": code})
    assert [each.path for each in found.resolve("Tea::price")] == ["tea_shop.Priced.price"]
    assert found.resolve("Tea")[0].operators == ("{}",)


def test_macros_and_the_items_inside_macros(api):
    code = """
mod inner {
    #[macro_export]
    macro_rules! order { ($name:expr) => {}; }
    macro_rules! private { () => {}; }
}
cfg_if::cfg_if! { if #[cfg(unix)] { pub fn on_unix() {} } else { pub fn elsewhere() {} } }
bitflags! {
    pub struct Extras: u8 { const MILK = 1; }
}
"""
    found = api({"src/lib.rs": code})
    assert set(found) == {"tea_shop", "order", "on_unix", "elsewhere", "Extras"}
    assert found["order"].signature == "macro order!($name:expr)"
    assert found["Extras"].start == 9


def test_a_signature_names_the_features_that_are_off_by_default(surveyed):
    features = '[features]\ndefault = ["std"]\nstd = []\njson = ["dep:serde"]\n'
    optional = (
        '[dependencies]\nserde = { version = "1", optional = true }\nlog = { version = "0.4", optional = true }\n'
    )
    code = '#[cfg(feature = "json")] pub mod json { pub fn load() {} }\n#[cfg(feature = "std")] pub fn save() {}'
    found = surveyed({"Cargo.toml": PACKAGE + features + optional, "src/lib.rs": code})
    assert set(found.library.manifest.extras) == {"std", "json", "log"}
    assert found.resolve("load")[0].signature == '#[cfg(feature = "json")] fn load()'
    assert found.resolve("save")[0].signature == "fn save()"


def test_a_derive_macro_comes_from_a_crate_of_the_workspace(api):
    found = api(
        {
            "Cargo.toml": PACKAGE + '[dependencies]\ntea-derive = { path = "derive" }\n',
            "src/lib.rs": "pub use tea_derive::*;",
            "derive/Cargo.toml": '[package]\nname = "tea-derive"\n',
            "derive/src/lib.rs": "#[proc_macro_derive(Brew, attributes(brew))]\npub fn expand(x: T) -> T { x }",
        }
    )
    assert (found["Brew"].signature, found["Brew"].file) == ("macro #[derive(Brew)]", "derive/src/lib.rs")


def test_a_member_inherits_from_its_workspace(surveyed):
    files = {
        "Cargo.toml": '[workspace]\n[workspace.package]\nversion = "3.1.0"\nrust-version = "1.70"\n',
        "cart/Cargo.toml": '[package]\nname = "cart"\nversion.workspace = true\nrust-version.workspace = true\n',
        "cart/src/lib.rs": "",
        "cart/src/bin/till.rs": "",
    }
    manifest = surveyed(files, "cart").library.manifest
    assert (manifest.version, manifest.runtime, manifest.install) == ("3.1.0", "Rust 1.70 or newer", "cargo add cart")
    assert list(manifest.commands) == ["till"]


def test_a_workspace_stands_for_the_crate_that_it_is_named_after(surveyed):
    needs = 'repository = "https://example.com/ana/tea-shop.git"\n[dependencies]\ncart = { path = "../cart" }\n'
    files = {
        "Cargo.toml": "[workspace]\n",
        "shop/Cargo.toml": PACKAGE + needs,
        "shop/src/lib.rs": "pub use cart::*;",
        "cart/Cargo.toml": '[package]\nname = "cart"\n',
        "cart/src/lib.rs": "pub struct Cart;",
    }
    assert [(each.path, each.file) for each in surveyed(files).resolve("Cart")] == [
        ("tea_shop.Cart", "cart/src/lib.rs")
    ]


def test_modules_that_lead_to_each_other_come_to_an_end(api):
    code = '#[path = "lib.rs"] pub mod again;\npub mod a { pub use crate::*; pub use super::b::*; pub fn f() {} }\n'
    assert "a.f" in api({"src/lib.rs": code + "pub mod b { pub use super::a::*; }"})


@pytest.mark.parametrize(
    ("text", "message"), [("[package", "not valid TOML"), ('[package]\nname = "a; rm x"', "needs a `name`")]
)
def test_a_bad_manifest_is_named(surveyed, text, message):
    with pytest.raises(InputError, match=f"Cargo.toml.*{message}"):
        surveyed({"Cargo.toml": text, "src/lib.rs": ""})


def test_a_file_that_is_cut_short_is_damage(surveyed):
    assert surveyed({"src/lib.rs": "pub fn a() {\n\npub fn b() {}\n"}).library.damage[0].startswith("src/lib.rs:")


def test_uses_come_from_tests_doc_tests_and_examples(surveyed):
    code = """
pub struct Cart;
impl Cart {
    /// ```
    /// # use tea_shop::Cart;
    /// let cart = Cart::open()?;
    /// assert_eq!(cart.total(), 0);
    /// ```
    pub fn open() -> Result<Self, ()> { Ok(Cart.unused()) }
    pub fn total(&self) -> u32 { 0 }
    pub fn weigh(&self) {}
    pub fn pay(&self) {}
    pub fn unused(self) -> Self { self }
}
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn weighs() { Cart::open().unwrap().weigh(); }
}
"""
    example = 'use tea_shop::Cart as C;\nfn main() {\n    let c = C::open().expect("open");\n    c.pay();\n}\n'
    found = surveyed({"src/lib.rs": code, "examples/pay.rs": example})
    origins = {name: set(found.uses(found.resolve(name)[0])) for name in ("total", "weigh", "pay", "unused")}
    assert origins == {"total": {"docstring"}, "weigh": {"test"}, "pay": {"example"}, "unused": set()}
    assert [tuple(each) for each in found.usages_of(found.resolve("weigh")[0])] == [("src/lib.rs", 19, 19)]


def test_a_doc_test_becomes_a_program_that_prints(surveyed):
    notation = Rust().notation(surveyed({"src/lib.rs": "pub struct Cart;"}).library)
    code = "# use tea_shop::Cart;\nlet cart = Cart::open()?;\nassert_eq!(3, cart.add(1, 2));\n# Ok::<(), E>(())"
    assert notation.plain(code) == (
        "use tea_shop::Cart;\n\nfn main() -> Result<(), Box<dyn std::error::Error>> {\n"
        '    let cart = Cart::open()?;\n    println!("{:?}", cart.add(1, 2));\n    Ok(())\n}'
    )
    assert notation.imports({"Cart", "x"}) == ["use tea_shop::Cart;"]


def test_a_plan_needs_no_toolchain(tmp_path):
    write_files(tmp_path, {"Cargo.toml": PACKAGE, "src/lib.rs": "pub fn brew() {}\n"})
    done = docagent("plan", tmp_path, env={"PATH": "/usr/bin:/bin"})
    assert done.returncode == 0
    assert "brew" in done.stdout
