// What every command starts with: the config, its servers, and a way to be told to stop.
import { resolve } from "node:path";
import { inert, shellWord } from "../base/terminal.ts";
import { type Config, loadConfig } from "../core/config/config.ts";
import { type ConfigWatch, watchConfig } from "../core/config/watch.ts";
import type { CreateHostOptions } from "../core/create-host.ts";
import { loginCommand, McpServers } from "../core/mcp/servers.ts";
import type { Invocation } from "./commands.ts";

export interface CommandContext {
  config: Config;
  servers: McpServers;
  /** What `createHost` needs of the config and the command line. */
  hostOptions: CreateHostOptions;
  /** Aborts on Ctrl+C or a request to end. */
  signal: AbortSignal;
  /** Calls back with each saved config that can be used, until the command ends. The servers are the caller's to change. */
  onConfigChange(listener: (next: Pick<CommandContext, "config" | "hostOptions">) => void): ConfigWatch;
}

export const say = (message: string): void => console.error(`codemode: ${inert(message)}`);

export const configOptions = (files: string[]): string =>
  files.map((file) => `--config ${shellWord(resolve(file))}`).join(" ");

export const loginLine = (server: string, files: string[] = []): string =>
  `${loginCommand(server)} ${configOptions(files)}`.trim();

/** Runs a command between starting the servers and stopping them. */
export async function withServers(
  { options }: Invocation,
  warn: (message: string) => void,
  command: (context: CommandContext) => Promise<number>,
  { canAsk = true } = {},
): Promise<number> {
  const load = () => {
    const config = loadConfig(options.config);
    for (const warning of config.warnings) say(warning);
    return config;
  };
  const config = load();
  const stopping = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // A second signal does not wait. The servers are still ended, on exit.
    process.on(name, () => (stopping.signal.aborted ? process.exit(1) : stopping.abort()));
  }
  const servers = new McpServers(config.servers, warn, {
    canAsk,
    loginHint: (name) => loginLine(name, options.config),
  });
  const optionsOf = ({ codemode, allow, path }: Config): CreateHostOptions => ({
    servers,
    settings: { codemode },
    allow: [...allow, ...(options.allow ?? [])],
    configName: path,
    onWarning: warn,
  });
  const watches: ConfigWatch[] = [];
  const onConfigChange: CommandContext["onConfigChange"] = (listener) => {
    const onChange = (next: Config) => listener({ config: next, hostOptions: optionsOf(next) });
    const watch = watchConfig(config, load, { onChange, onProblem: say });
    watches.push(watch);
    return watch;
  };
  try {
    return await command({ config, servers, hostOptions: optionsOf(config), signal: stopping.signal, onConfigChange });
  } finally {
    for (const watch of watches) watch.stop();
    await servers.close();
  }
}

export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
