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

function* callsIn({ url, functions }) {
  const file = nameOf(url);
  if (!isLibrary(file)) return;
  const [code, map] = [fs.readFileSync(file, "utf8"), findSourceMap(url)];
  for (const { functionName, ranges } of functions) {
    const name = functionName.replace(/^_(?=[A-Z])/, ""); // As esbuild spells a class that names itself.
    if (!name || !ranges[0].count) continue;
    const lines = code.slice(0, ranges[0].startOffset).split("\n");
    const source = map?.findEntry(lines.length - 1, lines.at(-1).length);
    yield source?.originalSource
      ? { file: nameOf(source.originalSource), line: source.originalLine + 1, name }
      : { file, line: lines.length, name };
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
