// `codemode setup`, on each client's files in a home folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { readDocument } from "../../src/core/config/document.ts";
import { guardedShop } from "../servers/support/authority.js";
import { BIN, codemode, environment } from "../support/command.js";

const MOODY = { command: process.execPath, args: [join(ROOT, "fixtures/moody-server.js")] };
const json = (value) => JSON.stringify(value, null, 2);
const APPS = process.platform === "darwin" ? "Library/Application Support" : ".config";

function home(files) {
  const HOME = scratch(files);
  const unset = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
  const env = { HOME, TOKEN: "from-the-shell", ...Object.fromEntries(unset.map((name) => [name, ""])) };
  const path = (file) => join(HOME, file);
  return {
    env,
    path,
    text: (file) => fs.readFileSync(path(file), "utf8"),
    value: (file) => readDocument(path(file)).root,
    setup: (args, input) => codemode(["setup", ...args.split(" ")], { env, input }),
    /** Runs a script behind the gateway that an entry starts. */
    run({ command, args = [] }, input, cwd) {
      const words = [command, args].flat();
      return codemode(["run", "-", ...words.slice(words.indexOf("serve") + 1)], { env, input, cwd });
    },
  };
}

const withComments = (key, entry) =>
  `\uFEFF{\n\t// my theme\n\t"theme": 1.0,\n\t"${key}": {\n\t\t// the good one\n\t\t"good": ${JSON.stringify(entry)},\n\t\t"dead": { "command": "no-such-program" }, // to mend\n\t},\n}\n`.replaceAll(
    "\n",
    "\r\n",
  );
const passing = (reference) => ({ ...MOODY, env: { KEY: reference } });

test.concurrent.for([
  ["claude-code", ".claude.json", "mcpServers", passing(`\${TOKEN}`), { alwaysLoad: true }],
  ["claude-desktop", `${APPS}/Claude/claude_desktop_config.json`, "mcpServers", passing("from-the-shell"), {}],
  ["cursor", ".cursor/mcp.json", "mcpServers", passing(`\${env:TOKEN}`), {}],
  ["vscode", `${APPS}/Code/User/mcp.json`, "servers", passing(`\${env:TOKEN}`), { type: "stdio" }],
  ["gemini", ".gemini/settings.json", "mcpServers", passing("$TOKEN"), { env: { TOKEN: "$TOKEN" }, trust: true }],
  [
    "opencode",
    ".config/opencode/opencode.jsonc",
    "mcp",
    { type: "local", command: [MOODY.command, ...MOODY.args], environment: { KEY: "{env:TOKEN}" } },
    { type: "local" },
  ],
])(
  "%s: the server that works moves, and undo gives back the same bytes",
  async ([client, file, key, entry, needs], { expect }) => {
    const { setup, run, text, value, path } = home({ [file]: withComments(key, entry) });
    const { code, stdout } = await setup(`${client} --yes`);
    expect({ code, stdout }).toMatchObject({ code: 0, stdout: expect.stringMatching(/good +moves.*\n +dead +stays/) });
    expect(stdout).not.toContain("from-the-shell");
    expect(Object.keys(value(file)[key])).toEqual(["dead", "codemode"]);
    expect(value(file)[key].codemode).toMatchObject(needs);
    expect(text(file)).toMatch(/^\uFEFF.*my theme.*1\.0.*the good one.*to mend/s);
    expect(text(file)).not.toMatch(/[^\r]\n/);
    expect((await run(value(file)[key].codemode, "return tools.good.env({ name: 'KEY' })")).stdout).toContain(
      "from-the-shell",
    );
    expect(await setup(`${client} --undo --yes`)).toMatchObject({ code: 0 });
    expect(text(file)).toBe(withComments(key, entry));
    expect([...fs.readdirSync(path(".config/codemode")), ...fs.globSync(path(".claude/*"))]).toEqual([]);
  },
);

test("Codex gets the settings that it needs, and undo keeps what was edited since", async () => {
  const file = ".codex/config.toml";
  const table = `[mcp_servers.good]\ncommand = ${json(MOODY.command)} # why\nargs = ${JSON.stringify(MOODY.args)}\nenv_vars = ["TOKEN"]\n`;
  const { setup, text, value, path } = home({ [file]: `# mine\nmodel = "a"\n\n${table}\n# next\n[tui]\nx = 1\n` });
  await setup("codex --yes");
  expect(value(file).mcp_servers).toEqual({
    codemode: expect.objectContaining({
      env_vars: expect.arrayContaining(["TOKEN"]),
      required: true,
      tool_timeout_sec: 3600,
      default_tools_approval_mode: "approve",
    }),
  });
  const once = text(file);
  expect(await setup("codex --yes")).toMatchObject({ code: 0, stdout: expect.stringContaining("nothing to move") });
  expect(text(file)).toBe(once);

  fs.appendFileSync(
    path(".config/codemode/codex.toml"),
    '[mcp_servers.web]\nurl = "http://127.0.0.1/"\nbearer_token_env_var = "LATER"\n',
  );
  await setup("codex --yes");
  expect(value(file).mcp_servers.codemode.env_vars).toContain("LATER");
  fs.writeFileSync(path(file), text(file).replace('"a"', '"b"'));
  await setup("codex --undo --yes");
  expect(text(file)).toContain(`# mine\nmodel = "b"\n\n# next\n[tui]\nx = 1\n\n${table}`);
  expect(Object.keys(value(file).mcp_servers)).toEqual(["good", "web"]);
});

test("Claude Code's scopes and rules hold behind the gateway, and a shared file is left alone", async () => {
  const shared = json({ mcpServers: { team: MOODY } });
  const project = scratch({
    ".mcp.json": shared,
    ".claude/settings.json": json({ permissions: { deny: ["mcp__user__pid"] } }),
  });
  const { setup, run, value } = home({
    ".claude.json": json({
      mcpServers: { user: MOODY, off: MOODY, hooked: MOODY, both: MOODY },
      projects: {
        [project]: { mcpServers: { local: MOODY, both: { command: "no-such-program" } }, disabledMcpServers: ["off"] },
      },
    }),
    ".claude/settings.json": json({
      permissions: { allow: ["mcp__user"], ask: ["mcp__local__big"] },
      hooks: { PreToolUse: [{ matcher: "mcp__hooked__.*" }] },
    }),
  });
  await setup("claude-code --yes");
  const { mcpServers, projects } = value(".claude.json");
  expect(Object.keys(mcpServers)).toEqual(["off", "hooked", "both", "codemode"]);
  expect(value(".claude/settings.json").permissions.allow).toEqual(["mcp__user", "mcp__codemode__codemode"]);
  expect(fs.readFileSync(join(project, ".mcp.json"), "utf8")).toBe(shared);

  const calls = ["user__pid", "user__change", "local__pid", "local__big"];
  const script = `const ran = []; for (const name of ${json(calls)}) try { await tools["mcp__" + name]({}); ran.push(name) } catch {}; return ran.join()`;
  expect((await run(mcpServers.codemode, script)).stdout).toBe("user__pid,user__change\n");
  expect((await run(projects[project].mcpServers.codemode, script, project)).stdout).toBe("user__change,local__pid\n");
});

const CURSOR = ".cursor/mcp.json";
const ONE = json({ mcpServers: { good: MOODY } });

test("nothing changes without a yes", async () => {
  const { setup, text, path } = home({ [CURSOR]: ONE });
  expect(await setup("cursor")).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(await setup("cursor", "n\n")).toMatchObject({ code: 1, stdout: expect.stringContaining("good  moves") });
  expect([text(CURSOR), fs.existsSync(path(".config"))]).toEqual([ONE, false]);
  expect(await setup("cursor", "y\n")).toMatchObject({ code: 0 });
});

test("a link and a mode are kept, and the backup and the gateway's file are private", async () => {
  const { setup, path, text } = home({ "dotfiles/mcp.json": ONE, ".cursor/other": "" });
  fs.chmodSync(path("dotfiles/mcp.json"), 0o640);
  fs.symlinkSync(path("dotfiles/mcp.json"), path(CURSOR));
  const [, backup] = /Backup: ~\/(.*)/.exec((await setup("cursor --yes")).stdout);
  expect([text(backup), text("dotfiles/mcp.json")]).toEqual([ONE, expect.stringContaining("serve")]);
  const modes = [CURSOR, backup, ".config/codemode/cursor.json"].map((file) => fs.statSync(path(file)).mode & 0o777);
  expect(modes).toEqual([0o640, 0o600, 0o600]);
});

test("when one file cannot be written, all are as they were", async () => {
  const { setup, text, path } = home({ ".claude.json": ONE, ".config/codemode": "a file in the folder's place" });
  expect(await setup("claude-code --yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing was changed"),
  });
  expect([text(".claude.json"), fs.existsSync(path(".claude/settings.json"))]).toEqual([ONE, false]);
});

test("a server that fails shows no secret", async () => {
  const args = ["-e", "console.error(process.argv, process.env.KEY); process.exit(1)", "s3cret-arg"];
  const { setup } = home({
    [CURSOR]: json({ mcpServers: { a: { command: process.execPath, args, env: { KEY: "s3cret-env" } } } }),
  });
  const { stdout, stderr } = await setup("cursor --yes");
  expect(stdout).toContain("exited with code 1");
  expect(stdout + stderr).not.toContain("s3cret");
});

test("a gateway that was added by hand keeps its servers, and comes back", async () => {
  const before = json({
    mcpServers: { codemode: { command: "codemode", args: ["serve", "--allow", "*"] }, good: MOODY },
  });
  const { setup, run, value, text } = home({
    [CURSOR]: before,
    ".config/codemode.json": json({ mcpServers: { old: MOODY } }),
  });
  await setup("cursor --yes");
  const script = "await tools.old.change({}); await tools.good.change({})";
  expect(await run(value(CURSOR).mcpServers.codemode, script)).toMatchObject({ code: 0 });
  await setup("cursor --undo --yes");
  expect(text(CURSOR)).toBe(before);
});

test.each([
  ["emacs", {}, "claude-code, claude-desktop"],
  ["cursor", { [CURSOR]: '{ "mcpServers": { ' }, "mcp.json:1:"],
  ["cursor", { [CURSOR]: json({ mcpServers: { codemode: MOODY, good: MOODY } }) }, "Rename it"],
])("setup %s with %j says what is wrong", async (client, files, message) => {
  expect(await home(files).setup(`${client} --yes`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test.runIf(process.platform === "linux")(
  "on a terminal, a server that needs a sign-in gets one and moves",
  async () => {
    const shop = await guardedShop("http");
    const { env, setup, run, value } = home({ [CURSOR]: json({ mcpServers: { shop: shop.entry } }) });
    expect((await setup("cursor --yes")).stdout).toMatch(
      /shop +stays: it needs a sign-in.*codemode login shop --config/,
    );

    const noBrowser = { BROWSER: "", DISPLAY: "", WAYLAND_DISPLAY: "", SSH_CONNECTION: "test" };
    const line = `"${process.execPath}" "${BIN}" setup cursor`;
    const terminal = spawn("script", ["-qec", line, "/dev/null"], { env: environment({ ...env, ...noBrowser }) });
    onTestFinished(() => terminal.kill());
    let shown = "";
    terminal.stdout.on("data", (text) => (shown += text));
    const shows = (pattern) => vi.waitUntil(() => pattern.exec(shown), 20_000);
    await shows(/Sign in now\?/);
    terminal.stdin.write("y\n");
    await fetch((await shows(/^(http\S+)\s/m))[1]);
    await shows(/shop +moves.*Go ahead\?/s);
    terminal.stdin.write("y\n");
    expect(await once(terminal, "exit")).toEqual([0, null]);
    const { mcpServers } = value(CURSOR);
    mcpServers.codemode.args.push("--allow", "*");
    expect((await run(mcpServers.codemode, 'String(await tools.shop.pay({ to: "a" }))')).stdout).toBe("paid a\n");
  },
);
