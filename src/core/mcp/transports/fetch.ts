// The one way out to the network: through the user's proxy, and with no clock of its own.
import type { FetchLike } from "@modelcontextprotocol/client";
import { EnvHttpProxyAgent, fetch, type RequestInit } from "undici";

// Left alone, these give up on any answer that takes 300 s.
const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });

export const fetchOut: FetchLike = async (url, init) => {
  const { body, status, statusText, headers } = await fetch(url, { ...(init as RequestInit), dispatcher });
  // The SDK tells a response by the global class.
  return new Response(body as ReadableStream | null, { status, statusText, headers: [...headers] });
};
