// Every command and option, once. The help and the checks of a command line are made from these two tables.
import type { parseArgs } from "node:util";

export const OPTIONS = {
  config: {
    type: "string",
    multiple: true,
    value: "FILE",
    help: "A config to read in place of codemode.json in your config folder (repeatable)",
  },
  allow: {
    type: "string",
    multiple: true,
    value: "PATTERN",
    help: "Let tools run unasked, such as 'mcp__github__get_*' or read-only (repeatable)",
  },
  arg: { type: "string", multiple: true, value: "NAME=VALUE", help: "give the script input.NAME (repeatable)" },
  input: { type: "string", value: "FILE|-", help: "give the script this text as input.text" },
  write: { type: "boolean", help: "add the write tool, confined to the current folder" },
  json: { type: "boolean", help: "print the whole result as JSON" },
  session: { type: "string", value: "FILE", help: "keep the store and the record of calls in this file" },
  resume: { type: "boolean", help: "reuse the calls that the session's failed run finished" },
  fork: { type: "string", value: "ENTRY", help: "branch the session from this entry" },
  http: { type: "string", value: "PORT", help: "listen on 127.0.0.1, with CODEMODE_TOKEN as the bearer token" },
  yes: { type: "boolean", short: "y", help: "carry out the plan without asking" },
  undo: { type: "boolean", help: "move the servers back into the client" },
  help: { type: "boolean", short: "h", help: "Show this help" },
  version: { type: "boolean", short: "v", help: "Show the version" },
} as const;

export interface Invocation {
  operands: string[];
  options: ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];
}

export interface Command {
  /** Its operands, as the help shows them. */
  takes: string;
  operands: [fewest: number, most: number];
  /** What to say that it takes, when it got more or fewer. */
  needs?: string;
  help: string;
  options: (keyof typeof OPTIONS)[];
  runsScripts?: boolean;
  /** What is wrong with a command line that has the right words. */
  problem?(invocation: Invocation): string | undefined;
  /** Each command loads only its own code, and gives the exit code. */
  load(): Promise<{ default(invocation: Invocation): number | Promise<number> }>;
}

export const COMMANDS: Record<string, Command> = {
  setup: {
    takes: "CLIENT",
    operands: [1, 1],
    needs: "one client: claude-code, claude-desktop, cursor, vscode, codex, gemini or opencode",
    help: "Move the servers of claude-code, claude-desktop, cursor, vscode, codex, gemini or opencode behind serve",
    options: ["yes", "undo"],
    load: () => import("./setup/setup.ts"),
  },
  run: {
    takes: "FILE|-",
    operands: [1, 1],
    needs: "one script: a file, or - for standard input",
    help: "Run a script and print its output",
    options: ["config", "allow", "arg", "input", "write", "json", "session", "resume", "fork"],
    runsScripts: true,
    problem({ operands: [file], options: { session, fork, resume, input, arg } }) {
      if (session === undefined && fork !== undefined) return "--fork needs --session";
      if (session === undefined && resume) return "--resume needs --session";
      if (file === "-" && input === "-") return "The script and --input cannot both come from standard input";
      if (arg?.some((pair) => pair.indexOf("=") < 1)) return "--arg takes NAME=VALUE";
    },
    load: () => import("./run.ts"),
  },
  serve: {
    takes: "",
    operands: [0, 0],
    help: "Be an MCP server with one tool, codemode, in front of the configured servers",
    options: ["config", "allow", "http"],
    runsScripts: true,
    problem: ({ options: { http } }) =>
      http === undefined || (/^\d+$/.test(http) && Number(http) < 65_536) ? undefined : "--http takes a port number",
    load: () => import("./serve/serve.ts"),
  },
  tools: {
    takes: "[QUERY]",
    operands: [0, Infinity],
    help: "List the servers and their state, or the declarations that match",
    options: ["config", "allow"],
    load: () => import("./tools.ts"),
  },
  login: {
    takes: "SERVER",
    operands: [1, 1],
    needs: "the name of one server",
    help: "Sign in to a server that uses OAuth",
    options: ["config"],
    load: async () => ({ default: (await import("./login.ts")).login }),
  },
  logout: {
    takes: "[SERVER]",
    operands: [0, 1],
    needs: "the name of one server, or nothing for all",
    help: "Delete the tokens of a server, or of all in the config",
    options: ["config"],
    load: async () => ({ default: (await import("./login.ts")).logout }),
  },
  grants: {
    takes: "[remove NAME]",
    operands: [0, Infinity],
    help: "List the tools that are always allowed, or remove them by tool, server or pattern",
    options: ["config"],
    problem: ({ operands: [verb, name] }) =>
      verb === undefined || (verb === "remove" && name !== undefined)
        ? undefined
        : "grants takes nothing, or remove and a tool, a server or a pattern such as '*'",
    load: () => import("./grants.ts"),
  },
};
