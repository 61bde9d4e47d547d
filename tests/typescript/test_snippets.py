import pytest

from docagent.page.document import Block

SOURCE = "export function add(a: number, b: number) { return a + b }\nexport class SumError extends Error {}\n"
IMPORT = 'import { add } from "my-lib"\n\n'


@pytest.fixture
def snippets(package):
    def find(origin, files=(), blocks=()):
        repo, language, library = package({"devDependencies": {"zod": "^3"}}, {"src/index.ts": SOURCE, **dict(files)})
        documented = [("readme", "README.md", Block(code, "js", line)) for line, code in enumerate(blocks, 1)]
        found = language.snippets(repo, library, library.definitions, documented)
        return [each.code for each in found if each.origin == origin]

    return find


@pytest.mark.parametrize(
    ("header", "check"),
    [
        ('import { expect, it } from "vitest"', "expect(add(1, 2)).toBe(3)"),
        ('const { expect } = require("chai")', "expect(add(1, 2)).to.be.ok"),
        ("", "add(1, 2).should.equal(3)"),
        ('import assert from "node:assert"', "assert.strictEqual(3, add(1, 2))"),
        ('import test from "ava"', "t.is(add(1, 2), 3)"),
        ('const test = require("tape")', "t.plan(1)\n  t.deepEqual(add(1, 2), 3, 'sums')\n  t.end()"),
    ],
)
def test_assertions_become_printed_values(snippets, header, check):
    test = f'{header}\nimport {{ add, SumError }} from "../src"\ntest("adds", (t) => {{\n  {check}\n}})'
    assert snippets("test", {"test/add.test.ts": test}) == [IMPORT + "console.log(add(1, 2))"]


def test_a_case_takes_only_the_setup_that_it_needs(snippets):
    test = """
import { z } from "zod"
import { add } from "../src/index.js"
const unused = 1
const base = z.number().parse(2)
describe("add", () => {
  let total
  beforeEach(() => { total = add(base, 1) })
  it("tells a spy", () => {
    const told = vi.fn()
    told(total)
    expect(told).toHaveBeenCalledWith(3)
  })
})"""
    assert snippets("test", {"test/add.test.ts": test}) == [
        'import { z } from "zod" // npm install zod\n'
        + IMPORT
        + "const base = z.number().parse(2)\nconst total = add(base, 1)\n"
        + 'const told = (...values: unknown[]) => console.log("told:", ...values)\ntold(total)'
    ]


def test_only_instructive_cases_on_public_names_are_kept(snippets):
    test = """
import { add, SumError } from "../src"
import { carry } from "../src/inner"
it("carries", () => { expect(add(carry(1), 1)).toBe(2) })
it("regression #12", () => { expect(add(0, 0)).toBe(0) })
it("rejects junk", () => { expect(() => add(null, 1)).toThrow() })
it("rejects NaN", () => { expect(() => add(NaN, 1)).toThrow(SumError) })"""
    assert snippets("test", {"test/add.test.ts": test, "src/inner.ts": "export const carry = (n) => n"}) == [
        IMPORT + "try {\n  add(NaN, 1)\n} catch (error) {\n  console.log((error as Error).message)\n}"
    ]


@pytest.mark.parametrize(
    "code",
    [
        "add(1, 2) // 3\nadd(2, 2) // 4",
        "add(1, 2)\n//=> 3\n\nadd(2, 2)\n//=> 4",
        "// Result: 3\nadd(1, 2)\n\n// Result: 4\nadd(2, 2)",
        "const { add } = require('my-lib')\nconsole.log(add(1, 2)) // => 3\nadd(2, 2) /* 4 */",
        "add(1, 2)\nadd(2, 2)",
    ],
)
def test_value_comments_become_printed_values(snippets, code):
    assert snippets("readme", blocks=[code])[0] == IMPORT + "console.log(add(1, 2))\nconsole.log(add(2, 2))"


def test_a_block_takes_what_earlier_blocks_declared_and_a_fragment_is_left_out(snippets):
    blocks = ["const one = 1\nconst two = 2", "console.log(add(two, two))", "console.log(add(yours, 1))"]
    assert snippets("readme", blocks=blocks) == [IMPORT + "const two = 2\nconsole.log(add(two, two))"]


def test_a_silent_block_prints_its_result_and_not_its_input(snippets):
    assert snippets("readme", blocks=["const sum = add(1, 2)"])[0] == IMPORT + "const sum = add(1, 2)\nconsole.log(sum)"
    assert not any("console.log(one)" in code for code in snippets("readme", blocks=["const one = 1\nadd(one, 2)"]))


def test_doc_comments_and_the_tour(snippets):
    files = {"src/index.ts": f"/**\n * Adds.\n * @example\n * add(5, 5) //=> 10\n * @returns The sum.\n */\n{SOURCE}"}
    assert snippets("docstring", files) == [IMPORT + "console.log(add(5, 5))"]
    assert snippets("tour") == ['import { add } from "my-lib";\n\nconsole.log(add(12, 3));']
