// Carries out a page's steps in order. After each it prints a record, which also ends that step's output.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Session } from "node:inspector";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual, inspect } from "node:util";
import { transpile } from "./hooks.mjs";
import { chance, report } from "./surroundings.cjs";

const SLIP = /^ReferenceError|^TypeError: .*(is not a (function|constructor)|Cannot read properties of)/;
const project = process.cwd();
const job = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
process.argv.splice(1, 2, path.join(project, "main.mjs"));
Error.stackTraceLimit = 30;

class Exit extends Error {}
process.removeAllListeners("uncaughtException");
const exit = process.exit;
process.exit = (status = process.exitCode ?? 0) => {
  throw Object.assign(new Exit(`the program exited with status ${status}`), { status });
};

// Each block is a module. It shares its top-level names here, and esbuild points later blocks' uses at them.
const shared = {
  require: createRequire(process.argv[1]),
  module: { exports: {} },
  exports: {},
  __dirname: project,
  __filename: process.argv[1],
};
const page = new Proxy(shared, {
  get(_, name) {
    if (name in shared) return shared[name];
    throw new ReferenceError(`${String(name)} is not defined`);
  },
});
const share = (name, get, set) => Object.defineProperty(shared, name, { get, set, configurable: true });

let readsBefore = 0;
/** Compares a value with the one that a comment gives for it, where the two are alike enough to be sure. */
function claim(line, claimed, value) {
  const isPlain = (each) => Object(each) !== each || (isRecord(each) && Object.values(each).every(isPlain));
  const isRecord = (each) => [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(each));
  const asJson = (each) => JSON.parse(JSON.stringify(each) ?? "null");
  try {
    const comparable = typeof value === typeof claimed && isPlain(value) && chance.reads === readsBefore;
    if (comparable && !isDeepStrictEqual(asJson(value), asJson(claimed))) {
      report({ untrue: { line, value: inspect(value, { breakLength: Infinity, depth: 5 }) } });
    }
  } catch {} // A cycle or a BigInt.
  return value;
}
Object.defineProperties(globalThis, { __page: { value: page }, __share: { value: share }, __claim: { value: claim } });

const describe = (error) =>
  error instanceof Error
    ? { name: error.name, message: String(error.message), code: String(error.code ?? ""), stack: String(error.stack) }
    : { name: "Uncaught", message: inspect(error), code: "", stack: "" };

/** Reports a slip in an example's own code even if a framework then catches it. */
function watchForSlips() {
  const session = new Session();
  session.connect();
  session.on("Debugger.paused", ({ params }) => {
    const stack = params.data?.description ?? "";
    if (SLIP.test(stack) && /\n\s+at .*\.block\d+/.test(stack.match(/\n\s+at .*/)?.[0])) report({ slip: stack });
  });
  session.post("Debugger.enable");
  session.post("Debugger.setPauseOnExceptions", { state: "all" });
}

/** Resolves when the block's timers and promises are done, one of them has failed, or they have had long enough. */
function settled(loading) {
  return new Promise((resolve) => {
    let loaded = false;
    let patience;
    const idle = () => finish(loaded ? {} : { error: describe(new Error("an await never finishes")) });
    const fail = (error) => finish(error instanceof Exit && !error.status ? {} : { error: describe(error) });
    const listeners = Object.entries({ beforeExit: idle, uncaughtException: fail, unhandledRejection: fail });
    function finish(result) {
      clearTimeout(patience);
      for (const [event, listener] of listeners) process.off(event, listener);
      setImmediate(resolve, result);
    }
    for (const [event, listener] of listeners) process.on(event, listener);
    loading.then(() => {
      loaded = true;
      patience = setTimeout(finish, job.patience * 1000, { lingers: true }).unref();
    }, fail);
  });
}

async function script({ file, module, code, flags }) {
  try {
    fs.writeFileSync(path.join(project, module), transpile(code, file, flags));
  } catch (error) {
    return { unparsed: String(error.stderr ?? error) };
  }
  readsBefore = chance.reads;
  return settled(import(pathToFileURL(path.join(project, module))));
}

function save({ file, code }) {
  fs.mkdirSync(path.dirname(path.join(project, file)), { recursive: true });
  fs.writeFileSync(path.join(project, file), code);
  delete shared.require.cache[path.join(project, file)];
  return {};
}

function command({ argv, stdin }) {
  // Node's pipes are sockets, and bash takes a socket on its input for a remote login.
  fs.writeFileSync(path.join(project, "../stdin"), stdin);
  const stdio = [fs.openSync(path.join(project, "../stdin")), 1, 1];
  const options = { cwd: project, stdio, timeout: job.limit * 1000, killSignal: "SIGKILL" };
  const done = spawnSync(argv[0], argv.slice(1), options);
  return { status: done.status ?? 127, timed_out: done.error?.code === "ETIMEDOUT" };
}

if (job.hooks) await import("./register.mjs");
watchForSlips();
for (const step of job.steps) {
  let result;
  try {
    result = await { script, save, command }[step.kind](step);
  } catch (error) {
    result = { error: describe(error) };
  }
  report({ done: result });
  if (result.lingers) break;
}
exit(0);
