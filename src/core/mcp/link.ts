// Reaches a server: starts its program or finds its transport, and settles on a protocol generation.
import { unescape as percentDecoded } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { PRODUCT } from "../../base/product.ts";
import type { Connection } from "./connection.ts";
import { type ServerFault, traitsOf } from "./faults.ts";
import type { Listing } from "./listing.ts";
import type { Account } from "./oauth/account.ts";
import type { Secrets } from "./secrets.ts";
import { DEFAULT_TIMEOUT_MS, type HttpConfig, type StdioConfig, usesOAuth } from "./server-config.ts";
import type { ServerProcess } from "./transports/server-process.ts";
import type { Wire, WireEvents } from "./transports/wire.ts";

const STATELESS_PROTOCOL = "2026-07-28";
const RETRY_DELAYS_MS = [250, 1000];
const MAX_STATED_DELAY_MS = 5000;

export interface LinkEvents extends WireEvents {
  /** Whether to tell the server that it may ask questions. */
  canAsk: boolean;
  onListChanged(): void;
  onWarning(problem: string): void;
}

interface Way {
  pin?: string;
  isSse?: boolean;
}

/** `fetch` refuses an address with a user and password, in an error that shows them. */
function withoutCredentials(address: string): { url: string; credentials: Record<string, string> } {
  const url = new URL(address);
  const pair = percentDecoded(`${url.username}:${url.password}`);
  [url.username, url.password] = ["", ""];
  return {
    url: url.href,
    credentials: pair === ":" ? {} : { Authorization: `Basic ${Buffer.from(pair).toString("base64")}` },
  };
}

/** One start of a server, and the process and connection that come of it. */
export class Link {
  /** Set once `open` has resolved. */
  connection!: Connection;
  process: ServerProcess | undefined;
  readonly #config: StdioConfig | HttpConfig;
  readonly #secrets: Secrets;
  readonly #events: LinkEvents;
  #account: Account | undefined;

  constructor(config: StdioConfig | HttpConfig, secrets: Secrets, events: LinkEvents) {
    this.#config = config;
    this.#secrets = secrets;
    this.#events = events;
  }

  /** Nothing that it sends has an effect, so a passing fault is tried again. */
  async open(signal: AbortSignal): Promise<Listing> {
    const config = this.#config;
    const values = await this.#secrets.resolve("url" in config ? config.headers : config.env);
    for (const delays = [...RETRY_DELAYS_MS]; ; ) {
      try {
        await this.#negotiate((way) => this.#connect(way, values, signal));
        if (this.connection.product === PRODUCT.name) throw new Error("it is codemode itself");
        return await this.connection.list(signal);
      } catch (error) {
        const { isPassing, isExpired } = traitsOf(error);
        if (!(isPassing || isExpired) || delays.length === 0) throw error;
        const delayMs = Math.max(delays.shift() ?? 0, (error as ServerFault).fault.retryAfterMs ?? 0);
        if (delayMs > MAX_STATED_DELAY_MS) throw error;
        await sleep(delayMs, undefined, { signal });
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.connection?.close(), this.process?.stop()]);
    await this.#account?.settled();
  }

  /** The handshake comes first, since old servers break on a request that they do not know. */
  async #negotiate(connect: (way: Way) => Promise<void>): Promise<void> {
    const config = this.#config;
    const isSse = "url" in config && config.transport === "sse";
    try {
      return await connect({ pin: config.protocol, isSse });
    } catch (error) {
      if (config.protocol || isSse) throw error;
      const { code, status = 0 } = traitsOf(error);
      const others: Way[] = [
        ...(code !== undefined || status === 400 ? [{ pin: STATELESS_PROTOCOL }] : []),
        ...([400, 404, 405].includes(status) ? [{ isSse: true }] : []),
      ];
      for (const way of others) {
        try {
          return await connect(way);
        } catch (next) {
          if (traitsOf(next).needsSignIn) throw next;
        }
      }
      throw error;
    }
  }

  async #connect({ pin, isSse }: Way, values: Record<string, string>, signal: AbortSignal): Promise<void> {
    const config = this.#config;
    await this.close();
    const isRemote = "url" in config;
    const wire = await (isRemote ? this.#httpWire(config, values, isSse) : this.#stdioWire(config, values, signal));
    const { Connection } = await import("./connection.ts");
    const { timeoutMs = DEFAULT_TIMEOUT_MS, startupTimeoutMs = timeoutMs } = config;
    this.connection = new Connection({ ...this.#events, wire, isRemote, pin, timeoutMs, startupTimeoutMs });
    signal.throwIfAborted();
    await this.connection.open(signal);
  }

  async #stdioWire(config: StdioConfig, env: Record<string, string>, signal: AbortSignal): Promise<Wire> {
    const { ServerProcess } = await import("./transports/server-process.ts");
    signal.throwIfAborted();
    // The program starts up while the SDK loads.
    this.process = new ServerProcess(config, env);
    return (await import("./transports/stdio.ts")).stdioWire(this.process, this.#events);
  }

  async #httpWire(config: HttpConfig, headers: Record<string, string>, isSse = false): Promise<Wire> {
    const { sseWire, streamableWire } = await import("./transports/http.ts");
    if (usesOAuth(config)) this.#account ??= new (await import("./oauth/account.ts")).Account(config, this.#secrets);
    const { url, credentials } = withoutCredentials(config.url);
    this.#secrets.add(Object.values(credentials));
    const target = { url, headers: { ...credentials, ...headers }, account: this.#account };
    return (isSse ? sseWire : streamableWire)(target, this.#events);
  }
}
