// Real Claude Code and real Codex, on a mock model, from seven real servers through `codemode setup` and back.
// The clients and servers are large, so they are installed once into a folder of their own, outside the project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { DRIVERS } from "./drivers.js";
import { startModel } from "./model.js";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "codemode-clients");
const PACKAGES = [
  "@anthropic-ai/claude-code",
  "@openai/codex",
  "@notionhq/notion-mcp-server",
  "@playwright/mcp",
  ...["everything", "filesystem", "github", "memory", "sequential-thinking"].map(
    (name) => `@modelcontextprotocol/server-${name}`,
  ),
];
const TOKEN = "token-that-must-not-show";

const run = ([command, ...args], options) =>
  execFileSync(command, args, { encoding: "utf8", stdio: "pipe", ...options });

if (!PACKAGES.every((name) => existsSync(join(CACHE, "node_modules", name)))) {
  mkdirSync(CACHE, { recursive: true });
  run(["npm", "install", "--prefix", CACHE, ...PACKAGES]);
}
const prefix = scratch();
run(["npm", "install", "--global", "--ignore-scripts", "--prefix", prefix, ROOT]);

const serversFor = (folder) => ({
  filesystem: { command: ["mcp-server-filesystem", folder] },
  memory: { command: ["mcp-server-memory"], env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") } },
  everything: { command: ["mcp-server-everything"] },
  thinking: { command: ["mcp-server-sequential-thinking"] },
  github: { command: ["mcp-server-github"], env: { GITHUB_PERSONAL_ACCESS_TOKEN: TOKEN } },
  notion: { command: ["notion-mcp-server"], env: { NOTION_TOKEN: TOKEN } },
  playwright: { command: ["playwright-mcp"] },
});

const script = (code) => ({ server: "codemode", tool: "codemode", args: { code } });

for (const [id, driver] of Object.entries(DRIVERS)) {
  if (process.argv[2] && process.argv[2] !== id) continue;
  await test(id, async (t) => {
    const model = await startModel();
    const cwd = scratch();
    const env = {
      PATH: [join(prefix, "bin"), join(CACHE, "node_modules/.bin"), process.env.PATH].join(delimiter),
      HOME: scratch(driver.files(model.url)),
      HTTP_PROXY: model.url,
      HTTPS_PROXY: model.url,
      NO_PROXY: "127.0.0.1",
      SHELL_TOKEN: TOKEN,
      ...driver.env(model.url),
    };
    const servers = Object.entries(serversFor(cwd));
    t.diagnostic(run([driver.program, "--version"], { env }).trim());
    for (const [index, server] of servers.entries())
      run([driver.program, ...driver.add(...server, index)], { cwd, env });
    driver.passOn?.(env.HOME, "everything", "SHELL_TOKEN");

    /** Gives what the model was sent, and how often the person was asked. */
    async function turn(calls, choice) {
      let questions = 0;
      Object.assign(model, { calls, requests: [], results: [] });
      await driver.turn({ cwd, env }, (form) => {
        questions++;
        return { action: "accept", content: form?.properties?.allow ? { allow: choice } : {} };
      });
      return { first: JSON.stringify(model.requests[0]), results: model.results, questions };
    }
    const writes = (name) =>
      script(`for (let i = 0; i < 25; i++)
        await tools.filesystem.write_file({ path: ${JSON.stringify(join(cwd, name))} + i, content: "x" });
        return "all " + 25 + " written"`);
    const written = (name) => readdirSync(cwd).filter((file) => file.startsWith(name)).length;

    await t.test("one setup moves all seven servers, and shows no secret", () => {
      const said = run(["codemode", "setup", id, "--yes"], { cwd, env });
      assert.match(said, /Moved 7 servers/, said);
      assert.ok(!said.includes(TOKEN));
    });

    await t.test("the first request names the servers, and 25 writes take one question", async () => {
      const { first, results, questions } = await turn([writes("first")], "script");
      for (const [name] of servers) assert.match(first, new RegExp(`(\\b|\\\\n|__)${name}\\b`));
      assert.match(results[0], /all 25 written/);
      assert.deepEqual({ questions, files: written("first") }, { questions: 1, files: 25 });
    });

    await t.test("answering once each time gives a true result, and the next script runs", async (t) => {
      const next = script("return (await tools.everything.echo({ message: 'again' })).content[0].text");
      const { results, questions } = await turn([writes("once"), next], "once");
      const files = written("once");
      t.diagnostic(`${questions} questions, ${files} files: ${results[0]}`);
      if (files === 25) assert.match(results[0], /all 25 written/);
      else for (let i = 0; i < files; i++) assert.match(results[0], new RegExp(`once${i}\\b`));
      assert.equal(files === 25, /all 25 written/.test(results[0]));
      assert.match(results[1], /Echo: again/);
    });

    await t.test("a server still gets its variable from the shell", async () => {
      const { results } = await turn(
        [script("return (await tools.everything.get_env({})).json().SHELL_TOKEN")],
        "once",
      );
      assert.ok(results[0].includes(TOKEN), results[0]);
    });

    await t.test("undo gives back a client that calls its servers itself", async () => {
      run(["codemode", "setup", id, "--undo", "--yes"], { cwd, env });
      const listed = run([driver.program, "mcp", "list"], { cwd, env });
      for (const [name] of servers) assert.match(listed, new RegExp(`^${name}\\b`, "m"));
      assert.doesNotMatch(listed, /^codemode\b/m);
      const call = { server: "filesystem", tool: "write_file", args: { path: join(cwd, "direct"), content: "x" } };
      const { results } = await turn([call]);
      assert.equal(written("direct"), 1, results[0]);
    });
  });
}
