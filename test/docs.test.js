// The code in the README, docs/ and examples/ runs as it is printed.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../fixtures/scratch.js";
import { servers } from "../fixtures/tools.js";
import { DEFAULT_LIMITS } from "../src/base/limits.ts";
import { parseConfig } from "../src/core/config/config.ts";
import { BIN, codemode, environment } from "./support/command.js";
import { pi } from "./support/hosts.js";
import { skipWithout } from "./support/programs.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const blocks = globSync(["README.md", "docs/*.md"], { cwd: ROOT }).flatMap((page) =>
  Array.from(read(page).matchAll(/^```(\w+)\n(.*?)^```/gms), ([, language, code]) => {
    return { page, language, code, start: code.split("\n")[0] };
  }),
);
const isProgram = ({ code }) => code.startsWith("import ");
const javaScript = blocks.filter(({ language }) => language === "js");

test.for(javaScript.filter((block) => !isProgram(block)))(
  "the script in $page runs in Pi: $start",
  async ({ code }, context) => {
    const mcpServers = code.includes("tools.memory") ? { memory: servers.memory(scratch()) } : undefined;
    if (code.includes("tools.find")) skipWithout("fd", context);
    const session = await pi({ files: { ".git/HEAD": "", "notes.md": "TODO: the colour" }, mcpServers });
    expect(await session.run(code)).toSucceedWith();
  },
);

test.each(javaScript.filter(isProgram))("the program in $page prints what it says: $start", ({ code }) => {
  const printed = execFileSync(process.execPath, ["--input-type=module"], {
    cwd: ROOT,
    input: code,
    env: environment(),
  });
  const promised = Array.from(code.matchAll(/console\.log\(.*; \/\/ (.*)/g), ([, line]) => line);
  expect(String(printed).trim().split("\n")).toEqual(promised);
});

test.each(blocks.filter(({ language }) => /^json/.test(language)))("the JSON in $page is sound: $start", ({ code }) => {
  const { warnings, servers } = parseConfig(code, "config.json", { TRACKER_TOKEN: "token" });
  expect([...warnings, ...servers.flatMap(({ problem }) => problem ?? [])]).toEqual([]);
});

/** Each with the lines that follow it as `# comments`, which are what it prints. */
const commands = blocks.flatMap(({ language, code }) =>
  Array.from(
    language === "sh" ? code.matchAll(/^(.*codemode run.*)\n((?:# .*\n)*)/gm) : [],
    ([, command, printed]) => ({
      command,
      printed: printed.replaceAll(/^# /gm, ""),
    }),
  ),
);

test.each(commands)("the command prints what it says: $command", ({ command, printed }) => {
  const cwd = scratch({ "README.md": "# Notes\n\nTODO: write them\n", "src/app.js": "start();\nstop();\n" });
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true });
  writeFileSync(join(cwd, ".gitignore"), "examples\n");
  const script = `codemode() { "${process.execPath}" "${BIN}" "$@"; }; ${command.replace(/^npx /, "")}`;
  expect(String(execFileSync("bash", ["-c", script], { cwd, env: environment() }))).toBe(printed);
});

test("the table of limits has every limit", () => {
  const table = read("docs/settings.md").split("## Limits")[1];
  expect(Array.from(table.matchAll(/^\| `(\w+)`/gm), ([, name]) => name)).toEqual(Object.keys(DEFAULT_LIMITS));
});

const example = (name, cwd, ...args) => codemode(["run", join(ROOT, "examples", name), ...args], { cwd });

test("largest-files.js counts lines by language and by file", async () => {
  const { stdout } = await example(
    "largest-files.js",
    scratch({ "a.py": "1\n2\n", "src/b.py": "1\n2\n3\n", "c.txt": "" }),
  );
  expect(stdout).toBe(".py: 2 files, 5 lines\n     3 src/b.py\n     2 a.py\n");
});

test("broken-links.js finds a broken link, and none in this repository", async () => {
  const cwd = scratch({ "docs/a.md": "[up](../b.md#top) [gone](c.md) [web](https://example.com)", "b.md": "" });
  expect(await example("broken-links.js", cwd)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/:\ndocs\/a.md: c.md\n/),
  });
  expect(await example("broken-links.js", ROOT)).toMatchObject({ code: 0, stderr: "" });
});

test("unused-dependencies.js names what nothing imports, and what is new in a session", async () => {
  const session = ["--session", join(scratch(), "session.jsonl")];
  const project = (dependencies) =>
    scratch({ "package.json": JSON.stringify({ dependencies }), "a.js": 'import "@x/used/part";' });
  await example("unused-dependencies.js", project({ "@x/used": "1", old: "1" }), ...session);
  const { stdout } = await example(
    "unused-dependencies.js",
    project({ "@x/used": "1", old: "1", young: "1" }),
    ...session,
  );
  expect(stdout).toBe("2 of 3 dependencies are unused\nold\nyoung (new)\n");
});

test("the examples pass TypeScript's checks with globals.d.ts", () => {
  const flags =
    "--ignoreConfig --noEmit --allowJs --checkJs --strict --moduleDetection force --module nodenext --target esnext";
  const tsc = [
    join(ROOT, "node_modules/typescript/bin/tsc"),
    ...flags.split(" "),
    ...globSync("examples/*.js", { cwd: ROOT }),
  ];
  expect(spawnSync(process.execPath, tsc, { cwd: ROOT, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
