// Lets Node load TypeScript files, and resolve their imports as tsx and bundlers do.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

const TYPED = /\.([cm]?ts|[jt]sx)$/;
const ENDINGS = [".ts", ".tsx", ".mts", ".js", ".mjs", ".jsx", "/index.ts", "/index.js"];

export function transpile(code, file, flags) {
  const common = ["--format=esm", "--keep-names", "--sourcemap=inline", `--sourcefile=${file}`, "--jsx=automatic"];
  const argv = [...common, `--target=node${process.versions.node}`, "--log-level=error", ...flags];
  return execFileSync(process.env.DOCAGENT_ESBUILD, argv, { input: code, stdio: "pipe" });
}

export async function resolve(specifier, context, next) {
  const importer = new URL(context.parentURL ?? "file:///").pathname;
  const stem = specifier.replace(/\.m?js$/, "");
  const guesses = TYPED.test(importer) || importer.endsWith(".loose.mjs") ? ENDINGS.map((end) => stem + end) : [];
  let failure;
  for (const guess of [specifier, ...guesses]) {
    try {
      return versioned(await next(guess, context), specifier);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** A file that the page saves again is loaded again. */
function versioned(found, specifier) {
  if (!specifier.startsWith(".") || !found.url.startsWith(process.env.DOCAGENT_PROJECT)) return found;
  const { mtimeNs, size } = statSync(new URL(found.url), { bigint: true });
  return { ...found, url: `${found.url}?saved=${mtimeNs}-${size}` };
}

export async function load(url, context, next) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!TYPED.test(file)) return next(url, context);
  const source = transpile(readFileSync(file), basename(file), [file.endsWith("x") ? "--loader=tsx" : "--loader=ts"]);
  return { format: "module", source, shortCircuit: true };
}
