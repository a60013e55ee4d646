// Each limit at its real value, just under and just over.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { expect, test } from "vitest";
import { asText, echo, PIXEL, range, serverTool, tool } from "../../fixtures/tools.js";
import { inBothHosts, outputOf, withOptions } from "../support/hosts.js";

const MIB = 2 ** 20;
const padded = (bytes) => `return 1 //${"x".repeat(bytes - 11)}`;
const nested = (levels) => `let v = []; for (let n = 1; n < ${levels}; n++) v = [v];`;

inBothHosts("a limit", (open) => {
  test.each([
    ["sourceBytes", padded, MIB],
    ["calls", (n) => `for (let n = 0; n < ${n}; n++) tools.echo(); exit()`, 100_000],
    ["outputChars", (n) => `text("x".repeat(${n}))`, 16 * MIB],
    ["outputItems", (n) => `for (let n = 0; n < ${n}; n++) text("")`, 100_000],
    ["nesting", (n) => `${nested(n)} text(v); store("v", v)`, 1000],
    ["storeValueChars", (n) => `store("k", "x".repeat(${n - 2}))`, 256 * 1024],
    [
      "storeTotalChars",
      (n) => `for (const k of "abcd") store(k, "x".repeat(250_000 - 3)); store("e", "x".repeat(${n - 1_000_003}))`,
      MIB,
    ],
  ])("%s holds at its value and names itself past it", async (name, script, value) => {
    const { run } = await open({ tools: [echo()] });
    expect(await run(script(value + 1))).toFailWith(`codemode.limits.${name}`);
    expect(await run(script(value))).toSucceedWith();
  });

  test("heapBytes holds for buffers and for small objects, and a script may catch it", async () => {
    const { run } = await open();
    const keep = (mib) => `const kept = []; for (let n = 0; n < ${mib}; n++) kept.push(new ArrayBuffer(${MIB}));`;
    expect(await run(keep(240))).toSucceedWith();
    expect(await run(keep(257))).toFailWith("out of memory", "codemode.limits.heapBytes");
    expect(await run(`try { ${keep(300)} } catch (error) { return error.message }`)).toSucceedWith("out of memory");
    const small = await open({ settings: { limits: { heapBytes: 16 * MIB } } });
    expect(await small.run(`globalThis.all = []; for (;;) all.push({ n: all.length })`)).toFailWith(
      "codemode.limits.heapBytes",
    );
  });

  test("queryChars is searched up to, and named past", async () => {
    const { run } = await open();
    expect((await run(`await searchTools("a".repeat(1000))`)).text).not.toContain("queryChars");
    expect(await run(`await searchTools("a".repeat(1001))`)).toSucceedWith("codemode.limits.queryChars");
  });

  test.each([
    ["timeoutMs", 300, "for (;;);"],
    ["calls", 3, "for (;;) try { await tools.echo() } catch {}"],
    ["outputItems", 3, "for (;;) try { text(1) } catch {}"],
  ])("%s can be set, and a script cannot catch it", async (name, value, script) => {
    const { run } = await open({ tools: [echo()], settings: { limits: { [name]: value } } });
    expect(await run(script)).toFailWith(`limit of ${value} `, `codemode.limits.${name}`);
  });

  test("a deadline ends a very long list of lookups, and dataBytes bounds their answer", async () => {
    const { run } = await open({ tools: [echo()], settings: { limits: { dataBytes: 10_000 } } });
    expect(await run(`await api(Array(1000).fill("echo"))`)).toFailWith("codemode.limits.dataBytes");
    const { run: runUnbounded } = await open({ tools: [echo()], settings: { limits: { dataBytes: 2 ** 30 } } });
    const script = withOptions({ timeout_ms: 500 }, `await api(Array(2_000_000).fill("echo tool"))`);
    expect(await runUnbounded(script)).toFailWith("timed out");
  });

  test("leaves the host's event loop running under a flood of calls and output", async () => {
    const { run } = await open({ tools: [echo()] });
    await run("1");
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    expect(await run(withOptions({ timeout_ms: 1500 }, "for (;;) { await tools.echo(); text(1) }"))).toFailWith();
    // A blocked loop would take no samples. How late they come is the benchmark's business.
    expect(delay.count).toBeGreaterThan(20);
  });
});

inBothHosts("the strict profile", (open) => {
  const settings = { profile: "strict" };
  const refusing = serverTool("desk", "close", () => asText("no such ticket", { isError: true }));
  // The standalone host offers codemode only beside a server's tool.
  const strict = (...tools) => open({ settings, tools: [refusing, ...tools] });

  test("takes 64 KiB of source, 64 calls and a deadline of five minutes at most", async () => {
    const { run } = await strict(echo());
    const calls = (n) => `for (let n = 0; n < ${n}; n++) await tools.echo()`;
    for (const script of [padded(65_536), calls(64), withOptions({ timeout_ms: 300_000 }, "1")])
      expect(await run(script)).toSucceedWith();
    expect(await run(padded(65_537))).toFailWith("codemode.limits.sourceBytes");
    expect(await run(calls(65))).toFailWith("codemode.limits.calls");
    expect(await run(withOptions({ timeout_ms: 300_001 }, "1"))).toFailWith("codemode.limits.maxTimeoutMs");
    expect(await run(withOptions({ timeout_ms: 200 }, "for (;;);"))).toFailWith("timed out");
  });

  test("runs calls one at a time, even under Promise.all", async () => {
    const order = [];
    const step = tool("step", async ({ n }) => {
      order.push(`+${n}`);
      await new Promise((resolve) => setTimeout(resolve, 10));
      return String(order.push(`-${n}`));
    });
    await (await strict(step)).run(`await Promise.all([1, 2, 3].map((n) => tools.step({ n })))`);
    expect(order.join("")).toBe("+1-1+2-2+3-3");
  });

  test("shows 5,000 tokens and 20 KiB at most, with no file, and options only lower that", async () => {
    const { run } = await strict();
    const shown = async (options, text) => {
      const result = await run(withOptions(options, `return ${text}`));
      expect(result.details.fullOutputPath).toBeUndefined();
      return result.content[1].text;
    };
    expect(await shown({}, `"x".repeat(20_000)`)).toHaveLength(20_000);
    expect(await shown({ max_output_tokens: 99_999 }, `"x".repeat(20_100)`)).toMatch(
      /^x{9000,9990}…\d+ tokens truncated…x{9000,9990}$/,
    );
    expect((await shown({ max_output_tokens: 50 }, `"x".repeat(999)`)).length).toBeLessThanOrEqual(200);
    const wide = await shown({}, `"😀".repeat(9000)`);
    expect([Buffer.byteLength(wide) <= 20 * 1024, Buffer.byteLength(wide) > 19_000, wide.isWellFormed()]).toEqual([
      true,
      true,
      true,
    ]);
  });

  test("omits images past 4 MiB, and says so", async () => {
    const { run } = await strict();
    const result = await run(
      `const bytes = new Uint8Array(${MIB}); bytes.set(Uint8Array.fromBase64("${PIXEL}")); for (let n = 0; n < 5; n++) image(bytes.toBase64())`,
    );
    expect(result).toSucceedWith("1 image omitted", "codemode.limits.imageBytes");
    expect(result.content.filter(({ type }) => type === "image")).toHaveLength(4);
  });

  test("finds 10 tools by default, and refuses a query over 1,000 characters", async () => {
    const { run } = await strict(...range(20, (n) => tool(`memo${n}`, undefined, { description: "A memo." })));
    expect(await run(`return (await searchTools("memo")).length + " hits"`)).toSucceedWith("10 hits");
    expect(await run(`await searchTools("a".repeat(1001))`)).toFailWith("codemode.limits.queryChars");
  });

  test("keeps the store for one script, and has no models", async () => {
    const { run, storeEntries, offer } = await strict();
    expect(await run(`store("a", 1); return "got " + load("a")`)).toSucceedWith("got 1");
    expect(outputOf(await run(`return [typeof load("a"), typeof models].join()`))).toMatch(/^undefined,undefined\n/);
    expect(storeEntries()).toEqual([]);
    expect((await offer()).tools.codemode.description).not.toMatch(/store|models/);
  });

  test("rejects an isError result, and sums up the calls of every script", async () => {
    const { run } = await strict(echo());
    const result = await run(
      `await tools.echo(); return tools.desk.close().catch((error) => "caught " + error.message)`,
    );
    expect(result).toSucceedWith("caught no such ticket", "mcp__desk__close {}: failed", "Read-only: echo ×1");
  });
});
