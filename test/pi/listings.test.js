// Pi's grep, find and ls from a script, past Pi's caps. The programs that Pi runs are the oracle.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { range } from "../../fixtures/tools.js";
import { masking, onResult, probing } from "../support/probing.js";
import { skipWithout } from "../support/programs.js";

beforeEach((context) => {
  skipWithout("rg", context);
  skipWithout("fd", context);
});

const lines = (count, word = "hit") => `${range(count, (n) => `${word} ${n} ${"-".repeat(40)}`).join("\n")}\n`;
const sorted = (text) => (text instanceof Error ? [text.message] : text.split("\n").sort());
const call = (name, args) => `tools.${name}(${JSON.stringify(args)})`;

const TREE = {
  ".git/HEAD": "",
  ".gitignore": "# hit\nignored/\n*.log\n",
  "ignored/a.ts": "hit\n",
  "a.log": "hit\n",
  ...Object.fromEntries(range(40, (n) => [`src/d${n % 3}/f${n}.ts`, lines(30)])),
  "src/.ignore": "# hit\nnothing\n",
  "big.ts": lines(1500),
  "it's $(touch made) `a`, {b}.ts": "\uFEFFhit first\r\n\r\nhit é 😀\r\n",
  "min.js": `a\nhit ${"😀x".repeat(2000)} end\nhit after\n\nz`,
};

function ripgrep(cwd, { pattern, path = ".", glob, context, ignoreCase, literal }) {
  const flags = [glob && `-g${glob}`, context && `-C${context}`, ignoreCase && "-i", literal && "-F"].filter(Boolean);
  const output = execFileSync("rg", ["--hidden", "--null", "-nH", ...flags, "--", pattern, path], { cwd });
  const rows = String(output).split("\n");
  return rows
    .filter((row) => row.includes("\0"))
    .map((row) => row.replace(/^\.\/|\r$/g, "").replace(/\0(\d+)([:-])/, "$2$1$2 "))
    .sort();
}

const NAMES = range(700, (n) => `${n % 2 ? "Some" : "any"}-${n}-${"long-name-".repeat(8)}.txt`);
const FOLDER = { ".git/HEAD": "", ...Object.fromEntries(NAMES.map((name) => [`d/${name}`, ""])) };

describe.each([
  ["with a shell", undefined],
  ["with no shell", ["read", "grep", "find", "ls"]],
])("%s", (_name, piTools) => {
  test.each([
    { pattern: "hit" },
    { pattern: "HIT", ignoreCase: true, glob: "*.ts" },
    { pattern: "hit", glob: "src/**" },
    { pattern: "--", literal: true, path: "big.ts" },
    { pattern: "^", path: "big.ts" },
    { pattern: "hit", context: 1, glob: "*.js" },
  ])("grep gives the rows of rg for %j", async (args) => {
    const { cwd, value } = await probing({ files: TREE, piTools });
    expect(sorted(await value(call("grep", args)))).toEqual(ripgrep(cwd, args));
    expect(readdirSync(cwd)).not.toContain("made");
  });

  test("grep and find stop at the script's limit", async () => {
    const { cwd, value } = await probing({ files: { ...TREE, ...FOLDER }, piTools });
    const rows = sorted(await value(call("grep", { pattern: "hit", limit: 1400 })));
    expect([new Set(rows).size, new Set([...rows, ...ripgrep(cwd, { pattern: "hit" })]).size]).toEqual([
      1400,
      ripgrep(cwd, { pattern: "hit" }).length,
    ]);
    expect(await value(call("grep", { pattern: "hit", path: "min.js", limit: 1, context: 1 }))).toBe(
      `min.js-1- a\nmin.js:2: hit ${"😀x".repeat(2000)} end\nmin.js-3- hit after`,
    );
    expect(new Set(sorted(await value(call("find", { pattern: "*.txt", limit: 650 })))).size).toBe(650);
  });

  test("find gives every path, by name, by folder and from the top", async () => {
    const { cwd, value } = await probing({ files: FOLDER, piTools });
    const all = NAMES.map((name) => `d/${name}`).sort();
    for (const pattern of ["*.txt", "d/*", "./**/*.txt", `${cwd}/d/*.txt`])
      expect(sorted(await value(call("find", { pattern })))).toEqual(all);
  });

  test("a hook masks every row, also when the secret comes only past the cut", async () => {
    const files = { f: `${lines(2000)}hit hunter2\n` };
    const { value } = await probing({ files, piTools, extend: masking("grep") });
    expect(await value(call("grep", { pattern: "hit" }))).toMatch(/^f:1: hit 0 .*\nf:2001: hit \*$/s);
  });

  test.each([100, 497, 797, 5000])("a secret at %i of a long line is not shown", async (at) => {
    const files = { f: `hit${"x".repeat(at - 3)}hunter2${"y".repeat(900)}` };
    const { value } = await probing({ files, piTools, extend: masking("grep") });
    expect((await value(call("grep", { pattern: "hit" }))).message).toContain("a hook masks part of a line");
  });
});

test.each([
  { pattern: "hit", glob: "!big.ts" },
  { pattern: "hit .*(0|end|first)", context: 1 },
])("grep gives the rows of rg for %j, which takes a shell", async (args) => {
  const { cwd, value } = await probing({ files: TREE });
  expect(sorted(await value(call("grep", args)))).toEqual(ripgrep(cwd, args));
});

test("ls gives every entry in Pi's order, follows links and skips broken ones", async () => {
  const { cwd, value } = await probing({ files: FOLDER });
  mkdirSync(join(cwd, "d/.folder"));
  symlinkSync(".folder", join(cwd, "d/zlink"));
  symlinkSync("nowhere", join(cwd, "d/broken"));
  const names = NAMES.toSorted((a, b) => a.toLowerCase().localeCompare(b.toLowerCase()));
  expect((await value(call("ls", { path: "d" }))).split("\n")).toEqual([".folder/", ...names, "zlink/"]);
});

test("a hook that drops rows by their path drops them past the cut", async () => {
  const drop = ({ content: [block] }) => ({
    content: [{ ...block, text: block.text.replace(/^(d\/)?zz.*\n?/gm, "").trimEnd() }],
  });
  const extend = (api) => ["grep", "find", "ls"].map((name) => onResult(name, drop)(api));
  const { value } = await probing({ files: { ...FOLDER, a: lines(2000), "d/zz.txt": "hit" }, extend });
  expect(sorted(await value(call("grep", { pattern: "hit" })))).toHaveLength(2000);
  expect(sorted(await value(call("find", { pattern: "*.txt" })))).toHaveLength(700);
  expect(sorted(await value(call("ls", { path: "d" })))).toHaveLength(700);
});

test("a hook that masks by the call's arguments is not passed by", async () => {
  const extend = masking("grep", ({ path }) => path === "f");
  const { value } = await probing({ files: { f: lines(2000, "hunter2") }, extend });
  expect((await value(call("grep", { pattern: "hunter", path: "f" }))).message).toContain("treats a copy");
});

test("a refused shell leaves narrower calls, and an error gives the reason", async () => {
  const extend = (api) => api.on("tool_call", ({ toolName }) => toolName === "bash" && { block: true, reason: "No." });
  const { cwd, value } = await probing({ files: { ...TREE, ...FOLDER }, extend });
  expect(sorted(await value(call("grep", { pattern: "hit" })))).toEqual(ripgrep(cwd, { pattern: "hit" }));
  expect((await value(call("ls", { path: "d" }))).message).toContain("cannot be had: No. Narrow the path.");
});

test("a hook that masks by the call's arguments is not passed by in a long line", async () => {
  const extend = masking("grep", ({ path }) => path === "f");
  const { value } = await probing({ files: { f: `hunter2${"x".repeat(900)}` }, extend });
  expect((await value(call("grep", { pattern: "hunter", path: "f" }))).message).toContain("treats a copy");
});

test("a hook that confines paths leaves narrower calls, and an error names the copy", async () => {
  const extend = (api) =>
    api.on("tool_call", ({ input }) => input.path?.startsWith("/") && { block: true, reason: "Outside" });
  const { cwd, value } = await probing({ files: { ...TREE, ...FOLDER }, extend });
  const args = { pattern: "hit", glob: "src/**" };
  expect(sorted(await value(call("grep", args)))).toEqual(ripgrep(cwd, args));
  expect(sorted(await value(call("find", { pattern: "*.txt" })))).toHaveLength(700);
  expect((await value(call("ls", { path: "d" }))).message).toContain("on a temporary copy (Outside)");
});

test("a row of a binary file, which rg gives only in some runs, does not fail the search", async () => {
  const sometimes = ({ input, content: [block] }) =>
    input.path ? undefined : { content: [{ ...block, text: `a.pdf:1: hit\n${block.text}` }] };
  const { value } = await probing({
    files: { f: lines(2000), "a.pdf": "hit\n\0" },
    extend: onResult("grep", sometimes),
  });
  expect(sorted(await value(call("grep", { pattern: "hit" })))).toHaveLength(2000);
});

test("rows of over a megabyte come whole, leave no file behind, and hold to dataBytes", async () => {
  const files = { f: lines(1200, "hit ".repeat(240)) };
  const [{ cwd, value }, limited] = [
    await probing({ files }),
    await probing({ files, settings: { limits: { dataBytes: 200_000 } } }),
  ];
  const temporary = scratch();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await value(call("grep", { pattern: "hit" }))).split("\n")).toEqual(
    files.f.split("\n", 1200).map((line, at) => `f:${at + 1}: ${line}`),
  );
  expect((await limited.value(call("grep", { pattern: "hit", path: cwd }))).message).toContain("limits.dataBytes");
  expect(readdirSync(temporary)).toEqual([]);
});

test("a default Pi says how to get grep", async () => {
  const { run } = await probing({ piTools: ["read", "bash", "edit", "write"] });
  expect(await run(call("grep", { pattern: "a" }))).toFailWith('"+grep"', "defaultTools");
});
