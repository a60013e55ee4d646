import { join } from "node:path";
import { isObject } from "../../../base/json.ts";
import { type ConfigDocument, objectAt, stringsAt, valueAt } from "../document.ts";
import { everyTool, type Rule, ruleName, rulesBehind } from "../rules.ts";
import { type Env, tags } from "../variables.ts";
import { foldersUpToRoot } from "../workspace.ts";
import { type Client, configFolder, LONGEST_CALL_MS } from "./client.ts";

const NAMES = ["opencode.jsonc", "opencode.json"];
const userFiles = (env: Env): string[] =>
  [...NAMES, "config.json"].map((name) => join(configFolder(env), "opencode", name));

/** Version 2 has its servers one level down. */
function listPath(root: unknown): string[] {
  const servers = valueAt(root, "mcp", "servers");
  return isObject(servers) && typeof servers.type !== "string" ? ["mcp", "servers"] : ["mcp"];
}

/** Each pattern on tool names that a config or an agent has, with what it says. */
function permissionsOf(part: unknown): [pattern: string, action: unknown][] {
  const permission = valueAt(part, "permission");
  return [
    ...Object.entries(objectAt(part, "tools")),
    ...Object.entries(typeof permission === "string" ? { "*": permission } : objectAt(permission)),
    ...[valueAt(part, "permissions") ?? []]
      .flat()
      .flatMap((rule) => stringsAt(rule, "action").map((name): [string, unknown] => [name, valueAt(rule, "effect")])),
  ];
}

function rules({ root }: ConfigDocument, server: string): Rule[] {
  const rulesIn = (permissions: [string, unknown][]) =>
    permissions.flatMap(([pattern, action]) => {
      if (action === true) return [];
      const verdict = action === "allow" || action === "ask" ? action : isObject(action) ? "guard" : "deny";
      return rulesBehind(`${ruleName(server)}_`, pattern, verdict);
    });
  const agents = ["agent", "agents", "mode"].flatMap((key) => Object.values(objectAt(root, key)));
  // An agent's rule for every tool holds for the gateway too.
  const byAgent = rulesIn(agents.flatMap(permissionsOf).filter(([pattern]) => pattern !== "*"));
  return [
    ...rulesIn(permissionsOf(root)),
    ...everyTool(
      "guard",
      byAgent.some(({ verdict }) => verdict !== "allow"),
    ),
    ...everyTool("replace", valueAt(root, ...listPath(root), server) !== undefined),
  ];
}

export const opencode: Client = {
  title: "opencode",
  dialect: { variables: tags, timeoutUnitMs: 1 },
  fileNames: /\/(opencode\.jsonc?|opencode\/config\.json)$/,
  userFiles,
  lists: (root) => [{ path: listPath(root) }],
  entry: ({ command, args }, { path }) => ({
    type: "local",
    command: [command, ...args],
    timeout: path.length > 1 ? { execution: LONGEST_CALL_MS } : LONGEST_CALL_MS,
  }),
  ruleFiles: (env, workspace) => ({
    own: userFiles(env),
    others: foldersUpToRoot(workspace).flatMap((folder) =>
      NAMES.flatMap((name) => [join(folder, name), join(folder, ".opencode", name)]),
    ),
  }),
  rules,
  cannotAsk: true,
};
