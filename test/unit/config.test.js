import { homedir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { loadConfig, parseConfig } from "../../src/core/config/config.ts";
import { UsageError } from "../../src/core/config/text-file.ts";
import { runs } from "../support/runs.js";

const variable = (name) => `\${${name}}`;
const parse = (config, env = {}) =>
  parseConfig(typeof config === "string" ? config : JSON.stringify(config, null, 1), "c.json", env);
const server = (entry, env) => parse({ mcpServers: { s: entry } }, env).servers[0];

test("a file with a byte order mark, CRLF, comments, trailing commas and other letter case reads as a clean one", () => {
  const read = (text) =>
    ({ ...loadConfig(join(scratch({ c: text }), "c")), path: "" }).servers.map(({ inherited, ...rest }) => rest);
  const clean = read('{"mcpServers": {"s": {"command": "x", "exposure": "direct"}}}');
  expect(
    read('\uFEFF{\r\n// mine\r\n"MCPServers": {"s": {"Command": "x", /* all */ "exposure": "Direct",},},\r\n}'),
  ).toEqual(clean);
  expect(read('{"servers": {"s": {"type": "stdio", "command": "x", "exposure": "direct"}}, "inputs": []}')).toEqual(
    clean,
  );
});

test("variables are expanded in every client's form", () => {
  const args = ["A", "env:A", "B:-none", "userHome"].map(variable);
  expect(server({ command: "~/x", args: [...args, 8] }, { A: "a" })).toMatchObject({
    command: `${homedir()}/x`,
    args: ["a", "a", "none", homedir(), "8"],
  });
  expect(parse({ allow: [variable("A")] }, { A: "a" }).allow).toEqual(["a"]);
});

test.each([
  [{ command: 5 }, "c.json:4:15: mcpServers.s.command must be a string."],
  [{ url: "ftp://x" }, "must be an http or https address"],
  [{ command: "x", env: { K: variable("NOPE") } }, "mcpServers.s.env.K uses the environment variable NOPE"],
  [{ command: "x", args: [variable("input:key")] }, "only VS Code"],
  [{ command: "x", exposure: "public" }, '"codemode" or "deferred"'],
  [{ args: ["x"] }, 'needs a "command"'],
  [{ command: "x", timeout: "soon" }, "timeout must be a number"],
  [null, "must be an object"],
])("the server %j is set aside with the place and the fix", (entry, problem) => {
  expect(server(entry).problem).toContain(problem);
});

test.each([
  ['{\n  "mcpServers": {}\n  "allow": []\n}', "c.json:3:3: comma expected"],
  ['{ "allow": "*" }', "c.json:1:12: allow must be a list"],
  ['{ "mcpServers": [] }', "mcpServers must be an object"],
  ["[]", "must hold an object"],
])("%j stops the command", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("a slip in a key, a bad setting and two servers of one name are warned of", () => {
  const { warnings } = parse({
    alow: [],
    codemode: { mode: 1 },
    mcpServers: { "a-b": { command: "x" }, a_b: { command: "y" } },
  });
  expect(warnings.join("\n")).toMatch(/Did you mean allow\?\n.*codemode\.mode must be.*\n.*a_b is ignored/);
});

test.each([
  ["codemode", "serve"],
  ["npx", "-y", "codemode-engine@1", "serve"],
  ["node", "/x/dist/codemode.js", "serve"],
  ["sh", "-c", "codemode --config c serve"],
])("the entry %s %s is codemode itself", (command, ...args) => {
  expect(parse({ mcpServers: { s: { command, args } } })).toMatchObject({ servers: [], skipped: [{ name: "s" }] });
});

test("any text is a config or a usage error, and no message holds a secret", async () => {
  const keys = (...names) => fc.constantFrom(...names, "__proto__", "x");
  const secret = fc.dictionary(
    fc.constantFrom("K", "L"),
    fc.constantFrom("s3cret", ["s3cret"], `s3cret${variable("NOPE")}`),
  );
  const entry = fc.dictionary(
    keys("command", "url", "args", "env", "headers", "type", "timeout", "toolExposure", "envFile", "cwd"),
    fc.oneof(fc.jsonValue({ maxDepth: 1 }), secret),
  );
  const config = fc.dictionary(
    keys("mcpServers", "servers", "codemode", "allow"),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.dictionary(fc.oneof(fc.string(), keys("limits", "mode")), entry)),
  );
  const damaged = fc
    .tuple(config, fc.nat(200), fc.nat(2), fc.string({ maxLength: 1 }))
    .map(([value, at, cut, more]) => [...JSON.stringify(value)].toSpliced(at, cut, more).join(""));
  await fc.assert(
    fc.asyncProperty(fc.oneof(config.map(JSON.stringify), damaged), (text) => {
      let said;
      try {
        const { warnings, servers } = parse(text);
        said = [...warnings, ...servers.map(({ problem }) => problem)];
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        said = [error.message];
      }
      expect(said.join()).not.toContain("s3cret");
    }),
    runs(1000),
  );
});
