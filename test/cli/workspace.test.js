// The file tools of `codemode run`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { run } from "../support/command.js";
import { core, outputOf, pi } from "../support/hosts.js";
import { skipWithout } from "../support/programs.js";

const scriptOf = (calls) => `return [${calls.map((call) => `tools.${call}.catch((e) => e.message)`)}]`;
const each = async (cwd, calls, args) => JSON.parse((await run(scriptOf(calls), { cwd, args })).stdout);
const expectEach = async (cwd, expected, args) => {
  const values = await each(cwd, Object.keys(expected), args);
  expect(Object.fromEntries(Object.keys(expected).map((call, index) => [call, values[index]]))).toEqual(expected);
};

const files = {
  "a.txt": "one\ntwo\nthree\n",
  "src/b.ts": "Two\n",
  "src/.gitignore": "out\n",
  "src/out/c.ts": "two\n",
  "latin.txt": Buffer.from([0xe9]),
  bin: "two\0",
};

test("read, list, find and search", () =>
  expectEach(scratch(files), {
    'read({ path: "a.txt" })': "one\ntwo\nthree\n",
    'read({ path: "a.txt", offset: 2, limit: 2 })': "two\nthree",
    'read({ path: "latin.txt" })': expect.stringContaining("not UTF-8"),
    'ls({ path: "src" })': ".gitignore\nb.ts\nout/",
    'find({ pattern: "*.ts" })': "src/b.ts",
    'find({ pattern: "*.ts", path: "src/out" })': "c.ts",
    'grep({ pattern: "two", ignoreCase: true })': "a.txt:2: two\nsrc/b.ts:1: Two",
    'grep({ pattern: "two", ignoreCase: true, limit: 1 })': "a.txt:2: two",
    'grep({ pattern: "two", path: "src/out" })': "c.ts:1: two",
    'grep({ pattern: ".", literal: true })': "",
    'grep({ pattern: "(" })': expect.stringContaining("unclosed group"),
    'grep({ pattern: "a", path: "none" })': expect.stringContaining("no such file"),
  }));

test("grep gives the rows that Pi's does", async (context) => {
  skipWithout("rg", context);
  const cwd = scratch({
    ...files,
    ".git/HEAD": "",
    ".hidden": "id 1",
    "vendor/v.js": "id 2\nimport x from 'zod'\n",
    "odd: na-me\n.js": "\uFEFFid 3\r\n-x\r\nlone\rid 4",
    "slow.txt": `${"a".repeat(60)}b`,
    "late.bin": `id 5\n${"filler\n".repeat(30_000)}\0id 6\n`,
  });
  const calls = [
    { pattern: "id [[:digit:]]" },
    { pattern: "id", glob: "!vendor" },
    { pattern: "id", glob: "./vendor/*.js" },
    { pattern: "import.*from.*zod" },
    { pattern: "(a+)+$" },
    { pattern: "-x", context: 1 },
    { pattern: "(?i)TWO" },
    { pattern: "two", path: "bin" },
    { pattern: "t", path: "a.txt", context: 1, limit: 1 },
    { pattern: "e", path: "a.txt", context: 1 },
  ].map((args) => `grep(${JSON.stringify(args)})`);
  const rows = (texts) => texts.map((text) => text.split("\n").sort());
  const inPi = JSON.parse(outputOf(await (await pi({ cwd })).run(scriptOf(calls))));
  expect(rows(await each(cwd, calls))).toEqual(rows(inPi));
});

test("find has fd's globs, and lists folders and symlinks", async () => {
  const outer = scratch({
    ".git/info/exclude": "*.tmp",
    ".gitignore": "*.log",
    "in/README.md": "",
    "in/a.log": "",
    "in/a.tmp": "",
    "in/app/(auth)/x.ts": "",
    "in/lib/.git/HEAD": "",
    "in/lib/b.log": "",
  });
  const cwd = join(outer, "in");
  fs.mkdirSync(join(cwd, "empty"));
  fs.symlinkSync("app", join(cwd, "link"));
  await expectEach(cwd, {
    'find({ pattern: "*" })': "README.md\napp/\napp/(auth)/\napp/(auth)/x.ts\nempty/\nlib/\nlib/b.log\nlink",
    'find({ pattern: "readme*" })': "README.md",
    'find({ pattern: "Readme*" })': "",
    'find({ pattern: "./app/(auth)/*.{ts,js}" })': "app/(auth)/x.ts",
    'find({ pattern: "app/**" })': "app/(auth)/\napp/(auth)/x.ts",
    'find({ pattern: "[!a-k]i*", limit: 1 })': "lib/",
    [`find({ pattern: "${cwd}/lib/*" })`]: "lib/b.log",
  });
});

test("no tool leaves the current folder, by a path or by a symlink", async () => {
  const outer = scratch({ "secret.txt": "secret", "in/a": "" });
  const cwd = join(outer, "in");
  fs.symlinkSync(outer, join(cwd, "up"));
  fs.symlinkSync(join(outer, "secret.txt"), join(cwd, "link"));
  fs.symlinkSync("../made", join(cwd, "dangling"));
  const outside = [
    'read({ path: "../secret.txt" })',
    'read({ path: "link" })',
    `read({ path: "${outer}/none" })`,
    'ls({ path: "up" })',
    'grep({ pattern: "s", path: "up" })',
    'grep({ pattern: "s", path: "link" })',
    ...["../new", "link", "up/new/file", "dangling"].map((path) => `write({ path: "${path}", content: "" })`),
  ];
  expect(await each(cwd, outside, ["--write"])).toEqual(
    outside.map(() => expect.stringContaining("outside the current folder")),
  );
  expect(fs.readdirSync(outer)).toEqual(["in", "secret.txt"]);
  expect(
    await each(cwd, ['grep({ pattern: "secret" })', 'find({ pattern: "up/*" })', 'find({ pattern: "../*.txt" })']),
  ).toEqual(["", "", ""]);
});

test("write keeps out of .git, by any name", async () => {
  const cwd = scratch({ ".git/HEAD": "" });
  fs.symlinkSync(".git", join(cwd, "link"));
  const write = (path) => `write({ path: "${path}", content: "" })`;
  const refused = [".git/hooks/pre-commit", "link/config", "sub/.GIT/config", "sub/.git"];
  expect(await each(cwd, [...refused, ".github/a"].map(write), ["--write"])).toEqual([
    ...refused.map(() => expect.stringContaining("is in .git")),
    expect.stringContaining("Successfully"),
  ]);
});

test("--write adds a write that keeps modes and symlinks, makes folders, and lets the last one win", async () => {
  const cwd = scratch({ "run.sh": "old" });
  fs.chmodSync(join(cwd, "run.sh"), 0o750);
  fs.symlinkSync("run.sh", join(cwd, "link"));
  const script = `await tools.write({ path: "link", content: "new" });
    await Promise.all([1e6, 1e3, 1].map((size) => tools.write({ path: "a/b/c", content: "x".repeat(size) })))`;
  expect([(await run(script, { cwd })).code, fs.readFileSync(join(cwd, "link"), "utf8")]).toEqual([1, "old"]);
  expect((await run(script, { cwd, args: ["--write"] })).code).toBe(0);
  expect(["run.sh", "a/b/c"].map((path) => fs.readFileSync(join(cwd, path), "utf8"))).toEqual(["new", "x"]);
  expect([fs.statSync(join(cwd, "run.sh")).mode & 0o777, fs.readdirSync(cwd)]).toEqual([
    0o750,
    ["a", "link", "run.sh"],
  ]);
});

test("a file that is being rewritten in place is read whole or not at all, and a busy log is read", async () => {
  const cwd = scratch({ file: "a".repeat(2e5), log: "" });
  const writer = spawn(
    process.execPath,
    [
      "-e",
      `const [file, texts] = [fs.openSync("file", "r+"), ["a", "b"].map((letter) => letter.repeat(2e5))];
      let turn = 0;
      setInterval(() => { fs.writeSync(file, texts[++turn % 2], 0); fs.appendFileSync("log", "line\\n") }, 1);
      console.log("started")`,
    ],
    { cwd },
  );
  onTestFinished(() => writer.kill());
  await once(writer.stdout, "data");
  const host = await core({ cwd, hasWorkspaceTools: true });
  const result = await host.run(`const look = () => tools.read({ path: "file" }).then(
      (text) => (text.includes("a") && text.includes("b") ? "mixed" : "whole"), (error) => error.message);
    text([...new Set(await Promise.all(Array.from({ length: 12 }, look)))].join("|"));
    text((await tools.read({ path: "log" })).slice(0, 4))`);
  expect(result).toSucceedWith(/whole|kept changing/, "line");
  expect(result.text).not.toContain("mixed");
});
