import { homedir } from "node:os";
import { join } from "node:path";
import { stringsAt } from "../document.ts";
import { rulesBehind } from "../rules.ts";
import { braces, WORKSPACE } from "../variables.ts";
import { appFolder, type Client } from "./client.ts";

export const cursor: Client = {
  title: "Cursor",
  dialect: { variables: braces },
  fileNames: /\/\.cursor\/mcp\.json$/,
  userFiles: () => [join(homedir(), ".cursor/mcp.json")],
  lists: () => [{ path: ["mcpServers"] }],
  entry: ({ command, args, variables }) => ({
    command,
    args,
    // Cursor does not start the user's servers in the open folder.
    ...(variables.includes(WORKSPACE) && { env: { [WORKSPACE]: `\${workspaceFolder}` } }),
  }),
  ruleFiles: (_, workspace) => ({
    own: [join(homedir(), ".cursor/cli-config.json")],
    others: [join(workspace, ".cursor/cli.json")],
  }),
  rules: ({ root }, server) =>
    (["allow", "deny"] as const).flatMap((verdict) =>
      stringsAt(root, "permissions", verdict).flatMap((rule) =>
        rulesBehind(`${server}:`, /^Mcp\((.*)\)$/i.exec(rule)?.[1] ?? "", verdict),
      ),
    ),
  hasHiddenSwitches: true,
};

export const vscode: Client = {
  title: "VS Code",
  dialect: { variables: braces },
  fileNames: /\/(\.vscode|User(\/profiles\/[^/]+)?)\/mcp\.json$/,
  userFiles: (env) => ["Code", "Code - Insiders", "VSCodium"].map((app) => join(appFolder(env), app, "User/mcp.json")),
  lists: () => [{ path: ["servers"] }],
  entry: ({ command, args }) => ({ type: "stdio", command, args }),
  hasHiddenSwitches: true,
};
