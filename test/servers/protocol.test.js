// All that a server offers, over every transport and both protocol generations.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { servers as reference } from "../../fixtures/tools.js";
import { outputOf } from "../support/hosts.js";
import { taking } from "./support/shop.js";
import { hosted, inFrontOf, shopOver, WAYS } from "./support/upstream.js";

const answering = (word, ms = 0) => vi.fn(() => sleep(ms, { action: "accept", content: { word } }));

describe.each(WAYS)("over %s", (way) => {
  test("large integers, resources and prompts arrive whole", async () => {
    const { run, servers, toolNamed } = await inFrontOf(await shopOver(way));
    const result = await run(`return [
      (await tools.shop.newest({})).structuredContent,
      await tools.list_mcp_resources({}),
      await tools.list_mcp_resources({ server: "shop" }),
      await tools.list_mcp_resource_templates({ server: "shop" }),
      await tools.read_mcp_resource({ server: "shop", uri: "shop://a" }),
    ]`);
    const [a, b] = [..."ab"].map((name) => ({ server: "shop", uri: `shop://${name}`, name }));
    expect(JSON.parse(outputOf(result))).toEqual([
      { id: "1834567890123456789", small: 7 },
      { resources: [a, b] },
      { server: "shop", resources: [a], nextCursor: "2" },
      { server: "shop", resourceTemplates: [] },
      { server: "shop", uri: "shop://a", contents: [{ uri: "shop://a", text: "green" }] },
    ]);
    expect(toolNamed("newest").parameters.properties.id.maximum).toBe(2 ** 63);
    expect(servers.prompts()).toEqual([{ name: "shop__order", arguments: [{ name: "tea" }] }]);
    expect((await servers.getPrompt("shop__order", { tea: "oolong" })).messages[0].content.text).toBe("Order oolong");
  });

  // A server that answers in plain JSON has no stream to ask on.
  test.skipIf(way === "json")(
    "a question reaches the caller under the server's name, and stops the clock",
    async () => {
      const { run, warnings } = await inFrontOf(await shopOver(way), { timeoutMs: 700, startupTimeoutMs: 30_000 });
      const ask = answering("yes", 900);
      expect(await run("String(await tools.shop.confirm())", { ask })).toSucceedWith("accept yes");
      expect(ask.mock.calls).toMatchObject([[{ server: "shop", params: { message: "The server shop asks:\nSure?" } }]]);
      expect(await run("String(await tools.shop.confirm())")).toSucceedWith("cancel");
      expect(warnings).toEqual([expect.stringContaining("nobody to answer")]);
    },
  );
});

test.for([
  ["http", ["accept one", "accept two"]],
  ["stateless stdio", ["accept one", "accept two"]],
  ["stdio", ["cancel undefined", "cancel undefined"]],
])("a question never goes to another session's person, over %s", async ([way, answers]) => {
  const { attempt } = await inFrontOf(await shopOver(way));
  const calls = ["one", "two"].map((word) => attempt("confirm", {}, { ask: answering(word, 100) }));
  expect(await Promise.all(calls)).toEqual(answers);
});

test.for(["http", "stateless"])(
  "marked arguments are repeated as headers, and raw numbers sent exactly, over %s",
  async (way) => {
    const seen = [];
    const shop = await hosted(way, {
      gate: ({ args, request, raw }) => void (args && seen.push([request.headers["mcp-param-region"], raw])),
    });
    const { attempt } = await inFrontOf(shop);
    expect(await attempt("locate", { region: "é", id: JSON.rawJSON("1834567890123456789") })).toContain("locate");
    expect(seen).toEqual([["=?base64?w6k=?=", expect.stringContaining('"id":1834567890123456789}')]]);
  },
);

test("an event's id is left alone, and its data may span lines and chunks", async () => {
  const data = (id) =>
    `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"type":"text","text":"\u2028 1834567890123456789,"}],\r\ndata: "structuredContent":{"ids":[\r\ndata: -1834567890123456789\r\ndata: ]}}}`;
  const gate = async ({ args, message, response }) => {
    if (!args) return false;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const bytes = Buffer.from(`id: 1834567890123456789\r\ndata: ${data(message.id)}\r\n\r\n`);
    for (let at = 0; at < bytes.length; at += 7) await sleep(1, response.write(bytes.subarray(at, at + 7)));
    return response.end();
  };
  const { toolNamed } = await inFrontOf(await hosted("http", { gate }));
  expect((await toolNamed("look").execute("id", {}, undefined, undefined, {})).structuredContent).toEqual({
    content: [{ type: "text", text: "\u2028 1834567890123456789," }],
    structuredContent: { ids: ["-1834567890123456789"] },
  });
});

describe("a task", () => {
  test("is followed to its result through a question and a passing fault", async () => {
    let faults = 0;
    const gate = ({ message, response }) =>
      message?.method === "tasks/get" && !faults++ && response.writeHead(429).end();
    const shop = await hosted("stateless", { gate });
    const { attempt } = await inFrontOf(shop);
    expect([await attempt("brew", {}, { ask: answering("green") }), shop.effects]).toEqual(["brewed green", ["brew"]]);
  });

  test("that cannot be followed has an unknown outcome", async () => {
    const gate = ({ message, response }) => message?.method === "tasks/get" && response.writeHead(403).end();
    const { attempt } = await inFrontOf(await hosted("stateless", { gate }));
    expect(await attempt("brew")).toEqual({ outcome: "unknown", message: expect.stringContaining("403") });
  });

  test("is cancelled with its call", async () => {
    const methods = [];
    const { attempt } = await inFrontOf(
      await hosted("stateless", { gate: ({ message }) => void methods.push(message?.method) }),
    );
    const stop = new AbortController();
    const ask = () => new Promise(() => stop.abort());
    expect(await attempt("brew", {}, { ask, signal: stop.signal })).toMatchObject({ outcome: "unknown" });
    await vi.waitUntil(() => methods.includes("tasks/cancel"), 10_000);
  });

  test("of the earlier protocol works with the reference server", async () => {
    const { attempt } = await inFrontOf({ entry: reference.everything() });
    const ask = async () => ({ action: "accept", content: { interpretation: "snake" } });
    expect(await attempt("simulate_research_query", { topic: "python", ambiguous: true }, { ask })).toMatch(
      /Research Report.*snake/s,
    );
  });
});

test("direct tools get names and schemas that providers accept, and stay callable by their own", async () => {
  const shop = await hosted();
  const long = "long_".repeat(14);
  shop.tools = {
    搜索: taking({}),
    删除: taking({}),
    [long]: taking({}),
    odata: taking({ $filter: { type: "string" } }, { required: ["$filter"] }),
    either: taking(undefined, {
      anyOf: [taking({ ids: { type: "array" } }, { required: ["ids"] }), taking({ all: { type: "boolean" } })].map(
        (each) => each.inputSchema,
      ),
    }),
  };
  const { offer, run, call } = await inFrontOf(shop, { exposure: "direct" });
  const declared = Object.values((await offer()).tools).filter(({ name }) => name.startsWith("mcp__"));
  expect(declared.map(({ name }) => /^[\w-]{1,64}$/.test(name))).toEqual(Array(5).fill(true));
  const [search, , , odata, either] = declared;
  expect(either.parameters).toEqual({
    type: "object",
    additionalProperties: true,
    properties: { ids: { type: "array", items: {} }, all: { type: "boolean" } },
  });
  expect(await call(search.name, {})).toSucceedWith("搜索");
  expect(await call(odata.name, { [odata.parameters.required[0]]: "x" })).toSucceedWith('odata {"$filter":"x"}');
  const script = `[await tools.shop.删除(), await tools.shop.${long}(), await tools.shop.odata({ $filter: "y" })].join()`;
  expect(await run(script)).toSucceedWith("删除 {}", long, '{"$filter":"y"}');
});

test("filters hide tools, and askTools takes away a tool's pass", async () => {
  const shop = await shopOver("stdio");
  const filters = {
    includeTools: ["l*", "pay"],
    excludeTools: ["pay"],
    toolExposure: { pay: "direct" },
    askTools: ["look"],
  };
  const { run } = await inFrontOf(shop, filters, { allow: [] });
  expect(await run("Object.keys(tools.shop).sort().join()")).toSucceedWith(/^locate,look$/m);
  expect(await run("await tools.shop.look()")).toFailWith("grant");
});
