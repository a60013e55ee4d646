import { readFileSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { echo, hang, PIXEL, range, tool } from "../../fixtures/tools.js";
import { inBothHosts, outputOf, withOptions } from "../support/hosts.js";

inBothHosts("a script", (open) => {
  test("sends the model its output and nothing that it only read", async () => {
    const { run } = await open({ tools: [tool("notes", () => "secret\nTODO: ship")] });
    const result = await run(`return (await tools.notes()).split("\\n").filter((line) => line.includes("TODO"))`);
    expect(result.text).toMatch(/^Script completed\nWall time \d+\.\d seconds\nOutput:\n/);
    expect(outputOf(result)).toBe('["TODO: ship"]');
  });

  test("has its items numbered, and its console lines after them", async () => {
    const { run } = await open();
    expect(outputOf(await run(`console.log("a", 1); text("b"); console.error({ c: 2 }); return "d"`))).toBe(
      '==> text 1/2 <==\nb\n==> text 2/2 <==\nd\n<console_output>\na 1\n{"c":2}\n</console_output>',
    );
  });

  test("ends at exit(), even if it catches that", async () => {
    const later = tool("later");
    const { run } = await open({ tools: [later] });
    const result = await run(
      `text("a"); store("k", 1); try { exit() } catch {} text("b"); await tools.later(); for (;;);`,
    );
    expect([result.isError, outputOf(result), later.calls]).toEqual([false, "a", []]);
    expect(outputOf(await run(`return load("k")`))).toBe("1");
  });

  test("has no Node, network, modules or timers, and cannot start another", async () => {
    const { run } = await open();
    const names = ["process", "require", "fetch", "setTimeout", "WebAssembly", "std", "os", "hostImports"];
    expect(outputOf(await run(`return [...new Set([${names.map((name) => `typeof ${name}`)}])]`))).toBe(
      '["undefined"]',
    );
    expect(await run(`await import("node:fs")`)).toFailWith("no modules");
    expect(await run(`await tools.codemode({ code: "1" })`)).toFailWith("cannot start another script");
  });

  test("keeps its own line numbers under an options line", async () => {
    const { run } = await open();
    expect(await run(withOptions({ timeout_ms: 9000 }, `\nthrow new RangeError("no")`))).toFailWith(
      'RangeError: no\n  at line 3: throw new RangeError("no")',
    );
  });

  test.each([
    '// @options: {"timeout_ms": 0}\nawait tools.act()',
    '// @options: {"timeout": 5}\nawait tools.act()',
    "// @options: {timeout_ms: 5}\nawait tools.act()",
    "// @options: []\nawait tools.act()",
    '// @options: {}\n// @options: {"resume": false}\nawait tools.act()',
    'await tools.act()\n// @options: {"timeout_ms": 5}',
  ])("does not run at all with bad options: %j", async (script) => {
    const act = tool("act");
    expect(await (await open({ tools: [act] })).run(script)).toFailWith("Bad @options line");
    expect(act.calls).toEqual([]);
  });

  test("keeps its output and cancels its calls when it times out", async () => {
    const { run } = await open({ tools: [hang()] });
    const result = await run(withOptions({ timeout_ms: 1000 }, `text("begun"); await tools.hang({ id: 7 })`));
    expect(result).toFailWith("begun", "timed out after 1,000 ms", 'hang {"id":7}: cancelled, may have taken effect');
    expect(result.details.failure.kind).toBe("timeout");
  });

  test("stops when it is aborted in a loop", async () => {
    const begin = tool("begin");
    const session = await open({ tools: [begin] });
    const running = session.run(`text("begun"); await tools.begin(); for (;;);`);
    await vi.waitUntil(() => begin.calls.length > 0, 10_000);
    await session.abort();
    expect(await running).toFailWith("begun", "aborted");
    expect((await running).details.failure.kind).toBe("aborted");
    expect(await session.run("return 'next'")).toSucceedWith("next");
  });

  test("fails at once on a promise that can never settle", async () => {
    const { run } = await open({ tools: [echo()] });
    expect(await run(`await tools.echo({}); await new Promise(() => {})`)).toFailWith("can never settle");
  });
});

inBothHosts("output", (open) => {
  test("over the budget keeps its ends, and all of it goes to a private file", async () => {
    const { run } = await open();
    const { text, details } = await run(`return "start" + "é".repeat(60_000) + "end"`);
    expect(text).toMatch(/startéé.*tokens truncated.*ééend/);
    expect(text.length).toBeLessThan(40_400);
    expect(text).toContain(details.fullOutputPath);
    expect(readFileSync(details.fullOutputPath, "utf8")).toHaveLength(60_008);
    expect(statSync(details.fullOutputPath).mode & 0o777).toBe(0o600);
  });

  test("says why the whole of it could not be saved", async () => {
    const { run } = await open();
    vi.stubEnv("XDG_STATE_HOME", import.meta.filename);
    const result = await run(`return "x".repeat(60_000)`).finally(() => vi.unstubAllEnvs());
    expect(result).toSucceedWith(/could not be saved: ENOTDIR/);
    expect(result.details.fullOutputPath).toBeUndefined();
  });

  test("gives every item a share, or with too many the first and the last", async () => {
    const { run } = await open();
    const few = await run(
      withOptions(
        { max_output_tokens: 500 },
        `for (const n of "12345") text(n + "x".repeat(n === "3" ? 1 : 9000) + n)`,
      ),
    );
    expect(few).toSucceedWith(...range(5, (n) => new RegExp(`\n${n + 1}x.*${n + 1}\n`)), "\n3x3\n");
    const many = await run(
      withOptions({ max_output_tokens: 500 }, `for (let n = 0; n < 5000; n++) console.log("row " + n)`),
    );
    expect(many).toSucceedWith("row 0\n", "row 4999\n", /items truncated/);
    expect(Math.max(few.text.length, many.text.length)).toBeLessThan(2400);
  });

  test("never crowds out the error, which has its own budget", async () => {
    const { run } = await open();
    const result = await run(
      withOptions(
        { max_output_tokens: 1 },
        `text("x".repeat(9999)); throw new Error("from " + "y".repeat(9999) + " to")`,
      ),
    );
    expect(result).toFailWith("Error: from yyy", "yyy to");
    expect(result.text.length).toBeLessThan(4500);
  });

  test("is always well-formed Unicode", async () => {
    const { run } = await open();
    for (const max_output_tokens of [10, 11, 1000]) {
      const { text } = await run(
        withOptions({ max_output_tokens }, `text("a" + "😀".repeat(300) + "\\ud800"); throw new Error("\\udc00")`),
      );
      expect(text.isWellFormed()).toBe(true);
    }
  });

  test("takes an image by its magic bytes, in order, with the path of a copy", async () => {
    const { run } = await open();
    const { content, text } = await run(`text("before"); image("data:image/gif;base64,${PIXEL}"); text("after")`);
    expect(content.map((block) => block.mimeType ?? "text")).toEqual(["text", "text", "image/png", "text"]);
    expect(readFileSync(/saved to (\S+)/.exec(text)[1], "base64")).toBe(PIXEL);
    expect(await run(`image({ image_url: { url: "https://example.com/a.png" } })`)).toFailWith("Remote images");
    expect(await run(`image({ type: "image", data: btoa("plain text"), mimeType: "image/png" })`)).toFailWith(
      "not a PNG",
    );
  });
});

inBothHosts("the store", (open) => {
  test("is written only by a script that succeeds", async () => {
    const { run, storeEntries } = await open();
    await run(`store("a", [1]); store("b", "two")`);
    await run(`store("a", "lost"); null.x`);
    expect(outputOf(await run(`load("a").push(2); store("b", undefined); return [load("a"), load("b")]`))).toBe(
      "[[1],undefined]",
    );
    expect(storeEntries()).toEqual([
      { set: { a: [1], b: "two" }, delete: [] },
      { set: {}, delete: ["b"] },
    ]);
  });

  test("loses no write between scripts that run together", async () => {
    const { run, runAll } = await open();
    await runAll(range(5, () => `const n = load("n") ?? 0; await sleep(20); store("n", n + 1)`));
    expect(outputOf(await run(`return load("n")`))).toBe("5");
  });

  test("is free again after a script timed out while it waited for it", async () => {
    const { run, runAll } = await open();
    await runAll(["1", "2"]);
    const [, waiter] = await runAll([
      `store("a", 1); await sleep(1500)`,
      withOptions({ timeout_ms: 700 }, `await sleep(300); store("a", 2)`),
    ]);
    expect(waiter).toFailWith("timed out");
    expect(outputOf(await run(`return load("a")`))).toBe("1");
  });
});
