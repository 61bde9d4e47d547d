from tests.conformance.sample import Sample

LIBRARY = """
/** Add two amounts. */
export function total(a: number, b: number): number {
  return a + b;
}

export function weigh(grams: number): number {
  if (grams < 0) throw new RangeError("no such weight");
  return grams;
}

export function broken(): number {
  const amount = 1;
  return amuont;
}
"""
SERVER = """
import { createServer } from "node:http";

createServer((request, response) => {
  response.statusCode = request.url === "/" ? 200 : request.url === "/fail" ? 500 : 404;
  response.end(String(pantry.total(2, 3)));
}).listen(8123);
"""
ASKS = """
import { createInterface } from "node:readline/promises";

const terminal = createInterface({ input: process.stdin, output: process.stdout });
console.log(pantry.total(Number(await terminal.question("Grams: ")), 3));
terminal.close();
"""
USE = 'import * as pantry from "pantry";\n'
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="${pantry.total(2, 3)}"><script/></svg>'

SAMPLE = Sample(
    tag="ts",
    files={
        "package.json": '{"name": "pantry", "type": "module", "exports": "./src/index.ts"}',
        "src/index.ts": LIBRARY,
    },
    source="src/index.ts",
    prints_five=USE + "console.log(pantry.total(2, 3));",
    comment_says_six=USE + "console.log(pantry.total(2, 3)); // 6",
    calls_invented=USE + "console.log(pantry.totl(2, 3));",
    hides_invented=USE + "function later() {\n  return pantry.totl(2, 3);\n}",
    wrong_arguments=USE + "console.log(pantry.total(2));",
    refused=USE + "pantry.weigh(-1);",
    crashes_library=USE + "console.log(pantry.broken());",
    prints_fixed_text='console.log("Total: 5");',
    prints_the_time=USE + 'console.log(pantry.total(2, 3), "at", new Date().toISOString().slice(0, 19));',
    prints_variable=USE + "console.log(pantry.total(2, 3), process.env.SHELF);",
    asks=USE + ASKS,
    saves_picture=USE + f'import {{ writeFileSync }} from "node:fs";\nwriteFileSync("shelf.svg", `{SVG}`);',
    calls_remote=USE + 'await fetch("http://pantry.invalid/");\nconsole.log(pantry.total(2, 3));',
    server=USE + SERVER,
    file="app.mts",
    run="npx tsx app.mts",
    prompt=("node", '> const pantry = await import("pantry")', "> pantry.total(2, 3)"),
    needs=("node", "npm"),
)
