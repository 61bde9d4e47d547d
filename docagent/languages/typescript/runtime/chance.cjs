// Random numbers follow the run's seed. With any seed but 0, the clock is shifted and durations come out longer.
const crypto = require("node:crypto");
const fs = require("node:fs");
const { eventFile, isExample, isLibrary, nameOf, report } = require("./events.cjs");

const seed = Number(process.env.DOCAGENT_SEED ?? 0);
const shift = Number(process.env.DOCAGENT_SHIFT ?? 0) * 1000;
// Looking at a caller is slow, and a clock that gained at every reading would end time-outs early.
const LOOKS = 200;
const GAINS = 20;
const GAIN_MS = 2;

let looksLeft, gainsLeft, hasDrawn;
/** Each block of an interpreter counts afresh. */
exports.startBlock = () => ([looksLeft, gainsLeft, hasDrawn] = [LOOKS, GAINS, false]);
exports.startBlock();

function isCalledByPage() {
  if (looksLeft-- <= 0) return false;
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
  const files = new Error().stack ?? [];
  Error.prepareStackTrace = prepareStackTrace;
  const caller = nameOf(files.find((file) => file && file !== __filename) ?? "");
  return isExample(caller) || isLibrary(caller);
}

let state;
/** Each process draws other numbers, or a program that is run twice would make one id twice. */
function firstState() {
  fs.appendFileSync(`${eventFile}.draws`, ".");
  return Math.imul(fs.statSync(`${eventFile}.draws`).size, 0x9e3779b9) ^ seed;
}

function random() {
  if (!hasDrawn && isCalledByPage()) {
    hasDrawn = true;
    report("chance");
  }
  state = ((state ?? firstState()) + 0x6d2b79f5) | 0;
  let mixed = Math.imul(state ^ (state >>> 15), state | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
}

function fill(view, offset = 0, size = view.byteLength - offset) {
  const bytes = new Uint8Array(view.buffer ?? view, (view.byteOffset ?? 0) + offset, size);
  for (let index = 0; index < size; index++) bytes[index] = random() * 256;
  return view;
}

const { randomBytes } = crypto;
Math.random = random;
crypto.randomBytes = (size, callback) => (callback ? randomBytes(size, callback) : fill(Buffer.alloc(size)));
crypto.randomFillSync = crypto.webcrypto.getRandomValues = fill;
crypto.randomUUID = crypto.webcrypto.randomUUID = () =>
  fill(Buffer.alloc(15)).toString("hex").replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");

let gained = 0;
function gain() {
  if (gainsLeft > 0 && isCalledByPage()) {
    gainsLeft--;
    gained += GAIN_MS;
  }
  return gained;
}

if (seed) {
  const [dateNow, performanceNow] = [Date.now, performance.now.bind(performance)];
  const now = () => dateNow() + shift + gain();
  Date.now = now;
  performance.now = () => performanceNow() + gain();
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, values, target) => Reflect.construct(real, values.length ? values : [now()], target),
    apply: () => new Date().toString(),
  });
}
