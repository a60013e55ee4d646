// A script's verdict, and all that it computes, are those that Node would give it.
import { once } from "node:events";
import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { runs } from "./support/runs.js";
import { sharedSandbox } from "./support/sandbox.js";

const wait = ({ ms }, { signal }) => sleep(ms, ms, { signal });
const run = sharedSandbox({
  tools: [
    // These two answer in the order of their calls, as their twins in Node do.
    { name: "ok", execute: () => turn("ok") },
    { name: "fail", execute: () => turn().then(() => Promise.reject(new Error("tool failed"))) },
    { name: "look", execute: wait, annotations: { readOnlyHint: true } },
    { name: "save", execute: wait },
  ],
});
const node = new Worker(new URL("./support/node-verdict.js", import.meta.url));
afterAll(() => node.terminate());

async function expectAsInNode(script) {
  node.postMessage(script);
  const [[expected], { ok, output, error }] = await Promise.all([once(node, "message"), run(script)]);
  expect({ printed: output.map(({ text }) => text), ok }).toEqual(expected);
  if (!ok) expect(error.message).toContain("Nothing handled this rejection");
  return ok;
}

/** In these forms P is a promise, S a statement, and # a number of its own. */
const LEAVES = [
  "tools.ok()",
  "tools.fail()",
  "Promise.resolve(#)",
  "Promise.reject('same')",
  "new Promise((yes) => yes(#))",
  "new Promise((_, no) => no(#))",
  "new Promise(() => null.x)",
  "Sub.reject(#)",
  "new Sub((_, no) => no(#))",
  "(async ({ x }) => x)()",
  "shared",
];
const PROMISES = [
  "P.then(() => text(#))",
  "P.then(() => P, () => P)",
  "P.then(() => { throw # })",
  "P.catch(() => text(#))",
  "P.catch((error) => { throw error })",
  "P.finally(() => text(#))",
  "P.finally(() => P)",
  "Promise.resolve(P)",
  "Promise.resolve({ then(yes, no) { P.then(yes, no) } })",
  "Promise.try(() => P)",
  "Promise.all([P, P])",
  "Promise.any([P, P])",
  "Promise.race([P, P])",
  "Promise.allSettled([P, P])",
  "Promise.all((function* () { yield P; text(#); yield P; if (# % 2) throw 1 })())",
  "new Promise((yes) => yes(P))",
  "new Promise((yes, no) => P.then(yes, no))",
  "new Promise(async (yes) => { yes(); S })",
  "((parts) => (P.then(parts.resolve, parts.reject), parts.promise))(Promise.withResolvers())",
  "(async () => P)()",
  "(async () => await P)()",
  "(async () => { S; S })()",
  "(async function () { S; return P })()",
  "({ async method() { S } }).method()",
  "new (class { async #hidden() { S } run() { return this.#hidden() } })().run()",
  "Promise.all([1, 2].map(async () => { S }))",
  "(async function* () { S; yield P })().next()",
  "(async function* () { yield* [P] })().next()",
  "(async function* () {})().throw(#)",
  "(async function* () {})().return(P)",
];
const STATEMENTS = [
  "P",
  "await P",
  "try { await P } catch { text(#) }",
  "try { S } finally { S }",
  "try { S; throw # } catch { S }",
  "{ const held = P; S; await held.catch(() => text(#)) }",
  "{ const held = P; held.then(() => text(#)); try { await held } catch {} }",
  "[1, 2].forEach(async () => await P)",
  "{ async function named() { S } [1].forEach(named) }",
  "queueMicrotask(async () => { S })",
  "for await (const _ of [P, P]) { S; if (# % 2) break }",
  "for await (const _ of (async function* () { try { yield P; yield 2 } finally { S; text(#) } })()) { S; if (# % 2) break }",
];

const { statement } = fc.letrec((tie) => {
  const filled = (form) =>
    fc
      .tuple(
        ...form
          .split(/\b([PS])\b/)
          .map((part) => (part === "P" ? tie("promise") : part === "S" ? tie("statement") : fc.constant(part))),
      )
      .map((parts) => parts.join(""));
  const nested = (leaves, forms) =>
    fc.oneof({ maxDepth: 4, depthIdentifier: "program" }, fc.constantFrom(...leaves), {
      weight: 3,
      arbitrary: fc.oneof(...forms.map(filled)),
    });
  return { promise: nested(LEAVES, PROMISES), statement: nested(["text(#)", "await null"], STATEMENTS) };
});

const program = fc.array(statement, { minLength: 1, maxLength: 3 }).map((statements) => {
  let number = 0;
  // The ticker shows in which promise job each thing happens. The last loop outlasts every chain of calls.
  return `class Sub extends Promise {}
    const shared = tools.fail(); shared.catch(() => {});
    (async () => { for (let n = 0; n < 12; n++) text("tick" + await n) })();
    ${statements.map((each) => `try { ${each} } catch { text(#) } text(#);`).join("\n")}
    for (let n = 0; n < 16; n++) await tools.ok();`.replace(/#(?!hidden)/g, () => ++number);
});

test("generated async programs get Node's verdict and order of events", async () => {
  const verdicts = new Set();
  await fc.assert(
    fc.asyncProperty(program, async (script) => void verdicts.add(await expectAsInNode(script))),
    runs(600),
  );
  expect(verdicts.size).toBe(2);
});

test.each([
  "const f = async (a, b = 1) => a, g = async x => x; text([f.name, f.length, g.length, f, g, await f(2)])",
  "async function f(a, ...b) { return [arguments.length, b] } text([f.name, f.length, f, await f(1, 2)])",
  "function f() { async function g(a) { return async () => tools.ok() } return new Promise(() => {}) } text(f)",
  "const f = () => async function (a) {}, g = (a) => async (b) => a; text([f, f(), g, g()])",
  "for (const f of [async (a) => a, async function (a) {}, () => 1]) text([f.constructor.name, {}.toString.call(f)])",
  "text(await new (Object.getPrototypeOf(async function () {}).constructor)('return 1')())",
  "async function f() { 'use strict'; return typeof this } async function g(a, a) { arguments[1] = 5; return a } text([await f(), await g(1, 2)])",
  "class A { static async /* ( */ m(a /* ) */,)\n{ return a } } class B extends A { static async m(a) { return super.m(a) } } text([await B.m(3), B.m])",
  "const o = { n: 1, async async() { return this.n }, async ['a' + (1)]() { return 2 } }; text([await o.async(), await o.a1()])",
  "const f = async () => { text(1) }\n;[1].forEach(f)\nconst g = async () => { text(2) }\n[1].forEach(g)",
  "const f = 1; { async function f(a) {} } try { async function g(a) {} } finally { text([f, typeof g]) }",
  "outer: for await (const a of [1, 2]) for await (const b of (0, [3, 4])) { text([a, b]); continue outer }",
  "if (0) for await (const a of []); else text(1)",
  "const it = { [Symbol.asyncIterator]: () => it, next: () => ({ done: true }), return: () => text('closed') }; for await (const a of it); text(1)",
  "async function* g() { try { yield null } finally { await tools.fail() } } try { for await (const { a } of g()); } catch (e) { text(e.name) }",
  "setTimeout(() => text('timer')); for (let n = 0; n < 30000; n++) await n; text('jobs'); await new Promise((r) => setTimeout(r, 5))",
  "Array(20000).fill().forEach(async (_, n) => { await n; if (n === 19999) throw n })",
])("computes what Node does: %s", (script) =>
  expectAsInNode(`const say = text; { const text = (value) => say(String(value)); ${script} }`),
);

describe("calls that are still open at the end", () => {
  const prefetch = (tool) => `const all = [1, 9000].map((ms) => tools.${tool}({ ms })); await sleep(30);`;

  test("may be left if they only read, and another from their place was awaited", async () => {
    expect(await run(`${prefetch("look")} return await all[0]`)).toSucceedWith("1");
  });

  test.each([
    `${prefetch("save")} return await all[0]`,
    `${prefetch("look")} return 1`,
    `${prefetch("look")} all[1].then(text); return await all[0]`,
    "await tools.look({ ms: 1 }); tools.look({ ms: 9000 }); return 1",
  ])("fail the script otherwise: %s", async (script) => {
    expect(await run(script)).toFailWith("missing await");
  });
});

test("exit does not hide a rejection", async () => {
  expect(await run("tools.fail(); await tools.ok(); exit()")).toFailWith("tool failed");
});

test("promises that are dropped do not keep their values", async () => {
  const script = "for (let n = 0; n < 600; n++) { (async (n) => new ArrayBuffer(2 ** 20))(); await null }";
  expect(await run(script)).toSucceedWith();
});

test("text prints all its arguments, but as a callback only the item", async () => {
  expect((await run(`const rows = ["a", "b"]; text("found", 1, rows); rows.forEach(text)`)).text).toBe(
    'found\n1\n["a","b"]\na\nb',
  );
});

describe("a run settles", () => {
  test.each(["return", "text", "console.log"])("when a value for %s is too long to print", async (how) => {
    const value = `Array.from({ length: 600 }, () => ({ [key]: 1 }))`;
    expect(await run(`const key = "x".repeat(1e6); ${how}(${value})`)).toFailWith("could not be printed");
  });

  test("when its analysis overflows the host's stack", async () => {
    expect(await run(`const o = {}; o.o = o; o${".o".repeat(400_000)}(); missing`)).toFailWith();
  });

  test("when explaining its error overflows the host's stack", async () => {
    expect(await run(`const o = {}; o.o = o; o${".o".repeat(5000)}; missing`)).toFailWith("missing", "not defined");
  });
});
