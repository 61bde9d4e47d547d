// Reports which of the library's functions ran, from the engine's own coverage.
const fs = require("node:fs");
const { Session } = require("node:inspector");
const { findSourceMap } = require("node:module");
const { isLibrary, nameOf, report } = require("./events.cjs");

const MOST = 300; // A run keeps only so many events, and errors matter more.
const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.startPreciseCoverage");

const lineStarts = new Map();
/** Both count from 0. A bundle has thousands of lines, so it is read once. */
function lineAndColumn(file, offset) {
  if (!lineStarts.has(file)) {
    lineStarts.set(file, [0, ...Array.from(fs.readFileSync(file, "utf8").matchAll(/\n/g), ({ index }) => index + 1)]);
  }
  const line = lineStarts.get(file).findLastIndex((start) => start <= offset);
  return [line, offset - lineStarts.get(file)[line]];
}

function* callsIn({ url, functions }) {
  const file = nameOf(url);
  if (!isLibrary(file)) return;
  for (const { functionName, ranges } of functions) {
    const name = functionName.replace(/^_(?=[A-Z])/, ""); // As esbuild spells a class that names itself.
    if (!name || !ranges[0].count) continue;
    const [line, column] = lineAndColumn(file, ranges[0].startOffset);
    const source = findSourceMap(url)?.findEntry(line, column);
    yield source?.originalSource
      ? { file: nameOf(source.originalSource), line: source.originalLine + 1, name }
      : { file, line: line + 1, name };
  }
}

/** Those since this was last called. */
exports.reportCalls = () => {
  session.post("Profiler.takePreciseCoverage", (_, { result }) => {
    let left = MOST;
    for (const script of result) for (const call of callsIn(script)) if (left-- > 0) report("called", call);
  });
  // Without counts, which would slow the code down, a function is reported only once after each start.
  session.post("Profiler.stopPreciseCoverage");
  session.post("Profiler.startPreciseCoverage");
};
