// Runs the statements on its input with the library's exports in scope, and prints each one's output and error.
const { readFileSync } = require("node:fs");
const { format, inspect } = require("node:util");
const { runInThisContext } = require("node:vm");

const [bundle, statements] = JSON.parse(readFileSync(0, "utf8"));
const library = { exports: {} };
new Function("module", "exports", "require", bundle)(library, library.exports, require);
Object.assign(globalThis, library.exports);

const results = statements.map((code) => {
  let output = "";
  console.log = (...values) => void (output += `${format(...values)}\n`);
  try {
    const value = code.startsWith("import ") ? undefined : runInThisContext(code.replace(/^(const|let) /, "var "));
    return [output + (value === undefined ? "" : inspect(value)), ""];
  } catch (error) {
    return [output, String(error)];
  }
});
process.stdout.write(JSON.stringify(results));
