"""Libraries that load only as their own build, or their README, has them load, and examples that never end."""

import json
import shutil

import pytest

from docagent import sandbox
from docagent.check.links import LinkCheck
from docagent.check.report import check_pages
from docagent.page.document import Mention
from docagent.settings import load_options
from docagent.survey import survey
from tests.check.pages import block
from tests.check.test_evidence import long_ago
from tests.support import write_files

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


def test_a_folder_of_built_declarations_is_not_the_sources_folder_of_types(make_repo):
    files = {"src/index.ts": ADD, "src/types/index.ts": "export const other = 1", "README.md": USE}
    declarations = dict.fromkeys(("types", "typings"), "dist/types/index.d.ts")
    assert checked(make_repo, files, main="dist/sums.umd.js", **declarations) == [("README.md", 4)]


def test_data_that_an_unbuilt_package_exports(make_repo):
    readme = block('import ten from "sums/ten" with { type: "json" }\nString(ten) // "11"', "js")
    exports = {".": "./dist/index.js", "./ten": {"default": "./ten.json"}}
    files = {"src/index.ts": ADD, "ten.json": "10", "README.md": readme}
    assert checked(make_repo, files, exports=exports) == [("README.md", 3)]


@pytest.mark.parametrize("wanted", ["catalog:", "catalog:old"])
def test_a_version_from_pnpms_catalog(make_repo, wanted):
    catalog = "catalog: {ms: ^0.7}" if wanted == "catalog:" else "catalog: {ms: ^2}\ncatalogs: {old: {ms: ^0.7}}"
    readme = USE + block('require("ms/package.json").version.slice(0, 3) // "0.7"', "js")
    files = {"pnpm-workspace.yaml": catalog, "src/index.ts": ADD, "README.md": readme}
    assert checked(make_repo, files, dependencies={"ms": wanted}) == [("README.md", 4)]


@pytest.mark.parametrize(
    "code", ["export const later = () => Promise.someday()", "export const later = Promise.someday()"]
)
@pytest.mark.parametrize(("node", "findings"), [(">=18", 1), (">=999", 0)])
def test_a_library_is_not_blamed_for_a_node_older_than_it_asks_for(make_repo, caplog, code, node, findings):
    manifest = json.dumps({"name": "sums", "main": "index.js", "engines": {"node": node}})
    readme = block('import { later } from "sums"\nlater()', "js")
    report = check_pages(load_options(make_repo({"package.json": manifest, "src/index.ts": code, "README.md": readme})))
    assert len(report.findings) == findings
    assert ("sums needs Node.js 999 or newer" in caplog.text) == (not findings)


def test_long_standing_faults_in_a_package_that_is_named_like_a_file(tmp_path):
    start = 'import add from "sums.js"\n'
    pages = {
        f"docs/{name}.md": block(start + code, "js")
        for name, code in {"value": "add(1, 2) // 4", "many": "add(1, 2, 3)", "few": "add(1)"}.items()
    }
    files = {"package.json": json.dumps({"name": "sums.js", "main": "index.js"}), "src/index.ts": ADD}
    report = check_pages(load_options(long_ago(write_files(tmp_path, files | pages))))
    assert [each.file for each in report.findings] == ["docs/many.md", "docs/value.md"]


def test_a_fragment_gets_the_name_under_which_the_readme_imports_the_library(make_repo):
    files = {"src/index.ts": ADD, "README.md": block('import * as s from "sums"', "js")}
    assert checked(make_repo, files | {"docs/a.md": block("String(s.zero) // '1'", "js")}) == [("docs/a.md", 2)]


@pytest.mark.parametrize("own", [{"packages/jars/tsconfig.json": '{"extends": "../../tsconfig"} // Nx'}, {}])
def test_class_fields_follow_a_tsconfig_above_the_package(make_repo, own):
    files = {
        "tsconfig.json": json.dumps({"extends": ["./tsconfig.json", "./base.json", "../outside.json"]}),
        "base.json": json.dumps({"compilerOptions": {"target": "ES2020"}}),
        "packages/jars/package.json": json.dumps({"name": "jars"}),
        "packages/jars/src/index.ts": "export class Jar { size = this.of.size; constructor(private of: any) {} }",
        "packages/jars/README.md": block('import { Jar } from "jars"\nnew Jar({ size: 2 }).size // 2', "js"),
    }
    report = check_pages(load_options(make_repo(files | own) / "packages/jars"))
    assert (report.ran, report.findings, report.unchecked) == (1, [], [])


def test_examples_get_the_decorators_that_the_library_is_written_for(make_repo):
    files = {
        "tsconfig.json": json.dumps({"compilerOptions": {"experimentalDecorators": True}}),
        "src/index.ts": "export function two(owner: any, key: string, member: any) { member.value = () => 2 }",
        "README.md": block('import { two } from "sums"\nclass A { @two n() { return 1 } }\nnew A().n() // 2', "ts"),
    }
    assert checked(make_repo, files) == []


def test_a_misspelling_that_the_type_checker_names_is_direct_evidence(tmp_path):
    source = 'export { fill } from "@jars/core"'
    core = "export function fill(options: { allowsSpill?: boolean }) {}"
    keys = {"slip": "allowSpill", "sketch": "yourOption"}
    files = {
        "package.json": json.dumps({"name": "jars", "dependencies": {"@jars/core": "*"}}),
        "core/package.json": json.dumps({"name": "@jars/core"}),
        "src/index.ts": source,
        "core/src/index.ts": core,
    }
    for name, key in keys.items():
        files[f"docs/{name}.md"] = block(f'import {{ fill }} from "jars"\nfill({{ {key}: true }})', "ts")
    report = check_pages(load_options(long_ago(write_files(tmp_path, files))))
    assert [each.file for each in report.findings] == ["docs/slip.md"]


def test_a_repository_given_in_short_may_be_linked(make_repo):
    manifest = json.dumps({"name": "sums", "main": "index.js", "repository": "ana/sums"})
    root = make_repo({"package.json": manifest, "index.js": "export const zero = 0\n"})
    links = [Mention(f"https://github.com/ana/{name}#usage", line) for line, name in enumerate(["sums", "other"])]
    options = load_options(root)
    repo = options.open_repo()
    findings, _ = LinkCheck(repo, survey(repo, options), "tutorial.md").check(links, (), is_persons=False)
    assert [finding.line for finding in findings] == [1]
