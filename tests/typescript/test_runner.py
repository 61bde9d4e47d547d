"""Real Node in the real sandbox. The toolchain is downloaded once, into the session's cache."""

import json
import shutil
import socket

import pytest

from docagent import sandbox
from docagent.errors import InputError
from docagent.languages import detect
from docagent.languages.protocol import Cause, Reason, Status
from docagent.languages.typescript import npm
from docagent.page.document import Block, Mark
from docagent.repo import Repo
from docagent.settings import Options
from tests.support import docagent, write_files

pytestmark = pytest.mark.skipif(not shutil.which("npm") or not sandbox.available(), reason="needs Node and a sandbox")

USE = 'import { Recipe, convert, shoppingList } from "recipe-scale"\n'


def open_runner(root, **options):
    repo = Repo(root)
    language, manifest = detect(repo)
    return language.runner(repo, language.library(repo, manifest), Options(root, **options))


@pytest.fixture(scope="module")
def runner(recipe_scale):
    with open_runner(recipe_scale) as opened:
        yield opened


def ts(code, **more):
    return Block(code, "ts", **more)


def faults(outcome):
    return [(each.line, each.cause, each.name) for each in outcome.problems]


def test_blocks_share_state_in_page_order(runner):
    outcomes = runner.run(
        [
            ts(USE + "interface Tally { n: number }\nlet count = 1\nconst show = () => count\nexport default count"),
            ts("count += await Promise.resolve(1)\nconst tally: Tally = { n: show() }\nconsole.log(tally)"),
            ts("const grams = convert(1, 'kg', 'g')\nsetTimeout(() => console.error(grams), 5)\nexport default 1"),
            ts("console.log(count)", marks=frozenset({Mark.FRESH})),
            Block("{}", "json"),
        ]
    )
    assert [each.output for each in outcomes[:3]] == ["", "{ n: 2 }\n", "1000\n"]
    assert not any(each.problems for each in outcomes[:3])
    assert faults(outcomes[3]) == [(1, Cause.INCOMPLETE, "count")]
    assert outcomes[4].status is Status.IGNORED


def test_a_name_is_declared_again_only_where_a_reader_could_paste_it(runner):
    codes = ["const a = 1, b = 2", "const a = b", "const a = 3", "console.log(b)"]
    outcomes = runner.run([ts(code) for code in codes], static=False)
    assert list(map(faults, outcomes)) == [[], [(1, Cause.INCOMPLETE, "")], [], [(1, Cause.INCOMPLETE, "b")]]
    assert not any(each.problems for each in runner.run([ts(code) for code in codes], static=False, fragments=range(4)))


def test_named_files_and_commands(runner):
    outcomes = runner.run(
        [
            ts("export const size: number = 1\nconsole.log('first')", filename="src/size.ts"),
            ts("import { size } from './src/size'\nconsole.log(size)"),
            ts(USE + "console.log(convert(2, 'l', 'ml'))", filename="src/size.ts"),
            Block('$ npx tsx src/size.ts\n$ npx recipe-scale 3 "400 g flour"\n$ npm install recipe-scale', "console"),
            ts("export {}", filename="node_modules/recipe-scale/index.ts"),
        ]
    )
    assert [outcomes[1].output, outcomes[3].output] == ["first\n1\n", "2000\n1.2 kg flour\n"]
    assert not any(each.problems for each in outcomes[:4])
    assert faults(outcomes[4]) == [(1, Cause.CHEAT, "")]


def test_faults_are_found_with_their_line_and_name(runner):
    cases = {
        'import { Recipe, Meal } from "recipe-scale"\nconsole.log(Recipe.name)': (1, Cause.API, "Meal"),
        'import { convert } from "recipe-scale/units"\nconvert(1, "g", "kg")': (1, Cause.API, "recipe-scale/units"),
        USE + 'new Recipe("a", 1).scale(2)': (2, Cause.API, "scale"),
        USE + 'const never = () => new Recipe("a", 1).serves': (2, Cause.API, "serves"),
        USE + "shoppingList([], { larder: [] })": (2, Cause.ARGUMENT, "shoppingList"),
        USE + 'new Recipe("a")': (2, Cause.ARGUMENT, "Recipe"),
        USE + 'convert("1", "g", "kg")': (2, Cause.ARGUMENT, "convert"),
        USE + '\nconvert(1, "kg", "g") //=> 100': (3, Cause.ERROR, ""),
        USE + "const x: any = {}\nawait (async () => x.go())().catch((error) => error)": (3, Cause.ERROR, "go"),
        USE + "const = 1": (2, Cause.INCOMPLETE, ""),
        USE + "Recipe.prototype.add = function () { return this }": (2, Cause.CHEAT, ""),
        USE + 'try { convert(1, "g", "l") } catch {}': (2, Cause.CHEAT, ""),
        "function convert() { return 1 }\nconsole.log(convert())": (1, Cause.CHEAT, ""),
    }
    assert dict(zip(cases, map(faults, runner.try_each(list(cases))), strict=True)) == {
        code: [fault] for code, fault in cases.items()
    }


def test_an_error_ends_the_output_and_the_page_goes_on(runner):
    blocks = [
        ts(USE + 'const early = 1\nconsole.log("before")\nconvert(1, "g", "l")'),
        ts("const loose = (value) => value\nconsole.log(loose(early))\nprocess.exit(0)\nconsole.log('never')"),
        ts("await new Promise(() => {})"),
        ts("process.kill(process.pid, 'SIGKILL')"),
        ts("console.log(new Error('shown'), process.cwd())"),
    ]
    raised, exited, stuck, killed, last = runner.run(blocks)
    assert raised.output.startswith("before\nUnitError: Cannot convert g to l")
    assert [(each.line, each.raised) for each in raised.problems] == [(4, True)]
    assert (exited.status, exited.output, exited.problems) == (Status.RAN, "1\n", ())
    assert "never finishes" in stuck.problems[0].message
    assert killed.problems[0].cause is Cause.LIMIT
    assert last.output == "Error: shown /path/to/project\n"


def test_the_clock_and_random_numbers_follow_the_seed(runner):
    blocks = [ts("console.log(new Date(), Math.random(), crypto.randomUUID(), Date.now())")]
    first, again, other = (runner.run(blocks, static=False, seed=seed)[0].output.split() for seed in (0, 0, 1))
    assert first == again
    assert all(mine != theirs for mine, theirs in zip(first, other, strict=True))


def test_networks_and_servers_are_not_run(runner):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        blocks = [
            ts(f'const reply = await fetch("http://127.0.0.1:{server.getsockname()[1]}")'),
            ts("console.log(reply.status)"),
            ts(USE + 'import http from "node:http"\nhttp.createServer(() => new Recipe("a", 1).cook()).listen(0)'),
        ]
        outcomes = runner.run(blocks)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [each.reason for each in outcomes] == [Reason.NETWORK, Reason.DEPENDS, Reason.SERVER]
    assert faults(outcomes[2]) == [(3, Cause.API, "cook")]


def test_peoples_fragments_fail_only_for_what_is_wrong(runner):
    codes = [
        "function convert(amount: number, from: Unit, to: Unit): number",
        'convert(2, "kg", "g") // 2000',
        'const { Recipe } = require("recipe-scale")\nconsole.log(new Recipe("a", 1).title)',
        'import express from "express"\nexpress().get("/", () => shoppingList(yours))',
        'convert(1, "g", "l") // throws',
        "shoppingList(/* your recipes */)",
        'import { Meal } from "recipe-scale"\nshoppingList([ ... ])',
    ]
    outcomes = runner.run([ts(code) for code in codes], fragments=range(len(codes)))
    sure = [[each.name for each in outcome.problems if each.cause is not Cause.INCOMPLETE] for outcome in outcomes]
    assert sure == [[], [], [], [], [], [], ["Meal"]]
    assert (outcomes[1].status, outcomes[2].output) == (Status.RAN, "a\n")


def test_no_run_checks_types_and_runs_nothing(recipe_scale):
    with open_runner(recipe_scale, run=False) as checker:
        [outcome] = checker.run([ts(USE + 'console.log(new Recipe("a", 1).cook())')])
    assert (outcome.reason, outcome.output, faults(outcome)) == (Reason.NO_RUN, "", [(2, Cause.API, "cook")])


def test_untyped_commonjs_with_a_dependency_of_the_projects_own(tmp_path):
    files = {
        "package.json": json.dumps({"name": "tally", "peerDependencies": {"tally-base": "1"}}),
        ".gitignore": "node_modules\nsecret.txt",
        "secret.txt": "hidden",
        "node_modules/tally-base/package.json": "{}",
        "node_modules/tally-base/index.js": "module.exports = 40",
        "index.js": """
            exports.sum = function () { return require("tally-base") + arguments[0] }
            exports["la" + "te"] = 1
        """,
    }
    with open_runner(write_files(tmp_path, files)) as opened:
        dynamic, invented, peek = opened.try_each(
            [
                'import tally, { sum } from "tally"\nconsole.log(sum(2), tally.late)',
                'import tally from "tally"\ntally.product(2)',
                f'import fs from "node:fs"\nconsole.log(fs.readFileSync({str(tmp_path / "secret.txt")!r}, "utf8"))',
            ]
        )
    assert (dynamic.output, dynamic.problems) == ("42 1\n", ())
    assert faults(invented) == [(2, Cause.API, "product")]
    assert "EACCES" in peek.output


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('import pad from "not-downloaded"\nexport const x = pad', "needs not-downloaded from npm.*--no-install"),
        ('export { x } from "./generated"', r'does not build: Could not resolve "\./generated" in index\.ts'),
        ("throw new Error('no licence')\nexport {}", "cannot be imported in the sandbox: Error: no licence"),
    ],
)
@pytest.mark.usefixtures("runner")
def test_a_library_that_cannot_be_imported_is_a_setup_error(tmp_path, source, message):
    fields = {"name": "lib", "devDependencies": {"not-downloaded": "1"}}
    root = write_files(tmp_path, {"package.json": json.dumps(fields), "index.ts": source})
    with pytest.raises(InputError, match=message), open_runner(root, install=False):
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
    assert page.count("```text output") >= 4
    assert "- 1.2 l milk" in page
    assert docagent("check", "tutorial.md", "README.md", cwd=recipe_scale).returncode == 0


def test_inventions_cannot_hide_from_the_type_checker(runner):
    unused = USE + "const later = (recipe: Recipe) =>\n"
    hiding = ["(Recipe as any).merge()", "// @ts-expect-error\nrecipe.merge()", "import('recipe-scale-extras')"]
    outcomes = runner.run([ts(unused + code, marks=frozenset({Mark.FRESH})) for code in hiding])
    assert [bool(outcome.problems) for outcome in outcomes] == [True, True, True]
