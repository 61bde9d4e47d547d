"""Docs as people keep them. Each page has the lines that must be findings, and every other line must pass."""

import json
import shutil

import pytest

from docagent.check.report import check_pages
from docagent.settings import load_options
from tests.check.pages import block
from tests.support import commit_all, write_files

KILN = '''"""Firing schedules."""
import warnings
from typing import Callable, ParamSpec, TypedDict

P = ParamSpec("P")


def hours(target, rate=100):
    """Once called `duration`.

    >>> hours(900)
    9.0
    >>> hours(_HOT)
    13.5
    """
    return target / rate


def kiln(target):
    return hours(target)


def pick(name):
    try:
        return {}[name]
    except KeyError as error:
        raise ValueError(f"no glaze called {name}") from error


def limit(rate):
    warnings.warn("rate capped", stacklevel=2)
    return 200


async def read():
    return 640


class Options(TypedDict, total=False):
    rate: int


class Later:
    def __init__(self, work: Callable[P, object], *args: P.args, **kwargs: P.kwargs):
        self.work = work

    def start(self):
        """Unlike a shelf, it cannot `load`."""


class Shelf:
    def __init__(self):
        self.height = 1


def load():
    raise NotImplementedError


_HOT = 1300
fire = lambda target: hours(target)
'''
CHAIN = """>>> kiln.pick("mud")
Traceback (most recent call last):
  ...
KeyError: 'mud'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  ...
ValueError: no glaze called mud"""
GROUPS = """.. testsetup:: a

   target = 900

.. testsetup:: b

   target = 1200

.. doctest:: a

   >>> kiln.hours(target)
   9.0

.. testcode:: b

   print(kiln.hours(target))

.. testoutput:: b

   12.5
"""
AUTODOC = """.. currentmodule:: kiln

.. autosummary::

   hours
   duration

.. autofunction:: kiln.glaze
"""
MOCK = """import http.server, threading, urllib.request, urllib.error
class Down(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(503)
server = http.server.HTTPServer(("127.0.0.1", 0), Down)
threading.Thread(target=server.serve_forever, daemon=True).start()
try:
    urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/")
except urllib.error.HTTPError:
    print(kiln.hours(100))"""


def session(text):
    return block(text, "pycon")


def notebook(code, result):
    output = {"output_type": "execute_result", "execution_count": 1, "data": {"text/plain": [result]}}
    cell = {"cell_type": "code", "metadata": {}, "outputs": [output], "source": [code]}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)


PYTHON = {
    "kiln/__init__.py": (KILN, ["13.5"]),
    "docs/data.md": (session(">>> kiln.hours(int(open('firing.csv').read()))\n10.0"), ["10.0"]),
    "docs/doctest.md": (
        session(CHAIN)
        + session(">>> kiln.hours(1000, rate=60)  # doctest: +NUMBER\n16.67\n>>> kiln.hours(1000, rate=30)\n33.3")
        + session(">>> kiln.hours(1)  # may vary\n6\n>>> kiln.hours(1)  # doctest: +SKIP\n7")
        + session(">>> kiln.limit(500)\n<stdin>:1: UserWarning: rate capped\n200")
        + session(">>> await kiln.read()\n700")
        + block("print(kiln.hours(100))\n#> 1.0\nprint(kiln.hours(200))\n#> 2.5")
        + block("def test_hours():\n    assert kiln.hours(100) == 7", "python").replace("def", "import kiln\ndef")
        + "<!-- skip: next -->\n"
        + block("kiln.gone()"),
        ["33.3", "700", "#> 2.5", "assert kiln.hours(100) == 7"],
    ),
    "docs/groups.rst": (GROUPS, ["12.5"]),
    "docs/api.rst": (AUTODOC, ["duration", ".. autofunction:: kiln.glaze"]),
    "docs/cells.ipynb": (notebook("import kiln; kiln.hours(100)", "1.0"), []),
    "docs/stale.ipynb": (notebook("kiln.hours(100)", "3.0"), ['"3.0"']),
    "docs/includes.md": (block('--8<-- "docs_src/first.py"'), []),
    "docs_src/first.py": ("import kiln\nkiln.hours(1, speed=2)\n", ["kiln.hours(1, speed=2)"]),
    "docs/guesses.md": (block("kiln(100)") + block("import kiln\nkiln.hours(1)"), []),
    "docs/aside.md": (
        block("from kiln import kiln") + block("import kiln") + session(">>> kiln(100)\n2.0"),
        ["2.0"],
    ),
    "docs/keywords.md": (
        block(
            "kiln.Options(rate=1)\nkiln.Options(pace=1)\nkiln.Later(kiln.hours, rate=1)\nkiln.Later(kiln.hours, pace=1)"
        ),
        ["kiln.Options(pace=1)", "kiln.Later(kiln.hours, pace=1)"],
    ),
    "docs/prose.md": (
        "`Shelf.height` `Later.start()` `.kiln.speed`\n\n`kiln.duration`\n\n`Later.load`\n\n::: kiln.Oven\n",
        ["`kiln.duration`", "`Later.load`", "::: kiln.Oven"],
    ),
    "docs/old.md": ("## Migrating from 1.0\n\n" + block("kiln.duration(1)") + "## Now\n\n`kiln.gone`", ["`kiln.gone`"]),
    "docs/dropped.md": ("### `kiln.hour` removal\n\n" + block("# No longer supported:\nkiln.hours('hot')  # => 9"), []),
    "docs/links.md": ("[a](../data/) [b](/doctest.md) [c](cells.ipynb)\n\n[d](gone.md)", ["[d](gone.md)"]),
    "docs/unwritten.md": (block("kiln.load()"), ["kiln.load()"]),
    "docs/versions/0.9/api.md": (block("kiln.duration(1)"), []),
    "docs/gaps.md": (
        block("import kiln\nseen = []\nwarm_up()\nassert seen") + block("assert not kiln.hours(1)"),
        ["assert not kiln.hours(1)"],
    ),
    "docs/files.md": (
        block("def main(): return 1\nprint(main())", 'python title="main.py"')
        + block("$ python main.py\n1\n\n// Now a wrong one\n$ python main.py\n7", "console")
        + block("def main(): return 2\nprint(main())")
        + block("$ python main.py\n2", "console"),
        ["7"],
    ),
    "docs/skipped.md": (session(">>> kiln.hours(1)  # doctest: +SKIP"), []),
    "docs/reused.md": (
        block("heat = 100") + block("heat = 'high'") + block("kiln.hours(heat)"),
        [],
    ),
    "docs/values.md": (session(">>> fire(100)\n2.0"), ["2.0"]),
    "docs/tested/namespace.md": (session(">>> kiln(100)\n2.0"), ["2.0"]),
    "docs/mock.md": (block(MOCK), []),
    "docs/gap.md": (session(">>> [int]\n[<... 'int'>]\n>>> [str]\n[<... 'float'>]"), ["[<... 'float'>]"]),
    "docs/quotes.md": (
        session('>>> "a\\n\\nb"\n"""a\n\nb"""\n\n# Next\n>>> "c\\nd"\n"""c\ne"""'),
        ['"""c'],
    ),
    "docs/charts.md": ("![a](drawn.svg#only-dark)\n\n![b](lost.svg)", ["![b](lost.svg)"]),
}
PYTHON_FILES = {
    "pyproject.toml": "[project]\nname = 'kiln'\nversion = '1'",
    "mkdocs.yml": "site_name: kiln",
    "docs/firing.csv": "1200",
    ".github/workflows/docs.yml": "run: python draw.py > docs/drawn.svg",
    "docs/tested/conftest.py": "import kiln\ndef names(doctest_namespace):\n    doctest_namespace['kiln'] = kiln.kiln",
}

LOOM = """/**
 * @example
 * threads(2); // => 20
 * threads(3); // => 31
 */
export function threads(width: number, options: { perCm?: number } = {}): number {
  return width * (options.perCm ?? 10);
}
"""
USE = 'import { threads } from "loom";\n'
TEST = 'import test from "node:test";\nimport assert from "node:assert/strict";\n'
TYPESCRIPT = {
    "packages/loom/src/index.ts": (LOOM, ["* threads(3); // => 31"]),
    "packages/docs/tabs.mdx": (
        f"<Tabs>\n  <Tab>\n    ```ts\n    {USE}    threads(4, {{ perInch: 2 }});\n    ```\n  </Tab>\n</Tabs>",
        ["threads(4, { perInch: 2 });"],
    ),
    "packages/docs/twoslash.md": (block(f"// @errors: 2353\n{USE}threads(3, {{ perInch: 2 }});", "ts twoslash"), []),
    "packages/loom/src/mini.ts": ("export const small = () => ({ a: 1, b: __DEV__ });", []),
    "packages/docs/two.md": (
        block('import * as l from "loom/mini";\nl.small(); // => { a: 1 }\nl.small(); // => { c: 1 }', "ts")
        + block('import * as l from "loom";', "ts")
        + block("l.small();", "ts")
        + block("l.tiny();", "ts"),
        ["l.small(); // => { c: 1 }", "l.tiny();"],
    ),
    "packages/docs/monitor.md": (block(f"{USE}setInterval(() => threads(1), 60000);", "ts"), []),
    "packages/docs/tests.md": (
        block(f'{TEST}{USE}test("a scarf", () => {{\n  assert.equal(threads(3), 3);\n}});', "ts"),
        ["assert.equal(threads(3), 3);"],
    ),
}
TYPESCRIPT_FILES = {
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "packages/docs/package.json": '{"name": "site", "private": true}',
    "packages/loom/package.json": json.dumps(
        {"name": "loom", "type": "module", "exports": {".": "./src/index.ts", "./mini": "./src/mini.ts"}}
    ),
}


def checked(folder, pages, files):
    root = commit_all(write_files(folder, files | {name: text for name, (text, _) in pages.items()}))
    return check_pages(load_options(root))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return checked(tmp_path_factory.mktemp("kiln"), PYTHON, PYTHON_FILES)


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    if not shutil.which("node"):
        pytest.skip("needs Node")
    return checked(tmp_path_factory.mktemp("loom"), TYPESCRIPT, TYPESCRIPT_FILES)


def flagged(report, page, text):
    return [text.split("\n")[each.line - 1].strip() for each in report.findings if each.file == page]


@pytest.mark.parametrize("page", PYTHON)
def test_python(python, page):
    text, wrong = PYTHON[page]
    assert flagged(python, page, text) == wrong


@pytest.mark.parametrize("page", TYPESCRIPT)
def test_typescript_in_a_workspace(typescript, page):
    text, wrong = TYPESCRIPT[page]
    assert flagged(typescript, page, text) == wrong


def test_a_slow_timer_does_not_hold_its_block_open(typescript):
    assert typescript.stopped == 0


def test_what_passes_has_run_and_the_rest_is_listed(python):
    states = {(each.file, each.state) for each in python.examples}
    assert {(f"docs/{page}", "ran") for page in ("cells.ipynb", "guesses.md", "includes.md")} <= states
    assert {("docs/doctest.md", "skipped"), ("docs/skipped.md", "skipped")} <= states
    listed = "\n".join(map(str, python.unchecked))
    assert "may vary" in listed and "old or rejected code" in listed and "marked to be skipped" in listed
