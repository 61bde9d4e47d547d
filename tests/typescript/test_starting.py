"""Libraries that load only as their own build, or their README, has them load, and examples that never end."""

import json
import shutil

import pytest

from docagent import sandbox
from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.check.pages import block

pytestmark = pytest.mark.skipif(not shutil.which("npm") or not sandbox.available(), reason="needs Node and a sandbox")

ADD = "export default function add(a: number, b: number) { return a + b }\nexport const zero = 0\n"
USE = block('import add, { zero } from "sums"\nadd(1, zero) // 1\nadd(1, 2) // 4', "js")


def installed(name, code):
    return {f"node_modules/{name}/package.json": json.dumps({"name": name}), f"node_modules/{name}/index.js": code}


def checked(make_repo, files, **fields):
    manifest = {
        "package.json": json.dumps({"name": "sums", "main": "index.js", **fields}),
        ".gitignore": "node_modules",
    }
    report = check_pages(load_options(make_repo(manifest | files)))
    assert report.ran == len(report.examples)
    return [(each.file, each.line) for each in report.findings]


def test_an_entry_that_wraps_what_the_build_makes(make_repo):
    wrapper = 'const lib = require("./lib")\nmodule.exports = Object.assign(lib.default, lib)'
    readme = USE + block('require("sums")(2, 2) // 4', "js")
    assert checked(make_repo, {"index.js": wrapper, "src/index.ts": ADD, "README.md": readme}) == [("README.md", 4)]


def test_commonjs_dependencies_are_imported_as_a_compiler_has_it(make_repo):
    hidden = installed("hidden", 'Object.defineProperty(module.exports, "o" + "ne", { value: () => 1 })')
    compiled = installed("compiled", "exports.__esModule = true; exports.default = () => 2")
    source = f'import {{ one }} from "hidden"\nimport two from "compiled"\none() + two()\n{ADD}'
    files = hidden | compiled | {"src/index.ts": source, "README.md": USE}
    assert checked(make_repo, files, dependencies={"hidden": "1", "compiled": "1"}) == [("README.md", 4)]


def test_a_polyfill_that_the_readme_asks_for_is_loaded_first(make_repo):
    source = f'if (!globalThis.filled) throw new Error("import a polyfill")\n{ADD}'
    files = installed("fill", "globalThis.filled = true") | {"src/index.ts": source}
    readme = USE + block('import "fill"', "js")
    assert checked(make_repo, files | {"README.md": readme}, devDependencies={"fill": "1"}) == [("README.md", 4)]


def test_the_timers_of_a_stopped_example_do_not_hold_up_the_next(make_repo):
    retrying = "function retry() { setTimeout(retry, 500); console.log('x'.repeat(2e6)) }\nretry()"
    manifest = {"package.json": json.dumps({"name": "sums", "main": "index.js"}), "src/index.ts": ADD}
    report = check_pages(load_options(make_repo(manifest | {"README.md": block(retrying, "js") + USE})))
    assert [each.state for each in report.examples] == ["stopped", "ran"]
    assert [each.line for each in report.findings] == [9]
