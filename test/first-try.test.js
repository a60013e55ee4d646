import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { ROOT } from "../fixtures/scratch.js";
import { DEFAULT_LIMITS } from "../src/base/limits.ts";
import { Catalog } from "../src/catalog/catalog.ts";
import { ScriptTools } from "../src/catalog/script-tools.ts";
import { Mistake } from "../src/script/mistake.ts";
import { CodemodeSourceError } from "../src/script/options.ts";
import { compile } from "../src/script/program.ts";
import { readSource } from "../src/script/source.ts";
import { runs } from "./support/runs.js";
import { sharedSandbox } from "./support/sandbox.js";

let effects;
beforeEach(() => {
  effects = 0;
});
const schema = (...required) => ({
  type: "object",
  required,
  properties: Object.fromEntries(required.map((key) => [key, { type: "string" }])),
});
const tools = [
  { name: "read", parameters: schema("path"), execute: () => "alpha" },
  { name: "bash", parameters: schema("command"), execute: () => ({ output: "", exit_code: 0 }) },
  { name: "edit", parameters: schema("edits"), preparesArguments: true, execute: () => "edited" },
  { name: "create", execute: () => ++effects },
];
const run = sharedSandbox({ tools });
const READ = 'await tools.read({ path: "a" })';
async function compiled(text, catalog = new Catalog(tools)) {
  const program = await compile(readSource(text, { sourceBytes: 2 ** 20 }));
  await program.reviewed;
  program.check(new ScriptTools({ catalog: () => catalog }, DEFAULT_LIMITS));
  return program;
}

describe("input forms", () => {
  test.each([
    `\`\`\`javascript\r\nreturn ${READ}\r\n\`\`\`\r\n`,
    `// @options: {"timeout_ms": 9000}\n\`\`\`\nreturn ${READ}\n\`\`\``,
    `\`\`\`ts\n/* first */\n//@OPTIONS {"timeout_ms": 9000}\nreturn (${READ}) as string\n\`\`\``,
    JSON.stringify({ code: `\`\`\`js\nreturn ${READ}\n\`\`\`` }, null, 2),
    `\uFEFF#!/usr/bin/env node\nreturn ${READ}`,
    `async () => ${READ}`,
    `(async function () { return ${READ} });`,
    `const main = async () => { return ${READ} }`,
    `const PATH = "a"; function helper() {} async function main() { return tools.read({ path: PATH }) }`,
    `export default async () => ${READ};`,
    `const f = async () => ${READ}; export default f`,
    `export default async function main(): Promise<string> { return ${READ} }`,
    `export default async function main() { text(${READ}) }\nawait main()`,
    `export async function main() { return ${READ} }`,
    `(async () => { return ${READ} })()`,
    `void (async () => { text(${READ}) })()`,
    `main().then(text).catch(console.error);\nasync function main() { return ${READ} }`,
    `tools.read({ path: "a" }) // the result`,
    `const a = ${READ}\n;(a)`,
    `type A = { a: string }; const f = <T,>(x: T): T => x; f<A>({ a: ${READ} } satisfies A).a!`,
    `const names = new Set<string>([${READ}]); [...names][0]`,
  ])("%j runs", async (script) => {
    expect(await run(script)).toMatchObject({ ok: true, text: "alpha" });
  });

  test.each([
    ["an assignment", "let a; a = 1", ""],
    ["an expression after other output", "text(1); 2", "1"],
    ["functions that nothing calls", "function a() { text(1) } function b() { text(2) }", ""],
  ])("%s at the end is no result", async (_name, script, text) => {
    expect(await run(script)).toMatchObject({ ok: true, text });
  });

  test("a final call that rejects fails the script behind any handler, which still runs", async () => {
    expect(await run(`async function main() { null.x }\nawait main().catch(() => text("handled"))`)).toFailWith(
      "handled",
      "of null",
      "line 1",
    );
  });

  test("a lone function that needs arguments is refused rather than skipped", async () => {
    expect(await run("async ({ tools }) => tools.create()")).toFailWith("Send its body");
  });

  test("a function's source is its own", async () => {
    const source = "async () => { try { await tools.create() } catch { return 1 } }";
    expect((await run(`return String(${source})`)).value).toBe(source);
  });

  test("valid JavaScript keeps its meaning and its line numbers", async () => {
    const { statements } = fc.letrec((tie) => {
      const around = (...templates) =>
        fc
          .tuple(fc.constantFrom(...templates), tie("statements"), tie("statements"))
          .map(([template, a, b]) => template(a, b));
      return {
        statements: fc
          .array(fc.tuple(tie("statement"), fc.constantFrom(";", ";\n", "; // note\n", ";\r\n\r\n", " /* ``` */;")), {
            maxLength: 3,
          })
          .map((all) => all.flat().join("")),
        statement: fc.oneof(
          { maxDepth: 3 },
          fc.constantFrom(
            "log.push(n++)",
            "log.push(n<n>(n))",
            "log.push(`\n\\`\\`\\`js\n// @options: {}\n`)",
            'log.push("😀", /[/`]/.source)',
            "n\n++\nn",
            "await null",
            "throw n",
            "var v = log.push(typeof v)",
            "log.push(tools.a.b(n))",
          ),
          around(
            (a, b) => `try {${a}} catch (e) {log.push(e);${b}}`,
            (a, b) => `try {${a}} catch {${b}} finally {log.push("f")}`,
            (a, b) => `await (async () => {try {${a}} finally {${b};return}})()`,
            (a, b) => `await (async function f() {"use strict"\nlog.push(typeof g, !this);${a};function g() {}${b}})()`,
            (a) => `await (async (g) => {var g; function g() {} log.push(typeof g);${a}})(1)`,
            (a, b) => `await Promise.allSettled([(async () => {${a}})()]).finally(async () => {${b}})`,
            (a, b) => `for (const i of [1, 2]) {${a};if (n % 2) continue;${b}}`,
            (a, b) => `log.push(await (async () => {${a}})().catch(async (e) => {${b};return e}) ?? 0)`,
          ),
        ),
      };
    });
    const wrap = fc.constantFrom(
      (body) => [body, 0],
      (body) => [`\`\`\`js\n${body}\n\`\`\``, 1],
      (body) => [JSON.stringify({ code: body }), 0],
      (body) => [`async () => {\n${body}\n}`, 1],
      (body) => [`\uFEFF// hi\n// @options: {}\nexport default async function () { ${body} }`, 2],
      (body) => [`async function main() { ${body} }\nmain().catch(() => {})`, 0],
    );
    await fc.assert(
      fc.asyncProperty(statements, wrap, async (code, wrap) => {
        const body = `const log = [], tools = { a: { b(x) { return this === tools.a && x } } }; let n = 0; try {${code}} catch (e) { log.push(e) }\nthrow new Error(JSON.stringify(log))`;
        const expected = await (async () => {})
          .constructor(body)()
          .catch(({ message }) => message);
        const [script, linesBefore] = wrap(body);
        expect((await run(script)).error).toMatchObject({
          message: `Error: ${expected}`,
          line: linesBefore + body.split("\n").length,
        });
      }),
    );
  });

  test("any text compiles, or is refused with a cause", async () => {
    const token = fc.constantFrom(
      ..."``` ```js\n // @options: {} { } ( ) [ ] => = ; , . : < > ? ` ${ ' \" /* */ \n \r \uFEFF async await function export default import return try catch finally const main tools text require 1 class void with enum code".split(
        " ",
      ),
      " ",
      '{"timeout_ms":',
      '{"code":',
    );
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(
          fc.array(token, { maxLength: 14 }).map((tokens) => tokens.join(" ")),
          fc.json().map((json) => `// @options: ${json}\n1`),
        ),
        async (text) => {
          try {
            expect((await compiled(text)).code).toContain("__codemode");
          } catch (error) {
            if (!(error instanceof Mistake || error instanceof CodemodeSourceError)) throw error;
          }
        },
      ),
      runs(2000),
    );
  });
});

describe("before any effect", () => {
  test.each([
    ["await tools.raed({})", "Did you mean tools.read?"],
    [
      "for (const path of ['a']) await tools.read({ file: path })",
      "has no argument file, and needs path. Call it as tools.read({ path: string })",
    ],
    ["await Promise.all(['a'].map(async () => { await tools.bash() }))", "needs command"],
    ["async function step() { return tools.nope() }\nawait step()", "no tool tools.nope"],
    ["const { output: text } = await tools.bash({ command: '' }); text(text)", "shadows"],
    ["const tools2 = 1, store = []; store('a', 1)", "shadows"],
    ["const { readFile } = require('fs')", "tools.read"],
    ["await fetch('http://127.0.0.1:9')", "no network"],
    ["text(process.env.HOME)", "no Node"],
  ])("%j is refused", async (rest, advice) => {
    expect(await run(`await tools.create();\n${rest}`)).toFailWith(advice, /line [23]/);
    expect(effects).toBe(0);
  });

  test.each([
    "if (false) await tools.nope()",
    "if (!('nope' in tools)) return; await tools.nope()",
    "if (!tools.nope) exit(); await tools.nope()",
    "for (const n of [1]) { if (n) continue; await tools.nope() }",
    "tools.nope && await tools.nope()",
    "await tools.nope?.(); await tools.no?.pe()",
    "try { await tools.read({}); require('fs') } catch {}",
    "await tools.nope().catch(() => {})",
    "await Promise.allSettled([tools.nope(), tools.read({})])",
    "const all = [1].map(() => tools.nope()); await Promise.allSettled(all)",
    "function unused() { require('fs') } text(1)",
    "async function risky() { await fetch('') } try { await risky() } catch {}",
    "text(typeof require === 'undefined' ? 1 : require('fs'))",
    "const fetch = (path) => tools.read({ path }); await fetch('a')",
    "globalThis.fetch = () => 1; fetch()",
    "const text = (value) => console.log(value); text(1)",
    "let load = 1; load = () => 2; load()",
    "{ const text = 'a' } text(1)",
    "await (async (tools) => tools.mine())({ mine() {} })",
    "tools.mine = () => 1; await tools.mine()",
    "await tools.read({ ...{ path: 'a' } }); await tools.read({ PATH: 'a', other: undefined })",
    "await tools.edit({ oldText: 'a' })",
    "await tools.read.call(null, { path: 'a' }); tools.hasOwnProperty('read')",
  ])("%j is not refused", async (rest) => {
    expect(await run(`await tools.create();\n${rest}`)).toSucceedWith();
    expect(effects).toBe(1);
  });

  test("no example in Pi's own documentation is refused", async () => {
    const manual = readFileSync(join(ROOT, "node_modules/@earendil-works/pi-coding-agent/docs/codemode.md"), "utf8");
    const examples = Array.from(manual.matchAll(/```js\n(.*?)```/gs), ([, code]) => `${code};`);
    expect(examples.length).toBeGreaterThan(3);
    for (const example of examples) await expect(compiled(example)).resolves.toBeDefined();
  });
});

describe("an error gives the cause and the fix", () => {
  test.each([
    ["git log --oneline | head", "tools.bash"],
    ["ls -la", "tools.bash"],
    ['{ "path": "a.txt" }', "data, not a script"],
    ['{ code: "return 1" }', "data, not a script"],
    ["module.exports = async () => 1", "function's body"],
    ["def main():\n    return 1", "Python"],
    ["import fs from 'fs'", "tools.read"],
    ["Here it is:\n```js\nconst a = `b`\n```", "only the code"],
    [`await tools.bash({ command: \`echo \${#HOME}\` })`, "write \\${"],
    [`await tools.bash({ command: \`echo \${HOME}\` })`, `write \\\${HOME}`],
    ["const note = `Run `npm test` now`", "write it as \\`"],
    ["const note = 'two\nlines'", "cannot span lines"],
    [`[1].map(() => ${READ})`, "mark the callback async"],
    ["if (true) {\n  text(`a`);\n", "ends too soon"],
    [`${Array.from({ length: 600 }, (_, n) => `const v${n} = 1;`).join("\n")}\nconst v599 = 2;`, "const v599 = 2"],
    ["function f(a = b, { c } = {}) { var b; class B {}; return [text, B] }\nconst text = 1; text(f)", "shadows"],
    ["enum A { B }", "plain JavaScript"],
    ["const total = 1; return totl", "Did you mean total?"],
    ["return earlier", "store() and load()"],
    ["await bash({ command: '' })", "tools.bash(args)"],
    [
      "const r = await tools.bash({ command: '' });\nawait tools.create();\nr.trim()",
      "r.trim is not a function\ntools.bash returned { output: string; exit_code: number }\nline 3",
    ],
    ["const r = await tools.bash({ command: '' }); JSON.parse(r)", "output: string"],
    ["const file = tools.read({ path: 'a' }); file.split('')", "is a promise: add await"],
    ["[1].forEach((text) => text(text))", "shadows"],
    ["const name = 'reed'; await tools[name]()", "Did you mean tools.read?"],
  ])("%j", async (script, advice) => {
    expect(await run(script)).toFailWith(advice);
  });
});
