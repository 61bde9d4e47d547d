// Describes errors as events, and notices those that a framework catches.
const fs = require("node:fs");
const { inspect, types } = require("node:util");
const { isExample, nameOf, report } = require("./events.cjs");

const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:file:|\/|[A-Z]:\\).*?):(\d+):\d+\)?$/gm;
// Errors in loading a file have no frame in it. Node names it above the message, and esbuild inside.
const UNLOADED = /^((?:file:|\/|[A-Z]:\\).*?):(\d+)(?:$|:\d+: ERROR)/m;
const IMPORTER = /(?:imported from |Require stack:\n- )(.*)/;
const NO_MODULE = /MODULE_NOT_FOUND|PATH_NOT_EXPORTED|UNSUPPORTED_(DIR_IMPORT|ESM_URL)|UNKNOWN_(BUILTIN|FILE)/;
const NO_EXPORT = [
  /module '(?<module>.+?)' does not provide an export named '(?<name>.+?)'/,
  /Named export '(?<name>.+?)' not found. The requested module '(?<module>.+?)'/,
];
const SLIP = /^\S+ is not defined$|is not (a function|a constructor|(async )?iterable)|^Cannot (read|set|destructure) prop/;
const OTHER_SLIP = /before initialization$|^Assignment to constant|^Cannot (convert undefined|use 'in')|^Maximum call/;
const BROWSERS_OWN = /^(window|document|navigator|location|self|localStorage|sessionStorage|HTML\w*Element)$/;

const tryBlocks = JSON.parse(process.env.DOCAGENT_TRY_BLOCKS ?? "{}");
const ids = new WeakMap();
let count = 0;
let lastThrown;

const isError = (value) => types.isNativeError(value) || value instanceof Error;
const isEngines = (error) => [ReferenceError, TypeError, RangeError].includes(error.constructor) && !error.code;
const isSlip = (error) => isEngines(error) && SLIP.test(error.message);

/** The innermost first. */
function framesOf(error) {
  return [...String(error.stack).matchAll(FRAME)]
    .map(([, file, line]) => [nameOf(file), Number(line)])
    .filter(([file]) => !file.startsWith(__dirname) && !/node_modules.(tsx|esbuild)[/\\]/.test(file));
}

function missingModule(message) {
  const subpath = /subpath '\.(.*?)' is not defined .*node_modules.(.*).package\.json/.exec(message);
  if (subpath) return subpath[2] + subpath[1];
  const named = /'(.+?)'/.exec(message)?.[1] ?? /node:\S+/.exec(message)?.[0] ?? "";
  return named.replace(/.*node_modules[/\\]/, "").replace(process.cwd(), ".");
}

/** What kind of thing went wrong, and the name of what is missing. */
function troubleOf(error, frames) {
  const message = String(error.message);
  const noExport = NO_EXPORT.map((pattern) => pattern.exec(message)).find(Boolean)?.groups;
  if (noExport) return ["no member", `${noExport.module}.${noExport.name}`];
  if (NO_MODULE.test(error.code)) return ["no module", missingModule(message)];
  if (error.code === "ENOENT") return [/^spawn/.test(error.syscall) ? "withheld" : "no file", String(error.path)];
  if (error.code === "EACCES" && error.path && !isExample(require("node:path").resolve(error.path))) return ["withheld", ""];
  if (message.startsWith("Failed to parse URL from /")) return ["withheld", ""]; // It is relative to a web page.
  if (UNLOADED.test(error.stack) && /^(Syntax|Transform)Error/.test(error.name)) return ["syntax", ""];
  if (!isEngines(error)) return ["other", ""];
  const undefinedName = /^(\S+) is not defined/.exec(message)?.[1];
  if (undefinedName) {
    const wantsBrowser = BROWSERS_OWN.test(undefinedName) && !isExample(frames[0]?.[0] ?? "");
    return [wantsBrowser ? "withheld" : "undefined", undefinedName];
  }
  // In CommonJS, tsx spells an imported `name` as `(0, import_module.name)`.
  const called = /([\w$.]+)\)? is not a (?:function|constructor)/.exec(message)?.[1];
  return called ? ["no member", called.replace(/^(__page|import_\w+)\./, "")] : ["other", ""];
}

function unloadedFrames(error, name) {
  const [, file, line] = UNLOADED.exec(error.stack) ?? [];
  if (file && !nameOf(file).startsWith("<")) return [[nameOf(file), Number(line)]];
  const importer = nameOf(IMPORTER.exec(error.message)?.[1] ?? "");
  return fs.existsSync(importer) ? [[importer, lineNaming(name, fs.readFileSync(importer, "utf8"))]] : [];
}

/** The first line that imports a module or a member, else 0. */
function lineNaming(name, code) {
  const lines = code.split("\n");
  const spellings = [`"${name}`, `'${name}`, name.split(/[./]/).at(-1), name];
  return spellings.map((word) => lines.findIndex((line) => line.includes(word)) + 1).find(Boolean) ?? 0;
}

function textOf(error) {
  const kind = error.name === "Error" && /Error$/.test(error.constructor?.name) ? error.constructor.name : error.name;
  const code = String(error.stack).includes(` [${error.code}]: `) ? ` [${error.code}]` : "";
  const message = String(error.message).replaceAll("__page.", "");
  return message ? `${kind}${code}: ${message.replace(/\.block\d+[-.]\S*/g, "main.mjs")}` : kind + code;
}

function kindsOf(error) {
  const kinds = new Set([String(error.name)]);
  for (let type = error.constructor; type?.name; type = Object.getPrototypeOf(type)) kinds.add(type.name);
  kinds.delete("Error");
  return [...kinds, "Error"];
}

/** The fields of an `error` event, less its fate. */
function describe(thrown) {
  const error = isError(thrown) ? thrown : { name: "Uncaught", message: inspect(thrown), constructor: null };
  if (!ids.has(error)) ids.set(error, `${process.pid}-${++count}`);
  let frames = framesOf(error);
  const [trouble, name] = troubleOf(error, frames);
  if (!frames.length || trouble === "syntax") frames = [...unloadedFrames(error, name), ...frames];
  const text = textOf(error);
  const shown = frames.slice(0, 6).map(([file, line]) => `    at ${file}:${line}\n`);
  const isEngineMade = isSlip(error) || (isEngines(error) && OTHER_SLIP.test(error.message));
  return {
    id: ids.get(error),
    kinds: kindsOf(error),
    text,
    trouble,
    name,
    frames: frames.toReversed(),
    traceback: shown.join(""),
    deliberate: trouble === "other" && !isEngineMade,
  };
}

/** Whether the example's own `try` stands around the error, with no other code in between. */
function isTried(frames) {
  const outside = frames.findIndex(([file]) => !isExample(file));
  const ranges = (file) => tryBlocks[file.split(/[/\\]/).at(-1)] ?? [];
  return frames
    .slice(0, outside < 0 ? undefined : outside)
    .some(([file, line]) => ranges(file).some(([first, last]) => first <= line && line <= last));
}

function noticeThrown(error) {
  const frames = framesOf(error);
  if (frames.some(([file]) => isExample(file))) lastThrown = error;
  if (frames.length && isExample(frames[0][0]) && (isSlip(error) || error.code === "ERR_ASSERTION")) {
    report("error", { ...describe(error), fate: isTried(frames) ? "caught" : "hidden" });
  }
}

/** Only a debugger sees an error that something goes on to catch. */
function watchThrows() {
  const session = new (require("node:inspector").Session)();
  Object.defineProperty(process, "__noticeThrown", { value: noticeThrown });
  session.connect();
  session.on("Debugger.paused", ({ params: { data } }) => {
    const functionDeclaration = "function () { process.__noticeThrown(this) }";
    if (data?.subtype === "error") session.post("Runtime.callFunctionOn", { objectId: data.objectId, functionDeclaration });
  });
  session.post("Debugger.enable");
  session.post("Debugger.setPauseOnExceptions", { state: "all" });
}

/** A framework answers so after catching an error, which is then the last one that example code met. */
function noticeResponse({ statusCode, req }) {
  if (statusCode >= 500) {
    const answer = new Error(`${req.method} ${req.url} was answered with HTTP/1.1 ${statusCode}`);
    for (const error of [lastThrown, answer]) if (error) report("error", { ...describe(error), fate: "hidden" });
  }
  lastThrown = undefined;
}

module.exports = { describe, lineNaming, noticeResponse, watchThrows };
