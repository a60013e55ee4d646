// One server's entry, as its client means it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { isObject } from "../../base/json.ts";
import { MAX_TIMER_MS } from "../../base/limits.ts";
import { respell } from "../../base/settings.ts";
import type { HttpConfig, ServerConfig, StdioConfig } from "../mcp/server-config.ts";
import type { Dialect } from "./clients/client.ts";
import { stringsAt, valueAt } from "./document.ts";
import { checkEntry, type Entry, SERVER_KEYS } from "./entry-keys.ts";
import type { Rule } from "./rules.ts";
import { ConfigProblem, expand, fromHome, lookUp, type Scope, unset } from "./variables.ts";

/** People add `codemode serve` to the very file that it reads. */
export const startsCodemode = (entry: unknown): boolean =>
  /(^|[\s/\\"'])codemode(-engine)?(@\S+|\.(js|cmd|exe))?["']?\s(.*\s)?serve\b/.test(
    [valueAt(entry, "command"), valueAt(entry, "args")]
      .flat()
      .filter((word) => typeof word === "string")
      .join(" "),
  );

function readEnvFile(path: string): NodeJS.Dict<string> {
  try {
    return parseEnv(new TextDecoder().decode(readFileSync(path)));
  } catch {
    throw new ConfigProblem(["envFile"], "names a file that cannot be read");
  }
}

/** Whether the value at a path was written as a command. What a variable holds never is one. */
type IsCommand = (...path: string[]) => boolean;

const secretOf = (value: string, isCommand: boolean) =>
  value.startsWith("!") && !isCommand ? { literal: value } : value;

const secretsOf = (values: NodeJS.Dict<string>, key: string, isCommand: IsCommand) =>
  Object.fromEntries(Object.entries(values).map(([name, value = ""]) => [name, secretOf(value, isCommand(key, name))]));

function stdioOf(entry: Entry, dialect: Dialect, scope: Scope, isCommand: IsCommand): Omit<StdioConfig, "name"> {
  const [command, ...args] = [entry.command ?? [], entry.args ?? []].flat().map(fromHome);
  if (!command || !entry.command?.length) throw new ConfigProblem([], 'needs a "command" to start, or a "url"');
  const passed = entry.env_vars?.map((each) => (typeof each === "string" ? each : each.name)) ?? [];
  for (const name of passed) lookUp(name, scope);
  const fromFile = entry.envFile ? readEnvFile(resolve(scope.workspace, fromHome(entry.envFile))) : {};
  const given = Object.entries({ ...fromFile, ...entry.environment, ...entry.env });
  // In VS Code, null takes a variable away.
  const removed = given.flatMap(([name, value]) => (value === null ? name : []));
  const hidden = Object.keys(scope.env).filter((name) => dialect.withholds?.(name) && !passed.includes(name));
  const env = Object.fromEntries(given.flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
  return {
    command,
    args,
    env: secretsOf(env, "env", isCommand),
    withheld: [...hidden, ...removed],
    cwd: entry.cwd && resolve(fromHome(entry.cwd)),
  };
}

function oauthOf({ oauth, auth, scopes: outerScopes }: Entry, isCommand: IsCommand): HttpConfig["oauth"] {
  const given = oauth ?? (auth === "oauth" ? undefined : auth);
  if (!given && !outerScopes) return undefined;
  const { enabled, scopes = outerScopes, redirectUri, clientSecret, ...rest } = given ?? {};
  return (
    enabled !== false && {
      scope: scopes && [scopes].flat().join(" "),
      callbackUrl: redirectUri,
      clientSecret: clientSecret && secretOf(clientSecret, isCommand("oauth", "clientSecret")),
      ...rest,
    }
  );
}

function httpOf(entry: Entry, url: string, scope: Scope, isCommand: IsCommand): Omit<HttpConfig, "name"> {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    throw new ConfigProblem(["url"], "must be an http or https address");
  const headers = { ...entry.http_headers, ...entry.headers };
  for (const [header, name] of Object.entries(entry.env_http_headers ?? {})) {
    const value = lookUp(name, scope);
    if (value) headers[header] = value;
  }
  const token = entry.bearer_token_env_var;
  if (token) headers.Authorization = `Bearer ${lookUp(token, scope) || unset(token, ["bearer_token_env_var"])}`;
  return {
    url,
    transport: entry.type === "sse" && !entry.httpUrl ? "sse" : undefined,
    headers: secretsOf(headers, "headers", isCommand),
    oauth: oauthOf(entry, isCommand),
  };
}

/** For a client whose calls may take far longer than a server needs to start. */
const STARTUP_MS = 60_000;

const timerMs = (ms: number): number => Math.min(MAX_TIMER_MS, Math.ceil(ms));

function timeoutMsOf({ timeout, tool_timeout_sec: seconds }: Entry, dialect: Dialect): number | undefined {
  const given = typeof timeout === "object" ? (timeout.execution ?? timeout.request) : timeout;
  const ms = seconds ? seconds * 1000 : given && given * (dialect.timeoutUnitMs ?? 1000);
  return ms && ms >= (dialect.shortestTimeoutMs ?? 0) ? timerMs(ms) : dialect.usualTimeoutMs;
}

function includedTools({ includeTools, enabledTools, allowedTools, tools }: Entry): string[] | undefined {
  const lists = [includeTools, enabledTools, allowedTools, tools].filter((list) => Array.isArray(list));
  if (lists.length > 1) throw new ConfigProblem([], "has two lists of the tools to offer. Keep one, as includeTools");
  // Gemini lets a name be followed by its arguments.
  return lists[0]?.map((name) => name.replace(/\(.*/s, ""));
}

function rulesOf(entry: Entry): Rule[] {
  const verdicts = { prompt: "ask", approve: "allow", auto: undefined, writes: undefined } as const;
  const byTool = Array.isArray(entry.tools) ? [] : Object.entries(entry.tools ?? {});
  const usual = entry.trust ? "approve" : entry.default_tools_approval_mode;
  const modes = [["*", usual] as const, ...byTool.map(([tool, { approval_mode }]) => [tool, approval_mode] as const)];
  const denied = [
    ...[entry.excludeTools, entry.disabledTools, entry.blockedTools].flatMap((list) => list ?? []),
    ...byTool.flatMap(([tool, { enabled }]) => (enabled === false ? tool : [])),
  ];
  return [
    ...denied.map((tools): Rule => ({ verdict: "deny", tools })),
    ...modes.flatMap(([tools, mode]): Rule[] => {
      // A tool that is taken out of a blanket approval is asked about.
      const verdict = mode && (verdicts[mode] ?? (usual === "approve" ? "ask" : undefined));
      return verdict ? [{ verdict, tools }] : [];
    }),
  ];
}

/** A config with the entry's own rules, or why the entry is passed over. Throws a `ConfigProblem`. */
export function readServerEntry(
  name: string,
  given: unknown,
  dialect: Dialect,
  outerScope: Scope,
): { server: ServerConfig; rules: Rule[] } | { skipped: string } {
  const raw = respell(given, SERVER_KEYS);
  if (isObject(raw) && (raw.enabled === false || raw.disabled === true)) return { skipped: "disabled" };
  if (startsCodemode(raw)) return { skipped: "this is codemode itself" };

  const scope = { ...outerScope, secrets: [] };
  const entry = checkEntry(expand(raw, dialect.variables, scope));
  const isCommand: IsCommand = (...path) =>
    !!dialect.runsCommands && stringsAt(raw, ...path).some((text) => text.startsWith("!"));
  const { type, command, description, exposure, toolExposure, protocol, startup_timeout_sec: startupSeconds } = entry;
  const url = entry.httpUrl ?? entry.url ?? entry.serverUrl;
  if (!type && command && url) throw new ConfigProblem([], "has both a command and a url. Keep one");
  const isStdio = type ? type === "stdio" || type === "local" : !url;
  const server = {
    name,
    description,
    exposure,
    toolExposure,
    includeTools: includedTools(entry),
    secrets: scope.secrets,
    timeoutMs: timeoutMsOf(entry, dialect),
    startupTimeoutMs: startupSeconds ? timerMs(startupSeconds * 1000) : dialect.usualTimeoutMs && STARTUP_MS,
    protocol: protocol === "auto" ? undefined : protocol,
    ...(isStdio ? stdioOf(entry, dialect, scope, isCommand) : httpOf(entry, url ?? "", scope, isCommand)),
  };
  return { server, rules: rulesOf(entry) };
}

/** The variables that an entry uses, as far as it can be read. */
export function variablesOf(given: unknown, dialect: Dialect, scope: Scope): string[] {
  const names = new Set<string>();
  try {
    readServerEntry("", given, dialect, { ...scope, names });
  } catch (error) {
    if (!(error instanceof ConfigProblem)) throw error;
  }
  return [...names];
}
