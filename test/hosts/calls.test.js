import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { asJson, asText, DATA, echo, hang, READ_ONLY, serverTool, tool } from "../../fixtures/tools.js";
import { inBothHosts, outputOf, withOptions } from "../support/hosts.js";

const broken = (name = "broken", more = {}) => tool(name, () => Promise.reject(new Error("it broke")), more);
const parameters = {
  type: "object",
  properties: { userName: { type: "string" }, age: { type: "number" } },
  required: ["userName"],
};

function overlapping(name, more) {
  const gauge = { now: 0, peak: 0 };
  const run = async () => {
    gauge.peak = Math.max(gauge.peak, ++gauge.now);
    await sleep(30);
    return String(gauge.now--);
  };
  return Object.assign(tool(name, run, more), { gauge });
}

inBothHosts("a nested call", (open) => {
  test("resolves to data with an output schema, to text without, and rejects on failure", async () => {
    const { run } = await open({ tools: [echo(), tool("words", () => '{"a":1}'), broken()] });
    const result = await run(
      `return [await tools.echo({ a: 1 }), await tools.words(), await tools.broken().catch((error) => error)]`,
    );
    expect(outputOf(result)).toBe('[{"a":1},"{\\"a\\":1}",[Error: it broke]]');
  });

  test("starts in the script's order, however large its argument", async () => {
    const order = [];
    const { run } = await open({ tools: [tool("note", ({ n }) => String(order.push(n)))] });
    const script = `const rows = Array(40_000).fill(0);
      await Promise.all([1, 2, 3, 4, 5].map((n) => tools.note(n % 2 ? { n, rows } : { n })))`;
    expect(await run(script)).toSucceedWith();
    expect(order).toEqual([1, 2, 3, 4, 5]);
  });

  test("passes the host's validation and hooks", async () => {
    const extend = (api) => {
      api.on("tool_call", ({ input }) => (input.userName === "root" ? { block: true, reason: "not root" } : undefined));
      api.on("tool_result", ({ toolName }) =>
        toolName === "greet" ? { content: [{ type: "text", text: "masked" }] } : undefined,
      );
    };
    const greet = tool("greet", () => "hello", { parameters });
    const { run } = await open({ tools: [greet], extend });
    expect(await run(`await tools.greet({ userName: "root" })`)).toFailWith(
      "not root",
      "Refused before running: greet ×1",
    );
    expect(await run(`await tools.greet({ userName: "kim", age: [] })`)).toFailWith(
      "age",
      "tools.greet({ userName: string; age?: number })",
    );
    expect(outputOf(await run(`return tools.greet({ userName: "kim" })`))).toBe("masked");
    expect(greet.calls).toHaveLength(1);
  });

  test("has a misspelt key fixed, and one that the tool would ignore refused", async () => {
    const [closed, loose] = [
      tool("closed", undefined, { parameters }),
      tool("loose", undefined, { parameters: { ...parameters, additionalProperties: true } }),
    ];
    const { run } = await open({ tools: [closed, loose] });
    expect(
      await run(`await tools.closed({ user_name: "a", AGE: 1 }); await tools.loose({ userName: "a", cwd: "b" })`),
    ).toSucceedWith();
    expect(await run(`const args = { userName: "a", cwd: "b" }; await tools.closed(args)`)).toFailWith(
      "has no argument cwd",
    );
    expect(await run(`const args = { userName: "a", user_name: "b" }; await tools.closed(args)`)).toFailWith(
      "has no argument user_name",
    );
    expect(await run(`await tools.closed("kim", 3)`)).toFailWith("takes one object");
    expect([closed.calls, loose.calls]).toEqual([[{ userName: "a", age: 1 }], [{ userName: "a", cwd: "b" }]]);
  });

  test("runs beside 31 others, unless its tool is sequential", async () => {
    const tools = [overlapping("free"), overlapping("serial", { executionMode: "sequential" })];
    const { run } = await open({ tools });
    await run(
      `await Promise.all(Array.from({ length: 200 }, () => tools.free())); await Promise.all([tools.serial(), tools.serial()])`,
    );
    expect(tools.map(({ gauge }) => gauge.peak)).toEqual([32, 1]);
  });

  test("is recorded within limits, and a late failure keeps its row", async () => {
    const { run } = await open({ tools: [echo(), tool("loud", () => Promise.reject(new Error("e".repeat(900))))] });
    const { details, nestedCalls } = await run(`await tools.echo({ pad: "p".repeat(9000), last: 1 });
      await tools.loud().catch(() => {});
      for (let n = 0; n < 400; n++) await tools.echo({ n })`);
    expect([details.calls.length, nestedCalls.calls.length, nestedCalls.complete]).toEqual([256, 256, false]);
    expect(nestedCalls.calls[0]).toMatchObject({
      argumentsBytes: 9019,
      status: "ok",
      id: expect.stringMatching(/\/1$/),
    });
    expect(details.calls[0]).toMatchObject({ name: "loud", status: "error", id: expect.stringMatching(/\/2$/) });
    expect(details.calls[0].error.length).toBeLessThanOrEqual(500);
    expect(details.tallies[0]).toMatchObject({ name: "echo", ok: 401 });
    const [row] = (await run(`await tools.echo({ pad: "p".repeat(9000), last: 1 })`)).details.calls;
    expect(row.args).toMatch(/^\{"pad":"p{100,170}…","last":1\}$/);
  });

  test("waits for a namespace that is connecting, or says why it failed", async () => {
    let api;
    const { run } = await open({ extend: (given) => (api = given) });
    const late = serverTool("late", "ping_all", () => asText("pong"));
    api.registerPendingNamespace(
      late.namespace,
      sleep(400).then(() => api.registerTool(late)),
    );
    expect(await run(`text(await searchTools("anything")); return String(await tools.Late.pingAll())`)).toSucceedWith(
      "pong",
      "mcp__late is still connecting",
    );
    api.registerPendingNamespace(
      { name: "dead" },
      sleep(400).then(() => Promise.reject(new Error("bad key"))),
    );
    expect(await run(`await tools.dead__x()`)).toFailWith("dead failed to connect: bad key");
  });
});

inBothHosts("an MCP result", (open) => {
  const tools = [
    serverTool("desk", "list", () => asJson({ tickets: [{ id: 1, owner: "kim" }], content: "shadowed" })),
    serverTool("desk", "rows", () => asJson([1, 2, 3])),
    serverTool("desk", "typed", () => asText("ignored", { structuredContent: { total: 4 } })),
    serverTool("desk", "prose", () => asText("just words")),
    serverTool("desk", "close", () => asText("no such ticket", { isError: true })),
  ];

  test("reads through to its payload, and prints as it came", async () => {
    const { run } = await open({ tools });
    const result =
      await run(`const [list, rows, typed] = await Promise.all([tools.desk.list(), tools.desk.rows(), tools.desk.typed()]);
      const { tickets } = list;
      return [tickets[0].id, list.json().content, "tickets" in list, Object.keys(list), [...rows], rows.map((n) => n * 2), typed.total, typed]`);
    expect(JSON.parse(outputOf(result))).toEqual([
      1,
      "shadowed",
      true,
      ["content"],
      [1, 2, 3],
      [2, 4, 6],
      4,
      asText("ignored", { structuredContent: { total: 4 } }),
    ]);
  });

  test("says what it holds when a script guesses wrong", async () => {
    const { run } = await open({ tools });
    expect(await run(`return (await tools.desk.list()).items ?? "none"`)).toSucceedWith(
      'no field "items"',
      "tickets: { id: number; owner: string }[]",
    );
    expect(await run(`(await tools.desk.prose()).json()`)).toFailWith('returned text, not JSON: "just words"');
  });

  test("resolves with isError, which is reported unless the script looked", async () => {
    const { run } = await open({ tools });
    expect(await run(`await tools.desk.close(); return "closed"`)).toSucceedWith("never checked: no such ticket");
    expect(outputOf(await run(`return (await tools.desk.close()).isError`))).toBe("true");
  });

  test("keeps its shape when a hook replaces its content", async () => {
    const extend = (api) =>
      api.on("tool_result", ({ parentToolCallId }) => parentToolCallId && asJson({ masked: true }));
    const { run } = await open({ tools, extend });
    expect(
      outputOf(
        await run(
          `const r = await tools.desk.typed(); return [r.masked, r.structuredContent, (await tools.desk.close()).isError]`,
        ),
      ),
    ).toBe("[true,undefined,true]");
  });

  test("has its shape, and none of its values, shown by later lookups", async () => {
    const { run } = await open({ tools });
    await run(`await tools.desk.list()`);
    const result = await run(`return [await describeTool("mcp__desk__list"), await api("desk")].join()`);
    expect(result.text.match(/owner: string/g)).toHaveLength(2);
    expect(result.text).not.toContain("kim");
  });
});

inBothHosts("a failure", (open) => {
  test("lists effects with their arguments, and tells cancelled from never started", async () => {
    const tools = [tool("create"), broken(), hang(), tool("look", undefined, READ_ONLY)];
    const { run } = await open({ tools, settings: { limits: { concurrency: 2 } } });
    const result = await run(
      withOptions(
        { timeout_ms: 1500 },
        `await tools.create({ title: "a" }); await tools.broken({ n: 1 }).catch(() => {}); await tools.look();
        await Promise.all(Array.from({ length: 500 }, (_, n) => tools.hang({ n })))`,
      ),
    );
    expect(result.details.failure.calls.split("\n")).toEqual([
      "Calls with effects, which are not undone:",
      '- create {"title":"a"}: done',
      '- broken {"n":1}: failed',
      '- hang {"n":0}: cancelled, may have taken effect',
      '- hang {"n":1}: cancelled, may have taken effect',
      "Never started: hang ×498",
      "Read-only: look ×1",
    ]);
  });

  test("stays short after thousands of effects, and counts them exactly", async () => {
    const { run } = await open({ tools: [tool("create", () => ({}), DATA)] });
    const result = await run(`for (let n = 0; n < 3000; n++) await tools.create({ n, body: "b".repeat(500) }); null.x`);
    expect(result).toFailWith('{"n":0,', '{"n":2999,', "More, done: create ×2,990");
    expect(result.text.length).toBeLessThan(2200);
  });

  test("is not claimed for calls that a script chose to leave, but effects among them are named", async () => {
    const { run } = await open({ tools: [hang(), echo()] });
    expect(await run(`await Promise.race([tools.hang({ id: 1 }), tools.echo()])`)).toSucceedWith(
      'hang {"id":1}: cancelled, may have taken effect',
    );
  });
});
