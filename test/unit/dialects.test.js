// Each client's file is read as that client means it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { loadConfig, parseConfig } from "../../src/core/config/config.ts";

const ENV = { A: "a", TOKEN: "t0ken", BANG: "!echo run" };
const variable = (name) => `\${${name}}`;
const read = (file, root, env = ENV) => parseConfig(typeof root === "string" ? root : JSON.stringify(root), file, env);
const server = (file, entry) => read(file, { mcpServers: { s: entry } }).servers[0];
const GEMINI = ".gemini/settings.json";

test.each([
  ["c.json", 2000, 2_000_000],
  [".mcp.json", 2000, 2000],
  [".mcp.json", 5, 600_000],
  [GEMINI, 500, 500],
  [GEMINI, undefined, 600_000],
])("in %s, a timeout of %j is %i ms", (file, timeout, timeoutMs) => {
  expect(server(file, { command: "x", timeout })).toMatchObject({ timeoutMs });
});

test.each([
  ["c.json", ["$A", "a"], { K: "Bearer t0ken", L: "pa$word" }],
  [GEMINI, ["a", "a"], { K: "Bearer t0ken", L: "pa" }],
  [".mcp.json", ["$A", "a"], { K: "Bearer $TOKEN", L: "pa$word" }],
  ["claude_desktop_config.json", ["$A", variable("A")], { K: "Bearer $TOKEN", L: "pa$word" }],
])("%s has its own syntax for variables", (file, args, env) => {
  const entry = { command: "x", args: ["$A", variable("A")], env: { K: "Bearer $TOKEN", L: "pa$word" } };
  expect(server(file, entry)).toMatchObject({ args, env });
});

test("only a value that is written as a command in a file of ours is run", () => {
  const entry = { command: "x", env: { K: "!pass", L: variable("BANG") } };
  expect(server("c.json", entry).env).toEqual({ K: "!pass", L: { literal: "!echo run" } });
  expect(server(".cursor/mcp.json", entry).env.K).toEqual({ literal: "!pass" });
});

test.each(["config.toml", "copy.TOML"])("Codex's %s gives its headers, filters, timeouts and variables", (file) => {
  const { servers, allow } = read(
    file,
    `[mcp_servers.web]
url = "https://example.com/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { One = "$A" }
env_http_headers = { Two = "A", Three = "UNSET" }
enabled_tools = ["get", "put"]
disabled_tools = ["put"]
tool_timeout_sec = 1.5
scopes = ["x", "y"]
tools.get.approval_mode = "approve"
[mcp_servers.local]
command = "x"
env_vars = ["A"]
default_tools_approval_mode = "prompt"
[mcp_servers.far]
command = "x"
environment_id = "remote"`,
  );
  expect(servers[0].headers).toEqual({ One: "$A", Two: "a", Authorization: "Bearer t0ken" });
  expect(servers).toMatchObject([
    { includeTools: ["get", "put"], excludeTools: ["put"], timeoutMs: 1500, oauth: { scope: "x y" } },
    { withheld: ["TOKEN", "BANG"], askTools: ["*"] },
    { problem: expect.stringContaining(`${file}:17:1: mcp_servers.far.environment_id`) },
  ]);
  expect(allow).toEqual(["mcp__web__get"]);
});

test.each(["opencode.json", "copy.json"])("opencode's shape and its rules are read from %s", (file) => {
  const folder = scratch({ key: "from a file\n" });
  const mcp = {
    a: { type: "local", command: ["x", "{env:A}"], environment: { K: "{file:key}" }, timeout: 700 },
    b: { type: "remote", url: "https://example.com", oauth: false },
    c: { type: "local", command: ["x"] },
  };
  const rules = { tools: { "c*": false, a_drop: false }, permission: { "*_send*": "ask" } };
  for (const root of [{ mcp }, { mcp: { servers: mcp } }])
    expect(read(join(folder, file), { ...root, ...rules })).toMatchObject({
      servers: [
        { command: "x", args: ["a"], env: { K: "from a file" }, timeoutMs: 700, excludeTools: ["drop"] },
        { oauth: false, askTools: ["*_send*", "send*"] },
      ],
      skipped: [{ name: "c" }],
    });
});

test.each([GEMINI, "copy.json"])("Gemini's httpUrl and lists of servers are read from %s", (file) => {
  const entry = { httpUrl: "https://example.com/$A", timeout: 900, includeTools: ["get(x)"] };
  const root = { mcp: { allowed: ["a", "b"], excluded: ["b"] }, mcpServers: { a: entry, b: entry, c: entry } };
  expect(read(file, root)).toMatchObject({
    servers: [{ url: "https://example.com/a", timeoutMs: 900, includeTools: ["get"] }],
    skipped: [{ name: "b" }, { name: "c" }],
  });
});

test("Claude Code's file gives this project's servers over the user's, and no other project's", () => {
  const [folder, cwd] = [scratch({ ".git/HEAD": "", "sub/a": "" }), process.cwd()];
  const entry = (command) => ({ command });
  const projects = {
    [folder]: { mcpServers: { a: entry("mine") }, disabledMcpServers: ["b"] },
    "/other": { mcpServers: { c: entry("c") } },
  };
  process.chdir(join(folder, "sub"));
  try {
    expect(read(".claude.json", { mcpServers: { a: entry("a"), b: entry("b") }, projects })).toMatchObject({
      servers: [{ name: "a", command: "mine" }],
      skipped: [{ name: "b" }],
    });
  } finally {
    process.chdir(cwd);
  }
});

test.each([
  [{ excludeTools: ["a"], disabled_tools: ["b"], blockedTools: ["c"] }, { excludeTools: ["a", "b", "c"] }],
  [
    { env: { A: null, B: 1 }, timeout: "2" },
    { env: { B: "1" }, withheld: ["A"], timeoutMs: 2000 },
  ],
  [{ tools: ["a"] }, { includeTools: ["a"] }],
  [{ allowedTools: [] }, { includeTools: [] }],
  [{ autoApprove: ["a"], sandboxEnabled: false, _disabled_note: "x" }, { command: "x" }],
])("the keys %j are honoured", (keys, expected) => {
  expect(server("c.json", { command: "x", ...keys })).toMatchObject(expected);
});

test.each([
  { sandboxEnabled: true },
  { toolFilter: { deny: ["a"] } },
  { readOnly: true },
  { exlcudeTools: ["a"] },
  { disbled: true },
  { excludeTools: "a" },
  { includeTools: ["a"], enabledTools: ["b"] },
])("a server with %j is refused rather than left open", (keys) => {
  expect(server("c.json", { command: "x", ...keys })).toEqual({ name: "s", problem: expect.any(String) });
});

test("a list to deny at the top of a file stops the command", () => {
  expect(() => read("c.json", { deny: ["a"] })).toThrow("deny is not understood");
});

test("a later file replaces a server and its grant, and adds to the rest", () => {
  const first = {
    mcpServers: { a: { command: "1", trust: true }, b: { command: "1", trust: true } },
    codemode: { limits: { concurrency: 2 } },
  };
  const second = { mcpServers: { a: { command: "2" } }, allow: ["x"], codemode: { limits: { calls: 3 } } };
  const folder = scratch({ [GEMINI]: JSON.stringify(first), second: JSON.stringify(second) });
  expect(loadConfig([join(folder, GEMINI), join(folder, "second")])).toMatchObject({
    servers: [{ command: "2" }, { command: "1" }],
    allow: ["x", "mcp__b__*"],
    codemode: { limits: { concurrency: 2, calls: 3 } },
  });
});

test("a mistake in TOML is placed, and not quoted", () => {
  expect(() => read("c.toml", 'a = 1\nb = "s3cret\n')).toThrow(/^c\.toml:2:\d+: (?!.*s3cret)/s);
});
