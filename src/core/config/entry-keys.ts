// Every key that a client writes in a server's entry: those that are read, those that change nothing here, and
// those that are refused because passing over them would widen access.
import * as z from "zod/mini";
import { isObject } from "../../base/json.ts";
import { oneOf, respell } from "../../base/settings.ts";
import { closest } from "../../catalog/names.ts";
import { ConfigProblem } from "./variables.ts";

const text = z.optional(z.string("must be a string"));
const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()], "must be a string"), z.transform(String));
const strings = z.array(scalar, "must be a list of strings");
const names = z.optional(z.array(z.string("must be a string"), "must be a list of names"));
const values = z.optional(z.record(z.string(), scalar, "must be an object of names and values"));
const flag = z.optional(z.boolean("must be true or false"));
// A variable gives a number as text.
const amount = z.pipe(
  z.transform((given) => (typeof given === "string" ? Number(given) : given)),
  z.number("must be a number above 0").check(z.gt(0, "must be a number above 0")),
);
const exposure = z.pipe(
  oneOf(["codemode", "deferred", "direct", "hidden", "codemode-deferred"]),
  z.transform((word) => (word === "codemode-deferred" ? "codemode" : word)),
);
const approval = z.optional(oneOf(["auto", "prompt", "writes", "approve"]));

const oauthFields = {
  enabled: flag,
  clientId: text,
  clientSecret: text,
  clientName: text,
  scope: text,
  scopes: z.optional(z.union([z.string(), strings], "must be a list of strings")),
  callbackPort: z.optional(z.int("must be a port number")),
  callbackUrl: text,
  redirectUri: text,
  authServerMetadataUrl: text,
};
const oauth = z.pipe(
  z.transform((given) => (typeof given === "boolean" ? { enabled: given } : respell(given, Object.keys(oauthFields)))),
  z.object(oauthFields, "must be an object, or false"),
);

const fields = {
  type: z.optional(oneOf(["stdio", "http", "streamable-http", "streamablehttp", "sse", "local", "remote"])),
  command: z.optional(z.union([z.string(), strings], "must be a string")),
  args: z.optional(strings),
  env: z.optional(z.record(z.string(), z.nullable(scalar), "must be an object of names and values")),
  envFile: text,
  cwd: text,
  url: text,
  headers: values,
  oauth: z.optional(oauth),
  description: text,
  timeout: z.optional(
    z.union(
      [amount, z.object({ request: z.optional(amount), execution: z.optional(amount) })],
      "must be a number above 0",
    ),
  ),
  protocol: z.optional(oneOf(["auto", "2026-07-28"])),
  exposure: z.optional(exposure),
  toolExposure: z.optional(z.record(z.string(), exposure, "must be an object of tool names and exposures")),
  includeTools: names,
  excludeTools: names,
  enabled: flag,
  disabled: flag,

  // Other clients' words for the same things.
  httpUrl: text,
  serverUrl: text,
  environment: values,
  http_headers: values,
  env_http_headers: values,
  bearer_token_env_var: text,
  env_vars: z.optional(
    z.array(
      z.union([z.string(), z.object({ name: z.string(), source: z.optional(z.literal("local")) })], "must be a name"),
      "must be a list of names",
    ),
  ),
  auth: z.optional(z.union([z.literal("oauth"), oauth], "is a way to sign in that only its client has")),
  scopes: names,
  startup_timeout_sec: z.optional(amount),
  tool_timeout_sec: z.optional(amount),
  enabledTools: names,
  allowedTools: names,
  disabledTools: names,
  blockedTools: names,
  tools: z.optional(
    z.union(
      [z.array(z.string()), z.record(z.string(), z.object({ approval_mode: approval, enabled: flag }))],
      "must be a list of names, or an approval_mode for each",
    ),
  ),
  default_tools_approval_mode: approval,
  trust: flag,
};
const entrySchema = z.object(fields, "must be an object with a command or a url");
export type Entry = z.infer<typeof entrySchema>;

/** Keys that only tell the client when to load a tool, or to ask less. */
const IDLE = [
  "alwaysAllow",
  "autoApprove",
  "alwaysLoad",
  "supports_parallel_tool_calls",
  "tool_input_schema_max_bytes",
];

const REFUSED: Record<string, string> = {
  sandboxEnabled: "asks for a sandbox that only its client has",
  environment_id: "runs the server somewhere that only its client reaches",
  experimental_environment: "runs the server somewhere that only its client reaches",
  headersHelper: 'is not run. Give each header as "!command"',
  http_headers_helper: 'is not run. Give each header as "!command"',
  authProviderType: "is a way to sign in that only its client has",
};
const PLAIN_VALUES: unknown[] = [false, "local", "dynamic_discovery"];

export const SERVER_KEYS = [...Object.keys(fields), ...IDLE, ...Object.keys(REFUSED)];

const RESTRICTING =
  /allow|deny|denied|block|exclu|inclu|disabl|enabl|filter|permi|restrict|sandbox|only|(white|black)_?list|tool|approv|confirm|expos|hid(e|den)|forbid/i;

/** The known key that an unknown one may be a slip for. */
export const meantKey = (key: string, known: string[]): string | undefined =>
  known.includes(key) ? undefined : closest(key, known, (each) => [each])[0];

/** Whether an unknown key would take something away if it were understood. Keys such as `_comment` are notes. */
export const mayRestrict = (key: string, value: unknown, known: string[]): boolean =>
  !known.includes(key) &&
  /^[a-z]/i.test(key) &&
  value !== null &&
  RESTRICTING.test(`${key} ${meantKey(key, known) ?? ""}`);

/** Throws a `ConfigProblem`. */
export function checkEntry(given: unknown): Entry {
  const pairs = Object.entries(isObject(given) ? given : {}).filter(([, value]) => value !== null);
  for (const [key, value] of pairs) {
    if (Object.hasOwn(REFUSED, key) && !PLAIN_VALUES.includes(value)) throw new ConfigProblem([key], `${REFUSED[key]}`);
    if (mayRestrict(key, value, SERVER_KEYS))
      throw new ConfigProblem(
        [key],
        `may restrict access, and is not understood. Use ${meantKey(key, SERVER_KEYS) ?? "includeTools or excludeTools"}, or remove it`,
      );
  }
  const { data, error } = entrySchema.safeParse(isObject(given) ? Object.fromEntries(pairs) : given);
  if (error) throw new ConfigProblem((error.issues[0]?.path ?? []) as string[], String(error.issues[0]?.message));
  return data;
}
