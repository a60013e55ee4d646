// What every command starts with: the config, its servers, and a way to be told to stop.
import { inert } from "../base/terminal.ts";
import { type Config, loadConfig } from "../core/config/config.ts";
import type { CreateHostOptions } from "../core/create-host.ts";
import { McpServers } from "../core/mcp/servers.ts";
import type { Invocation } from "./usage.ts";

export interface CommandContext {
  config: Config;
  servers: McpServers;
  /** What `createHost` needs of the config and the command line. */
  hostOptions: CreateHostOptions;
  /** Aborts on Ctrl+C or a request to end. */
  signal: AbortSignal;
}

export const say = (message: string): void => console.error(`codemode: ${inert(message)}`);

/** Runs a command between starting the servers and stopping them. */
export async function withServers(
  { options }: Invocation,
  warn: (message: string) => void,
  command: (context: CommandContext) => Promise<number>,
): Promise<number> {
  const config = loadConfig(options.config);
  for (const warning of config.warnings) say(warning);
  const stopping = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // A second signal does not wait. The servers are still ended, on exit.
    process.on(name, () => (stopping.signal.aborted ? process.exit(1) : stopping.abort()));
  }
  const servers = new McpServers(config.servers, warn);
  const hostOptions = {
    servers,
    settings: { codemode: config.codemode },
    allow: [...config.allow, ...(options.allow ?? [])],
    configName: config.path,
  };
  try {
    return await command({ config, servers, hostOptions, signal: stopping.signal });
  } finally {
    await servers.close();
  }
}

export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
