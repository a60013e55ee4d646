// The one way out to the network: through the user's proxy, and with no clock of its own.

import { createRequire } from "node:module";
import type { FetchLike } from "@modelcontextprotocol/client";
import type { RequestInit } from "undici";

// It is CommonJS, which does not run from inside an ES bundle.
const { Agent, EnvHttpProxyAgent, fetch } = createRequire(import.meta.url)("undici") as typeof import("undici");

// Left alone, these give up on any answer that takes 300 s.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };
const [direct, proxied] = [new Agent(PATIENT), new EnvHttpProxyAgent(PATIENT)];

/** To a proxy, these name the proxy's own machine. */
const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

export const fetchOut: FetchLike = async (url, init) => {
  const dispatcher = LOOPBACK.test(new URL(url).hostname) ? direct : proxied;
  const { body, status, statusText, headers } = await fetch(url, { ...(init as RequestInit), dispatcher });
  // The SDK tells a response by the global class.
  return new Response(body as ReadableStream | null, { status, statusText, headers: [...headers] });
};
