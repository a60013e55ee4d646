export type McpExposure = "codemode" | "deferred" | "direct" | "hidden";

/** A string that starts with `!` is a command whose output is the value. A literal is never run. */
export type ConfigValue = string | { literal: string };

interface CommonConfig {
  name: string;
  description?: string;
  /** How long a request may go without an answer or progress. 60,000 by default. */
  timeoutMs?: number;
  /** How long it may take to start and to list its tools. `timeoutMs` by default. */
  startupTimeoutMs?: number;
  exposure?: McpExposure;
  /** By the server's own tool names, or by patterns with `*`. */
  toolExposure?: Record<string, McpExposure>;
  /** When given, only these tools exist. By the server's own tool names, or by patterns with `*`. */
  includeTools?: string[];
  /** These tools do not exist, whatever `includeTools` and `toolExposure` say. */
  excludeTools?: string[];
  /** These tools need a grant, whatever they say of themselves. */
  askTools?: string[];
  /** Pins the stateless protocol revision. By default it is used only if the server refuses the earlier one. */
  protocol?: "2026-07-28";
  /** Further values to mask, beside those of `env` and `headers`. */
  secrets?: string[];
}

export interface StdioConfig extends CommonConfig {
  command: string;
  args?: string[];
  env?: Record<string, ConfigValue>;
  /** Variables of ours that it does not inherit. */
  withheld?: string[];
  /** Further variables, which are no secrets. */
  inherited?: Record<string, string>;
  cwd?: string;
}

/** For a server that does not register clients by itself, or does not say where to sign in. */
export interface OAuthConfig {
  clientId?: string;
  clientSecret?: ConfigValue;
  clientName?: string;
  /** Separated by spaces. */
  scope?: string;
  callbackPort?: number;
  /** An http address on localhost, 127.0.0.1 or [::1]. */
  callbackUrl?: string;
  authServerMetadataUrl?: string;
}

export interface HttpConfig extends CommonConfig {
  url: string;
  /** By default Streamable HTTP, and SSE if the server turns that away. */
  transport?: "sse";
  headers?: Record<string, ConfigValue>;
  /** On by default, unless `headers` has an Authorization. */
  oauth?: OAuthConfig | false;
}

/** A server that is not started, and why. */
export interface UnusableConfig extends CommonConfig {
  problem: string;
}

export type ServerConfig = StdioConfig | HttpConfig | UnusableConfig;

export const DEFAULT_TIMEOUT_MS = 60_000;

export const usesOAuth = ({ url, oauth, headers = {} }: HttpConfig): boolean =>
  oauth !== false &&
  !URL.parse(url)?.username &&
  !Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
