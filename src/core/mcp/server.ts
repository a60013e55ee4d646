// One configured server through its life: started in the background, and again on its next use after it has died.
import { isDeepStrictEqual } from "node:util";
import { CallFault } from "../../api/extension.ts";
import type { JsonObject } from "../../base/json.ts";
import { PRODUCT } from "../../base/product.ts";
import { inert } from "../../base/terminal.ts";
import { clip, count, messageOf, oneLine, tail } from "../../base/text.ts";
import type { Connection, Progress } from "./client.ts";
import { Secrets } from "./secrets.ts";
import type { HttpConfig, ServerConfig, StdioConfig } from "./server-config.ts";
import type { ServerProcess } from "./server-process.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const STATELESS_PROTOCOL = "2026-07-28";
const SHOWN_STDERR_CHARS = 600;

/** `stopped` is a server that was ready and has died. Its tools are still known. */
export type ServerState = "connecting" | "ready" | "stopped" | "failed";

/** A server's tools for as long as its connection and its list stay the same. After that they are void. */
export interface Listing {
  tools: unknown[];
  instructions?: string;
}

export interface ServerEvents {
  onChange(): void;
  onWarning(message: string): void;
}

interface Link {
  connection: Connection;
  process: ServerProcess | undefined;
}

export class McpServer {
  readonly config: ServerConfig;
  state: ServerState = "connecting";
  /** Why it is not ready, with the end of its stderr. */
  problem: string | undefined;
  listing: Listing | undefined;
  readonly #events: ServerEvents;
  readonly #secrets = new Secrets();
  readonly #closing = new AbortController();
  #link: Link | undefined;
  #process: ServerProcess | undefined;
  #connecting: Promise<void> | undefined;
  #refreshing: Promise<void> = Promise.resolve();

  constructor(config: ServerConfig, events: ServerEvents) {
    this.config = config;
    this.#events = events;
    this.#secrets.add(config.secrets ?? []);
  }

  get #timeoutMs(): number {
    return this.config.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /** Resolves when it is ready, starting it if need be, and rejects with the problem. */
  connect(): Promise<void> {
    if (this.state === "ready") return Promise.resolve();
    this.#connecting ??= this.#start().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  /** A call is sent once at most, whatever becomes of it. */
  async call(
    listing: Listing,
    name: string,
    args: JsonObject,
    signal: AbortSignal | undefined,
    onProgress: (progress: Progress) => void,
  ): Promise<JsonObject> {
    const label = `The server ${this.config.name}`;
    if (listing === this.listing && this.state !== "ready") {
      await this.connect().catch((error) =>
        Promise.reject(
          new CallFault(`${label} could not be started again: ${messageOf(error)}`, { outcome: "unsent" }),
        ),
      );
    }
    const link = this.#link;
    if (listing !== this.listing || !link) {
      throw new CallFault(
        `${label} has stopped, reconnected or changed its tools since this script began, so the call was not sent. A new script gets its current tools.`,
        { outcome: "unsent" },
      );
    }
    try {
      return await link.connection.callTool(name, args, signal, onProgress);
    } catch (error) {
      const { isRefusal, isTimeout } = await import("./client.ts");
      if (isRefusal(error)) throw new CallFault(messageOf(error), { outcome: "refused" });
      if (signal?.aborted) throw error;
      const cause = await this.#explain(error, link.process);
      if (!isTimeout(error)) this.#lose(link, cause);
      throw new CallFault(`${label} did not finish the call, which may have taken effect: ${cause}`, {
        outcome: "unknown",
      });
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#connecting?.catch(() => {});
    await Promise.all([this.#link?.connection.close(), this.#process?.stop()]);
  }

  async #start(): Promise<void> {
    const { config } = this;
    if (this.state === "failed") this.#change("connecting");
    try {
      if ("problem" in config) throw new Error(config.problem);
      const link = await this.#open(config, config.protocol).catch(async (error) => {
        const { isRefusal } = await import("./client.ts");
        if (config.protocol || !(isRefusal(error) || error?.data?.status === 400)) throw error;
        return this.#open(config, STATELESS_PROTOCOL).catch(() => Promise.reject(error));
      });
      this.#link = link;
      if (link.connection.about.product === PRODUCT.name) throw new Error("it is codemode itself");
      this.#adopt(await link.connection.listTools(), link);
      void link.process?.ended.then(async (how) => this.#lose(link, await this.#explain(how, link.process)));
      this.#change("ready");
    } catch (error) {
      const problem = await this.#explain(error, this.#process);
      await Promise.all([this.#link?.connection.close(), this.#process?.stop()]);
      this.#link = undefined;
      this.#change(this.listing ? "stopped" : "failed", problem);
      throw new Error(problem);
    }
  }

  async #open(config: StdioConfig | HttpConfig, pin: string | undefined): Promise<Link> {
    const { signal } = this.#closing;
    const values = await this.#secrets.resolve("url" in config ? config.headers : config.env);
    const { ServerProcess } = await import("./server-process.ts");
    await this.#process?.stop();
    signal.throwIfAborted();
    // The program starts up while the SDK loads.
    const target = "url" in config ? { url: config.url, headers: values } : new ServerProcess(config, values);
    const process = target instanceof ServerProcess ? target : undefined;
    this.#process = process;
    const { Connection } = await import("./client.ts");
    let hasWarned = false;
    const connection = new Connection({
      target,
      pin,
      signal,
      timeoutMs: this.#timeoutMs,
      onToolsChanged: () => this.#refresh(),
      onNoise: (line) => {
        if (!hasWarned)
          this.#warn(
            `it prints text that is not MCP on stdout, which is ignored: ${clip(oneLine(inert(this.#secrets.mask(line))), 200)}`,
          );
        hasWarned = true;
      },
    });
    await connection.open();
    return { connection, process };
  }

  /** Tools that are as they were stay valid. */
  #adopt(tools: unknown[], { connection }: Link): boolean {
    if (isDeepStrictEqual(tools, this.listing?.tools)) return false;
    this.listing = { tools, instructions: connection.about.instructions };
    return true;
  }

  #refresh(): void {
    this.#refreshing = this.#refreshing
      .then(async () => {
        await this.#connecting;
        const link = this.#link;
        const tools = await link?.connection.listTools();
        if (tools && link && link === this.#link && this.#adopt(tools, link)) this.#events.onChange();
      })
      .catch(async (error) => {
        if (this.state === "ready")
          this.#warn(`its changed tools could not be listed: ${await this.#explain(error, undefined)}`);
      });
  }

  #lose(link: Link, problem: string): void {
    if (link !== this.#link) return;
    this.#link = undefined;
    void link.connection.close();
    // A copy voids what scripts and grants hold, and leaves the tools listed for the call that starts it again.
    this.listing = this.listing && { ...this.listing };
    this.#change("stopped", problem);
  }

  async #explain(error: unknown, process: ServerProcess | undefined): Promise<string> {
    const { code, cause, data } = Object(error);
    const isGone = /CONNECTION_CLOSED|NOT_CONNECTED/.test(String(code));
    const reasons = [
      code === "REQUEST_TIMEOUT" && `no answer within its timeout of ${count(this.#timeoutMs / 1000)} s`,
      isGone && (await process?.ended),
      (data?.status === 401 || Object(error).name === "UnauthorizedError") &&
        "it asks for a sign-in. Put a token in its headers",
      `${messageOf(error)}${cause instanceof Error ? ` (${cause.message})` : ""}`,
    ];
    const stderr = tail(inert(this.#secrets.mask(process?.stderr ?? "")).trim(), SHOWN_STDERR_CHARS);
    return (
      clip(inert(this.#secrets.mask(String(reasons.find(Boolean)))), 500) +
      (stderr ? `. Its stderr ends:\n${stderr}` : "")
    );
  }

  #change(state: ServerState, problem?: string): void {
    this.state = state;
    this.problem = problem;
    if (problem) this.#warn(problem);
    this.#events.onChange();
  }

  #warn(problem: string): void {
    if (!this.#closing.signal.aborted) this.#events.onWarning(`Server ${this.config.name}: ${problem}`);
  }
}
