import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { echo, servers, tool } from "../../fixtures/tools.js";
import { outputOf, pi, withOptions } from "../support/hosts.js";

const loaded = async ({ run }, key = "v") => outputOf(await run(`return String(load("${key}"))`));

test("the tool is active once installed, and declares what Pi asks of a replacement", async () => {
  const { session } = await pi();
  const definition = session.getToolDefinition("codemode");
  expect(session.getActiveToolNames()).toContain("codemode");
  expect([definition.exposure, definition.reachesTools({}), definition.constrainedSampling.type]).toEqual([
    "model-only",
    [],
    "grammar",
  ]);
});

test("without a session a script has no tools, and its store starts empty and is dropped", async () => {
  const { session, storeEntries } = await pi();
  const { execute } = session.getToolDefinition("codemode");
  const { content } = await execute("id", { code: `store("a", 1); return [ALL_TOOLS.length, load("b")]` });
  expect([content[1].text, storeEntries()]).toEqual(["[0,undefined]", []]);
  await expect(execute("id", { code: "// @options: 1\n1" })).rejects.toMatchObject({ name: "CodemodeSourceError" });
});

test("the store follows a resume, a fork and a move in the tree", async () => {
  const cwd = scratch();
  const sessionManager = SessionManager.create(cwd, scratch());
  const first = await pi({ cwd, sessionManager });
  await first.run(`store("v", "early")`);
  const early = sessionManager.getLeafId();
  await first.run(`store("v", "late"); store("w", 1)`);
  const reopen = () => SessionManager.open(sessionManager.getSessionFile());
  expect(await loaded(await pi({ cwd, sessionManager: reopen() }))).toBe("late");
  expect(
    await loaded(await pi({ cwd, sessionManager: SessionManager.open(reopen().createBranchedSession(early)) })),
  ).toBe("early");
  await first.session.navigateTree(early);
  expect([await loaded(first), await loaded(first, "w")]).toEqual(["early", "undefined"]);
});

test("a session moves between Pi's built-in and this", async () => {
  const sessionManager = SessionManager.inMemory();
  await (await pi({ codemode: "builtin", sessionManager })).run(`store("v", { from: "theirs" }); store("gone", 1)`);
  await (await pi({ sessionManager })).run(`store("v", load("v").from + ", ours"); store("gone", undefined)`);
  const builtin = await pi({ codemode: "builtin", sessionManager });
  expect([await loaded(builtin), await loaded(builtin, "gone")]).toEqual(["theirs, ours", "undefined"]);
});

test("a call fails if its tool reports a cut", async () => {
  const execute = async () => ({
    content: [{ type: "text", text: "the start" }],
    details: { truncation: { truncated: true } },
  });
  const { run } = await pi({ tools: [tool("cutter", undefined, { execute })] });
  expect(await run(`return tools.cutter()`)).toFailWith("cut its output", "done, but its result was refused");
});

test("records for a resume stay on their branch", async () => {
  const { run, session } = await pi({ tools: [tool("create")] });
  await run("1");
  const before = session.sessionManager.getLeafId();
  await run("await tools.create(); null.x");
  await session.navigateTree(before);
  expect(await run(withOptions({ resume: true }, "await tools.create()"))).toFailWith("no records");
});

test("a bad setting is reported by name, once, and its default is used", async () => {
  const stderr = vi.spyOn(console, "error").mockImplementation(() => {});
  const { run, offer } = await pi({ settings: { mode: "never", limits: { calls: -1, outputItems: 1, cals: 2 } } });
  expect(Object.keys((await offer()).tools)).toContain("read");
  expect(await run("text(1); text(2)")).toFailWith("outputItems");
  expect(stderr.mock.calls.flat()).toEqual([
    'codemode.mode must be "on" or "only". The default is used.',
    "codemode.limits.calls must be a whole number above 0. The default is used.",
    expect.stringContaining("codemode.limits has no cals"),
  ]);
  stderr.mockRestore();
});

test("progress is gathered, not sent for every call", async () => {
  const { run, session } = await pi({ tools: [echo(), tool("slow", () => sleep(200))] });
  const updates = [];
  session.subscribe((event) => event.type === "tool_execution_update" && updates.push(event.partialResult.details));
  const { ms } = await run("await tools.slow({}); for (let n = 0; n < 3000; n++) await tools.echo({ n })");
  expect(updates.find(({ calls }) => calls.length > 0).calls).toMatchObject([{ name: "slow", status: "running" }]);
  expect(updates.length).toBeLessThanOrEqual(2 + ms / 99);
});

test("a script reaches a real server through Pi's own MCP support while it is still connecting", async () => {
  const cwd = scratch({ "big.txt": "word ".repeat(20_000) });
  const { run } = await pi({ cwd, mcpServers: { "my-files": servers.filesystem(cwd) } });
  expect(
    outputOf(await run(`return (await tools.myFiles.readTextFile({ path: "big.txt" })).content[0].text.length`)),
  ).toBe("100000");
});

test("the real pi command runs ours in place of its own", async () => {
  const args = [
    "-e",
    ROOT,
    "-e",
    join(ROOT, "fixtures/scripted-model.ts"),
    "--model",
    "scripted/echo",
    "--mode",
    "json",
    "-p",
    "return typeof sleep",
  ];
  const env = { ...process.env, PI_OFFLINE: "1", PI_CODING_AGENT_DIR: scratch() };
  const running = promisify(execFile)(process.execPath, [join(ROOT, "node_modules/.bin/pi"), ...args], {
    cwd: scratch(),
    env,
  });
  running.child.stdin.end();
  const events = (await running).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.find(({ type }) => type === "tool_execution_end").result.content[1].text).toBe("function");
});
