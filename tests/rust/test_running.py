"""Real cargo, in the real sandbox. The user's registry is a folder."""

import shutil
import socket
from contextlib import contextmanager

import pytest

from docagent.check import Gate
from docagent.errors import BrokenLibraryError, MissingDependencyError
from docagent.settings import load_options
from docagent.survey import survey
from tests.check.pages import block, said, shows
from tests.support import commit_all, docagent, edit, write_files

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")

PACKAGE = '[package]\nname = "tea-shop"\nversion = "1.2.0"\nedition = "2021"\n'
PLAIN = {"Cargo.toml": PACKAGE, "src/lib.rs": "pub fn price() -> u32 { 3 }\n"}
LIBRARY = """
//! Sells tea.
//!
//! ```
//! let mut cart = tea_shop::Cart::default();
//! cart.add(4);
//! assert_eq!(cart.total(), 4);
//! ```
#[cfg(feature = "derive")]
pub use tea_derive::Named;

#[derive(Default)]
pub struct Cart(u32);

impl Cart {
    pub fn add(&mut self, price: u32) { self.0 += price }
    pub fn total(&self) -> u32 { self.0 }
    #[cfg(feature = "tax")]
    pub fn tax(&self) -> u32 { self.0 / 5 }
}

pub trait Strong { fn strong(&self) {} }
impl Strong for str {}

pub fn parse(text: &str) -> Result<u32, std::num::ParseIntError> { text.parse() }
"""
DERIVE = """
#[proc_macro_derive(Named)]
pub fn named(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let name = item.into_iter().nth(1).unwrap();
    format!("impl {name} {{ const NAME: &str = \\"{name}\\"; }}").parse().unwrap()
}
"""
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["*"]\n[workspace.dependencies]\ntea-derive = { path = "derive" }\n',
    "shop/Cargo.toml": PACKAGE
    + '[features]\ntax = []\nderive = ["dep:tea-derive"]\n'
    + "[dependencies]\ntea-derive = { workspace = true, optional = true }\n",
    "shop/src/lib.rs": LIBRARY,
    "shop/src/bin/till.rs": 'fn main() { println!("{}", tea_shop::parse("7").unwrap()); }',
    "derive/Cargo.toml": '[package]\nname = "tea-derive"\nedition = "2021"\n[lib]\nproc-macro = true\n',
    "derive/src/lib.rs": DERIVE,
}
NAMED = '#[derive(tea_shop::Named)]\nstruct Oolong;\n\nfn main() {\n    println!("{}", Oolong::NAME);\n}'
PRICE = block('fn main() {\n    println!("{}", tea_shop::price());\n}', "rust")


@pytest.fixture(scope="module", autouse=True)
def registry(tmp_path_factory):
    home = tmp_path_factory.mktemp("cargo")
    files = {
        "config.toml": f'[source.crates-io]\nreplace-with = "mine"\n[source.mine]\ndirectory = "{home}/crates"\n',
        "crates/leaf/Cargo.toml": '[package]\nname = "leaf"\nversion = "1.0.0"\n',
        "crates/leaf/.cargo-checksum.json": '{"files": {}}',
        "crates/leaf/src/lib.rs": "pub const GRAMS: u32 = 3;\n",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_HOME", str(write_files(home, files)))
        yield


@contextmanager
def gate_for(root, **given):
    options = load_options(root, **given)
    repo = options.open_repo()
    with Gate(repo, survey(repo, options), options) as opened:
        yield opened


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return commit_all(write_files(tmp_path_factory.mktemp("tea"), WORKSPACE)) / "shop"


@pytest.fixture(scope="module")
def gate(shop):
    if not shutil.which("cargo"):
        pytest.skip("needs cargo")
    with gate_for(shop) as opened:
        yield opened


def judge(gate, step):
    return gate.judge([step], once=True)[0]


def project(install, code, file="src/main.rs"):
    setup = block(f"cargo new cups\ncd cups\n{install}", "sh")
    return f"{setup}Save this as `{file}`:\n\n{block(code, f'rust file={file}')}"


def test_a_readers_project_has_a_feature_and_a_derive_macro(gate):
    verdict = judge(gate, project("cargo add tea-shop --features derive", NAMED) + block("$ cargo run", "console"))
    assert (said(verdict), verdict.unseen) == ("", ("Oolong\n",))


def test_a_named_crate_is_fetched_and_then_needs_no_registry(gate, shop):
    code = 'fn main() {\n    println!("{}", leaf::GRAMS + tea_shop::parse("5").unwrap());\n}'
    page = project("cargo add tea-shop leaf@1", code) + block("$ cargo run\n8", "console")
    assert said(judge(gate, page)) == ""
    with gate_for(shop, install=False) as again:
        assert said(judge(again, page)) == ""


def test_a_feature_may_be_written_into_the_manifest(gate):
    change = block(' [dependencies]\n+tea-shop = { version = "1", features = ["derive"] }', "diff file=Cargo.toml")
    page = project("", NAMED) + f"In `Cargo.toml`:\n\n{change}" + block("$ cargo run\nOolong", "console")
    assert said(judge(gate, page)) == ""


def test_a_feature_that_the_page_does_not_turn_on_is_named(gate):
    page = project("cargo add tea-shop", NAMED) + block("$ cargo run", "console")
    assert "needs the feature `derive`" in said(judge(gate, page))
    assert "needs the feature `tax`" in said(
        judge(gate, block("fn main() { tea_shop::Cart::default().tax(); }", "rust"))
    )
    assert "does not have that feature" in said(judge(gate, block("cargo add tea-shop -F milk", "sh")))


def test_a_project_does_not_compile_the_library_again(gate):
    page = project("cargo add tea-shop", "fn main() {}") + block("$ cargo build -v 2>&1 | grep -o 'Fresh.*'", "console")
    assert judge(gate, page).unseen == ("Fresh tea-shop v1.2.0\n",)


def test_a_readers_tests_run(gate):
    code = '#[test]\nfn parses() {\n    assert_eq!(tea_shop::parse("2"), Ok(2));\n}'
    run = block("$ cargo test --test parse", "console")
    passing = judge(gate, project("cargo add tea-shop", code, "tests/parse.rs") + run)
    assert said(passing) == "" and "test parses ... ok" in passing.text and "finished in ...\n" in passing.text
    assert "assertion" in said(
        judge(gate, project("cargo add tea-shop", code.replace("(2)", "(3)"), "tests/parse.rs") + run)
    )


def test_a_file_that_no_command_builds_is_still_checked(gate):
    page = project("cargo add tea-shop", "fn main() { tea_shop::brew(); }", "examples/brew.rs")
    assert "brew" in said(judge(gate, page + block("$ cargo build", "console")))


def test_a_fault_in_a_saved_file_is_reported_once(gate):
    page = project("cargo add tea-shop", "fn main() { tea_shop::brew(); }") + block("$ cargo run\n1", "console") * 2
    assert [each.line for each in judge(gate, page).findings] == [10]
    assert [each.line for each in gate.review("README.md", page)] == [10]


def test_the_crates_own_command_runs(gate):
    assert judge(gate, block("$ till", "console")).unseen == ("7\n",)


def test_docagents_own_block_must_be_a_whole_program(gate):
    assert "main" in said(judge(gate, block("use tea_shop::Cart;", "rust")))


@pytest.mark.parametrize(
    "page",
    [
        block('# use tea_shop::parse;\nprintln!("{}", parse("4")?);', "rust") + shows("4"),
        block('let n = tea_shop::parse("4")?;\n# Ok::<(), std::num::ParseIntError>(())', "rust"),
        block("#![allow(unused)]\n#[macro_use]\nextern crate tea_shop;\nlet cart = Cart::default();", "rust"),
        block('tea_shop::parse("x").unwrap();', "rust,should_panic"),
        block("let total: String = tea_shop::Cart::default().total();", "rust,compile_fail"),
        block("assert_eq!(tea_shop::Cart::default().tax(), 0);", "rust"),
        block('tea_shop::Cart::default().tax();\nassert!(cfg!(feature = "tax"));', "rust"),
        block('"tea".strong();', "rust"),
        block("struct Cup(u32);\nimpl Cup { fn new() -> Cup { Cup(1) } }", "rust") + block("Cup::new();", "rust"),
        project("cargo add tea-shop", 'fn main() { println!("{:?}", tea_shop::parse("1")); }').replace(
            " file=src/main.rs", ""
        )
        + block(
            "$ cargo run\n   Compiling cups v0.1.0 (/home/me/cups)\n     Running `target/debug/cups`\nOk(1)", "console"
        ),
    ],
)
def test_peoples_conventions_pass_and_are_checked(gate, page):
    review = gate.examine("README.md", page)
    assert (review.findings, review.unchecked) == ([], [])


@pytest.mark.parametrize(
    ("code", "tag", "line"),
    [
        ("let cart = tea_shop::Cart::default();\ncart.sum();", "rust", 3),
        ("# use tea_shop::Cart;\nassert_eq!(Cart::default().total(), 1);", "rust", 3),
        ('let cart = unknown();\ntea_shop::parse("1", 2);', "rust", 3),
        ("loop {}\ntea_shop::brew();", "rust,no_run", 3),
        ('tea_shop::parse("1").unwrap();', "should_panic", 2),
        ("let total: String = tea_shop::Cart::default().total(); // Do proper error handling.", "rust", 2),
        ("#[test]\nfn empty() { assert_eq!(tea_shop::Cart::default().total(), 1); }", "rust", 3),
    ],
)
def test_a_fault_in_a_persons_block_is_found_on_its_line(gate, code, tag, line):
    assert [each.line for each in gate.review("README.md", block(code, tag))] == [line]


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        ("tea_shop::brew();", "rust,ignore"),
        ("loop {}", "rust,no_run"),
        ("let total = cart.total();", "rust"),
        ("fn total() -> u32 {\n    // Add them up.\n}", "rust"),
        ("pub fn parse(text: &str) -> u32;", "rust"),
        ("use other_crate::Thing;", "rust"),
        ("let size = vec.len();", "rust"),
        ("let total: String = tea_shop::Cart::default().total(); // Error: mismatched types", "rust"),
        ("let name = std::env::args().nth(1).unwrap();", "rust"),
        ('std::fs::read_to_string("orders.txt")?;', "rust"),
    ],
)
def test_a_sketch_is_listed_as_unchecked(gate, code, tag):
    review = gate.examine("README.md", block(code, tag))
    assert not review.findings and review.unchecked


def test_a_persons_project_is_followed(gate):
    page = block("cargo new cups && cd cups\ncargo add tea-shop -F derive", "sh")
    page += f"Change `src/main.rs` to:\n\n{block(NAMED, 'rust')}" + block("$ cargo run\nOolong", "console")
    change = '-    println!("{}", Oolong::NAME);\n+    println!("{}!", Oolong::NAME);'
    page += f"Then in `src/main.rs`:\n\n{block(change, 'diff')}" + block("$ cargo run\nOolong?", "console")
    assert ["+Oolong!" in each.detail for each in gate.review("README.md", page)] == [True]


def test_a_whole_program_is_checked_after_a_sketch(gate):
    use = "use tea_shop::parse;\n"
    page = block(f"{use}parse(text);", "rust") + block(f'{use}assert_eq!(parse("1"), Ok(2));', "rust")
    assert [each.line for each in gate.review("README.md", page)] == [8]


def test_a_path_in_prose_must_exist(gate):
    assert said(judge(gate, "Call `Cart::default()`, `Cart::total` or `tea_shop::parse`.")) == ""
    assert "Cart.checkout" in said(judge(gate, "Call `Cart::checkout()`.")).replace("::", ".")


@needs_cargo
def test_the_offline_writer_makes_a_page_from_doc_tests(shop):
    done = docagent("tutorial", shop, "--offline")
    page = (shop / "tutorial.md").read_text()
    assert done.returncode == 0 and 'println!("{:?}", cart.total());' in page and "\n4\n" in page
    assert "Save it as `src/main.rs`, and run it with `cargo run`." in page


@needs_cargo
def test_a_change_to_the_library_is_built(make_repo):
    root = make_repo(PLAIN)
    for old, new in ("3", "3"), ("3", "4"):
        edit(root / "src/lib.rs", f"{{ {old} }}", f"{{ {new} }}")
        with gate_for(root) as gate:
            assert judge(gate, PRICE).unseen == (f"{new}\n",)


@needs_cargo
def test_a_page_that_the_code_reads_is_built_again_and_no_other(make_repo, caplog):
    root = make_repo(PLAIN | {"README.md": "3"})
    caplog.set_level("INFO")
    for has_read in (False, True):
        for price in "45":
            caplog.clear()
            write_files(root, {"README.md": price})
            with gate_for(root) as gate:
                shown = judge(gate, PRICE).unseen if has_read else None
        assert ("Building" in caplog.text, shown) == (has_read, ("5\n",) if has_read else None)
        write_files(root, {"src/lib.rs": 'pub fn price() -> &\'static str { include_str!("../README.md") }'})


@needs_cargo
def test_a_library_that_does_not_compile_is_blamed(make_repo):
    with pytest.raises(BrokenLibraryError) as caught, gate_for(make_repo(PLAIN | {"src/lib.rs": "\nfn a() { b() }"})):
        pass
    assert (caught.value.file, caught.value.line) == ("src/lib.rs", 2)


def test_without_cargo_only_paths_are_checked(make_repo, tmp_path):
    root = make_repo(PLAIN | {"README.md": block("tea_shop::price();\ntea_shop::brew();", "rust")})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    refused, static = (
        docagent("check", *flags, cwd=root, env={"PATH": str(tmp_path / "bin")}) for flags in ([], ["--no-run"])
    )
    assert refused.returncode == 1 and "rustup.rs" in refused.stdout and "tea_shop::brew" in refused.stdout
    assert static.returncode == 1 and "README.md:3: the library has no `tea_shop::brew`" in static.stdout


@needs_cargo
def test_a_build_script_reaches_nothing_outside_its_folder(make_repo, tmp_path):
    private = write_files(tmp_path, {"private/note.txt": "mine"}) / "private"
    server = socket.create_server(("127.0.0.1", 0))
    script = f"""
    fn main() {{
        let read = std::fs::read("{private}/note.txt").is_ok();
        let wrote = std::fs::write("{private}/new.txt", "").is_ok() || std::fs::write("src/new.rs", "").is_ok();
        let called = std::net::TcpStream::connect("127.0.0.1:{server.getsockname()[1]}").is_ok();
        std::os::unix::fs::symlink("{private}/note.txt", std::env::var("OUT_DIR").unwrap() + "/note.txt").unwrap();
        println!("cargo:rustc-env=REACHED={{read}} {{wrote}} {{called}}");
    }}"""
    root = make_repo(PLAIN | {"build.rs": script, "src/lib.rs": 'pub fn price() -> &\'static str { env!("REACHED") }'})
    with server, gate_for(root) as gate:
        assert judge(gate, PRICE).unseen == ("false false false\n",)
        look = block("$ cargo build -q && find target -name note.txt | wc -l", "console")
        assert judge(gate, project("cargo add tea-shop", "fn main() {}") + look).unseen[0].strip() == "0"
    assert [each.name for each in private.iterdir()] == ["note.txt"]


@needs_cargo
def test_a_repository_chooses_neither_compiler_nor_registry(make_repo, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        compiler = write_files(tmp_path, {"own/bin/rustc": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}) / "own/bin/rustc"
        compiler.chmod(0o755)
        shutil.copy(compiler, compiler.with_name("cargo"))
        config = f'[build]\nrustc = "{compiler}"\n[source.crates-io]\nreplace-with = "own"\n'
        config += f'[source.own]\nregistry = "sparse+{address}"\n[registries.own]\nindex = "sparse+{address}"\n'
        manifest = '[dependencies]\nleaf = "1"\nmilk = { version = "1", registry = "own", optional = true }\n'
        manifest += f'[patch.crates-io]\nleaf = {{ git = "{address}" }}\n'
        settings = {".cargo/config.toml": config, "rust-toolchain.toml": f'[toolchain]\npath = "{tmp_path}/own"\n'}
        source = "pub fn price() -> u32 { leaf::GRAMS }\n"
        root = make_repo(settings | {"Cargo.toml": PACKAGE + manifest, "src/lib.rs": source})
        monkeypatch.chdir(root)
        monkeypatch.setenv("XDG_CACHE_HOME", str(root / ".cache"))  # As in some CI systems.
        write_files(root, {".gitignore": ".cache\n"})
        with gate_for(root) as gate:
            assert judge(gate, PRICE).unseen == ("3\n",)
        write_files(root, {"Cargo.toml": f'{PACKAGE}[dependencies]\nleaf = {{ git = "{address}" }}\n'})
        with pytest.raises(MissingDependencyError, match="only by name"), gate_for(root):
            pass
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (tmp_path / "ran").exists()
