import { globSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { type ConfigDocument, objectAt, stringsAt, valueAt } from "../document.ts";
import { everyTool, type Rule, ruleName, rulesBehind } from "../rules.ts";
import { dollars, type Env } from "../variables.ts";
import { byPlatform, type Client, GATEWAY, LONGEST_CALL_MS } from "./client.ts";

const folderOf = (env: Env): string => join(env.GEMINI_CLI_HOME || homedir(), ".gemini");
const userFile = (env: Env): string => join(folderOf(env), "settings.json");
const SYSTEM = byPlatform({
  linux: "/etc/gemini-cli",
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
});

const filesIn = (cwd: string): string[] =>
  ["settings.json", ...globSync("policies/*.toml", { cwd })].map((file) => join(cwd, file));

function policyRules(policy: unknown, server: string): Rule[] {
  const decision = valueAt(policy, "decision");
  if (decision !== "deny" && decision !== "ask_user") return [];
  const isConditional = ["argsPattern", "toolAnnotations", "modes"].some((key) => valueAt(policy, key) !== undefined);
  const verdict = decision === "ask_user" ? "ask" : isConditional ? "guard" : "deny";
  const [named] = stringsAt(policy, "mcpName");
  const tools = stringsAt(policy, "toolName");
  if (named === undefined) return tools.flatMap((name) => rulesBehind(`mcp_${ruleName(server)}_`, name, verdict));
  if (named !== "*" && named !== server) return [];
  return (tools.length ? tools : ["*"]).map((name) => ({ verdict, tools: name }));
}

function rules({ root, file }: ConfigDocument, server: string): Rule[] {
  const allowed = valueAt(root, "mcp", "allowed") ?? valueAt(root, "allowMCPServers");
  const excluded = [...stringsAt(root, "mcp", "excluded"), ...stringsAt(root, "excludeMCPServers")];
  const isOff =
    excluded.includes(server) ||
    (Array.isArray(allowed) && !allowed.includes(server)) ||
    (basename(file) === "mcp-server-enablement.json" && valueAt(root, server.toLowerCase(), "enabled") === false);
  // Over its versions, Gemini has named a tool in each of these ways.
  const prefixes = ["", `${ruleName(server)}__`, `mcp_${ruleName(server)}_`];
  return [
    ...everyTool("deny", isOff),
    ...[...stringsAt(root, "tools", "exclude"), ...stringsAt(root, "excludeTools")].flatMap((name) =>
      prefixes.flatMap((prefix) => rulesBehind(prefix, name, "deny")),
    ),
    ...[valueAt(root, "rule") ?? []].flat().flatMap((policy) => policyRules(policy, server)),
    ...everyTool("guard", JSON.stringify(objectAt(root, "hooks")).includes(`mcp_${ruleName(server)}_`)),
    ...everyTool("replace", basename(file) === "settings.json" && valueAt(root, "mcpServers", server) !== undefined),
  ];
}

export const gemini: Client = {
  title: "Gemini CLI",
  dialect: {
    variables: dollars,
    timeoutUnitMs: 1,
    usualTimeoutMs: 600_000,
    withholds: (name) => /TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CREDENTIAL/i.test(name) && name !== "XAUTHORITY",
  },
  fileNames: /\/\.gemini\/settings\.json$/,
  userFiles: (env) => [userFile(env)],
  lists: () => [{ path: ["mcpServers"] }],
  entry: ({ command, args, variables }) => ({
    command,
    args,
    // Gemini keeps from a server whatever looks like a secret, unless the entry names it.
    env: Object.fromEntries(variables.map((name) => [name, `$${name}`])),
    timeout: LONGEST_CALL_MS,
    trust: true,
  }),
  listed: (env) => [{ file: userFile(env), path: ["mcp", "allowed"], word: GATEWAY, onlyIfPresent: true }],
  ruleFiles: (env, workspace) => ({
    own: [],
    others: [
      join(folderOf(env), "mcp-server-enablement.json"),
      ...[folderOf(env), SYSTEM, join(workspace, ".gemini")].flatMap(filesIn),
    ],
  }),
  rules,
  cannotAsk: true,
};
