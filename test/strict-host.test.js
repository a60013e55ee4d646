// What the strict profile adds in the standalone host. test/hosts/limits.test.js has the part that holds in Pi too.
import { expect, onTestFinished, test, vi } from "vitest";
import { McpServers } from "../dist/index.js";
import { scratch } from "../fixtures/scratch.js";
import { servers as entries, tool } from "../fixtures/tools.js";
import { core, outputOf, withOptions } from "./support/hosts.js";

async function strict(configs = { moody: entries.moody() }, options = {}) {
  const servers = new McpServers(Object.entries(configs).map(([name, entry]) => ({ name, ...entry })));
  onTestFinished(() => servers.close());
  const session = await core({ servers, settings: { profile: "strict" }, allow: [], ...options });
  const early = await session.offer();
  await servers.started();
  return { ...session, servers, early, offered: await session.offer() };
}

const always = (decision) => vi.fn(async () => decision);
const firstLine = (result) => outputOf(result).split("\n")[0];

test("codemode is offered only once a server's tool is ready, with a directory and none of their schemas", async () => {
  const { early, offered } = await strict({ filesystem: entries.filesystem(scratch()) });
  expect([Object.keys(early.tools), Object.keys(offered.tools)]).toEqual([[], ["codemode"]]);
  expect(offered.sections.mcp_servers).toMatch(/^<mcp_servers>\n.*\nmcp__filesystem\n<\/mcp_servers>$/);
  expect(JSON.stringify(offered)).not.toContain("list_directory");
  expect(await (await strict({})).run("1")).toFailWith("no tool codemode");
});

test("a second tool named codemode is refused", async () => {
  const { host } = await strict({});
  expect(() => host.registerTool(tool("codemode"))).toThrow("already registered");
});

test("a script finds a tool, reads its schema and calls it, and only what it emits comes back", async () => {
  const folder = scratch({ "seen.txt": "", "unseen.txt": "" });
  const { run } = await strict({ filesystem: entries.filesystem(folder) }, { allow: ["mcp__filesystem__*"] });
  const find = `const matches = await searchTools("list directory", { namespace: "filesystem" });`;
  expect(await run(`${find} text(matches); text(await describeTool(matches[0].name))`)).toSucceedWith(
    '"namespace":"mcp__filesystem"',
    "path: string",
  );
  const result = await run(
    `${find} const result = await tools[matches[0].name]({ path: ${JSON.stringify(folder)} }); text(result.content[0].text.split("\\n")[0])`,
  );
  expect(result).toSucceedWith("seen.txt", "Read-only: mcp__filesystem__list_directory ×1");
  expect(result.text).not.toContain("unseen");
});

test("ordinary tools stay direct, and scripts get their text under the same approvals", async () => {
  const { call, run } = await strict(undefined, { tools: [tool("save", () => "saved", { exposure: "direct" })] });
  expect(await call("save", {}, { approver: always("once") })).toSucceedWith("saved");
  expect(await run("return tools.save()", { approver: always("once") })).toSucceedWith("saved");
  expect(await run("return tools.save()", { approver: always("refuse") })).toFailWith("refused");
});

test("every MCP call needs a grant, asked with the real tool, its arguments and an id under the parent's", async () => {
  const { run } = await strict();
  const approver = always("once");
  expect(await run("await tools.moody.pid()")).toFailWith("needs a grant");
  expect(await run("await tools.moody.pid(); await tools.moody.pid({ n: 2 })", { id: "p", approver })).toSucceedWith();
  expect(approver.mock.calls.flat()).toMatchObject([
    { id: "p/1", tool: "mcp__moody__pid", args: {} },
    { id: "p/2", tool: "mcp__moody__pid", args: { n: 2 } },
  ]);
});

test("a grant for the session is for that exact tool", async () => {
  const { run } = await strict();
  await run("await tools.moody.pid()", { approver: always("session") });
  expect(await run("await tools.moody.pid()")).toSucceedWith();
  expect(await run("await tools.moody.change()")).toFailWith("needs a grant");
});

test("the deadline covers the wait for an approval, whose late yes runs nothing", async () => {
  const save = tool("save");
  const { run } = await strict(undefined, { tools: [save] });
  const approver = ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve("once")));
  expect(await run(withOptions({ timeout_ms: 500 }, "await tools.save()"), { approver })).toFailWith("timed out");
  await run("await sleep(50)");
  expect(save.calls).toEqual([]);
});

test.each([
  ["changes its tools", "grow", "true"],
  ["reconnects", "crash", "false"],
])(
  "a server that %s voids captured tools and grants, and its new catalog enters the next prompt",
  async (_how, name, hasGrown) => {
    const { run, offer, servers } = await strict();
    const [server] = servers.all;
    const { listing } = server;
    await run(`await tools.moody.pid(); await tools.moody.${name}().catch(() => {})`, { approver: always("session") });
    await vi.waitUntil(() => server.listing !== listing, 10_000);
    const script = `text("grown" in tools.moody); await tools.moody.pid()`;
    expect(await run(script)).toFailWith("false", "the call was not sent");
    await offer();
    expect(await run(script, { approver: always("refuse") })).toFailWith(hasGrown, "refused");
    expect(await run("await tools.moody.pid()", { approver: always("once") })).toSucceedWith();
  },
);

test("a failure keeps partial text, names the calls that ran, undoes nothing and retries nothing", async () => {
  const [save, send] = [tool("save"), tool("send", () => Promise.reject(new Error("down")))];
  const { run } = await strict(undefined, { tools: [save, send], allow: ["*"] });
  expect(await run(`await tools.save(); text("half"); await tools.send()`)).toFailWith(
    "half",
    "not undone",
    "save {}: done",
    "send {}: failed",
  );
  expect([save.calls.length, send.calls.length]).toEqual([1, 1]);
});

test("the history holds the script and what it emitted, but not the nested results", async () => {
  const { run, log } = await strict(undefined, { allow: ["*"] });
  const result = await run(`return (await tools.moody.big({ chars: 500 })).content[0].text.length`);
  const saved = JSON.stringify(log.getEntry(result.entryId));
  expect([firstLine(result), saved.includes("tools.moody.big"), saved.includes("xxxx")]).toEqual(["500", true, false]);
});
