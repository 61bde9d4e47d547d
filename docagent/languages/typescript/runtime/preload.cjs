// Every Node process of a run loads this first.
const { syncBuiltinESMExports } = require("node:module");
const { isMainThread } = require("node:worker_threads");

// These only start the reader's programs, each of which loads this file for itself.
const isLauncher =
  process.execArgv.includes("--test") ||
  /npm-cli\.js$|runtime.tsc\.mjs$|node_modules.(tsx|typescript)[/\\]/.test(process.argv[1]);

if (isMainThread && !isLauncher) {
  const { describe, watchThrows } = require("./errors.cjs");
  const { report } = require("./events.cjs");
  require("./chance.cjs");
  require("./network.cjs");
  process.setSourceMapsEnabled(true);
  Error.stackTraceLimit = 30;
  watchThrows();
  process.on("exit", require("./calls.cjs").reportCalls);

  // Node's own report of a crash is mostly frames and source lines, which differ from the reader's.
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") > 1) return;
    const described = describe(error);
    report("error", { ...described, fate: "uncaught" });
    console.error(described.text);
    process.exit(1);
  });
}

// Node reads these from /proc, which the sandbox hides.
const rss = () => process.resourceUsage().maxRSS * 1024;
function memoryUsage() {
  const heap = require("node:v8").getHeapStatistics();
  const [heapTotal, heapUsed, external] = [heap.total_heap_size, heap.used_heap_size, heap.external_memory];
  return { rss: rss(), heapTotal, heapUsed, external, arrayBuffers: 0 };
}
process.memoryUsage = Object.assign(memoryUsage, { rss });

syncBuiltinESMExports();
