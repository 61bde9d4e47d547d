// The reader's tsc. A reader has the library's declarations, not its source, so errors in that source are left out.
import { spawnSync } from "node:child_process";
import path from "node:path";

const [program, ...values] = process.argv.slice(2);
const { stdout, status } = spawnSync(program, values, { encoding: "utf8", stdio: ["inherit", "pipe", "inherit"] });
const reports = stdout.split(/^(?=\S)/m);
const kept = reports.filter((each) => !path.resolve(each.split("(")[0]).startsWith(process.env.DOCAGENT_LIBRARY));
process.stdout.write(kept.join(""));
process.exitCode = kept.length ? (status ?? 1) : 0;
