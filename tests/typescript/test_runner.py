"""Real Node in the real sandbox. What every language must do is in tests/conformance."""

import json
import re
import shutil
import socket

import pytest

from docagent import sandbox
from docagent.check import Gate
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.facts import NO_VALUE
from docagent.languages.typescript import TypeScript, npm
from docagent.settings import Options
from docagent.survey import survey
from tests.check.pages import block, said
from tests.support import commit_all, docagent, write_files

pytestmark = pytest.mark.skipif(not shutil.which("npm") or not sandbox.available(), reason="needs Node and a sandbox")

USE = 'import { Recipe, convert, shoppingList } from "recipe-scale"\n'
SYNTAX = TypeScript().syntax


def open_gate(root, **settings):
    options = Options(root, **settings)
    repo = options.open_repo()
    return Gate(repo, survey(repo, options), options)


@pytest.fixture(scope="module")
def gate(recipe_scale):
    with open_gate(recipe_scale) as opened:
        yield opened


def ts(code):
    return block(code, "ts")


def saved(name, code):
    return f"Save this as `{name}`:\n\n" + block(code, f"{name.rpartition('.')[2]} file={name}")


def console(*lines):
    return block("\n".join(lines), "console")


def judge(gate, *pieces):
    [verdict] = gate.judge(["".join(pieces)], once=True)
    return verdict


def printed(gate, *pieces):
    verdict = judge(gate, *pieces)
    assert (said(verdict), verdict.not_run) == ("", 0)
    return list(verdict.unseen)


def review(gate, *pieces):
    return [finding.message for finding in gate.review("README.md", "".join(pieces))]


def test_statements_tell_what_they_take_and_give():
    code = 'import * as v from "v" // Why.\ntype A = v.InferOutput<typeof s>\nconsole.log(cart.add(1).total)\nf(...)'
    first, alias, call, sketch = SYNTAX.statements(code)
    assert (first.source, first.imports[0].path, first.defines) == ('import * as v from "v"', "v", {"v"})
    assert (alias.uses, call.uses, call.changes, call.prints) == ({"v", "s"}, {"cart"}, {"cart"}, (3,))
    assert {use.parts for use in call.mentions} == {("console", "log"), ("cart", "add"), ("", "total")}
    assert sketch.is_elided and not sketch.is_readable
    assert [(each.text, each.alone) for each in SYNTAX.comments("a('// no') // one\n/* two */")] == [
        ("one", False),
        ("two", True),
    ]


def test_literals_are_read_however_they_are_spelt():
    assert SYNTAX.value("{ a: [ -1.5, 'it\\'s', null ], 'b c': 2n }") == {"a": [-1.5, "it's", None], "b c": 2}
    assert SYNTAX.value('"\\u{1F600}"') == SYNTAX.value("`\\ud83d\\ude00`")
    assert SYNTAX.value("undefined") != SYNTAX.value("null")
    assert [SYNTAX.value(text) for text in ("", "a total", "[1, ...]", "{ a }", "`${a}`", "1) + (2")] == [NO_VALUE] * 6


def test_blocks_share_their_names_in_page_order(gate):
    assert printed(
        gate,
        ts(USE + "interface Tally { n: number }\nlet count = convert(1, 'g', 'g')\nconst show = () => count"),
        ts("count += await Promise.resolve(1)\nconst tally: Tally = { n: show() }\nconsole.log(tally)"),
        ts("const grams = convert(1, 'kg', 'g')\nsetTimeout(() => console.error(grams, new Error('shown')), 5)"),
        ts("import fs from 'node:fs'\nconsole.log(fs.readdirSync('.'), process.cwd(), process.memoryUsage().rss > 0)"),
    ) == ["{ n: 2 }\n", "1000 Error: shown\n", "[] /path/to/project true\n"]


def test_a_file_that_is_saved_again_is_loaded_again(gate):
    size = USE + "export const size: number = convert(%d, 'l', 'ml')"
    show = block("import { size } from './src/size'\nconsole.log(size)", "ts")
    pieces = saved("src/size.ts", size % 1), show, saved("src/size.ts", size % 2), ts("console.log(size)")
    assert printed(gate, *pieces) == ["1000\n", "2000\n"]


def test_a_readers_project_works_as_it_would_for_them(gate):
    main = saved("main.ts", USE + "console.log(await convert(2, 'l', 'ml'))")
    assert "await" in said(judge(gate, main, console("$ npx tsx main.ts")))  # Without "type", it is CommonJS.
    setup = "npm init -y\nnpm install recipe-scale\nnpm install -D tsx typescript\n"
    setup += "npm pkg set type=module scripts.start='tsx main.ts'"
    commands = console("$ npm start --silent", '$ npx recipe-scale 3 "400 g flour"', "$ npx tsc --noEmit main.ts")
    verdict = judge(gate, block(setup, "sh"), main, commands)
    assert said(verdict) == "" and "--silent\n2000\n" in verdict.text and '"\n1.2 kg flour\n' in verdict.text
    wrong = saved("wrong.ts", USE + "convert('1', 'l', 'ml')") + console("$ npx tsc --noEmit wrong.ts")
    assert "TS2345" in said(judge(gate, wrong))


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ('import { Recipe, Meal } from "recipe-scale"\nconsole.log(Recipe.name)', 1, "Meal"),
        ('import { convert } from "recipe-scale/units"\nconvert(1, "g", "kg")', 1, "recipe-scale/units|./units"),
        (USE + 'new Recipe("a", 1).scale(2)', 2, "scale"),
        (USE + 'const never = () => new Recipe("a", 1).serves', 2, "serves"),
        (USE + "shoppingList([], { larder: [] })", 2, "larder"),
        (USE + 'convert(1, "g", "kg", 2)', 2, "Expected 3 arguments"),
        (USE + '\nconvert(1, "kg", "g") //=> 100', 3, "1000"),
        (USE + '\nconst grams = convert(1, "kg", "g") //=> 100', 3, "1000"),
        (USE + "const x: any = {}\nawait (async () => x.go())().catch((error) => error)", 3, "x.go is not a function"),
        (USE + "const = 1", 2, "SyntaxError"),
        (USE + "await new Promise(() => {})", 1, "never finishes"),
        (USE + "Recipe.prototype.add = function () { return this }", 2, "patches the library"),
        (USE + 'try { convert(1, "g", "l") } catch {}', 2, "swallows"),
        ("function convert() { return 1 }\nconsole.log(convert())", 1, "its own `convert`"),
        (USE + "const later = () =>\n(Recipe as any).merge()", 3, "merge"),
        (USE + "const later = (recipe: Recipe) =>\n// @ts-expect-error\nrecipe.merge()", 4, "merge"),
        (USE + "const later = () => import('recipe-scale-extras')", 2, "recipe-scale-extras"),
        (USE + 'await fetch("http://recipes.invalid")\nconvert("1", "g", "kg")', 3, "not assignable"),
    ],
)
def test_faults_are_found_on_their_line(gate, code, line, message):
    first = judge(gate, ts(code)).findings[0]
    assert first.line == line + 1 and re.search(message, str(first))


def test_right_code_that_looks_wrong_passes(gate):
    assert printed(
        gate,
        ts(USE + 'console.log(convert("1", "kg", "g")) // 1000'),
        ts("const none: any = shoppingList([])[0]\ntry { none.name } catch (error) { console.log(error.name) }"),
        ts("console.log('in grams:', convert(1, 'kg', 'g')) // Output: in grams: 1000\nprocess.exit(0)"),
    ) == ["1000\n", "TypeError\n", "in grams: 1000\n"]


def test_random_numbers_follow_the_seed_and_durations_vary(gate):
    ids = saved("id.mjs", USE + "console.log(convert(1, 'g', 'g'), crypto.randomUUID())")
    twice = console("$ node id.mjs") * 2
    first, second = printed(gate, ids, twice)
    assert first != second and printed(gate, ids, twice, block("cd .", "sh")) == [first, second]
    timed = ts(USE + "const start = Date.now()\nconvert(1, 'g', 'g')\nconsole.log(Date.now() - start, 'ms')")
    assert "differ" in gate.judge([timed])[0].text


def test_the_run_tells_which_functions_each_step_called(gate):
    scale = 'console.log(new Recipe("a", 1).scaleTo(2).servings)'
    steps = [
        ts(USE + scale),
        ts(scale),
        saved("a.mjs", USE + scale) + console("$ node a.mjs"),
        ts("convert(1, 'g', 'g')"),
    ]
    *scaling, other = gate.judge(steps, once=True)
    assert [each.called for each in scaling] == [{"recipe-scale.Recipe", "recipe-scale.Recipe.scaleTo"}] * 3
    assert other.called == {"recipe-scale.convert"}


def test_a_block_goes_on_serving(gate):
    serve = "http.createServer((_, response) => response.end(String(convert(%d, 'kg', 'g')))).listen(8123)"
    call = ts("console.log(await (await fetch('http://localhost:8123')).text())")
    first = ts(USE + "import http from 'node:http'\n" + serve % 1)
    pieces = first, call, ts(serve % 2), console("$ curl localhost:8123")
    assert printed(gate, *pieces) == ["1000\n", "2000\n"]


HONO = """import { serve } from "@hono/node-server"
import { Hono } from "hono"
const app = new Hono()
app.get("/grams/:kg", (c) => c.json({ grams: convert(Number(c.req.param("kg")), "kg", "g") }))
app.get("/down", (c) => c.text("down", 500))
app.get("/slip", (c) => c.json(JSON.parse("null").grams))
serve({ fetch: app.fetch, port: 3000 }, () => console.log("Ready"))
"""
EXPRESS = """import express from "express"
const app = express()
app.get("/grams/:kg", (request, response) => response.json({ grams: convert(Number(request.params.kg), "kg", "g") }))
app.get("/down", (request, response) => response.status(500).send("down"))
app.get("/slip", (request, response) => response.json(JSON.parse("null").grams))
app.listen(3000, () => console.log("Ready"))
"""


@pytest.mark.parametrize(
    ("packages", "name", "code", "command"),
    [
        ("hono@4 @hono/node-server@1", "app.mts", HONO, "npx tsx watch app.mts"),
        ("express@5", "app.mjs", EXPRESS, "node --watch app.mjs"),
    ],
    ids=["hono", "express"],
)
def test_a_web_framework_is_served_called_and_edited(gate, packages, name, code, command):
    start = block(f"npm install recipe-scale {packages}", "sh") + saved(name, USE + code) + console(f"$ {command}")
    edit = saved(name, USE + code.replace("{ grams:", "{ g:"))
    steps = [
        start + console("$ curl localhost:3000/grams/2", '{"grams":2000}'),
        edit + console("$ curl localhost:3000/grams/2", '{"g":2000}'),
        ts("console.log((await fetch('http://localhost:3000/down')).ok)"),
        console("$ curl localhost:3000/slip"),
    ]
    started, edited, down, slip = gate.judge(steps, once=True)
    assert (said(started), said(edited), started.not_run + edited.not_run) == ("", "", 0)
    assert "500" in said(down) and "Cannot read properties of null" in said(slip)


def test_peoples_fragments_fail_only_for_what_is_wrong(gate):
    codes = [
        "function convert(amount: number, from: Unit, to: Unit): number",
        'convert(2, "kg", "g") // 2000',
        'const { Recipe } = require("recipe-scale")\nconsole.log(new Recipe("a", 1).title) // "a"',
        'import express from "express"\nexpress().get("/", () => shoppingList(yours))',
        'convert(1, "g", "l") // throws',
        "shoppingList(/* your recipes */)",
        "new Recipe(process.env.TITLE, Number(process.env.SERVINGS))",
        'import { Meal } from "recipe-scale"\nshoppingList([ ... ])',
    ]
    [message] = review(gate, *map(ts, codes))
    assert "Meal" in message


def test_what_a_failed_fragment_made_before_it_failed_is_still_checked(gate):
    first = ts('const grams = convert(2, "kg", "g")\nsaveAll()')
    assert len(review(gate, first, ts("grams //=> 200"))) == 1


def test_a_session_shows_its_values(gate):
    session = '> const grams = convert(2, "kg", "g")\nundefined\n> [grams,\n... "g"]\n[ %d, \'g\' ]'
    assert review(gate, block(session % 2000, "js")) == []
    assert len(review(gate, block(session % 200, "js"))) == 1


def test_no_run_checks_types_and_runs_nothing(recipe_scale):
    with open_gate(recipe_scale, run=False) as checker:
        verdict = judge(checker, ts(USE + 'console.log(new Recipe("a", 1).cook())'))
    assert "cook" in said(verdict) and verdict.ran == 0


def test_untyped_commonjs_with_a_dependency_of_the_projects_own(tmp_path):
    files = {
        "package.json": json.dumps({"name": "tally", "devDependencies": {"tally-base": "1"}}),
        ".gitignore": "node_modules",
        "node_modules/tally-base/package.json": "{}",
        "node_modules/tally-base/index.js": "module.exports = 40",
        "index.js": """
            exports.sum = function () { return require("tally-base") + arguments[0] }
            exports.mean = function (values) { return valeus.length }
            exports["la" + "te"] = 1
        """,
    }
    use = 'import tally, { sum } from "tally"\n'
    with open_gate(write_files(tmp_path, files)) as gate:
        assert printed(gate, block(use + "console.log(sum(2), tally.late)", "js")) == ["42 1\n"]
        assert "product" in said(judge(gate, block(use + "tally.product(2)", "js")))
        assert "index.js:3" in review(gate, block("tally.mean([1])", "js"))[0]
        own = block("npm install tally", "sh") + block(use + 'import base from "tally-base"\nsum(base)', "js")
        assert "do not give a reader `tally-base`" in said(judge(gate, own))


def test_a_commonjs_library_may_import_a_packages_file_without_its_ending(tmp_path):
    files = {
        "package.json": json.dumps({"name": "tally", "main": "lib/index.js", "dependencies": {"tally-base": "1"}}),
        ".gitignore": "node_modules",
        "node_modules/tally-base/package.json": "{}",
        "node_modules/tally-base/lib/start.js": "exports.start = 40",
        "src/index.ts": 'import { start } from "tally-base/lib/start"\nexport const sum = (n: number) => start + n',
    }
    with open_gate(write_files(tmp_path, files)) as gate:
        assert printed(gate, block('import { sum } from "tally"\nconsole.log(sum(2))', "js")) == ["42\n"]


def test_a_committed_manifest_that_git_ignores_still_names_the_package(tmp_path):
    fields = {"name": "tally", "type": "module", "exports": "./main.js"}
    root = commit_all(write_files(tmp_path, {"package.json": json.dumps(fields), "main.js": "export const one = 1"}))
    write_files(root, {".gitignore": "package.json"})
    with open_gate(root) as gate:
        assert printed(gate, block('import { one } from "tally"\nconsole.log(one)', "js")) == ["1\n"]


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        (
            'import pad from "not-downloaded"\nexport const x = pad',
            MissingDependencyError,
            "not-downloaded.*--no-install",
        ),
        ('import pad from "not-declared"\nexport const x = pad', BrokenLibraryError, "not-declared"),
        ('export { x } from "./generated"', BrokenLibraryError, r'Could not resolve "\./generated" in index\.ts:1'),
        ("export {}\nthrow new Error('no licence')", BrokenLibraryError, r"Error: no licence \(index\.ts:2\)"),
    ],
)
@pytest.mark.usefixtures("gate")
def test_only_a_missing_outside_package_excuses_a_library(tmp_path, source, kind, message):
    fields = {"name": "lib", "devDependencies": {"not-downloaded": "1"}}
    root = write_files(tmp_path, {"package.json": json.dumps(fields), "index.ts": source})
    with pytest.raises(kind, match=message), open_gate(root, install=False):
        pass


@pytest.mark.parametrize(("script", "message"), [("echo v18.19.0 /bin/node", "20.6 or newer"), ("", "not on PATH")])
def test_a_missing_or_old_node_is_a_setup_error(recipe_scale, tmp_path, monkeypatch, script, message):
    if script:
        write_files(tmp_path, {"node": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "node").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=message):
        npm.node(recipe_scale)


def test_downloads_ignore_the_repositorys_npm_settings(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        registry = f"registry=http://127.0.0.1:{server.getsockname()[1]}/\nfetch-timeout=500\nfetch-retries=0"
        monkeypatch.chdir(write_files(tmp_path, {"package.json": "{}", ".npmrc": registry}))
        assert (npm.downloaded({"ms": "2.1.3"}, tmp_path, may_install=True) / "ms/index.js").is_file()
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "declared", ["github:a/b", "a/b", "file:../x", "..", "x.tgz", "https://example.com/x", "npm:y@1"]
)
def test_only_registry_versions_are_downloaded(declared):
    assert npm.registry_range(declared) is None
    assert npm.registry_range(">=1.2 <3 || ^4.0.0-rc.1")


def test_the_offline_writer_gives_a_page_that_passes_check(recipe_scale):
    written = docagent("tutorial", "--offline", recipe_scale)
    assert written.returncode == 0, written.stderr
    page = (recipe_scale / "tutorial.md").read_text(encoding="utf-8")
    assert page.count("```text") >= 4
    assert "- 1.2 l milk" in page
    assert docagent("check", "tutorial.md", "README.md", cwd=recipe_scale).returncode == 0


def test_nodes_test_runner_runs_a_readers_tests(gate):
    code = USE + 'import assert from "node:assert"\nimport { test } from "node:test"\n'
    code += 'test("converts", () => assert.equal(convert(1, "kg", "g"), 1000))'
    command = console("$ npx tsx --test units.test.ts > /dev/null")
    assert said(judge(gate, saved("units.test.ts", code), command)) == ""
    assert said(judge(gate, saved("units.test.ts", code.replace("1000", "999")), command)) != ""


@pytest.mark.usefixtures("gate")
def test_a_reader_with_nodenext_gets_the_librarys_types_and_the_latest_of_what_they_install(tmp_path):
    files = {
        "package.json": json.dumps({"name": "lib", "type": "module", "devDependencies": {"is-number": "^2"}}),
        "src/index.ts": 'export { each } from "./lists"',
        "src/lists/index.ts": "export const each = (visit: (item: number) => void) => visit(1)",
    }
    code = 'import { each } from "lib"\neach((item) => item)'
    check = console("$ npx tsc --noEmit --strict --module nodenext app.mts")
    version = console("$ npm install lib is-number", "$ node -p \"require('is-number/package.json').version > '3'\"")
    with open_gate(write_files(tmp_path, files)) as gate:
        assert said(judge(gate, saved("app.mts", code), check)) == ""
        assert printed(gate, version) == ["true\n"]


def test_npm_link_gives_the_reader_their_own_command(gate):
    manifest = saved("package.json", json.dumps({"name": "grams", "version": "1.0.0", "bin": {"grams": "cli.mjs"}}))
    program = saved("cli.mjs", f'#!/usr/bin/env node\n{USE}console.log(convert(1, "kg", "g"))')
    assert printed(gate, manifest, program, console("$ npm link --silent", "$ grams")) == ["1000\n"]


@pytest.mark.parametrize("commands", [{"grams": "cli.mjs"}, "./cli.mjs"])
def test_npx_finds_the_readers_own_command(gate, commands):
    manifest = saved("package.json", json.dumps({"name": "@me/grams", "version": "1.0.0", "bin": commands}))
    program = saved("cli.mjs", f'#!/usr/bin/env node\n{USE}console.log(convert(+process.argv[2], "kg", "g"))')
    assert printed(gate, manifest, program, console("$ npx grams 1", "$ npx . 2")) == ["1000\n", "2000\n"]


def test_only_typescript_is_held_to_null_checks(gate):
    code = USE + "const kilos = new Map([['flour', 1]]).get('flour')\nexport const grams = convert(kilos, 'kg', 'g')"
    assert said(judge(gate, saved("grams.js", code))) == ""
    assert "undefined" in said(judge(gate, saved("grams.ts", code)))
    assert "string" in said(judge(gate, saved("grams.js", code.replace("1]]", "'1']]"))))


def test_a_file_may_show_what_tsc_refuses(gate):
    wrong = saved("wrong.ts", USE + "convert('1', 'l', 'ml')")
    assert "TS2345" in printed(gate, wrong, block("$ npx tsc --noEmit wrong.ts", "console raises"))[0]
