// Runs every install line of the README as it is written, outside the checkout, and uses what it installed.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { ROOT, scratch } from "../fixtures/scratch.js";

async function run(cwd, [command, ...args], { env, input = "" } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: { ...process.env, ...env } });
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** A repository that holds the checkout's files as they are now, committed or not. */
async function repository() {
  const folder = scratch();
  const files = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  for (const step of ["init", "add -A", "commit -m all"]) await run(folder, [...git, ...step.split(" ")]);
  return folder;
}

const packed = scratch();
const tarball = (await run(ROOT, ["npm", "pack", "--silent", "--pack-destination", packed])).trim().split("\n").at(-1);
// Pi takes only a URL with a host, so git is told to read this one from the disk.
const HOSTED = "https://example.invalid/team/codemode-engine";
const ENV = {
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: `url.${pathToFileURL(await repository())}.insteadOf`,
  GIT_CONFIG_VALUE_0: HOSTED,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

const PROGRAM = `/// <reference types="codemode-engine/globals" />
import { CodemodeSandbox } from "codemode-engine";
export const script = async () => text((await tools.read({ path: "a" })).length);
const result = await new CodemodeSandbox().execute("return 6 * 7");
console.log(result.ok ? result.value : result.error.kind);`;

/** Touches what the build leaves outside its bundles: ripgrep, the MCP SDK, and what `setup` reads and writes with. */
async function checkCommand(command, cwd) {
  const server = [process.execPath, join(ROOT, "fixtures/moody-server.js")].map((word) => JSON.stringify(word));
  const HOME = scratch({ ".codex/config.toml": `[mcp_servers.a]\ncommand = ${server[0]}\nargs = [${server[1]}]\n` });
  const env = { HOME, CODEX_HOME: "", XDG_CONFIG_HOME: "", XDG_STATE_HOME: "" };
  const input = `const pattern: string = "CodemodeSandbox"; return tools.grep({ pattern, path: "program.ts" })`;
  assert.match(await run(cwd, [command, "run", "-"], { env, input }), /program\.ts:2/);
  assert.match(await run(cwd, [command, "setup", "codex", "--yes"], { env }), /Moved 1 server/);
}

async function checkLibrary(cwd) {
  assert.equal((await run(cwd, ["node", "program.ts"])).trim(), "42");
  const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
  await run(cwd, ["tsc", "--noEmit", "--strict", "--module", "nodenext", ...types, "program.ts"]);
  assert.ok(!existsSync(join(cwd, "node_modules/codemode-engine/src")));
}

async function checkPi(cwd, env) {
  const model = ["-e", join(ROOT, "fixtures/scripted-model.ts"), "--model", "scripted/echo"];
  const prompt = ["--mode", "json", "-p", "return [typeof sleep, 6 * 7].join()"];
  assert.match(await run(cwd, ["pi", ...model, ...prompt], { env: { ...env, PI_OFFLINE: "1" } }), /function,42/);
}

const inReadme = Array.from(
  readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/(?:^|`)((?:npm|pi) install [^#`\n]+)/gm),
  ([, line]) => line.trim(),
);
assert.ok(inReadme.length > 0, "The README has no install line");
/** The routes that the README may mention without a line. */
const OTHERS = ["npm install TARBALL", "pi install npm:codemode-engine@file:TARBALL", "pi install ."];

describe("each install line gives a product that works", { concurrency: 2 }, () => {
  for (const line of new Set([...inReadme, ...OTHERS])) {
    test(line, async () => {
      const cwd = scratch({ "package.json": '{ "type": "module" }', "program.ts": PROGRAM });
      const [isGlobal, prefix] = [/ (--global|-g) /.test(line), scratch()];
      const env = { ...ENV, PI_CODING_AGENT_DIR: scratch(), ...(isGlobal && { npm_config_prefix: prefix }) };
      const filled = line.replace("GIT_URL", HOSTED).replace("TARBALL", join(packed, tarball));
      await run(line.endsWith(" .") ? ROOT : cwd, ["sh", "-c", filled], { env });
      if (line.startsWith("pi ")) return checkPi(cwd, env);
      await checkCommand(isGlobal ? join(prefix, "bin/codemode") : join(cwd, "node_modules/.bin/codemode"), cwd);
      if (!isGlobal) await checkLibrary(cwd);
    });
  }
});
