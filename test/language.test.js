import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sharedSandbox } from "./support/sandbox.js";

const run = sharedSandbox({ tools: [{ name: "list", execute: () => ({ rows: [{ id: 1 }] }) }] });
const inNode = (code) => (async () => {}).constructor(code)();

describe("what the engine lacks", () => {
  test.each([
    `const locale = new Intl.Locale("de", { hourCycle: "h23" }).maximize();
     return [locale.region, locale.hourCycle, String(locale), locale.getWeekInfo(), (1e3).toLocaleString(locale)]`,
    `return [Intl.Collator.supportedLocalesOf(["sv", "zz"]), new Intl.DurationFormat("en").format({ hours: 2 })]`,
    `return JSON.parse('{"b": 1.50, "2": ["a\\\\"", null], "b": 1e2}', (key, value, { source } = {}) => source ?? value)`,
    `try { throw new RangeError("no") } catch (e) { return [e.stack, e?.stack].map((all) => all.split("\\n    at ")[0]) }`,
    `const o = { stack: [1] }, e = new Error(); o.stack.push(2); e.stack = "own"; return [o.stack, e.stack, o.a?.stack]`,
    `const o = { stack: class { a = 1 } }; return new o.stack().a`,
    `return new Promise((resolve) => { setTimeout(() => resolve("late"), 500); Promise.resolve(1).then(resolve) })`,
    `return [typeof Symbol.dispose, [...new Set([1, 2]).difference(new Set([1])).values().map(String)]]`,
  ])("works as in Node: %s", async (code) => {
    expect((await run(code)).value).toEqual(await inNode(code));
  });

  test.each([
    [`/(a)/.test("a"); return RegExp.$1`, "lacks RegExp.$1"],
    ["using file = null", "lacks using"],
    ["{ await using file = null }", "lacks using"],
    ["new DisposableStack()", "lacks DisposableStack"],
    ["JSON.rawJSON('1')", "JSON.rawJSON is not a function"],
    ["new Intl.Later()", "Intl.Later is not a"],
    ["await crypto.subtle.digest()", "lacks crypto.subtle"],
  ])("or fails by name: %s", async (code, name) => {
    expect((await run(code)).error.message).toContain(name);
  });

  test("a reviver sees what it sees in Node", async () => {
    await fc.assert(
      fc.asyncProperty(fc.json(), async (json) => {
        const code = `const seen = []; const value = JSON.parse(${JSON.stringify(json)}, (key, value, context) =>
          (seen.push([key, context]), value === true ? undefined : value)); return JSON.stringify([seen, value])`;
        expect((await run(code)).value).toBe(await inNode(code));
      }),
    );
  });

  test("a JSON error gives the position and the text near it", async () => {
    expect(await run(`JSON.parse('[1,\\n"😀", oo' + 'ps]')`)).toFailWith("position 10 (line 2", '😀\\", oops]');
    expect(await run(`JSON.parse("\\uFEFF{}")`)).toFailWith("byte order mark");
  });
});

test.each([
  [`console.log({ url: "%d0" }, "x")`, '{"url":"%d0"} x'],
  [`console.log(new URL("http://a/%d0"), 1)`, "http://a/%d0 1"],
  [`console.log("%s: %j %o", "a", { b: 1 }, [new Set()], null)`, 'a: {"b":1} [Set(0) {}] null'],
])("only a string given first is a format: %s", async (code, text) => {
  expect((await run(code)).text).toBe(text);
});

describe("advice", () => {
  const SHAPE = "tools.list returned { rows";

  test.each([
    "r.items.length",
    "r.rows.map((row) => row.user.name)",
    "for (const row of r.items) text(row)",
    "const { items: [first] } = r",
    "const name = (row) => row.user.name; name(r.rows[0])",
    "const get = async () => { return tools.list() }; (await get()).items.length",
    "const all = await Promise.all([1].map(() => tools.list())); all[0].items.length",
    "await tools.list().then((page) => page.items.length)",
    "JSON.parse(r)",
  ])("gives the shape of the result that a failing value came from: %s", async (code) => {
    expect(await run(`const r = await tools.list();\n${code}`)).toFailWith(SHAPE);
  });

  test.each([
    "const files = []; return r.rows.length + files.lenght.toString()",
    "const own = { count: r.rows.length }; own.size.toFixed()",
    "r.rows.map(() => [].first())",
    "JSON.parse('{')",
  ])("says nothing of a tool for the script's own mistake: %s", async (code) => {
    const { error } = await run(`const r = await tools.list();\n${code}`);
    expect(error.message).not.toContain("tools.list");
  });

  test.each(["require('fs')", "await fetch('')", "ls -la"])("names no tool that the host lacks: %s", async (code) => {
    const { error } = await run(code);
    expect(error.message).toContain("api({ query })");
    expect(error.message).not.toContain("tools.");
  });
});

test("locale methods give what Node's give, as their options change from call to call", async () => {
  const options = (fields) =>
    fc.option(
      fc.record(Object.fromEntries(Object.entries(fields).map(([key, all]) => [key, fc.constantFrom(...all)])), {
        requiredKeys: [],
      }),
      { nil: undefined },
    );
  const dates = options({
    timeZone: ["UTC", "Asia/Tokyo"],
    weekday: ["long"],
    era: ["short"],
    month: ["short", "2-digit"],
    hour: ["2-digit"],
    hour12: [true, false],
    timeZoneName: ["short"],
  });
  const use = fc.oneof(
    fc.tuple(fc.constantFrom(...["", "Date", "Time"].map((part) => `new Date(17e11).toLocale${part}String(`)), dates),
    fc.tuple(
      fc.constantFrom("new Date(0).toLocaleString(", "new Date(NaN).toLocaleString("),
      options({ dateStyle: ["full"], timeStyle: ["short"] }),
    ),
    fc.tuple(
      fc.constantFrom("(1234.567).toLocaleString(", "(2n ** 70n).toLocaleString("),
      options({ notation: ["compact"], useGrouping: [true, false] }),
    ),
    fc.tuple(
      fc.constantFrom(`"a10".localeCompare("A9", `, `"ä".localeCompare("z", `),
      options({ numeric: [true, false], sensitivity: ["base"] }),
    ),
  );
  const call = fc
    .tuple(use, fc.constantFrom(undefined, "en-GB", "sv", ["ja"]))
    .map(([[start, options], locales]) => `${start}${JSON.stringify(locales)}, ${JSON.stringify(options)})`);
  await fc.assert(
    fc.asyncProperty(fc.array(call, { minLength: 8 }), async (calls) => {
      expect((await run(`return [${calls}]`)).value).toEqual(await inNode(`return [${calls}]`));
    }),
  );
});

test("a long sort gives Node's order, whatever its comparator does with what it collates", async () => {
  const comparator = fc.constantFrom(
    "(a, b) => { return a.name.localeCompare(b.name) }",
    "(a, b) => b.name.localeCompare(a.name, 'sv', { numeric: true })",
    "(a, b) => -a.name.localeCompare(b.name, undefined, { sensitivity: 'base' })",
    "(a, b) => collator.compare(a.name, b.name) || b.id - a.id",
    "(a, b) => (a.id % 2) - (b.id % 2) || a.name.localeCompare(b.name)",
    "(a, b) => (a.name.localeCompare(b.name), b.id - a.id)",
    "(a, b) => a.name.localeCompare('b') - b.name.localeCompare('b')",
  );
  const names = fc.array(fc.string({ unit: fc.constantFrom(..."aAäb19 "), maxLength: 3 }), {
    minLength: 200,
    maxLength: 260,
  });
  await fc.assert(
    fc.asyncProperty(names, comparator, fc.constantFrom("sort", "toSorted"), async (names, comparator, method) => {
      const code = `const collator = new Intl.Collator("de");
        return ${JSON.stringify(names)}.map((name, id) => ({ name, id })).${method}(${comparator}).map(({ id }) => id)`;
      expect((await run(code)).value).toEqual(await inNode(code));
    }),
  );
});

describe("a long script, which another thread analyses,", () => {
  const padding = "{ let n = 1; n++ }\n".repeat(2000);

  test.each([
    "const body: string = <<'END';\n`\nEND\nstore('a', body); await new Promise((go) => setTimeout(go, 1)); body",
    "await tools.lsit()",
    "if (false) await tools.lsit()",
    "const r = await tools.list(); [1].map(async () => '😀'); r.items.length",
    "list()",
    "const a = `b`c`",
  ])("ends as a short one does: %s", async (code) => {
    const { error, value } = await run(code);
    const long = await run(padding + code);
    expect([long.value, long.error]).toEqual([value, error && { ...error, line: error.line + 2000 }]);
  });

  test("is refused for a late options line, and can be aborted", async () => {
    await expect(run(`${padding}// @options: {}`)).rejects.toMatchObject({ name: "CodemodeSourceError" });
    const { error } = await run(`${padding}await sleep(9000)`, { signal: AbortSignal.timeout(1) });
    expect(error.kind).toBe("aborted");
  });
});
