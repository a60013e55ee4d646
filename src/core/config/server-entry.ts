// One entry of `mcpServers`, as any of the clients writes it.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import * as z from "zod/mini";
import { isObject } from "../../base/json.ts";
import { MAX_TIMER_MS } from "../../base/limits.ts";
import { oneOf, respell } from "../../base/settings.ts";
import type { ServerConfig } from "../mcp/server-config.ts";
import { ConfigProblem, expand, type Scope } from "./variables.ts";

const text = z.optional(z.string("must be a string"));
const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()], "must be a string"), z.transform(String));
const values = z.optional(z.record(z.string(), scalar, "must be an object of names and values"));
const flag = z.optional(z.boolean("must be true or false"));
const exposure = z.pipe(
  oneOf(["codemode", "deferred", "direct", "hidden", "codemode-deferred"]),
  z.transform((word) => (word === "codemode-deferred" ? "codemode" : word)),
);
const seconds = "must be a number of seconds above 0";

const fields = {
  type: z.optional(oneOf(["stdio", "http", "streamable-http", "streamablehttp", "sse"])),
  command: text,
  args: z.optional(z.array(scalar, "must be a list of strings")),
  env: values,
  envFile: text,
  cwd: text,
  url: text,
  headers: values,
  description: text,
  timeout: z.optional(z.number(seconds).check(z.gt(0, seconds))),
  protocol: z.optional(oneOf(["auto", "2026-07-28"])),
  exposure: z.optional(exposure),
  toolExposure: z.optional(z.record(z.string(), exposure, "must be an object of tool names and exposures")),
  enabled: flag,
  disabled: flag,
};
export const SERVER_KEYS = Object.keys(fields);
const entrySchema = z.object(fields, "must be an object with a command or a url");

const fromHome = (path: string): string => path.replace(/^~(?=[/\\]|$)/, homedir);

/** People add `codemode serve` to the very file that it reads. */
const startsCodemode = (words: unknown[]): boolean =>
  /(^|[\s/\\"'])codemode(-engine)?(@\S+|\.(js|cmd|exe))?["']?\s(.*\s)?serve\b/.test(
    words.filter((word) => typeof word === "string").join(" "),
  );

function readEnvFile(path: string): NodeJS.Dict<string> {
  try {
    return parseEnv(new TextDecoder().decode(readFileSync(path)));
  } catch {
    throw new ConfigProblem(["envFile"], "names a file that cannot be read");
  }
}

/** A config, or why the entry is passed over. Throws a `ConfigProblem`. */
export function readServerEntry(name: string, given: unknown, scope: Scope): ServerConfig | { skipped: string } {
  const raw = respell(given, SERVER_KEYS);
  if (isObject(raw) && (raw.enabled === false || raw.disabled === true)) return { skipped: "disabled" };
  if (isObject(raw) && startsCodemode([raw.command, raw.args].flat())) return { skipped: "this is codemode itself" };

  const secrets: string[] = [];
  const { data, error } = entrySchema.safeParse(expand(raw, { ...scope, used: secrets }));
  if (error) throw new ConfigProblem((error.issues[0]?.path ?? []) as string[], String(error.issues[0]?.message));
  const { type, command, url, description, exposure, toolExposure, timeout, protocol } = data;
  const common = {
    name,
    description,
    exposure,
    toolExposure,
    secrets,
    timeoutMs: timeout && Math.min(MAX_TIMER_MS, Math.ceil(timeout * 1000)),
    protocol: protocol === "auto" ? undefined : protocol,
  };
  if (type === "sse")
    throw new ConfigProblem(
      ["type"],
      'is the old SSE transport. Use the server\'s Streamable HTTP address, often /mcp, with "http"',
    );
  if (!type && command && url) throw new ConfigProblem([], "has both a command and a url. Keep one");
  if (type === "stdio" || (!type && !url)) {
    if (!command) throw new ConfigProblem([], 'needs a "command" to start, or a "url"');
    const env = {
      ...(data.envFile ? readEnvFile(resolve(scope.workspace, fromHome(data.envFile))) : {}),
      ...data.env,
    } as Record<string, string>;
    return {
      ...common,
      command: fromHome(command),
      args: data.args?.map(fromHome),
      env,
      cwd: data.cwd && resolve(fromHome(data.cwd)),
    };
  }
  if (!url || !/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    throw new ConfigProblem(["url"], "must be an http or https address");
  return { ...common, url, headers: data.headers };
}
