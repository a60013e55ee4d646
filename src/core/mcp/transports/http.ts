// Streamable HTTP and SSE by the SDK's transports, so that a fault fails one request and says what became of it.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  type FetchLike,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Exchange } from "../exchange.ts";
import { httpFault, isPassingStatus, networkFault, ServerFault } from "../faults.ts";
import type { Account } from "../oauth/account.ts";
import { withExactIntegers } from "./exact-body.ts";
import { fetchOut } from "./fetch.ts";
import type { Wire, WireEvents } from "./wire.ts";

/** A stream is reopened for as long as its request waits, and that of notifications for as long as we are connected. */
const REOPENING = {
  initialReconnectionDelay: 500,
  maxReconnectionDelay: 30_000,
  reconnectionDelayGrowFactor: 1.5,
  maxRetries: Infinity,
};
/** Time for a server to end an answered stream itself, which keeps the socket for the next request. */
const LINGER_MS = 1000;

const sending = new AsyncLocalStorage<Exchange>();

export interface HttpTarget {
  url: string;
  headers: Record<string, string>;
  account: Account | undefined;
}

/** Left alone, the SDK waits out the timeout for a stream that has dropped, and never closes one that it gave up on. */
class StreamableTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<Transport["send"]>): Promise<void> {
    const exchange = sending.getStore();
    if (!exchange || !("id" in message && "method" in message)) return super.send(message, options);
    const unwanted = new AbortController();
    options?.requestSignal?.addEventListener("abort", () => unwanted.abort());
    exchange.over.addEventListener("abort", () => setTimeout(() => unwanted.abort(), LINGER_MS).unref());
    // The SDK does not wait for this promise, and takes its rejection as the request's unless that has its answer.
    return new Promise((_, reject) => {
      const fail = () =>
        reject(new ServerFault("its stream ended without an answer", { outcome: "unknown" }, { isPassing: true }));
      const onRequestStreamEnd = () => void setImmediate(fail);
      super.send(message, { ...options, requestSignal: unwanted.signal, onRequestStreamEnd }).catch(reject);
    });
  }
}

const reach: FetchLike = (url, init) => fetchOut(url, init).catch((error) => Promise.reject(networkFault(error)));

/** `judge` throws for an error status, or gives the response that the SDK is to see. */
function fetchFor(
  wire: () => Wire,
  { account }: HttpTarget,
  judge: (response: Response, init: RequestInit) => Promise<Response>,
): FetchLike {
  const send = account?.signing(reach) ?? reach;
  return async (url, init = {}) => {
    try {
      const response = await send(url, init);
      wire().fault = undefined;
      return response.status < 400 ? withExactIntegers(response) : await judge(response, init);
    } catch (error) {
      wire().fault = error;
      throw error;
    }
  };
}

const faultOf = async (response: Response, hasSession: boolean) =>
  httpFault(response, await response.text().catch(() => ""), hasSession);

export function streamableWire(target: HttpTarget, { onGap, onExpired }: WireEvents): Wire {
  let hasListened = false;
  const fetch = fetchFor(
    () => wire,
    target,
    async (response, { method, headers }) => {
      const fault = await faultOf(response, new Headers(headers).has("mcp-session-id"));
      // With 409, the server has yet to notice that the last stream has dropped.
      if (method !== "GET" || isPassingStatus(response.status) || response.status === 409) throw fault;
      // At first, some servers give 404 only because they have no stream to offer.
      if (hasListened && fault.traits.isExpired) onExpired();
      // The one status at which the SDK stops reopening a stream.
      return new Response(null, { status: 405 });
    },
  );
  const transport = new StreamableTransport(new URL(target.url), {
    requestInit: { headers: target.headers },
    // The SDK reopens a stream that has ended, but not one that failed to open.
    fetch: (url, init) =>
      init?.method === "GET" && !hasListened && !sending.getStore()
        ? fetch(url, init).catch(() => new Response(""))
        : fetch(url, init),
    reconnectionOptions: REOPENING,
    reconnectionScheduler(reopen, statedMs, attempt) {
      if (!sending.getStore()) {
        hasListened = true;
        onGap();
      }
      // A server's own delay may be short, and it may have gone since it stated it.
      const delayMs = Math.max(statedMs, Math.min(100 * 2 ** attempt, REOPENING.maxReconnectionDelay));
      const timer = setTimeout(reopen, delayMs).unref();
      return () => clearTimeout(timer);
    },
  });
  const wire: Wire = {
    transport,
    during: (exchange, send) => sending.run(exchange, send),
    current: () => sending.getStore(),
    leave: () => transport.terminateSession(),
  };
  return wire;
}

export function sseWire(target: HttpTarget, { onExpired }: WireEvents): Wire {
  const fetch = fetchFor(
    () => wire,
    target,
    async (response, { method }) => Promise.reject(await faultOf(response, method === "POST")),
  );
  const transport = new SSEClientTransport(new URL(target.url), { requestInit: { headers: target.headers }, fetch });
  // The one stream is the session. Left alone it is reopened as a new one, in which no answer would come.
  transport.onerror = (error) => {
    if (!(error instanceof SseError)) return;
    onExpired();
    queueMicrotask(() => void transport.close());
  };
  const wire: Wire = { transport };
  return wire;
}
