"""A change to another package of the checkout reaches the examples, also after a pass was remembered."""

import json
import shutil

import pytest

from docagent.check import Gate
from docagent.check.report import check_pages
from docagent.settings import load_options
from docagent.survey import survey
from tests.check.pages import block, said, shows
from tests.support import edit

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")

PYTHON = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]',
    "packages/core/pyproject.toml": '[project]\nname = "jars-core"\nversion = "1"',
    "packages/core/jars_core/__init__.py": "def count():\n    return 2\n",
    "packages/jars/pyproject.toml": '[project]\nname = "jars"\nversion = "1"\ndependencies = ["jars-core"]',
    "packages/jars/jars/__init__.py": "from jars_core import count\n",
    "packages/jars/README.md": block("import jars\nprint(jars.count())") + shows("2"),
}


def npm_workspace(wanted):
    def manifest(name, **more):
        return json.dumps({"name": name, "version": "1.0.0", "type": "module", "main": "dist/index.js", **more})

    return {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "packages/core/package.json": manifest("@jars/core", dependencies={"ms": "^2"}),
        "packages/core/src/index.ts": 'import ms from "ms"\nexport function count(): number { return 2 * ms("1") }',
        "packages/jars/package.json": manifest("jars", dependencies={"@jars/core": wanted, "ms": "^0.7"}),
        "packages/jars/src/index.ts": 'export { count } from "@jars/core"',
        "packages/jars/README.md": block('import { count } from "jars"\nconsole.log(count())', "js") + shows("2"),
    }


@pytest.mark.parametrize(
    ("files", "source"),
    [
        (PYTHON, "jars_core/__init__.py"),
        pytest.param(npm_workspace("workspace:^"), "src/index.ts", marks=needs_node),
        pytest.param(npm_workspace("^1.0.0"), "src/index.ts", marks=needs_node),
    ],
)
def test_a_change_to_a_sibling_is_found(make_repo, files, source):
    top = make_repo(files)

    def check():
        report = check_pages(load_options(top / "packages/jars"))
        assert not report.unchecked
        return "\n".join(map(str, report.findings))

    assert check() == ""
    edit(top / "packages/core" / source, "return 2", "return 3")
    assert "+3" in check()
    edit(top / "packages/core" / source, "return 3", "return totl")
    assert f"in the library, at ../core/{source}:2" in check()


def test_a_step_may_not_print_a_siblings_secret(make_repo):
    secret = {"packages/core/jars_core/keys.py": 'api_key = "q7Zr2Lm9Xw4Tb8Kd1Vn6"'}
    options = load_options(make_repo(PYTHON | secret) / "packages/jars")
    repo = options.open_repo()
    with Gate(repo, survey(repo, options), options) as gate:
        [verdict] = gate.judge([block("from jars_core import keys\nprint(keys.api_key)")], once=True)
    assert "a secret that stands in ../core/jars_core/keys.py" in said(verdict)


@needs_node
def test_the_release_serves_for_a_sibling_that_needs_its_own_build(make_repo, caplog):
    files = npm_workspace("workspace:^") | {
        "packages/ms/package.json": json.dumps({"name": "ms", "version": "0.7.0", "main": "generated.js"})
    }
    assert check_pages(load_options(make_repo(files) / "packages/jars")).ran == 1
    assert "ms needs its own build" in caplog.text


@needs_node
def test_a_page_installs_a_plugin_that_lies_inside_the_library(make_repo):
    plugin = {"name": "jars-lids", "main": "dist/index.js", "bin": "dist/cli.js", "peerDependencies": {"jars": "*"}}
    files = {
        "package.json": json.dumps({"name": "jars", "main": "index.js", "workspaces": ["lids"]}),
        "index.js": "exports.count = 2",
        "lids/package.json": json.dumps(plugin),
        "lids/src/index.ts": 'import { count } from "jars"\nexport const lids: number = count + 1',
        "lids/src/cli.ts": 'import { lids } from "./index"\nconsole.log(lids)',
    }
    options = load_options(make_repo(files))
    repo = options.open_repo()
    step = block("npm install jars jars-lids", "sh") + block("$ npx jars-lids", "console")
    step += block('import { lids } from "jars-lids"\nconsole.log(lids * 2)', "js")
    with Gate(repo, survey(repo, options), options) as gate:
        [verdict] = gate.judge([step], once=True)
    assert (said(verdict), verdict.unseen) == ("", ("3\n", "6\n"))


@needs_node
def test_packages_that_only_the_workspace_knows_of(make_repo):
    files = npm_workspace("workspace:^") | {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"], "dependencies": {"ms": "^2"}}),
        "packages/core/package.json": json.dumps({"name": "@jars/core", "main": "dist/index.js"}),
        "packages/jars/package.json": json.dumps({"name": "jars"}),
        "packages/lids/package.json": json.dumps({"name": "@jars/lids"}),
        "packages/lids/src/index.ts": "export const lids = 3",
        "packages/jars/docs/lids.md": block('import { lids } from "@jars/lids"\nconsole.log(lids)', "js") + shows("3"),
    }
    report = check_pages(load_options(make_repo(files) / "packages/jars"))
    assert (report.ran, report.findings, report.unchecked) == (2, [], [])
