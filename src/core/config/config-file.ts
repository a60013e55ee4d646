// One config file: ours, a client's, or the one that `setup` moved a client's servers into. A mistake in one server
// leaves the others working; any other stops the command.
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { isObject, type JsonObject } from "../../base/json.ts";
import { readSettings, respell } from "../../base/settings.ts";
import { spelling } from "../../base/text.ts";
import type { ServerConfig } from "../mcp/server-config.ts";
import type { Client, Dialect } from "./clients/client.ts";
import { codex } from "./clients/codex.ts";
import { gemini } from "./clients/gemini.ts";
import { CLIENTS } from "./clients/index.ts";
import { opencode } from "./clients/opencode.ts";
import { type ConfigDocument, objectAt, type Path, valueAt } from "./document.ts";
import { mayRestrict, meantKey, SERVER_KEYS } from "./entry-keys.ts";
import { applyRules, type Rule, rulesAround, turnsOff } from "./rules.ts";
import { readServerEntry } from "./server-entry.ts";
import { UsageError } from "./text-file.ts";
import { braces, bracesAndBareValues, ConfigProblem, type Env, expand, type Scope, WORKSPACE } from "./variables.ts";
import { projectOf } from "./workspace.ts";

const KEYS = ["mcpServers", "servers", "codemode", "allow", "client"];
const OURS: Dialect = { variables: bracesAndBareValues, runsCommands: true };
/** Keys that people will try at the top of a file, where no client has them. */
const MISPLACED = /^(deny|denied|block|blocked|ask|exclude|(denied|blocked|disabled|disallowed|include|enabled)tools)$/;
/** No tool needs more than an hour, so a longer timeout was likely meant as milliseconds. */
const DOUBTFUL_SECONDS = 3600;

export type ServerItem = { name: string; skipped: string } | { name: string; server: ServerConfig; allow: string[] };

export interface ConfigFile {
  /** The file, and the client's files whose rules apply to it. */
  paths: string[];
  /** A later one takes the place of an earlier one of that name. */
  items: ServerItem[];
  codemode: unknown;
  allow: string[];
  warnings: string[];
}

/** In a file that is no client's by its name, an entry may still have a shape that only one client writes. */
function dialectOfShape(list: Path, entry: unknown): Dialect {
  if (list[0] === "mcp_servers") return codex.dialect;
  if (list[0] === "mcp" && Array.isArray(valueAt(entry, "command"))) return opencode.dialect;
  if (valueAt(entry, "type") === "remote" || valueAt(entry, "environment")) return opencode.dialect;
  return ["httpUrl", "trust"].some((key) => valueAt(entry, key) !== undefined) ? gemini.dialect : OURS;
}

function workspaceOf(file: string, env: Env): string {
  const folder = dirname(resolve(file));
  if (/^\.(vscode|cursor)$/.test(basename(folder)) && dirname(folder) !== homedir()) return dirname(folder);
  const told = env[WORKSPACE];
  return told && isAbsolute(told) ? told : process.cwd();
}

/** Every client's places are looked at, so that a copy under another name reads as the file itself does. */
function* entriesOf(document: ConfigDocument, root: JsonObject, workspace: string): Generator<[Path, string, unknown]> {
  const lists = [...CLIENTS.values()].flatMap((client) => client.lists(root));
  const project = lists.some(({ project }) => project) && projectOf(workspace);
  const here = lists.filter((list) => !list.project || list.project === project).map(({ path }) => path);
  for (const path of new Map(here.map((path) => [path.join(), path])).values()) {
    const entries = valueAt(root, ...path) ?? {};
    if (!isObject(entries)) throw new UsageError(document.say(path, "must be an object with an entry for each server"));
    // Gemini has settings under the key that opencode has servers under.
    for (const [name, entry] of Object.entries(entries))
      if (path.join() !== "mcp" || isObject(entry)) yield [path, name, entry];
  }
}

function slips(document: ConfigDocument, path: Path, value: unknown, known: string[]): string[] {
  return Object.entries(objectAt(respell(value, known))).flatMap(([key, item]) => {
    const meant = meantKey(key, known);
    const isRefused = path.length > 0 && mayRestrict(key, item, known);
    return meant && !isRefused ? document.say([...path, key], `is ignored. Did you mean ${meant}?`).slice(0, -1) : [];
  });
}

function ownSettings(document: ConfigDocument, root: JsonObject, scope: Scope) {
  const misplaced = Object.keys(root).find((key) => MISPLACED.test(spelling(key)));
  if (misplaced)
    throw new UsageError(document.say([misplaced], "is not understood. Give a server includeTools or excludeTools"));
  try {
    const { allow, codemode } = objectAt(expand({ allow: root.allow ?? [], codemode: root.codemode }, braces, scope));
    if (!Array.isArray(allow) || allow.some((pattern) => typeof pattern !== "string"))
      throw new ConfigProblem(["allow"], 'must be a list of patterns, such as ["mcp__github__get_*"]');
    const { problems } = readSettings(codemode);
    const warnings = problems.map(({ path, rule }) => document.say(path, `${rule}. The default is used`));
    return { allow: allow as string[], codemode, warnings };
  } catch (error) {
    throw error instanceof ConfigProblem ? new UsageError(document.say(error.path, error.message)) : error;
  }
}

/** The client whose servers were moved into this file. */
function declaredClient(document: ConfigDocument, { client }: JsonObject): Client | undefined {
  if (typeof client !== "string") return undefined;
  const known = CLIENTS.get(client.toLowerCase());
  if (!known) throw new UsageError(document.say(["client"], `must be one of ${[...CLIENTS.keys()].join(", ")}`));
  return known;
}

/** Throws a `UsageError` that names the file, the place and the fix. */
export function readConfigFile(document: ConfigDocument, env: Env): ConfigFile {
  const { file } = document;
  const root = valueAt(document.root, "mcp_servers") ? document.root : respell(document.root, KEYS);
  if (!isObject(root)) throw new UsageError(document.say([], 'must hold an object, such as { "mcpServers": {} }'));
  const declared = declaredClient(document, root);
  const client =
    declared ?? [...CLIENTS.values()].find(({ fileNames }) => fileNames.test(resolve(file).replaceAll("\\", "/")));
  const workspace = workspaceOf(file, env);
  const scope = { env, workspace, folder: dirname(declared?.userFiles(env)[0] ?? file) };
  const around = declared && rulesAround(declared, env, workspace);
  const { warnings, ...settings } = ownSettings(document, root, scope);
  warnings.push(...(around?.problems ?? []));
  if (!client || declared) warnings.unshift(...slips(document, [], root, KEYS));

  const rulesFor = (name: string): (Rule & { file?: string })[] => [
    ...(client ? [client] : [...CLIENTS.values()])
      .flatMap((each) => each.rules?.(document, name, workspace) ?? [])
      .filter(({ verdict }) => verdict !== "replace"),
    ...(around?.rulesFor(name) ?? []),
  ];

  function itemOf(list: Path, name: string, given: unknown): ServerItem {
    const path = [...list, name];
    const dialect = client?.dialect ?? dialectOfShape(list, given);
    if (dialect === OURS) warnings.push(...slips(document, path, given, SERVER_KEYS));
    const timeout = valueAt(given, "timeout");
    if (!dialect.timeoutUnitMs && typeof timeout === "number" && timeout > DOUBTFUL_SECONDS)
      warnings.push(
        document.say([...path, "timeout"], 'is read as seconds. For milliseconds, name the file\'s "client"'),
      );
    const rules = rulesFor(name);
    const off = rules.find(turnsOff);
    if (off) return { name, skipped: `${off.verdict === "deny" ? "turned off" : "replaced"} by ${off.file ?? file}` };
    try {
      const entry = readServerEntry(name, given, dialect, scope);
      if ("skipped" in entry) return { name, ...entry };
      const { server, allow } = applyRules(entry.server, [...entry.rules, ...rules]);
      // In a file of ours, only `allow` grants.
      return { name, server, allow: client ? allow : [] };
    } catch (error) {
      if (!(error instanceof ConfigProblem)) throw error;
      return { name, server: { name, problem: document.say([...path, ...error.path], error.message) }, allow: [] };
    }
  }

  const items = Array.from(entriesOf(document, root, workspace), (entry) => itemOf(...entry));
  return { paths: [file, ...(around?.paths ?? [])], items, ...settings, warnings };
}
