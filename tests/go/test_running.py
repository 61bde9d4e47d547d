"""Real Go, in the real sandbox. Other modules come from a proxy in a folder."""

import os
import shutil
import socket
import zipfile
from contextlib import contextmanager

import pytest

from docagent import cache
from docagent.check import Gate
from docagent.errors import BrokenLibraryError, MissingDependencyError
from docagent.settings import load_options
from docagent.survey import survey
from tests.check.pages import block, console, said, saved, shows
from tests.go.shop import SHOP
from tests.support import commit_all, docagent, edit, write_files

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="needs Go")

SHOP_PATH = "example.com/shop/v2"
START = block(f"go mod init example.com/app\ngo get {SHOP_PATH}@v2.1.0", "sh")
GIFT = {
    "go.mod": f"module example.com/Gift\n\ngo 1.21\n\nrequire {SHOP_PATH} v2.0.0\n",
    "gift.go": f'package gift\n\nimport "{SHOP_PATH}"\n\nfunc Wrap(c *shop.Cart) int {{ return c.Total() + 1 }}\n',
}


def program(body, *imports):
    head = "".join(f'import "{path}"\n' for path in ("fmt", *imports))
    return f"package main\n\n{head}\nfunc main() {{\n\t{body}\n}}"


@pytest.fixture(scope="module", autouse=True)
def proxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    released = {"go.mod": f"module {SHOP_PATH}\n", "shop.go": "package shop\n"}
    for path, version, files in (("example.com/Gift", "v1.0.0", GIFT), (SHOP_PATH, "v2.0.0", released)):
        about = {"list": version, f"{version}.mod": files["go.mod"], f"{version}.info": f'{{"Version": "{version}"}}'}
        versions = write_files(folder / path.replace("G", "!g") / "@v", about)
        with zipfile.ZipFile(versions / f"{version}.zip", "w") as module:
            for name, text in files.items():
                module.writestr(f"{path}@{version}/{name}", text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOPROXY", f"{folder.as_uri()},direct")
        patch.setenv("GOSUMDB", "off")
        yield


@contextmanager
def opened(root, **settings):
    options = load_options(root, **settings)
    repo = options.open_repo()
    with Gate(repo, survey(repo, options), options) as gate:
        yield gate


@pytest.fixture(scope="module")
def gate(tmp_path_factory, proxy):
    if not shutil.which("go"):
        pytest.skip("needs Go")
    with opened(commit_all(write_files(tmp_path_factory.mktemp("shop"), SHOP))) as found:
        if not found.runtime:
            pytest.skip("needs a sandbox")
        yield found


def judged(gate, *steps):
    return gate.judge(steps, once=True)


def found_in(gate, *codes):
    return "\n".join(map(str, gate.review("README.md", "".join(block(code, "go") for code in codes))))


def test_a_project_has_packages_and_other_modules(gate):
    store = f'package store\n\nimport "{SHOP_PATH}"\n\nfunc Cart() *shop.Cart {{ return shop.NewCart() }}'
    main = program("fmt.Println(gift.Wrap(store.Cart()))", "example.com/Gift", "example.com/app/store")
    files = saved(store, "store/store.go", "go") + saved(main, "main.go", "go")
    commands = console("$ go get example.com/Gift", "$ go mod tidy", "$ go build", "$ ./app", "$ till")
    [verdict] = judged(gate, START + files + commands)
    assert (said(verdict), verdict.unseen) == ("", ("1\n", "till\n"))


def test_a_page_must_make_its_module_and_name_what_it_imports(gate):
    assert "go.mod" in said(judged(gate, block(f"go get {SHOP_PATH}", "sh") + block(program("fmt.Print()"), "go"))[0])
    code = block(program("fmt.Println(gift.Wrap(shop.NewCart()))", "example.com/Gift", SHOP_PATH), "go")
    assert "do not give a reader `example.com/Gift`" in said(judged(gate, START + code)[0])


def test_a_file_that_no_command_builds_is_still_checked(gate):
    other = f'package main\n\nimport "{SHOP_PATH}"\n\nvar _ = shop.NewCart().Empty'
    main = program("fmt.Println(shop.Large)", SHOP_PATH)
    [verdict] = judged(
        gate, START + saved(main, "main.go", "go") + saved(other, "tool/a.go", "go") + console("$ go run .")
    )
    assert "has no field or method Empty" in said(verdict)


@pytest.mark.parametrize(("body", "line"), [("fmt.Println(shop.Huge)", 15), ("fmt.Println(shop.Large + `a`)", 20)])
def test_a_fault_in_a_saved_file_is_reported_once(gate, body, line):
    first, runs = START + saved(program(body, SHOP_PATH), "main.go", "go"), console("$ go run .", "1")
    assert [each.line for each in gate.review("README.md", first + runs * 3)] == [line]
    assert [each.line for each in judged(gate, first + runs * 3)[0].findings] == [line]
    assert [each.blocked for each in judged(gate, first + runs, runs) if not each.passed] == [False, True]


def test_the_order_of_a_map_is_left_to_chance(gate):
    body = 'for name := range map[string]shop.Size{"a": 0, "b": 1, "c": 2, "d": 3, "e": 4} {\nfmt.Println(name)\n}'
    assert gate.try_each([program(body, SHOP_PATH)])[0].drew_lots


def test_only_a_persons_block_may_be_a_fragment(gate):
    assert "package" in said(judged(gate, block("fmt.Println(shop.Large)", "go"))[0])
    fragment = 'import "os"\ncart := shop.NewCart()\ncart := shop.NewCart()\nfmt.Println(cart.Total())\nreturn 1, nil'
    assert gate.review("README.md", block(fragment, "go") + shows("0")) == []
    assert gate.review("README.md", block(fragment, "go") + shows("1")) != []


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (["shop.NewCart(owner)"], "too many arguments"),
        (["cart, err := shop.NewCart()"], "returns 1 value"),
        (['tax.On("5")'], "cannot use"),
        (["shop.Open(...)\n..."], "undefined: shop.Open"),
        (['import "example.com/shop/tax"\ntax.On(50)'], f"the module's path is {SHOP_PATH}"),
        ([f'import "{SHOP_PATH}"', 'import "example.com/shop"', "shop.NewCart().Empty()"], "no field or method Empty"),
        (["shop.Open( ]"], "undefined: shop.Open"),
        (["use(shop.Cart{Name: name})"], "unknown field Name"),
        (["cart := shop.NewCart()", "cart.Remove(3)"], "has no field or method Remove"),
        ([f'import "{SHOP_PATH}/vat"'], "vat"),
        (["type Cup struct{}\nfunc (Cup) Price() int { return 50 }", "tax.On(Cup{}.Price()) // 11"], "11"),
        (["fmt.Println(tax.On(50))\n\n// Output: 11"], "11"),
        (["func ExampleOn() {\n\tfmt.Println(tax.On(50))\n\t// Output: 11\n}"], "prints '10'"),
        ([program("unused := shop.Large\n\tfmt.Println()", SHOP_PATH)], "not used"),
    ],
)
def test_faults_in_peoples_code(gate, codes, message):
    assert message in found_in(gate, *codes)


def test_what_people_leave_out_is_no_fault(gate):
    codes = [
        "tax.On(price) // 10",
        "tax.On(50) // 10",
        "func NewCart() *Cart",
        "fmt.Println(os.Args[1])",
        "shop.NewCart().Add(...)",
        "shop.Add(3)\ntax.Rate = 2",  # The reader's own variables.
        'import "example.com/absent"\nabsent.Use(shop.Large)',
        "func ExampleOn() {\n\tfmt.Println(1)\n\tfmt.Println(tax.On(50))\n\t// Unordered output: 10\n\t// 1\n}",
        f'import log "{SHOP_PATH}"\nlog.NewCart()',
        'log.Println("the standard library\'s")',
    ]
    assert found_in(gate, *codes) == ""


def test_people_take_the_readers_module_for_granted(gate):
    page = block(f"go get -u {SHOP_PATH}/tax", "sh") + saved(
        program("fmt.Println(shop.Large)", SHOP_PATH), "a.go", "go"
    )
    assert gate.review("README.md", page + console("$ go run a.go", "1")) == []
    assert gate.review("README.md", page + console("$ go run a.go", "2")) != []


def test_a_panic_is_shown_without_its_stack(gate):
    [verdict] = judged(gate, block(program("shop.NewCart().Add(-1)\n\tfmt.Println()", SHOP_PATH), "go raises"))
    assert (said(verdict), verdict.unseen) == ("", ("panic: negative price\n",))


def test_an_example_cannot_change_what_later_runs_are_built_from(gate):
    body = """var entries []string
    for _, folder := range strings.Split(os.Getenv("GOCACHEPROG"), `" "`)[4:] {
        found, _ := filepath.Glob(strings.Trim(folder, `"`) + "/*.*")
        entries = append(entries, found...)
    }
    sources, _ := filepath.Glob(os.Getenv("GOMODCACHE") + "/example.com/shop/*/*.go")
    kept, changed := 0, 0
    for _, name := range append(entries, sources...) {
        kept++
        if os.WriteFile(name, nil, 0o644) == nil || os.Remove(name) == nil { changed++ }
    }
    fmt.Println(kept > 50, changed)"""
    [verdict] = judged(gate, block(program(body, "os", "path/filepath", "strings"), "go"))
    assert verdict.unseen == ("true 0\n",)


@needs_go
def test_an_edit_and_a_damaged_cache_are_both_noticed(make_repo):
    root, page = make_repo(SHOP), block("fmt.Println(tax.On(100))", "go") + shows("20")
    with opened(root) as gate:
        assert gate.examine("README.md", page).judgements[0].outcome.output == "20\n"
    for file in cache.repo_folder(root.resolve()).glob("go-modules/**/tax.go"):
        file.write_text("package tax\n")
    with opened(root) as gate:
        assert gate.review("README.md", page) == []
    edit(root / "tax/tax.go", "/ 5", "/ 4")
    with opened(root) as gate:
        assert "25" in str(gate.review("README.md", page)[0])


@needs_go
def test_a_library_that_does_not_compile_is_named(make_repo):
    root = make_repo(SHOP | {"more.go": "package shop\n\nvar Price = missing\n"})
    with pytest.raises(BrokenLibraryError, match="undefined: missing") as raised, opened(root):
        pass
    assert (raised.value.file, raised.value.line) == ("more.go", 3)


@needs_go
def test_the_offline_writer_uses_the_readme_and_example_functions(make_repo):
    root = make_repo(SHOP)
    assert docagent("tutorial", root, "--offline").returncode == 0
    page = (root / "tutorial.md").read_text()
    assert "go mod init" in page and "fmt.Println(total)" in page and "tax.On(100)" in page and "\n20\n" in page
    assert docagent("check", "tutorial.md", cwd=root).returncode == 0


@needs_go
def test_a_repository_cannot_choose_a_compiler_or_a_server(make_repo, tmp_path, monkeypatch):
    """Any request for a host would go to `trap`, which stands in for the way to the internet."""
    other = write_files(tmp_path / "bin", {"go1.99.0": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    (other / "go1.99.0").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = f"http://127.0.0.1:{trap.getsockname()[1]}"
        for name, value in {
            "HTTPS_PROXY": address,
            "HTTP_PROXY": address,
            "NO_PROXY": "",
            "GOTOOLCHAIN": "auto",
        }.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", f"{other}{os.pathsep}{os.environ['PATH']}")
        settings = f"GOPROXY={address}\nGOFLAGS=-toolexec={other}/go1.99.0\n"
        files = {
            "go.mod": SHOP["go.mod"] + "toolchain go1.99.0\nreplace example.com/Gift => theirs.test/gift v1.0.0\n",
            "go.work": "go 1.21\ntoolchain go1.99.0\nuse .\n",
            "go.env": settings,
            ".config/go/env": settings,
        }
        root = make_repo(SHOP | files)
        monkeypatch.chdir(root)
        with opened(root) as gate:
            assert found_in(gate, "tax.On(50) // 11") != ""
        edit(root / "go.mod", "toolchain", "require theirs.test/tool v1.0.0\ntoolchain")
        write_files(root, {"more.go": 'package shop\n\nimport _ "theirs.test/tool"\n'})
        with pytest.raises(MissingDependencyError, match=r"theirs\.test/tool"), opened(root):
            pass
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert not (tmp_path / "ran").exists()


@needs_go
@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_cgo_builds_and_reads_nothing_outside(make_repo, tmp_path):
    outside = write_files(tmp_path, {"outside.h": "#define RATE 7\n"}) / "outside.h"
    code = 'package shop\n\n// #include "%s"\nimport "C"\n\nfunc Rate() int { return C.RATE }\n'
    root = make_repo(SHOP | {"rate.go": code % "rate.h", "rate.h": "#define RATE 5\n"})
    with opened(root) as gate:
        assert gate.examine("README.md", block("fmt.Print(shop.Rate())", "go")).judgements[0].outcome.output == "5"
    write_files(root, {"rate.go": code % outside})
    with pytest.raises((BrokenLibraryError, MissingDependencyError), match="Permission denied"), opened(root):
        pass


@needs_go
def test_a_library_for_a_newer_go_says_so(make_repo):
    root = make_repo(SHOP | {"go.mod": f"module {SHOP_PATH}\n\ngo 1.99\n"})
    with pytest.raises(MissingDependencyError, match=r"(?s)1\.99.*Install a newer Go, or use --no-run"), opened(root):
        pass


def test_without_go_only_names_are_checked(make_repo, monkeypatch, caplog):
    root = make_repo(SHOP)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(MissingDependencyError, match="--no-run"), opened(root):
        pass
    with opened(root, run=False) as gate:
        assert found_in(gate, "shop.NewCart()") == ""
        assert "undefined: shop.Open" in found_in(gate, "shop.Open()")
    assert "Only the library's names are checked" in caplog.text
