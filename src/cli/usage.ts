import { parseArgs } from "node:util";
import { messageOf } from "../base/text.ts";
import { UsageError } from "../core/config/text-file.ts";

export const HELP = `Usage: codemode <command> [options]

Commands:
  run FILE|-         Run a script and print its output
  serve              Be an MCP server with one tool, codemode, in front of the configured servers
  tools [QUERY]      List the servers and their state, or the declarations that match

Options:
  --config FILE      The config to read (default: codemode.json in your config folder)
  --allow PATTERN    Let matching tools run unasked, such as 'mcp__github__get_*' (repeatable)
  --json             run: print the whole result as JSON
  --session FILE     run: keep the store in this file between runs
  --fork ENTRY       run: branch the session from this entry
  --http PORT        serve: listen on 127.0.0.1 rather than on stdio, with CODEMODE_TOKEN as the bearer token
  -h, --help         Show this help
  -v, --version      Show the version

Exit codes: 0 success, 1 the script failed, 2 a mistake in the command or the config.`;

const OPTIONS = {
  config: { type: "string" },
  allow: { type: "string", multiple: true },
  json: { type: "boolean" },
  session: { type: "string" },
  fork: { type: "string" },
  http: { type: "string" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

const COMMANDS = {
  run: {
    options: ["config", "allow", "json", "session", "fork"],
    operands: [1, 1],
    usage: "run takes one script: a file, or - for standard input",
  },
  serve: { options: ["config", "allow", "http"], operands: [0, 0], usage: "serve takes only options" },
  tools: { options: ["config", "allow"], operands: [0, Infinity], usage: "" },
} as const;

export type Invocation = ReturnType<typeof parseInvocation>;

const misuse = (problem: string): UsageError => new UsageError(`${problem}. See codemode --help.`);

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw misuse(messageOf(error).split(/\.\s/)[0] ?? "");
  }
}

export function parseInvocation(args: string[]) {
  const { values: options, positionals } = parse(args);
  const [name, ...operands] = positionals;
  if (options.help || options.version)
    return { command: options.help ? ("help" as const) : ("version" as const), operands, options };
  if (name === undefined) throw new UsageError(`A command is missing.\n\n${HELP}`);
  if (!Object.hasOwn(COMMANDS, name)) throw misuse(`There is no command ${name}`);
  const command = name as keyof typeof COMMANDS;
  const {
    options: known,
    operands: [fewest, most],
    usage,
  } = COMMANDS[command];
  const stray = Object.keys(options).find((option) => !(known as readonly string[]).includes(option));
  if (stray) throw misuse(`${command} has no option --${stray}`);
  if (operands.length < fewest || operands.length > most) throw misuse(usage);
  if (options.fork !== undefined && options.session === undefined) throw misuse("--fork needs --session");
  if (options.http !== undefined && !(/^\d+$/.test(options.http) && Number(options.http) < 65_536))
    throw misuse("--http takes a port number");
  return { command, operands, options };
}
