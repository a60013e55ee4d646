// Workers belong to the process. `npm run test:bun` runs this file under Bun too.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { tool } from "../../fixtures/tools.js";
import { outputOf, pi, withOptions } from "../support/hosts.js";

/** Runs the `pi` command to its end, with a model that sends each prompt as a script. Gives the line of each result. */
async function printed(args, state = scratch()) {
  const model = ["-e", join(ROOT, "fixtures/scripted-model.ts"), "--model", "scripted/echo"];
  const command = [join(ROOT, "node_modules/.bin/pi"), "-e", ROOT, ...model, "--mode", "json", "-p", ...args];
  const env = { ...process.env, PI_OFFLINE: "1", PI_CODING_AGENT_DIR: scratch(), XDG_STATE_HOME: state };
  const options = { cwd: scratch(), env, timeout: 50_000, killSignal: "SIGKILL" };
  const running = promisify(execFile)(process.execPath, command, options);
  running.child.stdin.end();
  return (await running).stdout.split("\n").filter((line) => line.includes('"tool_execution_end"'));
}

test("a later session gets the worker of an earlier one, and nothing else of it", async () => {
  const first = await pi({ tools: [tool("secret", () => "the key")] });
  const mess = `globalThis.left = Object.prototype.left = await tools.secret(); store("s", left); keep("k", left);
    /(key)/.test(left); console.count(); new TextDecoder().decode(new Uint8Array([226]), { stream: true }); return 1`;
  expect(await first.run(mess)).toSucceedWith();
  await first.close();

  const started = [];
  const note = (worker) => started.push(worker);
  process.on("worker", note);
  onTestFinished(() => process.off("worker", note));
  const second = await pi();
  const look = `return [typeof left, load("s"), load("k"), "secret" in tools, ALL_TOOLS.some(({ name }) => name === "secret"),
    new TextDecoder().decode(new Uint8Array([97])), new Uint8Array(2 ** 22).some(Boolean)].join()`;
  expect(outputOf(await second.run(look))).toBe("undefined,,,false,false,a,false");
  expect(started).toEqual([]);
});

test("ending a session stops its own script and no other", async () => {
  const [one, other] = [await pi(), await pi()];
  const results = [one.run("await sleep(30_000)"), other.run("await sleep(600); return 'went on'")];
  await sleep(300);
  await one.session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
  expect(await results[0]).toFailWith("aborted");
  expect(await results[1]).toSucceedWith("went on");
});

test.each([
  "function down() { down() }",
  "async function down() { await down() }",
  "function down() { [1].map(down) }",
  "const down = () => ({ get next() { return down() } }).next",
])("endless recursion is an error that a script can catch: %s", async (down) => {
  const { run } = await pi();
  expect(await run(`${down}; try { await down() } catch (error) { return error.message }`)).toSucceedWith(
    "stack overflow",
  );
});

test.each([
  ["ends", "const n: number = 7; return n * 6", "42"],
  ["times out", withOptions({ timeout_ms: 300 }, "for (;;);"), "timed out"],
  // This search would take the engine hours, with no interruption.
  [
    "times out inside the engine",
    withOptions({ timeout_ms: 300 }, `"x".repeat(1e8).indexOf("x".repeat(1e5) + "y")`),
    "timed out",
  ],
])("Pi exits by itself after a script that %s", async (_how, script, said) => {
  expect((await printed([script]))[0]).toContain(said);
});

test("the scripts that warm a process up leave nothing in its session or on the disk", async () => {
  const idle = `export default (pi) => pi.on("turn_end", () => new Promise((go) => setTimeout(go, 500)))`;
  const [extension, state] = [join(scratch({ "idle.js": idle }), "idle.js"), scratch()];
  const results = await printed(
    ["return 1", "return ['list_1' in tools, typeof load('a')].join()", "-e", extension],
    state,
  );
  expect(results).toEqual([expect.any(String), expect.stringContaining("false,undefined")]);
  expect(readdirSync(state)).toEqual([]);
});
