// Reports events, and tells whose code a file is.
const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

const { DOCAGENT_EVENTS, DOCAGENT_PROJECT, DOCAGENT_LIBRARY } = process.env;
const { appendFileSync } = fs; // Examples may replace these.
const { stringify } = JSON;
const project = fs.realpathSync(DOCAGENT_PROJECT);

exports.eventFile = DOCAGENT_EVENTS;
exports.report = (event, fields) => appendFileSync(DOCAGENT_EVENTS, `${stringify({ event, ...fields })}\n`);

/** The name that events give to a file or a module's address. */
exports.nameOf = (file) => {
  const block = /\.block(\d+)[-.][^/\\]*$/.exec(file);
  if (block) return `<block ${block[1]}>`;
  return file.startsWith("file:") ? fileURLToPath(file) : file;
};
exports.isExample = (name) => name.startsWith("<block ") || name.startsWith(project);
exports.isLibrary = (name) => name.startsWith(DOCAGENT_LIBRARY);
