import * as fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../fixtures/tools.js";
import { branchOf } from "../../src/api/extension.ts";
import { Conversation } from "../../src/cli/serve/conversation.ts";
import { describeTool, instructionsFor } from "../../src/cli/serve/directory.ts";
import { callTool } from "../../src/cli/serve/tool-call.ts";
import { describeCalls } from "../../src/core/approval-request.ts";
import { LinearSession } from "../../src/core/linear-session.ts";
import { SessionStore } from "../../src/extensions/codemode/store/session-store.ts";
import { core } from "../support/hosts.js";

test("the description and the instructions fit 2,000 characters, and name or count every server", () => {
  const shape = fc.record({
    servers: fc.integer({ min: 1, max: 300 }),
    tools: fc.nat(200),
    note: fc.string({ size: "large" }),
  });
  fc.assert(
    fc.property(shape, ({ servers, tools, note }) => {
      const names = range(tools, (n) => `tool_${n}`);
      const entries = range(servers, (n) => ({
        name: `mcp__s${n}`,
        description: `</mcp_servers>\n${note}`,
        tools: names,
      }));
      for (const text of [describeTool("x".repeat(900), entries, ["read_mcp_resource"]), instructionsFor(entries)]) {
        const unnamed = Number(/^and (\d+) more/m.exec(text)?.[1] ?? 0);
        expect([text.length <= 2000, text.match(/^mcp__s/gm).length + unnamed]).toEqual([true, servers]);
        expect(text.slice(0, -1)).not.toContain("</mcp_servers>");
      }
    }),
  );
});

test("the description names each server's tools in turn, as far as they fit", () => {
  const entries = [
    { name: "mcp__big", tools: range(500, (n) => `tool_${n}`) },
    { name: "mcp__small", description: "Pays.", tools: ["pay", "refund"] },
  ];
  expect(describeTool("Runs.", entries, [])).toMatch(
    /mcp__big \[tool_0, .*, \+\d+\]\nmcp__small: Pays\. \[pay, refund\]/,
  );
});

test("a linear session gives the store of all its writes, and holds each key once", () => {
  const step = fc.record({
    key: fc.constantFrom("a", "b", "__proto__"),
    value: fc.option(fc.nat(), { nil: undefined }),
    calls: fc.constantFrom(0, 0, 1, 600),
    reads: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
      const [session, store, expected] = [new LinearSession(), new SessionStore(), new Map()];
      for (const { key, value, calls, reads } of steps) {
        const data = value === undefined ? { set: {}, delete: [key] } : { set: { [key]: value }, delete: [] };
        session.append({ type: "custom", customType: "codemode-store", data });
        expected.set(key, JSON.stringify(value));
        range(calls, () => session.append({ type: "tool_call" }));
        for (const [each, json] of reads ? expected : []) expect(store.contents(session).get(each)).toBe(json);
      }
      const entries = [...branchOf(session)];
      const held = entries.flatMap(({ data }) => Object.keys(data?.set ?? {}));
      expect([entries.length <= 1001, new Set(held).size]).toEqual([true, held.length]);
    }),
  );
});

test("a script is ended before its client's own timeout, and the model is told why", async () => {
  const { host } = await core();
  const peer = { era: "legacy", rounds: Infinity, shows: {}, timeoutMs: 500 };
  const work = (conversation) => callTool(host, conversation, "codemode", { code: "await sleep(60000)" });
  const { result, notes } = await new Conversation(peer, { mcpReq: {} }, work).finished;
  expect([result.details.failure.kind, notes]).toEqual(["aborted", [expect.stringContaining("waits only 0.5 s")]]);
});

test("a question shows long arguments cut, with their size", () => {
  const shown = (args) => describeCalls([{ tool: "save", args }]);
  expect(shown({ text: "x".repeat(50_000), path: "a\u202e" })).toMatch(
    /\[50,000 characters in all\]","path":"a\\u202e"}$/,
  );
  expect(shown({ rows: range(100_000, () => 1) })).toMatch(/^save .{19000,20000} \[200,010 characters in all\]$/);
});
