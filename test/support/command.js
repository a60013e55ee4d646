// The `codemode` command as a user starts it, with a config folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT, scratch } from "../../fixtures/scratch.js";

export const BIN = join(ROOT, "dist/codemode.js");

export const environment = (more) => ({
  ...process.env,
  XDG_CONFIG_HOME: scratch(),
  XDG_STATE_HOME: scratch(),
  ...more,
});

export const configFile = (config) =>
  join(scratch({ "config.json": typeof config === "string" ? config : JSON.stringify(config) }), "config.json");

export async function codemode(args, { input = "", cwd = scratch(), env } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: environment(env) });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { stdout, stderr, code };
}

export const run = (input, { config, args = [], ...options } = {}) =>
  codemode(["run", "-", ...(config ? ["--config", configFile(config)] : []), ...args], { input, ...options });

export function isRunning(pid) {
  // A process that nobody has reaped is no longer running.
  const { stdout } = process
    .getBuiltinModule("node:child_process")
    .spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(stdout);
}
