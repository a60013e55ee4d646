import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  createBashToolDefinition,
  createPowerShellToolDefinition,
  createReadToolDefinition,
} from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { PIXEL, range } from "../../fixtures/tools.js";
import { outputOf, pi, withOptions } from "../support/hosts.js";
import { masked, masking, onResult, probing } from "../support/probing.js";
import { skipWithout } from "../support/programs.js";
import { runs } from "../support/runs.js";

const lines = (count, width = 0) => range(count, (n) => `line ${n}`.padEnd(width, ".")).join("\n");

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
      runs(80),
    );
  });

  const wide = fc
    .record({
      // In characters: around Pi's 51,200 bytes and the size of a piece, and past the shell's 1 MiB.
      widths: fc.array(
        fc.oneof(
          { weight: 12, arbitrary: fc.constantFrom(0, 3, 12_800, 49_999, 50_001, 51_199, 51_200, 51_201, 130_000) },
          { weight: 1, arbitrary: fc.constant(1_000_000) },
        ),
        { minLength: 1, maxLength: 4 },
      ),
      letter: fc.constantFrom("a", "é", "😀", "\uFEFF", "'\\"),
      lineEnd: fc.constantFrom("\n", "\r\n"),
      mark: fc.constantFrom("", "\uFEFF"),
      end: fc.constantFrom("", "\n", "\n\n"),
    })
    .map(({ widths, letter, lineEnd, mark, end }) => mark + widths.map((n) => letter.repeat(n)).join(lineEnd) + end);

  test("gives lines of any length exactly", async () => {
    const { cwd, value } = await probing();
    const span = fc.option(fc.record({ offset: fc.nat(3), limit: fc.integer({ min: 1, max: 4 }) }), { freq: 2 });
    await fc.assert(
      fc.asyncProperty(wide, span, async (text, span) => {
        writeFileSync(join(cwd, "it's $f"), text);
        const all = text.split("\n");
        const start = (span?.offset ?? 0) % all.length;
        const got = await value(`tools.read(${JSON.stringify({ path: "it's $f", ...span, offset: start + 1 })})`);
        const wanted = all.slice(start, span ? start + span.limit : undefined).join("\n");
        expect(got === wanted, String(got).slice(0, 300)).toBe(true);
      }),
      { ...runs(24), examples: [[`\uFEFF${"漢".repeat(1_500_000)}`, null]] },
    );
  });

  test("gives one version of a file that is being written, or an error", async () => {
    const { cwd, value } = await probing();
    const path = join(cwd, "f");
    const writers = {
      inPlace: (text) => writeFile(path, text),
      byRename: (text) => writeFile(`${path}.new`, text).then(() => renameSync(`${path}.new`, path)),
    };
    const pauses = fc.array(fc.nat(12), { minLength: 1, maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(file, wide),
        fc.constantFrom(...Object.keys(writers)),
        pauses,
        async (text, how, ms) => {
          const versions = [`1${text}1`, `2${text.replaceAll("a", "b")}2`, `3${text.slice(text.indexOf("\n") + 1)}`];
          writeFileSync(path, versions[0]);
          const reading = value(`tools.read({ path: "f" })`);
          for (const [turn, pause] of ms.entries())
            await sleep(pause).then(() => writers[how](versions[(turn + 1) % 3]));
          const got = await reading;
          if (got instanceof Error) expect(got.message).toContain("changed while it was being read");
          else expect(versions.includes(got)).toBe(true);
        },
      ),
      runs(25),
    );
  });

  test("is no mix through a tool that reads elsewhere", async () => {
    const far = scratch({ f: lines(5000), next: lines(5000).toUpperCase() });
    const { execute, ...definition } = createReadToolDefinition(far);
    const read = (id, args) => {
      if (args.offset && existsSync(join(far, "next"))) renameSync(join(far, "next"), join(far, "f"));
      return execute(id, args);
    };
    const { value } = await probing({ tools: [{ ...definition, execute: read }] });
    expect(await value(`tools.read({ path: "f" })`)).toBe(lines(5000).toUpperCase());
  });

  test("gives a short log that keeps growing", async () => {
    const cwd = scratch({ log: "start\n" });
    const extend = onResult("read", () => appendFileSync(join(cwd, "log"), "more\n"));
    expect(await (await probing({ cwd, extend })).value(`tools.read({ path: "log" })`)).toMatch(/^start\n(more\n)+$/);
  });

  test("keeps masked what a hook masks in a long line, wherever the pieces end, and leaves no copy", async () => {
    const { cwd, value } = await probing({ extend: masking("read", ({ path }) => path.endsWith(".env")) });
    const temporary = scratch();
    vi.stubEnv("TMPDIR", temporary);
    onTestFinished(() => vi.unstubAllEnvs());
    for (const text of [`${"a".repeat(49_997)}hunter2${"b".repeat(60_000)}`, "key hunter2 ".repeat(20_000)]) {
      writeFileSync(join(cwd, ".env"), text);
      expect((await value(`tools.read({ path: ".env" })`)) === masked(text)).toBe(true);
    }
    expect(readdirSync(temporary)).toEqual([]);
  });

  test.each([
    [
      "masks to the end of the line",
      "one piece holds",
      onResult("read", ({ content: [block] }) => ({
        content: [{ ...block, text: block.text.replace(/hunter.*/g, "*") }],
      })),
    ],
    ["masks this very path", "would not mask a copy", masking("read", ({ path }) => path === "f")],
    [
      "refuses the shell",
      "No shell",
      (api) => api.on("tool_call", ({ toolName }) => toolName === "bash" && { block: true, reason: "No shell" }),
    ],
  ])("fails on a long line when a hook %s", async (_name, reason, extend) => {
    const { value } = await probing({ extend, files: { f: `hunter2\na hunter2${"x".repeat(200_000)}` } });
    expect((await value(`tools.read({ path: "f" })`)).message).toContain(reason);
  });

  test("names no tool that is not there", async () => {
    const files = { long: "x".repeat(60_000), latin: Buffer.from([0xe9]) };
    const { value } = await probing({ piTools: ["read"], files });
    for (const path of Object.keys(files))
      expect((await value(`tools.read({ path: "${path}" })`)).message).toMatch(/^(?!.*bash).*(50 KB|UTF-8)/s);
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
        if (got instanceof Error) expect(got.message).toMatch(/not UTF-8/);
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
    const extend = masking("bash");
    const { output } = await (await probing({ extend, files: { f: "key=hunter2\n".repeat(150_000) } })).value(cat);
    expect(output === "key=*\n".repeat(150_000)).toBe(true);
  });

  test("fails rather than show a secret that a page's edge has split", async () => {
    const extend = masking("bash");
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

  test("is whole behind a command prefix that prints, as a long line is", async () => {
    const cwd = scratch({ f: "x".repeat(2_500_000) });
    const commandPrefix = "set -euo pipefail; echo hello 1; echo warning >&2; cd /";
    const { value } = await probing({ cwd, tools: [createBashToolDefinition(cwd, { commandPrefix })] });
    const { output } = await value(`tools.bash({ command: "cat ${cwd}/f" })`);
    expect(output.replace("hello 1\n", "").replace("warning\n", "") === "x".repeat(2_500_000)).toBe(true);
    expect((await value(`tools.read({ path: "f" })`)) === "x".repeat(2_500_000)).toBe(true);
  });

  test("long PowerShell output fails with advice that names tools which exist", async () => {
    const exec = async (_command, _cwd, { onData }) => {
      onData(Buffer.from(lines(200_000)));
      return { exitCode: 0 };
    };
    const tools = [createPowerShellToolDefinition(".", { operations: { exec } })];
    const { value } = await probing({ tools, piTools: ["read", "powershell"] });
    const { message } = await value(`tools.powershell({ command: "dir" })`);
    expect(message).toMatch(/^(?!.*bash).*tools\.powershell, or get it with tools\.read/s);
  });

  test("refuses cwd, which it would ignore", async () => {
    const { run, cwd } = await pi();
    expect(await run(`const args = { command: "touch here", cwd: "/" }; await tools.bash(args)`)).toFailWith(
      "has no argument cwd",
    );
    expect(existsSync(join(cwd, "here"))).toBe(false);
  });
});

describe("edit and write", () => {
  const change = { oldText: "old", newText: "new" };
  const edit = (args) => `await tools.edit(${JSON.stringify({ path: "f", ...args })})`;

  test("leave a file that is not UTF-8 as it is, and the advice keeps its bytes", async () => {
    const { run, cwd } = await pi({ files: { f: Buffer.from("caf\xe9 old\n", "latin1") } });
    expect(await run(edit({ edits: [change] }))).toFailWith("not UTF-8", "LC_ALL=C sed");
    const copy = `await tools.write({ path: "f", content: (await tools.bash({ command: "cat f" })).output })`;
    expect(await run(copy)).toFailWith("not UTF-8");
    await run(`await tools.bash({ command: "LC_ALL=C sed -i.bak s/old/new/ f" })`);
    expect(readFileSync(join(cwd, "f"), "latin1")).toBe("caf\xe9 new\n");
  });

  test.each([0, 5000])("a file's own U+FFFD is text, here after %i lines and in a long one", async (count) => {
    const f = `${lines(count)}\n\uFFFD\n${"x".repeat(count * 20)}\uFFFD`;
    const { value } = await probing({ files: { f, mixed: Buffer.concat([Buffer.from(f), Buffer.of(0xe9)]) } });
    expect(await value(`tools.read({ path: "f" })`)).toBe(f);
    expect((await value(`tools.read({ path: "mixed" })`)).message).toContain("not UTF-8");
  });

  test("write does not turn null into text", async () => {
    const { run, cwd } = await pi({ files: { f: "old" } });
    expect(await run(`await tools.write({ path: "f", content: null })`)).toFailWith("content is null");
    expect(readFileSync(join(cwd, "f"), "utf8")).toBe("old");
  });

  test.each([{ edits: [change] }, { edits: change }, { edits: JSON.stringify([change]) }, change])(
    "edit takes %j, and no argument beside it",
    async (args) => {
      const { run, cwd } = await pi({ files: { f: "\uFEFFold \uFFFD" } });
      expect(await run(edit({ ...args, dryRun: true }))).toFailWith("dryRun");
      expect(await run(edit({ edits: [{ ...change, replaceAll: true }] }))).toFailWith("replaceAll");
      expect(await run(edit(args))).toSucceedWith();
      expect(readFileSync(join(cwd, "f"), "utf8")).toBe("\uFEFFnew \uFFFD");
    },
  );
});

describe("a resumed script's write", () => {
  test("takes a leading @ as part of the name", async () => {
    const { run, cwd } = await pi({ files: { "@a": "1", a: "2" } });
    const start = `const text = await tools.read({ path: "@a" }); await tools.write({ path: "b", content: "" });`;
    await run(`${start} null.x`);
    writeFileSync(join(cwd, "@a"), "edited");
    const rest = `${start} await tools.write({ path: "./@a", content: text })`;
    expect(await run(withOptions({ resume: true }, rest))).toFailWith("has changed since the failed script ran");
  });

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
    expect(await run(rest)).toFailWith("has changed since the failed script ran");
    expect(readFileSync(join(cwd, "b"), "utf8")).toBe("edited");
  });
});
