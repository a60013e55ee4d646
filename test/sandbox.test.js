import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { CodemodeSandbox } from "../dist/index.js";
import { ROOT } from "../fixtures/scratch.js";
import { range } from "../fixtures/tools.js";
import { sharedSandbox } from "./support/sandbox.js";

let held;
const run = sharedSandbox({
  limits: { heapBytes: 64 * 2 ** 20 },
  tools: [
    { name: "get", execute: () => held },
    {
      name: "put",
      execute: ({ value }) => {
        held = value;
      },
    },
    { name: "echo", execute: (args) => args },
    { name: "fail", execute: () => Promise.reject(new Error("tool failed")) },
    { name: "slow", execute: (_args, { signal }) => sleep(30_000, "late", { signal }) },
    { name: "soon", execute: () => sleep(20, "soon") },
  ],
});
const resultOf = async (expression) => {
  const result = await run(`return ${expression}`);
  expect(result).toSucceedWith();
  return result.value;
};
const anyText = fc.string({
  unit: fc
    .oneof(fc.integer({ min: 0, max: 0xff }), fc.integer({ min: 0, max: 0xffff }))
    .map((code) => String.fromCharCode(code)),
});

describe("values", () => {
  test("any JSON crosses both ways unchanged, and is to the script what JSON.parse would give", async () => {
    const text = fc.oneof(
      anyText,
      fc.tuple(anyText, fc.constantFrom(24, 700, 4096, 600_000)).map(([unit, length]) => "a".padEnd(length, unit)),
    );
    const key = fc.oneof(
      anyText,
      fc.constantFrom("__proto__", "constructor", "toJSON", "length", "0", "7", "4294967295", "-1", ""),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, true, false),
        fc.integer(),
        fc.double({ noNaN: true, min: -(2 ** 52), max: 2 ** 52 }),
        text,
        fc.array(tie("value"), { maxLength: 4 }),
        fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
      ),
    }));
    await fc.assert(
      fc.asyncProperty(value, async (given) => {
        held = given;
        const json = await resultOf(
          `tools.get().then(async (value) => (await tools.put({ value }), JSON.stringify(value)))`,
        );
        expect(JSON.stringify(held) === JSON.stringify(given)).toBe(true);
        expect(JSON.stringify(JSON.parse(json)) === JSON.stringify(given)).toBe(true);
      }),
    );
  });

  test("a script that the checks refuse shows nothing of its start, however that goes", async () => {
    const onOutput = vi.fn();
    held = "untouched";
    for (const start of ["text(1); tools.put({ value: 1 })", "text(1); for (let n = 0; n < 1e12; n++);"]) {
      const result = await run(`${start}; await tools.ecko()`, { onOutput });
      expect([result.output, result.error.message]).toEqual([[], expect.stringContaining("Did you mean tools.echo")]);
    }
    expect([held, onOutput.mock.calls, await resultOf("1")]).toEqual(["untouched", [], 1]);
  });

  test("localeCompare gives V8's order", async () => {
    const words = fc.array(
      fc.string({ unit: fc.constantFrom("a", "B", "é", "š", "慢", "\0", "2", "10"), maxLength: 40 }),
    );
    const sorts = (list) => [
      list.toSorted((a, b) => a.localeCompare(b)),
      list
        .flatMap((name) => Array.from({ length: 30 }, (_, id) => ({ id, name })))
        .sort((a, b) => b.name.localeCompare(a.name)),
      list.toSorted((a, b) => (a + a).localeCompare(b + b, "sv", { numeric: true })),
    ];
    await fc.assert(
      fc.asyncProperty(words, async (list) => {
        held = list;
        expect(await resultOf(`(${sorts})(await tools.get())`)).toEqual(sorts(list));
      }),
    );
  });

  test.each([
    ["{ a: [1, 'b'], d: new Date(0), u: undefined }", '{"a":[1,"b"],"d":"1970-01-01T00:00:00.000Z"}'],
    ["new Map([['a', new Set([1n])]])", 'Map(1) {"a" => Set(1) {1n}}'],
    [
      "[NaN, -Infinity, undefined, /x/g, Symbol('s'), function f() {}]",
      "[NaN,-Infinity,undefined,/x/g,Symbol(s),[Function f]]",
    ],
    ["Object.assign(new TypeError('bad', { cause: 1 }), { code: 2 })", 'TypeError: bad {"code":2,"cause":1}'],
    ["(() => { const a = { n: [] }; a.n.push(a, a.n); return a })()", '{"n":[[Circular],[Circular]]}'],
    ["(() => { const a = {}; return [a, a] })()", "[{},{}]"],
    ["[new Uint8Array([1, 2]), new Map().keys()]", "[Uint8Array(2) [1,2],[Map Iterator: spread it into an array]]"],
    ["{ a: [tools.echo({ b: 1 })], m: new Set([Promise.resolve(2)]) }", '{"a":[{"b":1}],"m":Set(1) {2}}'],
  ])("%s prints as what it is", async (expression, printed) => {
    expect((await run(`return (${expression})`)).text).toBe(printed);
  });

  test("the returned value reaches the host as its own", async () => {
    expect(await resultOf("{ m: new Map([[1n, new Set([NaN])]]) }")).toEqual({
      m: new Map([[1n, new Set([Number.NaN])]]),
    });
  });

  test.each([
    "new Map()",
    "new Set()",
    "new Date('soon')",
    "new (class Secret { #value = 1 })()",
    "new Error()",
    "/x/",
    "Promise.resolve()",
    "NaN",
    "() => {}",
    "new Uint8Array(1)",
  ])("%s is refused by tools and the store", async (value) => {
    expect(await run(`await tools.echo({ a: [${value}] })`)).toFailWith("cannot carry", "at a.0");
    expect(await run(`store("k", { a: ${value} })`)).toFailWith("cannot carry", "at a");
  });

  test.each([
    [1, 0],
    [8, 0],
    [1, 45],
  ])("values of %i MiB that refer to themselves never fill the heap, beside %i MiB in use", async (mib, live) => {
    const script = `const live = new ArrayBuffer(${live} * 2 ** 20);
      for (let n = 0; n < 3000 / ${mib}; n++) { const cycle = { bytes: new Uint8Array(${mib} * 2 ** 20) }; cycle.self = cycle }`;
    expect(await run(script)).toSucceedWith();
  });

  test("large results that are made to refer to themselves and dropped do not fill the heap", async () => {
    held = range(40_000, (id) => ({ id, note: `${id}`.padEnd(100) }));
    const script = "for (let n = 0; n < 20; n++) { const rows = await tools.get(); rows[0].all = rows }";
    expect(await run(script)).toSucceedWith();
  });

  test("a result that cannot be passed whole rejects the call", async () => {
    const cycle = {};
    cycle.self = cycle;
    const heavyCycle = { rows: range(1000, () => "x".repeat(1000)) };
    heavyCycle.self = heavyCycle;
    for (held of [{ a: new Map() }, cycle, heavyCycle, [range(300_000, () => 0), new Set()]])
      expect(await run("await tools.get()")).toFailWith("cannot be given to a script");
    held = "x".repeat(70 * 2 ** 20);
    expect(await run("await tools.get()")).toFailWith("out of memory");
  });

  test("a value that there is no room to send is an error, never a part of it", async () => {
    const outcomes = new Set();
    for (let mib = 4; mib <= 60; mib += 4) {
      held = undefined;
      const result = await run(
        `const part = "x".repeat(2 ** 20); await tools.put({ value: Array(${mib}).fill(part) })`,
      );
      if (result.ok) expect(held.join("")).toHaveLength(mib * 2 ** 20);
      else expect([held, result.error.message]).toEqual([undefined, expect.stringContaining("out of memory")]);
      outcomes.add(result.ok);
    }
    expect([...outcomes]).toEqual([true, false]);
  });

  test("arguments are taken as they are at the call, also while it waits its turn", async () => {
    expect(
      await resultOf(
        "(async () => { const a = { n: [0] }, all = []; for (; a.n[0] < 300; a.n[0]++) all.push(tools.echo(a)); return (await Promise.all(all)).map(({ n }) => n[0]) })()",
      ),
    ).toEqual(range(300, (n) => n));
  });
});

describe("an honest ending", () => {
  test.each([
    ["a forgotten await", "tools.slow(); return 1", "tools.slow. Add the missing await"],
    ["an async forEach", "[1].forEach(async () => { await sleep(10); await tools.echo() }); return 1", "missing await"],
    ["an unawaited Promise.all", "Promise.all([tools.slow()]); return 1", "missing await"],
    [
      "a forgotten await after a race",
      "await Promise.race([tools.soon(), new Promise((r) => setTimeout(r, 9000))]); tools.slow(); return 1",
      "1 call did: tools.slow.",
    ],
    ["a timer that never ran", "setTimeout(() => text(1), 9000); return 1", "setTimeout"],
    ["a dropped rejection", "tools.fail(); await tools.soon(); return 1", "tool failed"],
    [
      "one that an async function returned",
      "(async () => tools.fail())(); await tools.soon(); return 1",
      "tool failed",
    ],
    [
      "one that passed through then and finally",
      "tools.fail().then(() => {}).finally(() => {}); await tools.soon(); return 1",
      "tool failed",
    ],
    [
      "one that was thrown again",
      "(async () => { try { await tools.fail() } catch (e) { throw e } })(); await tools.soon(); return 1",
      "tool failed",
    ],
    [
      "one that a handler threw again",
      "tools.fail().catch((e) => { throw e }); await tools.soon(); return 1",
      "tool failed",
    ],
    ["one that a dropped Promise.all took", "Promise.all([tools.fail()]); await tools.soon(); return 1", "tool failed"],
    ["a bug in a function that nothing awaits", "(async () => { null.x })(); return 1", "of null"],
    ["a bug in a timer", "setTimeout(() => null.x); await sleep(20); return 1", "of null"],
    ["a rejection inside the returned value", "return [tools.fail()]", "tool failed"],
    ["a thrown value that is no error", "throw { code: 5 }", '{"code":5}'],
  ])("fails on %s", async (_name, script, reason) => {
    expect(await run(script)).toFailWith(reason);
  });

  test.each([
    ["a race", "await Promise.race([tools.slow(), tools.soon()])"],
    [
      "a race against a task",
      "await Promise.race([(async () => { for (;;) await tools.soon() })(), sleep(30)]); await sleep(60)",
    ],
    ["a race against a timer", "await Promise.race([tools.soon(), new Promise((_, no) => setTimeout(no, 9000))])"],
    [
      "a race whose loser fails later",
      "await Promise.race([sleep(1), tools.soon().then(() => tools.fail())]); await sleep(80)",
    ],
    ["any", "await Promise.any([tools.fail(), tools.slow(), tools.soon()])"],
    ["a caught any", "await Promise.any([tools.fail()]).catch(() => {})"],
    ["a caught all", "try { await Promise.all([tools.fail(), tools.fail(), tools.slow()]) } catch {}"],
    [
      "a caught all of tasks",
      "try { await Promise.all([tools.slow, tools.fail].map(async (f) => { await f() })) } catch {}",
    ],
    ["allSettled", "await Promise.allSettled([tools.fail(), (async () => { await tools.fail() })()])"],
    ["a late catch", "const p = tools.fail(); await tools.soon(); await p.catch(() => {})"],
    ["a catch that takes the error apart", "try { await tools.fail() } catch ({ message }) {}"],
    [
      "a catch around nested functions",
      "const f = async () => { await tools.fail() }, g = async () => { await f() }; try { await g() } catch {}",
    ],
    ["a finally that returns", "await (async () => { try { await tools.fail() } finally { return } })()"],
    ["a promise of the script's own", "await new Promise((yes) => tools.fail().then(yes, yes))"],
    [
      "a caught for await",
      "async function* all() { yield tools.fail() } try { for await (const _ of all()); } catch {}",
    ],
    [
      "a deadline that was never reached",
      "await new Promise((yes, no) => { setTimeout(() => no(new Error()), 9000); tools.soon().then(yes, no) })",
    ],
    ["exit", "tools.slow(); exit()"],
    ["a cleared timer", "clearTimeout(setTimeout(() => {}, 9000))"],
  ])("succeeds after %s", async (_name, script) => {
    expect(await run(`${script};\nreturn 1`)).toSucceedWith();
  });
});

describe("the VM", () => {
  const mess = `globalThis.left = 1; Array.prototype.left = 1; Object.freeze(Math); tools.left = 1; new TextDecoder().decode(new Uint8Array([226]), { stream: true }); store("left", 1);`;

  test.each([
    ["success", "return 1"],
    ["an error", "null.x"],
    ["a timeout", "for (;;);"],
    ["a timeout inside the engine", "BigInt('9'.repeat(300_000)).toString(7).repeat(2) * 7n ** 300_000n; for (;;);"],
    ["running out of memory", "for (const all = []; ; ) all.push([all.length])"],
    ["an abort", "await tools.slow()"],
  ])("has nothing of a script that ended by %s", async (how, ending) => {
    const options = how.includes("timeout") ? '// @options: {"timeout_ms": 300}\n' : "";
    const first = await run(`${options}${mess} text("kept"); ${ending}`, {
      signal: how === "an abort" ? AbortSignal.timeout(300) : undefined,
    });
    expect([first.ok, first.output[0].text]).toEqual([how === "success", "kept"]);
    expect(
      await resultOf(
        `[typeof left, [].left, Object.isFrozen(Math), tools.left, load("left"), new TextDecoder().decode(new Uint8Array([97]))].join()`,
      ),
    ).toBe("undefined,,false,,,a");
  });

  test("gives each script its own random numbers", async () => {
    const numbers = [
      ...(await resultOf("[Math.random(), Math.random()]")),
      ...(await resultOf("[Math.random(), Math.random()]")),
    ];
    expect(new Set(numbers.filter((number) => number >= 0 && number < 1)).size).toBe(4);
  });

  test("reports truly whatever built-ins a script replaces", async () => {
    const vandal =
      "for (const p of [Map, Set, Array]) for (const k of ['get', 'set', 'add', 'has', 'delete', 'push', 'every', 'toJSON']) p.prototype[k] = () => 1; JSON.stringify = Object.keys = () => [];";
    expect(await run(`${vandal} store("k", [7]); return await tools.echo({ a: [1] })`)).toMatchObject({
      value: { a: [1] },
      storeWrites: { set: { k: [7] } },
    });
    expect(await run(`${vandal} tools.slow(); return 1`)).toFailWith();
  });

  test("recurses 2,000 deep, and fails on endless recursion", async () => {
    expect(await resultOf("(function sum(n) { return n && n + sum(n - 1) })(2000)")).toBe(2_001_000);
    expect(await run("(function down() { down() })()")).toFailWith("stack overflow");
  });

  test.each([
    `(() => { const u = new URL("../b?x=1&x=2#h", "https://a.example/c/d"); u.searchParams.set("x", "é &"); u.searchParams.append("y", 2); u.port = 81; return [u.href, u.origin, [...u.searchParams], JSON.stringify(u), URL.canParse("x")] })()`,
    `(() => { const p = new URLSearchParams({ b: 1, a: "x y" }); p.sort(); p.delete("c"); return [String(p), p.size, p.get("c"), p.has("b"), [...p.keys()]] })()`,
    `[[...new TextEncoder().encode("é😀")], new TextDecoder("utf-16le").decode(new Uint8Array([0, 97, 0]).subarray(1)), atob(btoa("\\xff")), Uint8Array.fromBase64("aGk=").toHex()]`,
    `(() => { const d = new TextDecoder(); return d.decode(new Uint8Array([195]), { stream: true }) + d.decode(new Uint8Array([169])) })()`,
    `(() => { const a = { d: new Date(5), m: new Map([[1, [2]]]) }; a.self = a; const b = structuredClone(a); return [b !== a, b.self === b, +b.d, b.m.get(1)] })()`,
    `[(1234.5).toLocaleString("de-DE"), (10n ** 20n).toLocaleString("en"), new Date(0).toLocaleString("en-GB", { timeZone: "Asia/Tokyo" }), "i".toLocaleUpperCase("tr")]`,
    `[["b", "A", "a10", "a9"].sort((a, b) => a.localeCompare(b)), ["a10", "a9"].sort(new Intl.Collator("en", { numeric: true }).compare)]`,
    `[new Intl.ListFormat("en").format(["a", "b"]), new Intl.RelativeTimeFormat("en").format(-1, "day"), Intl.DateTimeFormat("en", { timeZone: "UTC" }).format(new Date(0)), [...new Intl.Segmenter().segment("a😀")].length]`,
    `(() => { const all = new Intl.Segmenter("en", { granularity: "word" }).segment("Some words. ".repeat(20_000)); const word = all.containing(6); return [[...all].length, { ...word, input: word.input.length }] })()`,
    `Array.fromAsync([Promise.resolve(1), 2], (n) => n * 2)`,
    `[/^[0-9a-f-]{36}$/.test(crypto.randomUUID()), performance.now() > 0, await new Promise(queueMicrotask) ?? 0]`,
  ])("gives what Node gives for %s", async (expression) => {
    expect(await resultOf(expression)).toEqual(await (async () => {}).constructor(`return ${expression}`)());
  });

  test("fires timers in order", async () => {
    expect((await run(`setTimeout(text, 30, "b"); setTimeout(text, 5, "a"); await sleep(60); text("c")`)).text).toBe(
      "a\nb\nc",
    );
  });
});

describe("CodemodeSandbox", () => {
  test("starts from the given store, and returns the writes", async () => {
    const result = await run(`store("n", load("n") + 1); store("old", undefined)`, { store: { n: 1, old: 2 } });
    expect(result.storeWrites).toEqual({ set: { n: 2 }, delete: ["old"] });
  });

  test("records no deletion of a key that was never stored", async () => {
    const script = `store("new", 1); for (const key of ["old", "new", "other"]) store(key, undefined)`;
    expect((await run(script, { store: { old: 1 } })).storeWrites).toEqual({ set: {}, delete: ["old"] });
  });

  test("runs more scripts at once than it has workers", async () => {
    expect(await Promise.all(range(40, (n) => resultOf(`await sleep(50) ?? ${n}`)))).toEqual(range(40, (n) => n));
  });

  test("holds only a few large arguments outside the VM, however many calls share one", async () => {
    let [running, most] = [0, 0];
    async function execute({ text }) {
      most = Math.max(most, ++running);
      await sleep(50);
      running--;
      return text.length;
    }
    const sandbox = new CodemodeSandbox({ tools: [{ name: "measure", execute }] });
    const { value } = await sandbox.execute(`const text = "x".repeat(12e6);
      return Promise.all(Array.from({ length: 12 }, () => tools.measure({ text })))`);
    await sandbox.close();
    expect(value).toEqual(range(12, () => 12e6));
    expect(most).toBeLessThanOrEqual(3);
  });

  test.each([
    [10, 2096],
    [2e6, 96],
  ])("with results of %i bytes that a script never reads, runs %i calls at most", async (bytes, most) => {
    const execute = vi.fn(() => "x".repeat(bytes));
    const sandbox = new CodemodeSandbox({ tools: [{ name: "make", execute }] });
    const { error } = await sandbox.execute("for (;;) tools.make()");
    await sandbox.close();
    expect(error.message).toContain("codemode.limits.calls");
    expect(execute.mock.calls.length).toBeLessThanOrEqual(most);
  });

  test("throws on misuse, and aborts what is running when it is closed", async () => {
    expect(() => new CodemodeSandbox({ limits: { calls: 0 } })).toThrow("limits.calls");
    const sandbox = new CodemodeSandbox();
    await expect(sandbox.execute(" // nothing")).rejects.toMatchObject({ name: "CodemodeSourceError" });
    const running = sandbox.execute("for (;;);");
    await sandbox.close();
    expect((await running).error.kind).toBe("aborted");
    await expect(sandbox.execute("1")).rejects.toThrow("closed");
  });

  const inNewProcess = (body) => {
    const start = `import { CodemodeSandbox } from "${pathToFileURL(join(ROOT, "dist/index.js"))}"; const sandbox = new CodemodeSandbox();`;
    return execFileSync(process.execPath, ["--input-type=module", "-e", start + body], {
      encoding: "utf8",
      timeout: 30_000,
      stdio: "pipe",
    });
  };

  test("keeps a process alive while a script runs, and no longer", () => {
    expect(
      inNewProcess(`console.log((await sandbox.execute("const n: number = 3; await sleep(100); return n")).value)`),
    ).toBe("3\n");
  });

  test("fails a script whose worker dies as a sandbox failure, and replaces the worker", () => {
    const output = inNewProcess(`process.once("worker", (worker) => setTimeout(() => worker.terminate(), 1000));
      const first = await sandbox.execute("text('kept'); await sleep(20000)");
      console.log(first.error.kind, first.output[0].text, (await sandbox.execute("return 'next'")).value)`);
    expect(output).toBe("sandbox kept next\n");
  });
});
