// Loaded first by every Node process in the sandbox: a repeatable clock and random numbers, and no network.
const crypto = require("node:crypto");
const fs = require("node:fs");
const net = require("node:net");
const { syncBuiltinESMExports } = require("node:module");

const seed = Number(process.env.DOCAGENT_SEED);
const stringify = JSON.stringify;

/** Counts reads of the clock and of random numbers, after which a value may differ from the page's. */
exports.chance = { reads: 0 };
exports.report = (record) => fs.writeSync(1, `\n${process.env.DOCAGENT_MARK}${stringify(record)}\n`);

for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);

let state = 0x9e3779b9 ^ seed;
Math.random = () => {
  exports.chance.reads++;
  state = (state + 0x6d2b79f5) | 0;
  let mixed = Math.imul(state ^ (state >>> 15), state | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
};

function fill(view, offset = 0, size = view.byteLength - offset) {
  const bytes = new Uint8Array(view.buffer ?? view, (view.byteOffset ?? 0) + offset, size);
  for (let index = 0; index < size; index++) bytes[index] = Math.random() * 256;
  return view;
}
const randomBytes = crypto.randomBytes;
crypto.randomBytes = (size, callback) => (callback ? randomBytes(size, callback) : fill(Buffer.alloc(size)));
crypto.randomFillSync = crypto.webcrypto.getRandomValues = fill;
crypto.randomUUID = crypto.webcrypto.randomUUID = () =>
  fill(Buffer.alloc(15)).toString("hex").replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");

// Time passes when a timer fires, and by a trace at each reading so that a busy wait ends.
let now = Date.UTC(2025, 0, 15, 9, 30) + seed * 34_567_891_234;
const started = now;
const read = () => (exports.chance.reads++, (now += 0.001));
Date.now = () => Math.floor(read());
performance.now = () => Math.floor(read()) - started;
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (real, values, target) => Reflect.construct(real, values.length ? values : [read()], target),
  apply: () => new Date().toString(),
});
for (const name of ["setTimeout", "setInterval"]) {
  globalThis[name] = new Proxy(globalThis[name], {
    apply(real, _, [callback, delay, ...values]) {
      let due = now;
      function fire() {
        now = Math.max(now, (due += Number(delay) || 0));
        return callback.apply(this, values);
      }
      return real(typeof callback === "function" ? fire : callback, delay);
    },
  });
}

// The sandbox refuses these anyway. Reporting here tells a block that needs them from one that is wrong.
const refuse = (needs) => () => {
  exports.report({ needs });
  throw Object.assign(new Error("Network is unreachable"), { code: "ENETUNREACH" });
};
net.Server.prototype.listen = refuse("server");
net.Socket.prototype.connect = refuse("network");
const realFetch = fetch;
globalThis.fetch = async (target, options) =>
  /^http/.test(target?.url ?? target) ? refuse("network")() : realFetch(target, options);

// Node's own report of a crash is mostly frames and source lines, which differ from the reader's.
process.on("uncaughtException", (error) => {
  if (process.listenerCount("uncaughtException") > 1) return;
  console.error(String(error));
  process.exit(1);
});

syncBuiltinESMExports();
