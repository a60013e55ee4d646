// Usage: npm run bench [-- PART...]. Prints Markdown tables.
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { scratch } from "../fixtures/scratch.js";

const PARTS = {
  features: "./in-pi.js",
  briefing: "./in-pi.js",
  undo: "./in-pi.js",
  laterSession: "./in-pi.js",
  paging: "./in-pi.js",
  firstScript: "./start.js",
  startUp: "./start.js",
  memory: "./start.js",
  run: "./standalone.js",
  serve: "./standalone.js",
  lazyServe: "./standalone.js",
  sandbox: "./standalone.js",
  soak: "./soak.js",
};

const names = process.argv.slice(2);
if (names.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
  process.exitCode = 2;
} else if (globalThis.gc) {
  process.env.XDG_STATE_HOME = scratch();
  await (await import(PARTS[names[0]]))[names[0]]();
} else {
  console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}`);
  // A process for each part, so that none inherits another's garbage or compiled code.
  for (const name of names.length > 0 ? names : Object.keys(PARTS)) {
    const { status } = spawnSync(process.execPath, ["--expose-gc", import.meta.filename, name], { stdio: "inherit" });
    process.exitCode ||= status ?? 1;
  }
}
