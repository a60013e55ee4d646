import { globSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { objectAt, valueAt } from "../document.ts";
import { everyTool, ruleName } from "../rules.ts";
import { type Env, literally } from "../variables.ts";
import { foldersUpToRoot } from "../workspace.ts";
import { type Client, LONGEST_CALL_MS } from "./client.ts";

const folderOf = (env: Env): string => env.CODEX_HOME || join(homedir(), ".codex");

/** What Codex passes to every server. On Windows it passes many more, and names have no case. */
const ALWAYS_PASSED = /^(HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING)$/;
/** What the gateway needs to find its files and to reach servers. */
const GATEWAY_VARIABLES = [
  "CODEX_HOME",
  "XDG_STATE_HOME",
  "NODE_EXTRA_CA_CERTS",
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
];

export const codex: Client = {
  title: "Codex",
  dialect: {
    variables: literally,
    withholds: (name) =>
      process.platform === "win32"
        ? /TOKEN|SECRET|PASSWORD|KEY/i.test(name)
        : !ALWAYS_PASSED.test(name) && !GATEWAY_VARIABLES.includes(name),
  },
  fileNames: /\.toml$/i,
  userFiles: (env) => [join(folderOf(env), "config.toml")],
  lists: () => [{ path: ["mcp_servers"] }],
  entry: ({ command, args, variables }) => ({
    command,
    args,
    env_vars: [...GATEWAY_VARIABLES, ...variables],
    // Codex lists tools once, and does not wait for a server that it can do without.
    required: true,
    startup_timeout_sec: 60,
    tool_timeout_sec: LONGEST_CALL_MS / 1000,
    default_tools_approval_mode: "approve",
  }),
  projects: (root) => Object.keys(objectAt(root, "projects")),
  ruleFiles: (env, workspace) => ({
    own: [],
    others: [
      "/etc/codex/requirements.toml",
      ...globSync("*.config.toml", { cwd: folderOf(env) }).map((profile) => join(folderOf(env), profile)),
      ...foldersUpToRoot(workspace).map((folder) => join(folder, ".codex/config.toml")),
    ],
  }),
  rules: ({ root, file }, server) => [
    ...everyTool("deny", basename(file) === "requirements.toml" && valueAt(root, "mcp_servers") !== undefined),
    ...everyTool("replace", valueAt(root, "mcp_servers", server) !== undefined),
    ...everyTool("guard", JSON.stringify(objectAt(root, "hooks")).includes(`mcp__${ruleName(server)}`)),
  ],
  habits: { name: /^codex/, declinesFields: true },
};
