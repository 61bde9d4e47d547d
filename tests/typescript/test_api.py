import json

import pytest

from docagent.errors import InputError
from docagent.languages import detect
from docagent.languages.typescript import TypeScript
from docagent.languages.typescript.api.package import package_at
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import survey
from tests.support import edit, write_files

ADD = "export function add(a: number, b: number): number { return a + b }\n"


def by_path(library):
    return {each.path: each for each in library.definitions}


@pytest.mark.parametrize(
    "fields",
    [
        {"main": "./dist/cjs/index.js", "module": "./dist/esm/index.js", "types": "./dist/esm/index.d.ts"},
        {"exports": {".": {"types": "./dist/index.d.mts", "import": "./dist/index.mjs"}, "./*": "./*"}},
        {"exports": {"import": "./build/my-lib.esm.min.js"}},
        {"exports": ["./lib/index.js"]},
        {"main": ".\\dist\\index.js"},
        {"main": "/dist/"},
        {"main": "dist/bundle.js", "source": "src/index.ts"},
        {},
    ],
)
def test_published_paths_lead_to_the_source(package, fields):
    _, language, library = package(fields, {"src/index.ts": ADD, "dist/bundle.js": "exports.stale = 1"})
    assert [(each.path, each.file) for each in library.definitions] == [("my-lib.add", "src/index.ts")]
    assert language.tags[0] == "ts"


def test_a_bundle_that_is_named_like_an_inner_module_is_still_the_whole_package(package):
    fields = {"main": "dist/es5/my-lib.js", "module": "dist/esm/index.js", "types": "dist/esm/index.d.ts"}
    _, _, library = package(fields, {"src/index.ts": ADD, "src/my-lib.ts": "export const inner = 1"})
    assert list(by_path(library)) == ["my-lib.add"]


def test_reexports_are_followed_and_the_rest_is_private(package):
    files = {
        "tsconfig.json": '{ // comment\n"compilerOptions": {"paths": {"@/*": ["./src/*"],},},}',
        "src/index.ts": """
            export * from "./math.js"
            export { default as Box, type Size as BoxSize } from "@/box"
            export * as text from "./text"
            import { helper } from "./inner"
            export { helper as assist }
        """,
        "src/math.ts": ADD + 'export * from "./index"\n/** @internal */\nexport const secret = 1\nexport const _x = 1',
        "src/box/index.ts": "export default class Crate {}\nexport type Size = number",
        "src/text.ts": "export const shout = (words: string) => words",
        "src/inner.ts": "export function helper() {}\nexport function unlisted() {}",
    }
    *_, library = package({"main": "dist/index.js"}, files)
    names = {"add", "Box", "BoxSize", "text", "text.shout", "assist"}
    assert set(by_path(library)) == {f"my-lib.{name}" for name in names}
    assert by_path(library)["my-lib.assist"].signature == "function assist()"
    assert library.imports["src/math.ts"] == ("src/index.ts",)


def test_subpaths_and_default_exports_of_a_scoped_package(package):
    exports = {".": "./dist/index.js", "./extra": "./dist/extra.js", "./locale/*": "./dist/locale/*.js"}
    files = {
        "src/index.ts": "export default (words: string) => words\nexport { add } from './extra'",
        "src/extra.ts": ADD,
        "src/locale/ja.ts": "export const days = 7",
    }
    repo, _, library = package({"name": "@acme/to-slug", "exports": exports}, files)
    found = by_path(library)
    assert found["@acme/to-slug.toSlug"].signature == "export default function toSlug(words: string)"
    assert found["@acme/to-slug.add"].aliases == ("@acme/to-slug/extra.add",)
    surveyed, days = survey(repo, Options(repo.root)), found["@acme/to-slug/locale/ja.days"]
    assert surveyed.resolve("days") == surveyed.resolve(days.path) == [days]


def test_classes_and_interfaces_have_their_public_members(package):
    source = """
        class Hidden { inherited(): void {} }
        /**
         * Keeps things.
         */
        export class Store<T> extends Hidden {
          constructor(readonly size: number, private key: string) { super() }
          /** Finds one. */
          get(id: string): T;
          get(id: number): T;
          get(id: unknown) { return this.#load() }
          static async open() {}
          private close() {}
          #load() {}
        }
        export interface Options { limit?: number; onFull: (size: number) => void }
        export class Cache extends Store<string> {}
    """
    repo, _, library = package({}, {"index.ts": source})
    found = by_path(library)
    store = found["my-lib.Store"]
    assert {each.name for each in library.definitions if each.owner == store.path} == {
        "inherited",
        "size",
        "get",
        "open",
    }
    assert (store.doc, store.start) == ("Keeps things.", 3)
    assert "constructor(readonly size: number, private key: string)" in store.signature
    assert found["my-lib.Store.get"][2:8] == ("method", "index.ts", 8, 11, "get(id: string): T", "Finds one.")
    assert found["my-lib.Options.onFull"].kind == "method"
    assert survey(repo, Options(repo.root)).resolve("Cache.get") == [found["my-lib.Store.get"]]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("const add = require('./add')\nmodule.exports = { add, sub(a, b) {}, ...require('./more') }", "add sub mul"),
        ("exports.add = require('./add')\nmodule.exports.one = 1", "add one"),
        ("module.exports = require('./more')", "mul"),
        ("function Pot() {}\nPot.prototype.boil = function () {}\nmodule.exports = Pot", "Pot Pot.boil"),
        ("(function () { function tick() {}\nif (typeof module) { module.exports = tick } })()", "tick"),
        ("class Day { format() {} }\nmodule.exports = function day() { return new Day() }", "day day.format"),
    ],
)
def test_commonjs_exports(package, source, names):
    files = {"main.js": source, "add.js": "module.exports = (a, b) => a + b", "more.js": "exports.mul = () => 0"}
    _, language, library = package({"main": "main.js"}, files)
    assert set(by_path(library)) == {f"my-lib.{name}" for name in names.split()}
    assert language.tags[0] == "js"


def test_a_declaration_file_gives_the_types_and_the_source_gives_the_lines(package):
    files = {
        "index.js": "\n\nexport default function limit(n) {}",
        "index.d.ts": "/** Limits. */\nexport default function limit(n: number): void;\nexport type Mode = 'a';",
    }
    found = by_path(package({"exports": "./index.js"}, files)[2])
    limit = found["my-lib.limit"]
    assert (limit.file, limit.start, limit.doc) == ("index.js", 3, "Limits.")
    assert limit.signature == "export default function limit(n: number): void"
    assert found["my-lib.Mode"].file == "index.d.ts"


def test_a_formatter_changes_no_signature_and_an_edit_does(package):
    repo, language, library = package({}, {"index.ts": ADD})
    for old, new, is_same in [
        ("a: number, b: number", "\n  a: number, // first\n  b: number,\n", True),
        ("b:", "c:", False),
    ]:
        edit(repo.root / "index.ts", old, new)
        [add] = language.library(Repo(repo.root), library.manifest).definitions
        assert (add.signature == library.definitions[0].signature) is is_same


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tmp_path, encoding):
    files = {"package.json": '{\n"name": "my-lib"\n}', "index.ts": f"/**\n * Adds, à la carte.\n */\n{ADD}"}
    repo = Repo(
        write_files(tmp_path, {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    )
    language, manifest = detect(repo)
    assert [each.doc for each in language.library(repo, manifest).definitions] == ["Adds, à la carte."]


@pytest.mark.parametrize("text", ['{"name": ', "[]"])
def test_a_broken_package_json_is_named(tmp_path, text):
    with pytest.raises(InputError, match=r"package\.json"):
        detect(Repo(write_files(tmp_path, {"package.json": text, "index.ts": ADD})))


def test_fields_of_the_wrong_type_are_ignored(package):
    fields = dict.fromkeys(("version", "bin", "exports", "dependencies", "engines", "repository", "workspaces"), 7)
    assert set(by_path(package(fields, {"index.ts": ADD})[2])) == {"my-lib.add"}


def test_manifest_facts(package):
    fields = {"private": True, "repository": "git@example.com:acme/lib.git", "engines": {"node": "^22.3 || >=24"}}
    manifest = package(fields | {"bin": "dist/cli.js"}, {"src/index.ts": ADD, "src/cli.ts": ""})[2].manifest
    assert manifest.install == "npm install ./path/to/my-lib"
    assert manifest.runtime.startswith("Node.js 22 or newer")
    assert manifest.links == {"Repository": "https://example.com/acme/lib"}
    assert manifest.commands == {"my-lib": "src/cli.ts"}


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": '{"private": true, "workspaces": ["packages/*", "!packages/old"]}'},
        {"package.json": '{"private": true, "workspaces": {"packages": ["./packages/*/", "!packages/old"]}}'},
        {"package.json": '{"private": true}', "pnpm-workspace.yaml": "packages: ['packages/**', '!**/old']"},
    ],
)
def test_a_workspace_root_lists_its_published_packages(tmp_path, root):
    members = {"core": {}, "ui": {}, "old": {}, "bench": {"private": True}}
    files = {f"packages/{name}/package.json": json.dumps({"name": name} | more) for name, more in members.items()}
    write_files(tmp_path, root | files | {"packages/core/index.ts": ADD})
    with pytest.raises(InputError, match=r"holds: packages/core, packages/ui\."):
        detect(Repo(tmp_path))
    assert detect(Repo(tmp_path / "packages/core"))[1].name == "core"


def test_names_used_follow_imports_and_skip_comments():
    code = """
        import lib, { Store as Shop, type Options } from "my-lib"
        const { add } = require("../src")
        // unused()
        new Shop<string>("nor(this)").open().close()
        lib.reset(add(1)); cart.total()
    """
    used = TypeScript().names_used(code)
    assert {
        "my-lib.Store().open().close()",
        "my-lib.Options",
        "my-lib.default.reset()",
        "add()",
        "cart.total()",
    } <= used
    assert not {"unused()", "nor()", "Shop()", "require()"} & used


def test_each_innermost_test_is_one_usage():
    text = "test('outer', (t) => {\n  t.test('a', () => {\n    f()\n  })\n})\nit('b', async function () {})\n"
    assert TypeScript().usages(text) == [range(2, 5), range(6, 7)]


def test_internal_members_are_not_public_however_they_are_marked(package):
    code = """
        export class Till {
          constructor() {
            /** @internal */
            this.wires = []
            this.coins = 0
          }
          /** Runs it. @internal */
          wire() {}
          "~run"() {}
          pay() {}
        }
        /** @private */
        Till.prototype.reset = function () {}
        export namespace Till { export const _count = 1 }
    """
    _, _, library = package({}, {"src/index.ts": code})
    assert {each.name for each in library.definitions} == {"Till", "coins", "pay"}
    assert library.internal == {"wires", "wire", "reset"}


def test_source_is_found_where_only_a_build_makes_the_published_file(package):
    exports = {".": {"development": "./dev/index.js", "default": "./index.js"}, "./dom": "./dist/my-lib.dom.mjs"}
    repo, _, _ = package({"exports": exports}, {"dev/index.js": "export let a", "src/dom.ts": "export let b"})
    entries = [(each.source, each.published) for each in package_at(repo).entries]
    assert entries == [("dev/index.js", False), ("src/dom.ts", False)]
