// What a server is, whatever it is named. Grants and kept listings go by this.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { ServerConfig, StdioConfig } from "./server-config.ts";

const PROGRAM = /\.([cm]?[jt]s|py|rb|php|sh|jar|dll|exe)$/i;

/** The files on the command line that hold the server's code, each with when it was last changed. */
export function programFiles({ command, args = [], cwd = "." }: StdioConfig): [path: string, changedAt: number][] {
  const words = [...(/[/\\]/.test(command) ? [command] : []), ...args.filter((word) => PROGRAM.test(word))];
  return words.flatMap((word) => {
    const path = resolve(cwd, word);
    try {
      return [[path, statSync(path).mtimeMs]];
    } catch {
      return [];
    }
  });
}

/** Its address, or its command. `node server.js` is another server in another folder. It may hold secrets. */
export function identityOf(config: ServerConfig): string {
  if ("url" in config) return config.url;
  if (!("command" in config)) return config.name;
  const { command, args = [], cwd = "" } = config;
  return JSON.stringify([command, args, cwd, programFiles(config).map(([path]) => path)]);
}
