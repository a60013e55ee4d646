import { request } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { range, servers } from "../../fixtures/tools.js";
import { CLIENTS, connect, moody, serveHttp } from "../support/clients.js";
import { outputOf } from "../support/hosts.js";

describe.each(CLIENTS)("codemode serve, with the $generation client over $over,", (client) => {
  const hasSession = client.generation === "sdk" || client.over === "stdio";

  test("offers one tool in front of three real servers: search, a fan-out, an image and progress", async () => {
    const folder = scratch(Object.fromEntries(range(40, (n) => [`${n}.txt`, String(n)])));
    const mcpServers = {
      files: servers.filesystem(folder),
      memory: servers.memory(folder),
      demo: { ...servers.everything(), description: "Shows off." },
    };
    const { run, tools } = await connect(client, { mcpServers, allow: ["mcp__memory__*"] });
    const [codemode, ...others] = await tools();
    expect([codemode.name, others]).toEqual(["codemode", []]);
    expect(codemode.description).toMatch(
      /<mcp_servers>\n.*\nmcp__files.*\nmcp__memory.*\nmcp__demo.*: Shows off\. \[echo, .*\n(.*\n)?<\/mcp_servers>$/,
    );

    const progress = [];
    const result = await run(
      `const [hit] = await searchTools("read text", { namespace: "files" });
      const files = await Promise.all(Array.from({ length: 40 }, (_, n) => tools[hit.name]({ path: ${JSON.stringify(folder)} + "/" + n + ".txt" })));
      const sum = files.reduce((sum, file) => sum + Number(file.content[0].text), 0);
      await tools.memory.create_entities({ entities: [{ name: "sum", entityType: "number", observations: [String(sum)] }] });
      await tools.demo.trigger_long_running_operation({ duration: 0.3, steps: 3 });
      image((await tools.demo.get_tiny_image()).content.find(({ type }) => type === "image"));
      return "sum " + (await tools.memory.read_graph()).entities[0].observations`,
      { onprogress: ({ message }) => progress.push(message) },
    );
    expect(result).toSucceedWith("sum 780");
    expect(result.content.filter(({ type }) => type === "image")).toHaveLength(1);
    expect(progress).toContain("mcp__demo__trigger_long_running_operation: 2/3");
  });

  test("passes a cancellation on to the server", async () => {
    const { config, journal } = moody();
    const { run } = await connect(client, config);
    const stop = new AbortController();
    const running = run("await tools.moody.wait({ ms: 60000 })", { signal: stop.signal }).catch(() => "cancelled");
    await vi.waitUntil(() => journal().includes("wait"), 20_000);
    stop.abort();
    expect(await running).toBe("cancelled");
    await vi.waitUntil(() => journal().includes("cancelled"), 20_000);
  });

  test("reports a server that dies in mid-call, sends nothing twice, and starts it again for the next script", async () => {
    const { config, journal } = moody({ env: { MOODY_KEY: "s3cret" } });
    const { run } = await connect(client, config);
    const result = await run(
      "for (const name of ['crash', 'pid']) text(await tools.moody[name]().catch((error) => error.message))",
    );
    expect(result).toSucceedWith(
      "may have taken effect: it exited with code 7",
      "out of luck with key ***",
      "the call was not sent",
    );
    expect(await run("await tools.moody.pid()")).toSucceedWith();
    expect(journal()).toEqual(["crash", "pid"]);
  });

  test("follows a changed tool list, and declares the tools that are direct", async () => {
    const onListChanged = vi.fn();
    const { config } = moody({ toolExposure: { "gr*": "direct", grow: "codemode", pid: "hidden" } });
    const { run, call, tools } = await connect(client, config, { onListChanged });
    expect(await tools()).toHaveLength(1);
    expect(await run(`await tools.moody.grow(); return "pid" in tools.moody`)).toSucceedWith("false");
    await vi.waitUntil(() => onListChanged.mock.calls.length > 0, 20_000);
    expect((await tools()).map(({ name }) => name)).toEqual(["codemode", "mcp__moody__grown"]);
    expect(await call("mcp__moody__grown", {})).toSucceedWith("new tool");
  });

  test(hasSession ? "keeps the store" : "says that it cannot keep the store", async () => {
    const { run } = await connect(client, {});
    expect((await run(`store("k", "kept")`)).text.includes("no session to keep the store")).toBe(!hasSession);
    expect(outputOf(await run(`return load("k") ?? "gone"`))).toBe(hasSession ? "kept" : "gone");
  });
});

describe("codemode serve --http", () => {
  test("needs the token, and refuses a foreign Host or Origin", async () => {
    const { url, said } = await serveHttp({}, { CODEMODE_TOKEN: "given-token" });
    const status = (headers) =>
      new Promise((resolve) =>
        request(url, { method: "POST", headers }, ({ statusCode }) => resolve(statusCode)).end(),
      );
    const authorization = "Bearer given-token";
    const attempts = [
      {},
      { authorization: "Bearer other" },
      { authorization, host: "example.com" },
      { authorization, origin: "https://example.com" },
    ];
    expect(await Promise.all(attempts.map(status))).toEqual([401, 401, 403, 403]);
    expect([url.hostname, said.includes("given-token")]).toEqual(["127.0.0.1", false]);
  });

  test("gives each session its own store and grants", async () => {
    const server = await serveHttp(moody().config);
    const client = { generation: "sdk", over: "http" };
    const first = await connect(client, server, {
      answer: () => ({ action: "accept", content: { allow: "session" } }),
    });
    const second = await connect(client, server);
    expect(await first.run(`await tools.moody.change(); store("k", 1)`)).toSucceedWith();
    expect(await second.run(`return typeof load("k")`)).toSucceedWith("undefined");
    expect(await second.run("await tools.moody.change()")).toFailWith("needs a grant");
  });
});
