// What holds when Pi is killed or reloaded, and when a server of Pi's own MCP extension is lost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { serverTool, tool } from "../../fixtures/tools.js";
import { pi, withOptions } from "../support/hosts.js";

const resumed = (script) => withOptions({ resume: true }, script);
const SCRIPT = `await tools.write({ path: "a", content: "new" });
  await tools.write({ path: "made/b", content: "" });
  await tools.crash().catch(() => {})`;

/** The session of a Pi that was killed in the script's last call, opened again. */
async function afterKill() {
  process.env.XDG_STATE_HOME = scratch();
  const [cwd, sessions, crash] = [scratch({ a: "old" }), scratch(), tool("crash")];
  const program = `import { SessionManager } from "@earendil-works/pi-coding-agent";
    import { openPi } from "./fixtures/pi.js";
    import { tool } from "./fixtures/tools.js";
    const [cwd, sessions, script] = process.argv.slice(1);
    const tools = [tool("crash", () => process.kill(process.pid, "SIGKILL"))];
    await (await openPi({ cwd, tools, sessionManager: SessionManager.create(cwd, sessions) })).run(script);`;
  const env = { ...process.env, TMPDIR: scratch() };
  const child = spawn(process.execPath, ["--input-type=module", "-e", program, cwd, sessions, SCRIPT], { env });
  expect((await once(child, "close"))[1]).toBe("SIGKILL");
  const sessionManager = SessionManager.open(join(sessions, readdirSync(sessions)[0]));
  return { ...(await pi({ cwd, tools: [crash], sessionManager })), crash };
}

test("after a kill the model is told once, and resume sends nothing again", async () => {
  const { run, session, crash } = await afterKill();
  await run("return 1");
  expect(await run(resumed(SCRIPT))).toSucceedWith("Reused 2 calls", "Outcome unknown");
  expect(session.messages.filter(({ content }) => /was cut off/.test(content))).toHaveLength(1);
  expect(crash.calls).toEqual([]);
});

test("after a kill, undo puts the files back", async () => {
  const { session, cwd } = await afterKill();
  await session.prompt("/codemode undo");
  expect([readFileSync(join(cwd, "a"), "utf8"), existsSync(join(cwd, "made"))]).toEqual(["old", false]);
});

test("records and kept values outlast a reload", async () => {
  const { run, session } = await pi({ tools: [tool("send", () => "漢".repeat(3e5))] });
  await run(`keep("n", 7); await tools.send(); null.x`);
  await session.reload();
  const script = `return [(await tools.send()) === "漢".repeat(3e5), load("n")].join()`;
  expect(await run(resumed(script))).toSucceedWith("true,7", "Reused 1 call");
});

test("a fork has what was kept on its branch, and nothing that its relatives kept since", async () => {
  const cwd = scratch();
  const sessionManager = SessionManager.create(cwd, scratch());
  const fork = () =>
    pi({ cwd, sessionManager: SessionManager.forkFrom(sessionManager.getSessionFile(), cwd, scratch()) });
  const parent = await pi({ cwd, sessionManager });
  await parent.run(`keep("n", 1)`);
  const first = await fork();
  await parent.run(`keep("n", 2)`);
  expect(await first.run(`keep("m", 3); return "n" + load("n")`)).toSucceedWith("n1");
  expect(await (await fork()).run(`return "n" + load("n") + load("m")`)).toSucceedWith("n2undefined");
});

test.each([
  ["MCP response stream failed: stream ended without a response", "may have taken effect", 1],
  ["Unexpected end of JSON input", "may have taken effect", 1],
  ["MCP HTTP request failed with status 429: Too Many Requests", "Waited out a rate limit", 2],
])("Pi's '%s' is understood", async (text, said, times) => {
  let sent = 0;
  const pay = serverTool("bank", "pay", () => (sent++ ? { content: [] } : Promise.reject(new Error(text))));
  const { run } = await pi({ tools: [pay] });
  expect(await run("await tools.bank.pay(); null.x")).toFailWith(said);
  await run(resumed("await tools.bank.pay()"));
  expect(sent).toBe(times);
});
