// A client that times out, cancels, runs out of rounds or leaves.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect, moody, serveHttp } from "../support/clients.js";
import { BIN, configFile, environment, isRunning } from "../support/command.js";
import { withOptions } from "../support/hosts.js";

const CURRENT = { generation: "current", over: "stdio" };
const WRITES = `store("k", 1); for (let value = 0; value < 12; value++) await tools.moody.change({ value })`;
const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
const answer = () => ({ action: "accept" });
const message = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const script = (id, code) => message(id, "tools/call", { name: "codemode", arguments: { code } });

test("a script ends with a true result at the client's last round, and resumes from there", async () => {
  const { config, journal } = moody();
  const { run } = await connect(CURRENT, config, { answer, name: "claude-code" });
  const result = await run(WRITES);
  expect(result).toFailWith("no more than 10 questions", '{"value":9}: done', '"resume": true');
  expect([result.text.includes("may have"), journal().length]).toEqual([false, 10]);
  expect(await run(withOptions({ resume: true }, WRITES))).toSucceedWith();
  expect(journal()).toHaveLength(12);
});

test("a question that the client drops jams nothing, and its script's effects are told once and can be resumed", async () => {
  const { config, journal } = moody();
  const { run } = await connect(CURRENT, config, { answer, maxRounds: 7 });
  await expect(run(WRITES)).rejects.toThrow("rounds");
  expect(await run(`return typeof load("k")`)).toSucceedWith("undefined", '{"value":6}: done', '"resume": true');
  expect((await run(withOptions({ resume: true }, WRITES))).text).toMatch(/^Script completed(?![\s\S]*earlier script)/);
  expect(journal()).toHaveLength(12);
});

test.each(["sdk", "current"])(
  "progress keeps the %s client waiting, and what its timeout hid is told",
  async (generation) => {
    const { run } = await connect({ generation, over: "stdio" }, { ...moody().config, allow: ["*"] });
    await run("await tools.moody.pid()");
    expect(
      await run("await sleep(3000)", { timeout: 2500, resetTimeoutOnProgress: true, onprogress() {} }),
    ).toSucceedWith();
    await expect(
      run(`await tools.moody.change({ value: "quince" }); await sleep(9000)`, { timeout: 1000 }),
    ).rejects.toThrow();
    expect(await run("return 1")).toSucceedWith("quince");
    expect((await run("return 2")).text).not.toContain("quince");
  },
);

test("over HTTP a running script outlasts 300 new sessions, and ends when its connection closes", async () => {
  const { config, journal } = moody();
  const { url, token } = await serveHttp({ ...config, allow: ["*"] });
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const post = (body, session, signal) =>
    fetch(url, { method: "POST", body, signal, headers: { ...headers, ...session } });
  async function open() {
    const response = await post(message(0, "initialize", HELLO));
    await response.text();
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  }
  const [busy, idle, stop] = [await open(), await open(), new AbortController()];
  post(
    script(1, `await tools.moody.change({ value: "quince" }); await tools.moody.wait({ ms: 50000 })`),
    busy,
    stop.signal,
  )
    .then((response) => response.text())
    .catch(() => {});
  await vi.waitUntil(() => journal().includes("wait"), 20_000);
  for (let sessions = 0; sessions < 300; sessions++) await open();
  expect([(await post(script(1, "1"), idle)).status, journal()]).toEqual([404, ["change", "wait"]]);
  stop.abort();
  await vi.waitUntil(() => journal().includes("cancelled"), 20_000);
  expect(await (await post(script(2, "1"), busy)).text()).toContain("quince");
});

test("a closed stderr harms nothing, and a closed stdout ends the gateway with its servers", async () => {
  const child = spawn(process.execPath, [BIN, "serve", "--config", configFile(moody().config)], { env: environment() });
  onTestFinished(() => child.kill());
  child.stderr.destroy();
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (line) => child.stdin.write(`${line}\n`);
  send(message(0, "initialize", HELLO));
  await lines.next();
  send(script(1, `await tools.moody.noise(); return "pid " + (await tools.moody.pid())`));
  const [, pid] = /pid (\d+)/.exec((await lines.next()).value);
  child.stdout.destroy();
  send(message(2, "ping"));
  expect(await once(child, "exit")).toEqual([0, null]);
  await vi.waitUntil(() => !isRunning(pid), 10_000);
});
