// The standalone host's config file. A mistake in one server leaves the others working; any other stops the command.
// No message quotes a value, since the file holds secrets.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { isObject } from "../../base/json.ts";
import { readSettings, respell } from "../../base/settings.ts";
import { closest } from "../../catalog/names.ts";
import type { ServerConfig } from "../mcp/server-config.ts";
import { readServerEntry, SERVER_KEYS } from "./server-entry.ts";
import { readTextFile, UsageError } from "./text-file.ts";
import { ConfigProblem, expand, type Scope } from "./variables.ts";

const KEYS = ["mcpServers", "servers", "codemode", "allow"];
/** Lists the config files of the codemode processes above this one. Servers inherit it, so no wrapper can hide a loop. */
const ANCESTORS = "CODEMODE_PARENT_CONFIGS";

export interface Config {
  /** The first file, or where the default one would be. */
  path: string;
  paths: string[];
  servers: ServerConfig[];
  /** Entries that are not started on purpose. */
  skipped: { name: string; reason: string }[];
  codemode: unknown;
  allow: string[];
  warnings: string[];
}

type Path = (string | number)[];

function defaultConfigPath(env = process.env): string {
  const folder = env.XDG_CONFIG_HOME || (process.platform === "win32" && env.APPDATA) || join(homedir(), ".config");
  return join(folder, "codemode.json");
}

class ConfigText {
  readonly root: unknown;
  readonly #path: string;
  readonly #text: string;
  readonly #tree: Node | undefined;

  constructor(path: string, text: string) {
    const errors: ParseError[] = [];
    this.#path = path;
    this.#text = text;
    this.#tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) {
      const what = printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
      throw new UsageError(
        `${this.#place(error.offset)}: ${what}. The file must be JSON, with straight double quotes and doubled backslashes.`,
      );
    }
    this.root = this.#tree ? getNodeValue(this.#tree) : {};
  }

  /** `file:line:column: a.b.c message.` */
  say(path: Path, message: string): string {
    const nodes = path.map((_, index) => this.#tree && findNodeAtLocation(this.#tree, path.slice(0, index + 1)));
    return `${this.#place(nodes.findLast(Boolean)?.offset ?? 0)}: ${path.join(".") || "the file"} ${message}.`;
  }

  /** Other clients have keys of their own, so only one that looks like a slip is worth a word. */
  slips(value: unknown, path: Path, known: string[]): string[] {
    return Object.keys(isObject(value) ? value : {}).flatMap((key) => {
      const [meant] = known.includes(key) ? [] : closest(key, known, (each) => [each]);
      return meant ? this.say([...path, key], `is ignored. Did you mean ${meant}?`).slice(0, -1) : [];
    });
  }

  #place(offset: number): string {
    const lines = this.#text.slice(0, offset).split(/\r\n?|\n/);
    return `${this.#path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  }
}

function addServers(config: Config, file: ConfigText, key: string, entries: unknown, scope: Scope): void {
  if (entries == null) return;
  if (!isObject(entries)) throw new UsageError(file.say([key], "must be an object with an entry for each server"));
  for (const [name, given] of Object.entries(entries)) {
    const twin = config.servers.find((server) => server.name.replace(/\W/g, "_") === name.replace(/\W/g, "_"));
    config.warnings.push(...file.slips(respell(given, SERVER_KEYS), [key, name], SERVER_KEYS));
    try {
      const entry = readServerEntry(name, given, scope);
      if ("skipped" in entry) config.skipped.push({ name, reason: entry.skipped });
      else if (twin)
        config.warnings.push(
          file.say([key, name], `is ignored, as its tools would have the names of ${twin.name}'s. Rename it`),
        );
      else config.servers.push(entry);
    } catch (error) {
      if (!(error instanceof ConfigProblem)) throw error;
      const problem = file.say([key, name, ...error.path], error.message);
      if (twin) config.warnings.push(problem);
      else config.servers.push({ name, problem });
    }
  }
}

/** Throws a `UsageError` that names the file, the place and the fix. */
export function parseConfig(text: string, path: string, env: Scope["env"] = process.env): Config {
  const file = new ConfigText(path, text);
  const root = respell(file.root, KEYS);
  if (!isObject(root)) throw new UsageError(file.say([], 'must hold an object, such as { "mcpServers": {} }'));
  const folder = dirname(resolve(path));
  const isProjectFile = /^\.(vscode|cursor)$/.test(basename(folder)) && dirname(folder) !== homedir();
  const scope = { env, workspace: isProjectFile ? dirname(folder) : process.cwd() };
  const expanded = (key: string) => {
    try {
      return expand(root[key], scope, [key]);
    } catch (error) {
      throw error instanceof ConfigProblem ? new UsageError(file.say(error.path, error.message)) : error;
    }
  };

  const allow = expanded("allow") ?? [];
  if (!Array.isArray(allow) || allow.some((pattern) => typeof pattern !== "string")) {
    throw new UsageError(file.say(["allow"], 'must be a list of patterns, such as ["mcp__github__get_*"]'));
  }
  const codemode = expanded("codemode");
  const problems = readSettings(codemode).problems.map(({ path, rule }) =>
    file.say(path, `${rule}. The default is used`),
  );
  const config: Config = {
    path,
    paths: [path],
    servers: [],
    skipped: [],
    codemode,
    allow,
    warnings: [...file.slips(root, [], KEYS), ...problems],
  };
  for (const key of ["mcpServers", "servers"]) addServers(config, file, key, root[key], scope);
  return config;
}

/** Reads the named file, or else the user's own if there is one. A project's file starts programs, so it must be named. */
function loadFile(named?: string): Config {
  const path = named ?? defaultConfigPath();
  if (named === undefined && !existsSync(path)) return parseConfig("", path);
  const config = parseConfig(readTextFile(path), path);
  const [real, ancestors] = [existsSync(path) ? realpathSync(path) : path, process.env[ANCESTORS]?.split("\n") ?? []];
  // Started by a server's entry in this very file. Being codemode, it is then passed over by the one that started it.
  if (ancestors.includes(real)) return { ...config, servers: [] };
  for (const server of config.servers)
    if ("command" in server) server.inherited = { [ANCESTORS]: [...ancestors, real].join("\n") };
  return config;
}

const overlay = (under: unknown, over: unknown): unknown =>
  isObject(under) && isObject(over)
    ? Object.fromEntries(Object.keys({ ...under, ...over }).map((key) => [key, overlay(under[key], over[key])]))
    : (over ?? under);

/** Of two servers with one name, or two values for one setting, the later file's holds. */
export function loadConfig(named: string | string[] = []): Config {
  const paths = [named].flat();
  return (paths.length ? paths.map((path) => loadFile(path)) : [loadFile()]).reduce((all, next) => {
    const names = new Set([...next.servers, ...next.skipped].map(({ name }) => name));
    return {
      path: all.path,
      paths: [...all.paths, ...next.paths],
      servers: [...all.servers.filter(({ name }) => !names.has(name)), ...next.servers],
      skipped: [...all.skipped.filter(({ name }) => !names.has(name)), ...next.skipped],
      codemode: overlay(all.codemode, next.codemode),
      allow: [...all.allow, ...next.allow],
      warnings: [...all.warnings, ...next.warnings],
    };
  });
}
