// Runs the blocks of one program as they are requested, each as a module.
import fs from "node:fs";
import module from "node:module";
import net from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { format, inspect } from "node:util";

const require = module.createRequire(import.meta.url);
const { reportCalls } = require("./calls.cjs");
const { startBlock } = require("./chance.cjs");
const { describe, lineNaming } = require("./errors.cjs");
const { isExample, report } = require("./events.cjs");
const { optionsOf } = require("./network.cjs");

const [esbuildFolder, tsxFolder] = process.argv.splice(1, 3, path.resolve("main.mjs")).slice(1);
const esbuild = require(esbuildFolder);
const { setImmediate, setInterval, setTimeout } = globalThis; // Examples may replace these.
const IN_FULL = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true };
const UNSET_WITHOUT_DEFAULT = /process\.env\.(\w+)\b(?!\s*(\?\?|\|\||=))/g;

let current; // The request that is running: its fields, its `timers`, and `end`.

// A block shares its top-level names here, and esbuild points later blocks' uses at them.
const page = {};
const helpers = {
  share(name, get, set) {
    function read() {
      try {
        return get();
      } catch {
        throw new ReferenceError(`${name} is not defined`); // Its block failed before reaching it.
      }
    }
    Object.defineProperty(page, name, { get: read, set, configurable: true, enumerable: true });
  },
  begin: () => fs.rmSync(current.file, { force: true }),
  value(line, value) {
    report("value", { line, text: inspect(value, IN_FULL) });
    return value;
  },
  printing: (line, print) => (...values) => {
    const isText = values.length !== 1 || typeof values[0] === "string";
    report("value", { line, text: isText ? format(...values) : inspect(values[0], IN_FULL) });
    print(...values);
  },
  echo: (value) => (current.result = value),
};
Object.defineProperties(globalThis, { __page: { value: page }, __run: { value: helpers } });

class Exit extends Error {}
process.exit = (status = process.exitCode ?? 0) => {
  throw Object.assign(new Exit(`process.exit(${status})`), { status });
};

// A server does not hold its block open. It serves until a later block wants its port.
const servers = new Map();
const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...values) {
  for (const [server, request] of servers) {
    if (request !== current && server.address()?.port === Number(optionsOf(values).port)) {
      server.close();
      server.closeAllConnections?.();
    }
  }
  servers.set(this, current);
  this.on("connection", (socket) => socket.unref());
  return listen.apply(this, values).unref();
};

const intervals = [];
globalThis.setInterval = (...values) => {
  intervals.push(setInterval(...values));
  // People show monitors that tick for ever. A slow one would only hold its block open until the time limit.
  return current?.isPersons && values[1] >= 5000 ? intervals.at(-1).unref() : intervals.at(-1);
};
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(_, __, values) {
    const timer = setTimeout(...values);
    current?.timers.push(timer);
    return timer;
  },
});
// What an interrupted block leaves running must not hold later blocks open.
process.on("SIGINT", () => {
  current?.timers.forEach(clearTimeout); // One that fired might set the next, as retries do.
  for (const each of [...intervals, ...process._getActiveHandles()]) each.unref?.();
  esbuild.stop(); // The signal has ended its process.
  current?.end(false);
});

/** `known` holds fields of the event that the error itself does not tell. */
function fail(error, known = {}) {
  if (error instanceof Exit && !error.status) return current?.end(false);
  const described = describe(error);
  const { name, source = "", first } = current ?? {};
  if (current && !described.frames.some(([file]) => isExample(file))) {
    const line = described.name && lineNaming(described.name, source);
    described.frames.unshift([name, line || first]);
  }
  const unset = [...source.matchAll(UNSET_WITHOUT_DEFAULT)].find(([, variable]) => !(variable in process.env));
  if (error instanceof Exit) described.trouble = "exit";
  else if (unset && described.trouble === "other") Object.assign(described, { trouble: "no variable", name: unset[1] });
  report("error", { ...described, fate: "uncaught", ...known });
  if (!(error instanceof Exit)) console.error(current?.echoes ? `Uncaught ${described.text}` : described.text);
  current?.end(true);
}
process.removeAllListeners("uncaughtException");
process.on("uncaughtException", (error) => fail(error));

process.on("beforeExit", () => {
  if (current.isLoaded) current.end(false);
  else if ([...servers.keys()].some((server) => server.listening)) current.wait = setInterval(() => {}, 1000);
  else fail(new Error("an await never finishes"));
});

let savesSeen = 0;
async function prepare({ folder, variables, saves, isLoose, polyfills }) {
  if (folder) process.chdir(folder);
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  if (isLoose && tsxFolder) await import(pathToFileURL(path.join(tsxFolder, "dist/loader.mjs")));
  for (const polyfill of polyfills) await import(polyfill);
  if (saves > savesSeen) {
    if (!savesSeen) module.register("./resaved.mjs", import.meta.url);
    savesSeen = saves;
    for (const file of Object.keys(require.cache).filter(isExample)) delete require.cache[file];
  }
}

async function translated({ code, stem, loader, hasRequire, compilerOptions }) {
  const main = path.resolve("main.mjs");
  const commonjs = { require: module.createRequire(main), module: { exports: {} }, exports: {} };
  const offered = hasRequire ? { ...commonjs, __dirname: process.cwd(), __filename: main } : {};
  for (const name of Object.keys(offered)) if (!(name in page)) page[name] = offered[name];
  const define = Object.fromEntries(Object.keys(page).map((name) => [name, `__page.${name}`]));
  const fixed = { format: "esm", keepNames: true, sourcemap: "inline", jsx: "automatic", logLevel: "silent" };
  const options = { loader, define, sourcefile: `${stem}.${loader}`, target: `node${process.versions.node}` };
  return (await esbuild.transform(code, { ...fixed, ...options, tsconfigRaw: { compilerOptions } })).code;
}

async function load(request) {
  await prepare(request);
  startBlock();
  let code;
  try {
    code = await translated(request);
  } catch (error) {
    const [{ text, location }] = error.errors;
    return fail(new SyntaxError(text), { trouble: "syntax", frames: [[request.name, location.line]], deliberate: false });
  }
  // Its imports start from where it lies. It is gone again before the block's own code runs.
  request.file = path.resolve(`${request.stem}.mjs`);
  fs.writeFileSync(request.file, code);
  await import(pathToFileURL(request.file) + (request.saves ? `?saves=${request.saves}` : ""));
  if (request.echoes) console.log(inspect(request.result));
  request.isLoaded = true;
  clearInterval(request.wait);
}

/** Resolves to whether it failed, once its timers and promises are done. */
function run(request) {
  return new Promise((resolve) => {
    current = Object.assign(request, { timers: [] });
    request.end = (failed) => {
      clearInterval(request.wait);
      if (request.file) fs.rmSync(request.file, { force: true });
      current = undefined;
      setImmediate(resolve, failed);
    };
    load(request).catch(fail);
  });
}

const requests = process.env.DOCAGENT_REQUESTS;
for (let count = 0; ; count++) {
  let lines;
  while ((lines = fs.readFileSync(requests, "utf8").split("\n")).length <= count + 1) {
    await new Promise((resolve) => setTimeout(resolve, 4));
  }
  const failed = await run(JSON.parse(lines[count]));
  reportCalls();
  report("done", { failed });
}
