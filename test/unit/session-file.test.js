import { appendFileSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { branchOf } from "../../src/api/extension.ts";
import { openSessionFile } from "../../src/core/session-file.ts";

async function append(path, ...values) {
  const { log, close } = await openSessionFile(path);
  for (const data of values) log.append({ type: "custom", data });
  await close();
  return [...branchOf(log)].map(({ data }) => data).reverse();
}

test("a file cut at any byte opens with every whole entry, and can be written to", async () => {
  const path = join(scratch(), "s");
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string({ unit: "binary" }), { maxLength: 4 }), fc.nat(), async (values, cut) => {
      writeFileSync(path, "");
      await append(path, ...values);
      const bytes = readFileSync(path);
      const length = cut % (bytes.length + 1);
      writeFileSync(path, bytes.subarray(0, length));
      const wholeLines = bytes.subarray(0, length + 1).filter((byte) => byte === 0x0a).length;
      await append(path, "next");
      expect(await append(path)).toEqual([...values.slice(0, Math.max(0, wholeLines - 1)), "next"]);
    }),
  );
});

test("a file of format version 1 opens, also as an editor saves it, and becomes private", async () => {
  const lines = [
    '{"type":"codemode-session","version":1,"id":"s"}',
    '{"id":"a","parentId":null,"type":"custom","customType":"codemode-store","data":{"set":{"k":1},"delete":[]}}',
  ];
  const path = join(scratch({ s: `\uFEFF${lines.join("\r\n")}\r\n\r\n` }), "s");
  expect(await append(path)).toEqual([{ set: { k: 1 }, delete: [] }]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test.each([
  ["my notes", "not a codemode session file"],
  ['{"name":"x"}\n{"cut', "not a codemode session file"],
  ['{"type":"codemode-session","version":2}\n', "format version 2"],
  ['{"type":"codemode-session","version":1}\n{"id":\n{"id":"a","parentId":null,"type":"custom"}\n', ":2 is damaged"],
])("%j is refused and left as it is", async (text, reason) => {
  const path = join(scratch({ s: text }), "s");
  await expect(append(path)).rejects.toThrow(reason);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("a file of long lines opens with every stored value, and without the outputs that earlier releases kept", async () => {
  const path = join(scratch({ s: '{"type":"codemode-session","version":1,"id":"s"}\n' }), "s");
  const values = ["é", "😀", "x"].map((letter) => letter.repeat(700_000));
  const entries = values.flatMap((data) => ["custom", "tool_call"].map((type) => ({ type, data })));
  for (const [index, entry] of entries.entries())
    appendFileSync(path, `${JSON.stringify({ id: `${index}`, parentId: index ? `${index - 1}` : null, ...entry })}\n`);
  const { log, close } = await openSessionFile(path);
  const found = [...branchOf(log)].reverse().map(({ data }) => data && values.indexOf(data));
  await close();
  expect(found).toEqual([0, undefined, 1, undefined, 2, undefined]);
});

test("a run whose file was taken over while it was suspended cannot hide the other's entries", async () => {
  const path = join(scratch(), "s");
  const suspended = await openSessionFile(path);
  utimesSync(`${path}.lock`, 0, 0);
  await append(path, "theirs");
  expect(() => suspended.log.append({ type: "custom", data: "ours" })).toThrow("Another run took over");
  suspended.log.append({ type: "tool_call" });
  await suspended.close();
  expect([suspended.lost.aborted, await append(path)]).toEqual([true, ["theirs"]]);
});
