// What `codemode serve` shows of its servers, and how it follows the config.
import { writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { servers } from "../../fixtures/tools.js";
import { connect, moody } from "../support/clients.js";

test("a direct server's resource tools answer with content", async () => {
  const config = { mcpServers: { demo: { ...servers.everything(), exposure: "direct" } }, allow: ["*"] };
  const { call } = await connect({ generation: "sdk", over: "stdio" }, config);
  expect(await call("list_mcp_resources", {})).toSucceedWith("demo://");
});

describe.each(["sdk", "current"])("codemode serve, with the %s client,", (generation) => {
  const stdio = { generation, over: "stdio" };

  test("names the servers in its instructions, and passes on prompts and a server's question", async () => {
    const config = { mcpServers: { demo: { ...servers.everything(), description: "Shows off." } }, allow: ["*"] };
    const answer = vi.fn(() => ({ action: "accept", content: { name: "Ada" } }));
    const { client, run, tools } = await connect(stdio, config, { answer });
    expect(client.getInstructions()).toContain("mcp__demo: Shows off.");
    expect((await tools())[0]._meta).toEqual({ "anthropic/alwaysLoad": true });

    expect(await run(`return String(await tools.demo.trigger_elicitation_request({}))`)).toSucceedWith("Ada");
    expect(answer.mock.calls[0][0].message).toContain("demo");
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("demo__args-prompt");
    const prompt = await client.getPrompt({ name: "demo__args-prompt", arguments: { city: "Oslo" } });
    expect(prompt.messages[0].content.text).toContain("Oslo");
  });

  test("takes up saved servers, allow and settings, and keeps its store", async () => {
    const onListChanged = vi.fn();
    const { run, tools, configPath } = await connect(stdio, {}, { onListChanged });
    await tools();
    await run(`store("k", "kept")`);
    writeFileSync(configPath, JSON.stringify({ ...moody().config, allow: ["*"], codemode: { limits: { calls: 1 } } }));
    await vi.waitUntil(() => onListChanged.mock.calls.length > 0, 20_000);
    expect((await tools())[0].description).toContain("mcp__moody");
    const script = `text(load("k")); text(String(await tools.moody.change({ value: 1 }))); await tools.moody.pid()`;
    expect(await run(script)).toFailWith("kept", "changed 1", "codemode.limits.calls");

    onListChanged.mockClear();
    writeFileSync(configPath, "{}");
    await vi.waitUntil(async () => !(await tools())[0].description.includes("mcp__moody"), 20_000);
    expect(await run("await tools.moody.pid()")).toFailWith("moody");
  });
});
