import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { type ConfigDocument, objectAt, stringsAt, valueAt } from "../document.ts";
import { everyTool, type Rule, ruleName, rulesBehind } from "../rules.ts";
import { braces, type Env, literally } from "../variables.ts";
import { projectOf } from "../workspace.ts";
import { appFolder, byPlatform, type Client, GATEWAY } from "./client.ts";

const userFile = (env: Env): string => join(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
const settingsFile = (env: Env): string => join(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json");
const MANAGED = byPlatform({
  linux: "/etc/claude-code",
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
});

const projects = (root: unknown): string[] => Object.keys(objectAt(root, "projects"));
const itemsAt = (root: unknown, ...path: string[]): unknown[] => [valueAt(root, ...path) ?? []].flat();

function rules({ root, file }: ConfigDocument, server: string, workspace: string): Rule[] {
  const own = `mcp__${ruleName(server)}`;
  const folder = projects(root).length ? projectOf(workspace) : undefined;
  const project = valueAt(root, "projects", projects(root).find((each) => resolve(each) === folder) ?? "");
  const offLists = ["disabledMcpServers", "disabledMcpjsonServers"];
  // A policy may go by a server's command or address, which the client no longer sees.
  const isBarred =
    valueAt(root, "allowedMcpServers") !== undefined ||
    itemsAt(root, "deniedMcpServers").some((item) => (valueAt(item, "serverName") ?? server) === server);
  const hooks = Object.keys(objectAt(root, "hooks")).flatMap((event) => itemsAt(root, "hooks", event));
  return [
    ...(["allow", "ask", "deny"] as const).flatMap((verdict) =>
      stringsAt(root, "permissions", verdict)
        .filter((rule) => verdict !== "allow" || rule.startsWith(own))
        .flatMap((rule) => {
          const [name = "", condition] = rule.split("(");
          if (condition !== undefined && (verdict === "allow" || !name.startsWith("mcp__"))) return [];
          return rulesBehind(`${own}__`, name === own ? `${own}__*` : name, condition ? "guard" : verdict);
        }),
    ),
    ...everyTool("deny", isBarred),
    ...everyTool(
      "deny",
      [root, project].some((part) => offLists.some((key) => stringsAt(part, key).includes(server))),
    ),
    ...everyTool(
      "guard",
      hooks.some((hook) => stringsAt(hook, "matcher").join().includes(own)),
    ),
    ...everyTool("replace", basename(file) === ".mcp.json" && valueAt(root, "mcpServers", server) !== undefined),
  ];
}

export const claudeCode: Client = {
  title: "Claude Code",
  dialect: { variables: braces, timeoutUnitMs: 1, shortestTimeoutMs: 1000, usualTimeoutMs: 600_000 },
  fileNames: /\/\.(claude|mcp)\.json$/,
  userFiles: (env) => [userFile(env)],
  lists: (root) => [
    { path: ["mcpServers"] },
    ...projects(root).map((project) => ({ path: ["projects", project, "mcpServers"], project: resolve(project) })),
  ],
  // Without alwaysLoad, the first request goes out before the gateway has connected.
  entry: ({ command, args }) => ({ type: "stdio", command, args, alwaysLoad: true }),
  listed: (env) => [{ file: settingsFile(env), path: ["permissions", "allow"], word: `mcp__${GATEWAY}__codemode` }],
  projects,
  ruleFiles: (env, workspace) => ({
    own: [settingsFile(env)],
    others: [
      userFile(env),
      join(MANAGED, "managed-settings.json"),
      ...[workspace, projectOf(workspace)].flatMap((folder) =>
        [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"].map((file) => join(folder, file)),
      ),
    ],
  }),
  rules,
  habits: { name: /^claude-code$/, rounds: 10 },
};

export const claudeDesktop: Client = {
  title: "Claude Desktop",
  dialect: { variables: literally },
  fileNames: /\/claude_desktop_config\.json$/,
  userFiles: (env) => [join(appFolder(env), "Claude/claude_desktop_config.json")],
  lists: () => [{ path: ["mcpServers"] }],
  entry: ({ command, args }) => ({ command, args }),
  hasHiddenSwitches: true,
  cannotAsk: true,
  habits: { name: /^(claude-ai$|local-agent-mode)/, timeoutMs: 60_000 },
};
