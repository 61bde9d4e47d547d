// The sandbox refuses the network anyway. Reporting it here tells code that needs it from code that is wrong.
const http = require("node:http");
const net = require("node:net");
const { noticeResponse } = require("./errors.cjs");
const { report } = require("./events.cjs");

const LOCAL = /^((.+\.)?localhost|127\.0\.0\.1|0\.0\.0\.0|::1?)$/i;
const hasLoopback = "DOCAGENT_NOTICES" in process.env;

function refusal(what) {
  report("needs", { what });
  return Object.assign(new Error("Network is unreachable"), { code: "ENETUNREACH" });
}

/** What `listen` and `connect` were given. Node passes its own calls an array. */
const optionsOf = (values) => (Array.isArray(values[0]) ? values[0] : net._normalizeArgs(values))[0];
exports.optionsOf = optionsOf;

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...values) {
  const { host, path } = optionsOf(values);
  const isLocal = LOCAL.test(host || "localhost");
  if (path || (isLocal && hasLoopback)) return connect.apply(this, values);
  this.connecting = true; // Writes wait, as they would for a real attempt.
  setImmediate((error) => this.destroy(error), refusal(isLocal ? "server" : "network"));
  return this;
};

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...values) {
  if (!hasLoopback && !optionsOf(values).path) throw refusal("server");
  return listen.apply(this, values);
};

const { writeHead } = http.ServerResponse.prototype;
http.ServerResponse.prototype.writeHead = function (...values) {
  writeHead.apply(this, values);
  // Node dates a response by the real clock, on which two runs may agree.
  this._header = this._header.replace(/^Date: .*/m, `Date: ${new Date().toUTCString()}`);
  noticeResponse(this);
  return this;
};
