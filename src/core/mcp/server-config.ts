export type McpExposure = "codemode" | "deferred" | "direct" | "hidden";

interface CommonConfig {
  name: string;
  description?: string;
  /** How long a request may go without an answer or progress. 60,000 by default. */
  timeoutMs?: number;
  exposure?: McpExposure;
  /** By the server's own tool names, or by patterns with `*`. */
  toolExposure?: Record<string, McpExposure>;
  /** Pins the stateless protocol revision. By default it is used only if the server refuses the earlier one. */
  protocol?: "2026-07-28";
  /** Further values to mask, beside those of `env` and `headers`. */
  secrets?: string[];
}

export interface StdioConfig extends CommonConfig {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** Further variables, which are no secrets. */
  inherited?: Record<string, string>;
  cwd?: string;
}

export interface HttpConfig extends CommonConfig {
  url: string;
  headers?: Record<string, string>;
}

/** A server that is not started, and why. */
export interface UnusableConfig extends CommonConfig {
  problem: string;
}

export type ServerConfig = StdioConfig | HttpConfig | UnusableConfig;
