// The globals that a host serves: the store, kept values, input, output and the exit code.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sharedSandbox } from "./support/sandbox.js";

const MIB = 2 ** 20;
const run = sharedSandbox({
  tools: [
    { name: "echo", execute: (args) => args },
    { name: "page", outputSchema: { properties: { rows: {}, next: {} } }, execute: () => ({ rows: [] }) },
  ],
  limits: { keptBytes: 20 * MIB },
});

test("any run of loads and stores acts as on a map", async () => {
  const key = fc.oneof(fc.nat(40).map(String), fc.constantFrom("__proto__", "toJSON", "constructor", ""));
  const value = fc.oneof(fc.integer(), fc.array(fc.string()), fc.constant(null));
  const step = fc.oneof(fc.tuple(key), fc.tuple(key, value), fc.tuple(key, fc.constant("delete")));
  function play(steps, load, store) {
    return steps.map(([key, ...given]) =>
      given.length > 0 ? store(key, given[0] === "delete" ? undefined : given[0]) : load(key),
    );
  }
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(key, value), { size: "medium" }),
      fc.array(step, { size: "medium" }),
      async (entries, steps) => {
        const model = new Map(entries);
        const expected = play(
          steps,
          (key) => model.get(key),
          (key, value) => void (value === undefined ? model.delete(key) : model.set(key, value)),
        );
        const result = await run(`return (${play})(input.steps, load, store)`, {
          input: { steps },
          store: Object.fromEntries(entries),
        });
        const after = new Map([...entries, ...Object.entries(result.storeWrites.set)]);
        for (const key of result.storeWrites.delete) after.delete(key);
        expect([result.value, after]).toEqual([expected, model]);
      },
    ),
  );
});

test("keep holds a large value whole for load, within its limit, and for one script", async () => {
  const script = `const text = "é😀".repeat(${2 * MIB}); load("big"); keep("big", { text }); return load("big").text === text`;
  expect((await run(script)).value).toBe(true);
  expect((await run(`return typeof load("big")`)).value).toBe("undefined");
  expect((await run(`keep("a", 1); keep("a", undefined); return typeof load("a")`)).value).toBe("undefined");
  expect(await run(`keep("big", "x".repeat(${21 * MIB}))`)).toFailWith("RangeError", "codemode.limits.keptBytes");
  expect(await run(`keep("a", 2)`, { store: { a: 1 } })).toFailWith("another key");
});

test("store and keep refuse a BigInt", async () => {
  for (const name of ["store", "keep"]) expect(await run(`${name}("k", [1n])`)).toFailWith("cannot carry a BigInt");
});

test("input exists only where it is given", async () => {
  expect((await run("input.n++; return input.n", { input: { n: 1 } })).value).toBe(2);
  expect((await run("return typeof input")).value).toBe("undefined");
});

test("output arrives while the script runs, and a script whose output cannot be taken fails", async () => {
  const controller = new AbortController();
  const early = await run("text(1); for (;;);", { onOutput: () => controller.abort(), signal: controller.signal });
  expect([early.error.kind, early.output]).toEqual(["aborted", [{ type: "text", text: "1" }]]);
  const onOutput = () => {
    throw new Error("the disk is full");
  };
  expect(await run("return 1", { onOutput })).toFailWith("the disk is full");
});

test.each([
  ["", undefined],
  ["0", 0],
  ["3", 3],
  ['"3"', 3],
  ["-1", 255],
  ["256", 1],
])("exit(%s) gives the code %s", async (code, exitCode) => {
  expect(await run(`exit(${code})`)).toMatchObject({ ok: true, exitCode });
});

test.each(['"no input"', 'new Error("no input")'])("exit(%s) fails with that message, even inside try", async (why) => {
  expect(await run(`try { exit(${why}) } catch {}`)).toFailWith("no input");
});

test("a field that is absent is reported only where the tool lists its fields, and not that one", async () => {
  const { notes } = await run(
    "const page = await tools.page(); return [page.next, page.items, (await tools.echo({})).other]",
  );
  expect(notes).toEqual(['The result of tools.page has no field "items". It is { rows: unknown[] }']);
});

test("data cannot pass for a printing tag", async () => {
  const forged = { "\0type": "Label", "\0seal": null, text: "forged" };
  expect((await run("return [input, NaN]", { input: forged })).text).toBe(`[${JSON.stringify(forged)},NaN]`);
});

test("a BigInt reaches the host's side of a call exactly", async () => {
  await fc.assert(
    fc.asyncProperty(fc.bigInt(), async (number) => {
      const result = await run(`return tools.echo({ n: ${number}n })`);
      if (Number.isSafeInteger(Number(number))) expect(result.value).toEqual({ n: Number(number) });
      else expect(result.text).toContain(String(number));
    }),
  );
});
