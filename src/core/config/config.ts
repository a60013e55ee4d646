// The standalone host's config, put together from its files.
import { existsSync, globSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { isObject } from "../../base/json.ts";
import { safeName } from "../mcp/names.ts";
import type { ServerConfig } from "../mcp/server-config.ts";
import { appFolder, configFolder } from "./clients/client.ts";
import { type ConfigFile, readConfigFile } from "./config-file.ts";
import { ConfigDocument } from "./document.ts";
import { readTextFile } from "./text-file.ts";
import type { Env } from "./variables.ts";

/** Lists the config files of the codemode processes above this one. Servers inherit it, so no wrapper can hide a loop. */
const ANCESTORS = "CODEMODE_PARENT_CONFIGS";

export interface Config {
  /** The first file, or where the default one would be. */
  path: string;
  /** Every file that has a say in it. */
  paths: string[];
  servers: ServerConfig[];
  /** Entries that are not started on purpose. */
  skipped: { name: string; reason: string }[];
  codemode: unknown;
  allow: string[];
  warnings: string[];
}

export const defaultConfigPath = (env: Env = process.env): string =>
  join(process.platform === "win32" && !env.XDG_CONFIG_HOME ? appFolder(env) : configFolder(env), "codemode.json");

/** Where `setup` puts the servers that it moves, in a file for each client. */
export const movedFolder = (): string => join(dirname(defaultConfigPath()), "codemode");

export const movedFiles = (): string[] =>
  globSync("*.{json,toml}", { cwd: movedFolder() })
    .map((file) => join(movedFolder(), file))
    .sort();

const overlay = (under: unknown, over: unknown): unknown =>
  isObject(under) && isObject(over)
    ? Object.fromEntries(Object.keys({ ...under, ...over }).map((key) => [key, overlay(under[key], over[key])]))
    : (over ?? under);

/** Of two servers with one name, or two values for one setting, the later holds. */
function merge(files: ConfigFile[]): Config {
  const paths = [...new Set(files.flatMap((file) => file.paths))];
  const config: Config = {
    path: paths[0] ?? "",
    paths,
    servers: [],
    skipped: [],
    codemode: files.map(({ codemode }) => codemode).reduce(overlay),
    allow: files.flatMap(({ allow }) => allow),
    warnings: files.flatMap(({ warnings }) => warnings),
  };
  for (const [name, item] of new Map(files.flatMap(({ items }) => items.map((item) => [item.name, item] as const)))) {
    const twin = config.servers.find((server) => safeName(server.name) === safeName(name));
    if ("skipped" in item) config.skipped.push({ name, reason: item.skipped });
    else if (twin)
      config.warnings.push(`${name} is ignored, as its tools would have the names of ${twin.name}'s. Rename it.`);
    else {
      config.servers.push(item.server);
      config.allow.push(...item.allow);
    }
  }
  return config;
}

/** Throws a `UsageError` that names the file, the place and the fix. */
export const parseConfig = (text: string, path: string, env: Env = process.env): Config =>
  merge([readConfigFile(new ConfigDocument(path, text), env)]);

/** Reads the named files, or else the user's own if there is one. A project's file starts programs, so it must be named. */
export function loadConfig(named: string | string[] = []): Config {
  const paths = [named].flat();
  if (paths.length === 0) {
    const path = defaultConfigPath();
    return existsSync(path) ? loadConfig(path) : parseConfig("", path);
  }
  const ancestors = process.env[ANCESTORS]?.split("\n") ?? [];
  const realPaths = paths.map((path) => (existsSync(path) ? realpathSync(path) : path));
  const config = merge(
    paths.map((path, index) => {
      const file = readConfigFile(new ConfigDocument(path, readTextFile(path)), process.env);
      // Started by a server's entry in this very file. Being codemode, it is then passed over by the one that started it.
      return ancestors.includes(realPaths[index] ?? path) ? { ...file, items: [] } : file;
    }),
  );
  for (const server of config.servers)
    if ("command" in server) server.inherited = { [ANCESTORS]: [...ancestors, ...realPaths].join("\n") };
  return config;
}
