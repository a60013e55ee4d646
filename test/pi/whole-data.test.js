import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createReadToolDefinition } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { PIXEL, range, tool } from "../../fixtures/tools.js";
import { outputOf, pi, withOptions } from "../support/hosts.js";
import { skipWithout } from "../support/programs.js";
import { runs } from "../support/runs.js";

const lines = (count, width = 0) => range(count, (n) => `line ${n}`.padEnd(width, ".")).join("\n");
const onResult = (name, change) => (api) =>
  api.on("tool_result", (event) => (event.toolName === name ? change(event) : undefined));
const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll("hunter2", "*"));

/** A session, and a function that gives what a call resolves to, as a script hands it on to another tool. */
async function probing(options) {
  const sink = tool("sink");
  const session = await pi({ ...options, tools: [sink, ...(options?.tools ?? [])] });
  const value = async (call) => {
    const result = await session.run(`await tools.sink({ value: await ${call} })`);
    return result.isError ? new Error(result.text) : sink.calls.pop().value;
  };
  return { ...session, value };
}

describe("read", () => {
  const notices = [
    "[Showing lines 1-2000 of 9000. Use offset=2001 to continue.]",
    "[3 more lines in file. Use offset=5 to continue.]",
  ];
  const file = fc
    .record({
      // Around Pi's limits of 2,000 lines and 51,200 bytes.
      size: fc.oneof(
        fc.record({ count: fc.constantFrom(0, 1, 4, 1999, 2000, 2001, 2002, 4000, 4001), width: fc.nat(9) }),
        fc.record({ count: fc.constantFrom(511, 512, 513, 1024, 1025), width: fc.constantFrom(98, 99, 100) }),
      ),
      letter: fc.constantFrom("a", "é", "漢", "😀"),
      lineEnd: fc.constantFrom("\n", "\r\n"),
      mark: fc.constantFrom("", "\uFEFF"),
      end: fc.constantFrom("", "\n", "\n\n", "\r", ...notices.map((notice) => `\n\n${notice}`)),
      odd: fc.array(
        fc.tuple(
          fc.constantFrom(0, 2, 510, 511, 512, 1998, 1999, 2000, 2001),
          fc.constantFrom("", "", " ", ...notices),
        ),
        { maxLength: 5 },
      ),
    })
    .map(({ size, letter, lineEnd, mark, end, odd }) => {
      const rows = range(size.count, (n) => (n % 7 ? "a" : letter).repeat(size.width));
      for (const [at, row] of odd) if (at < rows.length) rows[at] = row;
      return mark + rows.join(lineEnd) + end;
    });

  test("gives any UTF-8 file exactly, or exactly the lines asked for", async () => {
    const { cwd, value } = await probing();
    const span = fc.option(
      fc.record({ offset: fc.constantFrom(1, 2, 3, 2000), limit: fc.constantFrom(1, 2, 4, 512, 2000, 2001, 3000) }),
      { freq: 2 },
    );
    await fc.assert(
      fc.asyncProperty(file, span, async (text, span) => {
        writeFileSync(join(cwd, "f"), text);
        const all = text.split("\n");
        const got = await value(`tools.read(${JSON.stringify({ path: "f", ...span })})`);
        if (span?.offset > all.length) expect(got.message).toContain("beyond end of file");
        else
          expect(
            got === (span ? all.slice(span.offset - 1, span.offset - 1 + span.limit).join("\n") : text),
            String(got).slice(0, 200),
          ).toBe(true);
      }),
      runs(150),
    );
  });

  test("gives Latin-1, UTF-16 and binary files exactly or fails with the reason", async () => {
    const { cwd, value } = await probing();
    const bytes = fc.oneof(
      file.map((text) => Buffer.from(`${text}é.`, "latin1")),
      file.map((text) => Buffer.from(`${text}.`, "utf16le")),
      fc.uint8Array({ maxLength: 50 }).map((array) => Buffer.from(array)),
    );
    await fc.assert(
      fc.asyncProperty(bytes, async (content) => {
        writeFileSync(join(cwd, "f"), content);
        const got = await value(`tools.read({ path: "f" })`);
        if (got instanceof Error) expect(got.message).toMatch(/not UTF-8|longer than read can give/);
        else expect(Buffer.from(got).equals(content)).toBe(true);
      }),
      runs(40),
    );
  });

  test("shows every page to the hooks, and keeps what they masked", async () => {
    const extend = onResult("read", ({ content }) => ({ content: masked(content) }));
    const { value } = await probing({ extend, files: { f: `hunter2\n${lines(5000)}\nhunter2` } });
    expect(await value(`tools.read({ path: "f" })`)).toBe(`*\n${lines(5000)}\n*`);
  });

  test("is whole through a tool that an extension wraps", async () => {
    const cwd = scratch({ f: lines(4500) });
    const { execute, ...definition } = createReadToolDefinition(cwd);
    const { value } = await probing({
      cwd,
      tools: [{ ...definition, outputSchema: undefined, execute: (...args) => execute(...args) }],
    });
    expect(await value(`tools.read({ path: "f" })`)).toBe(lines(4500));
  });

  test("fails on a file that keeps changing, and on an image that does not decode", async () => {
    const cwd = scratch({
      moving: lines(7000),
      "bad.png": Buffer.from(PIXEL, "base64").subarray(0, 45),
    });
    const extend = onResult("read", ({ input }) =>
      input.path === "moving" ? appendFileSync(join(cwd, "moving"), "more") : undefined,
    );
    const { value } = await probing({ cwd, extend });
    expect((await value(`tools.read({ path: "moving" })`)).message).toContain("changed while it was being read");
    expect((await value(`tools.read({ path: "bad.png" })`)).message).toContain("did not decode");
  });

  test("holds to dataBytes, and can still give a part of a larger file", async () => {
    const { value } = await probing({
      settings: { limits: { dataBytes: 99_999 } },
      files: { under: lines(1000, 99), over: `${lines(1000, 99)}.` },
    });
    expect(await value(`tools.read({ path: "under" })`)).toHaveLength(99_999);
    expect((await value(`tools.read({ path: "over" })`)).message).toContain("codemode.limits.dataBytes");
    expect(await value(`tools.read({ path: "over", limit: 600 })`)).toBe(lines(600, 99));
  });

  test("gives an image as a block", async () => {
    const { value } = await probing({ files: { "dot.png": Buffer.from(PIXEL, "base64") } });
    expect(await value(`tools.read({ path: "dot.png" })`)).toMatchObject({ type: "image", mimeType: "image/png" });
  });
});

describe("listings", () => {
  const needing = (program, title, body) =>
    test(title, (context) => {
      skipWithout(program, context);
      return body();
    });
  const files = { ".git/HEAD": "", ...Object.fromEntries(range(1100, (n) => [`d/${n}`, "hit"])) };
  const rows = async (value, call) => (await value(call)).split("\n").length;

  test("ls gives every row, the rows asked for, or nothing", async () => {
    const { value, run } = await probing({ files });
    await run(`await tools.bash({ command: "mkdir empty" })`);
    expect([
      await rows(value, `tools.ls({ path: "d" })`),
      await rows(value, `tools.ls({ path: "d", limit: 3 })`),
    ]).toEqual([1100, 3]);
    expect(await value(`tools.ls({ path: "empty" })`)).toBe("");
  });

  test("a limit that a hook lowers is a cut", async () => {
    const extend = (api) =>
      api.on("tool_call", ({ toolName, input }) => void (toolName === "ls" && Object.assign(input, { limit: 5 })));
    expect((await (await probing({ files, extend })).value(`tools.ls({ path: "d" })`)).message).toContain(
      "more than it can give",
    );
  });

  needing("fd", "find gives every row, the rows asked for, or nothing", async () => {
    const { value } = await probing({ files });
    expect([
      await rows(value, `tools.find({ pattern: "*", path: "d" })`),
      await rows(value, `tools.find({ pattern: "1*", limit: 3 })`),
    ]).toEqual([1100, 3]);
    expect(await value(`tools.find({ pattern: "*.none" })`)).toBe("");
  });

  needing("rg", "grep gives every row or nothing, past its caps on lines and bytes", async () => {
    const { value } = await probing({ files: { ...files, wide: `needle${"x".repeat(600)}`, tall: lines(9000) } });
    expect([
      await rows(value, `tools.grep({ pattern: "hit" })`),
      await value(`tools.grep({ pattern: "none" })`),
    ]).toEqual([1100, ""]);
    expect(await value(`tools.grep({ pattern: "needle" })`)).toBe(`wide:1: needle${"x".repeat(600)}`);
    expect(await rows(value, `tools.grep({ pattern: "line" })`)).toBe(9000);
  });
});

describe("bash", () => {
  const cat = `tools.bash({ command: "cat f; exit 3" })`;

  test.each([
    ["lines", `${lines(40_000, 70)}\n`],
    ["one line of wide characters", `a${"😀漢".repeat(400_000)}`],
    ["lines that start with byte order marks", `a${`\uFEFF${"x".repeat(96)}\n`.repeat(25_000)}`],
  ])("gives megabytes of %s whole, with the exit code", async (_name, text) => {
    const got = await (await probing({ files: { f: text } })).value(cat);
    expect([got.output === text, got.exit_code, got.truncated, got.full_output_path]).toEqual([
      true,
      3,
      false,
      undefined,
    ]);
  });

  test("keeps masked what a hook masks, on every page", async () => {
    const extend = onResult("bash", ({ content, structuredContent }) => masked({ content, structuredContent }));
    const { output } = await (await probing({ extend, files: { f: "key=hunter2\n".repeat(150_000) } })).value(cat);
    expect(output === "key=*\n".repeat(150_000)).toBe(true);
  });

  test("fails rather than show a secret that a page's edge has split", async () => {
    const extend = onResult("bash", ({ content, structuredContent }) => masked({ content, structuredContent }));
    const got = await (
      await probing({ extend, files: { f: `${"a".repeat(899_997)}hunter2${"b".repeat(900_000)}` } })
    ).value(cat);
    expect(got.message).toContain("spans two of its pages");
  });

  test("has only its text when a hook drops the structured value", async () => {
    const extend = onResult("bash", ({ content }) => ({ content: masked(content) }));
    const { value } = await probing({ extend, files: { f: "hunter2\n" } });
    expect(await value(cat)).toMatchObject({ output: "*\n", exit_code: 3, truncated: false });
    expect(await value(`tools.bash({ command: "true" })`)).toMatchObject({ output: "", exit_code: 0 });
    expect((await value(`tools.bash({ command: "seq 5000" })`)).message).toContain("only the end of its output");
  });

  test("fails past dataBytes, and a resumed script does not run the command again", async () => {
    const { run, cwd } = await pi({ settings: { limits: { dataBytes: 1_500_000 } } });
    const script = `await tools.bash({ command: "echo ran >> log; head -c 1500001 /dev/zero | tr '\\\\0' x" })`;
    expect(await run(script)).toFailWith("codemode.limits.dataBytes");
    expect(await run(withOptions({ resume: true }, script))).toFailWith("codemode.limits.dataBytes");
    expect(readFileSync(join(cwd, "log"), "utf8")).toBe("ran\n");
  });

  test("refuses cwd, which it would ignore", async () => {
    const { run, cwd } = await pi();
    expect(await run(`const args = { command: "touch here", cwd: "/" }; await tools.bash(args)`)).toFailWith(
      "has no argument cwd",
    );
    expect(existsSync(join(cwd, "here"))).toBe(false);
  });
});

describe("a resumed script's write", () => {
  const start = `const [a, b] = [await tools.read({ path: "a" }), await tools.read({ path: "./b" })]; await tools.write({ path: "a", content: a + "1" });`;
  const rest = withOptions(
    { resume: true },
    `${start} await tools.write({ path: "a", content: a + "2" }); await tools.write({ path: "b", content: b + "2" })`,
  );

  test("goes ahead over files that are as the script last saw or wrote them", async () => {
    const { run } = await pi({ files: { a: "a", b: "b" } });
    await run(`${start} null.x`);
    expect(await run(rest)).toSucceedWith("Reused 3 calls");
    expect(outputOf(await run(`return await tools.read({ path: "a" }) + await tools.read({ path: "b" })`))).toBe(
      "a2b2",
    );
  });

  test("is refused over a file that has changed", async () => {
    const { run, cwd } = await pi({ files: { a: "a", b: "b" } });
    await run(`${start} null.x`);
    writeFileSync(join(cwd, "b"), "edited");
    expect(await run(rest)).toFailWith("changed after the failed script read it");
    expect(readFileSync(join(cwd, "b"), "utf8")).toBe("edited");
  });
});
