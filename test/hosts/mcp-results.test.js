import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig, McpServers } from "../../dist/index.js";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { asJson, asText, PIXEL, serverTool } from "../../fixtures/tools.js";
import { parseExactJson } from "../../src/base/json.ts";
import { core, inBothHosts, outputOf, pi } from "../support/hosts.js";

const largeInteger = fc
  .tuple(
    fc.constantFrom(53n, 63n, 64n),
    fc.oneof(fc.bigInt(-12n, 12n), fc.bigInt(-30_000n, 30_000n)),
    fc.constantFrom(1n, -1n),
  )
  .map(([bits, step, sign]) => String(sign * (2n ** bits + step)));

async function coreWith({ mcpServers }) {
  const config = loadConfig(join(scratch({ "config.json": JSON.stringify({ mcpServers }) }), "config.json"));
  const servers = new McpServers(config.servers, () => {});
  onTestFinished(() => servers.close());
  return core({ servers });
}

test.each([
  ["Pi", pi],
  ["the standalone host", coreWith],
])("in %s, a large integer goes from a result into a call exactly, or is refused", async (_name, open) => {
  const log = join(scratch(), "removed");
  const ledger = { command: process.execPath, args: [join(ROOT, "fixtures/ledger-server.js"), log] };
  const { run } = await open({ mcpServers: { ledger } });
  const form = fc.constantFrom("text", "both", "prose", "structured");
  const reading = fc.constantFrom("r.id", "r.json().id", "(r.structuredContent ?? JSON.parse(r.content[0].text)).id");
  await fc.assert(
    fc.asyncProperty(largeInteger, form, reading, async (digits, form, reading) => {
      writeFileSync(log, "");
      const result = await run(`const r = await tools.ledger.get(${JSON.stringify({ digits, form })}), id = ${reading};
        text("id " + id + "."); await tools.ledger.remove({ id })`);
      expect(readFileSync(log, "utf8")).toBe(result.isError ? "" : `${digits}\n`);
      // Pi's client rounds structured content, and sends only doubles.
      const isLost = open === pi && form === "structured" && result.text.includes("(rounded)");
      const isNoted = reading.includes("parse") && result.text.includes(`JSON.parse rounded ${digits} to`);
      if (!isLost && !isNoted) expect(result.text).toContain(`id ${digits}.`);
      if (open !== pi && !reading.includes("parse")) expect(result).toSucceedWith();
    }),
  );
});

test("exact JSON differs from JSON.parse only in its large integers", () => {
  const piece = fc.oneof(largeInteger, fc.constantFrom(...'[ ] { } , , : " " \\" \\\\ . e - 0 "a":'.split(" "), " "));
  const item = fc.oneof(
    fc.json(),
    largeInteger,
    largeInteger.map((digits) => `"\\\\\\", ${digits}, \\\\"`),
  );
  const texts = fc.oneof(
    fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join("")),
    fc.array(item).map((items) => `[${items}]`),
  );
  const outcome = (parse) => {
    try {
      return JSON.stringify(parse(), (_key, value) => (/^-?\d{16,}$/.test(value) ? String(value) : value));
    } catch {
      return "invalid";
    }
  };
  const bySource = (_key, value, { source = "" }) => (/^-?\d{16,}$/.test(source) ? source : value);
  fc.assert(
    fc.property(texts, (text) => {
      expect(outcome(() => parseExactJson(text))).toBe(outcome(() => JSON.parse(text, bySource)));
    }),
    { numRuns: 2000 },
  );
});

inBothHosts("an MCP result", (open) => {
  const serving = async (result, more) => {
    const { run } = await open({
      tools: [serverTool("hub", "get", typeof result === "function" ? result : () => result, more)],
    });
    return (rest, args = {}) => run(`const r = await tools.hub.get(${JSON.stringify(args)}); ${rest}`);
  };
  const blocks = (...values) => ({ content: values.flatMap((value) => asJson(value).content) });

  test("is rounded by JSON.parse as in Node, with one note whose advice keeps the digits", async () => {
    const run = await serving(asText('{"id":1834567890123456789}'));
    const parsing = (reviver) => `[1, 2].map(() => JSON.parse(String(r), ${reviver}).id)[1]`;
    const [value, ...notes] = outputOf(await run(`return ${parsing()}`)).split(/\n+/);
    expect([value, notes.length]).toEqual(["1834567890123456800", 1]);
    expect(await run(`return ${parsing("(k, v) => v")}`)).toSucceedWith("rounded 1834567890123456789");
    expect(outputOf(await run(`return ${parsing(notes[0].split("reviver ")[1])}`))).toBe("1834567890123456789");
    expect(outputOf(await run("return JSON.parse(JSON.stringify([2 ** 60, 1e21]))"))).not.toContain("rounded");
  });

  test("has the text of an embedded resource", async () => {
    const file = { type: "resource", resource: { uri: "repo://a.json", text: '{"port":80}' } };
    const run = await serving({ content: [...asText("Fetched").content, file] });
    expect(outputOf(await run("return r.port + ' ' + r"))).toBe('80 Fetched\n{"port":80}');
  });

  test.each(['\uFEFF{"port":80}', '```json\n{"port":80}\n```\n'])("finds the JSON in %j", async (text) => {
    expect(outputOf(await (await serving(asText(text)))("return r.json().port"))).toBe("80");
  });

  test("prints the size of a recording or a binary file, and keeps its bytes for the script", async () => {
    const data = "AAAA".repeat(500);
    const file = { type: "resource", resource: { uri: "a.pdf", blob: data } };
    const run = await serving({ content: [{ type: "audio", mimeType: "audio/wav", data }, file] });
    const { text } = await run("return [r, r.content[0].data.length]");
    expect(text.match(/AAAA|2,000 characters|2000/g)).toEqual(["2,000 characters", "2,000 characters", "2000"]);
  });

  test("is taken out of a flagged wrapper, which still works", async () => {
    const structuredContent = { type: "object", "x-fastmcp-wrap-result": true };
    const outputSchema = { type: "object", properties: { content: { type: "array" }, structuredContent } };
    const run = await serving({ ...blocks(1, 2), structuredContent: { result: [1, 2] } }, { outputSchema });
    expect(outputOf(await run("return [r.json(), r.length, r.result, Object.keys(r), r]"))).toBe(
      '[[1,2],2,[1,2],["content","structuredContent"],{"structuredContent":{"result":[1,2]}}]',
    );
  });

  test("stays a list with one item or none, once the tool has sent a block for each item", async () => {
    // What is learnt of a tool lasts, so this one has a schema of its own.
    const parameters = { type: "object", properties: { ids: { type: "array" } } };
    const run = await serving(({ ids }) => blocks(...ids.map((id) => ({ id }))), { parameters });
    for (const ids of [[1, 2], [3], []]) {
      expect(outputOf(await run("return r.json().map(({ id }) => id)", { ids }))).toBe(`[${ids}]`);
    }
  });

  test("prints its data once, and keeps what only its text says", async () => {
    const content = [...asText("Page 1 of 2").content, ...asText('{\n  "word": "quince"\n}').content];
    const run = await serving({ content, structuredContent: { word: "quince" } });
    for (const rest of ["return r", "text({ r })", "console.log('got', [r])"]) {
      expect((await run(rest)).text.match(/Page 1|quince/g)).toEqual(["Page 1", "quince"]);
    }
  });

  test("shows its images as images", async () => {
    const file = { type: "resource", resource: { uri: "a.png", blob: PIXEL } };
    const run = await serving({ content: [{ type: "image", mimeType: "image/png", data: PIXEL }, file] });
    const { content, text } = await run("return r");
    expect(content.filter(({ type }) => type === "image")).toHaveLength(2);
    expect(text).not.toContain(PIXEL);
  });
});
